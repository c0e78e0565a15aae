"""How often `goodness_of_fit` rejects at the 5% level: the true model, and wrong ones.

Usage: python validation/answers_goodness.py [samples for each true model, default 1000] [words]

Wrong models get a tenth as many samples. With `words`, only settings that mention one are run.
"""

import sys

import numpy as np
from study import over_seeds, print_header, print_row, sample_count

import skewkit as sk

NORMAL, SKEW_NORMAL = sk.Normal(), sk.SkewNormal(shape=4)
SKEW_T, LOGNORMAL = sk.SkewT(shape=3, df=5), sk.Lognormal(mu=2, sigma=0.8)
HUMPS = sk.Mixture([NORMAL, sk.Normal(loc=4, scale=1.5)], [0.4, 0.6])
SCATTER = np.eye(3) + 0.5
JOINT_NORMAL = sk.MultivariateNormal(scatter=SCATTER)
JOINT_SKEW = sk.MultivariateSkewNormal(scatter=SCATTER, shape=[4, -2, 1])
JOINT_T = sk.MultivariateT(scatter=SCATTER, df=5)


def exact(values, rng):
    return values


def whole(values, rng):
    return np.round(values)


def two_digits(values, rng):
    return [float(f"{value:.2g}") for value in values]


def detection_limits(values, rng):
    limits = rng.choice([3.0, 5.0, 7.0], len(values))
    return sk.Censored(np.where(values < limits, -np.inf, values), np.maximum(values, limits))


def lost_to_follow_up(values, rng):
    ends = rng.exponential(25, len(values))
    return sk.Censored(np.minimum(values, ends), np.where(values > ends, np.inf, values))


def in_bins(values, rng):
    edges = np.array([0, 2, 4, 6, 8, 11, 15, 20, 30, np.inf])
    places = edges.searchsorted(values)
    return sk.Censored(edges[places - 1], edges[places])


def between_visits(values, rng):
    before, after = rng.exponential(2, (2, len(values)))
    return sk.Censored(np.maximum(values - before, 0), values + after)


# The description, the true law, rows, how they are recorded, and the model that is fitted.
TRUE = [
    ("skew-normal", SKEW_NORMAL, 200, exact, ("skew-normal",)),
    ("skew-t", SKEW_T, 200, exact, ("skew-t",)),
    ("two normals", HUMPS, 200, exact, ("normal", 2)),
    ("normal, tested on a subset", NORMAL, 20_000, exact, ("normal",)),
    ("normal, rounded to 1 sd", NORMAL, 100, whole, ("normal",)),
    ("normal, rounded to 1 sd", NORMAL, 2000, whole, ("normal",)),
    ("skew-normal, rounded", sk.SkewNormal(scale=3, shape=4), 500, whole, ("skew-normal",)),
    ("lognormal, rounded to 2 digits", LOGNORMAL, 500, two_digits, ("lognormal",)),
    ("lognormal, censored at 3 limits", LOGNORMAL, 200, detection_limits, ("lognormal",)),
    ("lognormal, censored at random", LOGNORMAL, 200, lost_to_follow_up, ("lognormal",)),
    ("lognormal, censored into bins", LOGNORMAL, 200, in_bins, ("lognormal",)),
    ("lognormal, censored between visits", LOGNORMAL, 100, between_visits, ("lognormal",)),
    ("skew-normal, 3 columns", JOINT_SKEW, 200, exact, ("skew-normal",)),
    ("normal, 3 columns, rounded", JOINT_NORMAL, 200, whole, ("normal",)),
]
WRONG = [
    ("skew-t as skew-normal", SKEW_T, 200, exact, ("skew-normal",)),
    ("two normals as skew-t", HUMPS, 200, exact, ("skew-t",)),
    ("skew-normal as normal, rounded", sk.SkewNormal(scale=2, shape=4), 200, whole, ("normal",)),
    ("lognormal as Weibull, censored", LOGNORMAL, 200, lost_to_follow_up, ("weibull",)),
    ("t as normal, 3 columns", JOINT_T, 200, exact, ("normal",)),
    ("skew-normal as normal, 3 columns", JOINT_SKEW, 200, exact, ("normal",)),
]


def rejected(seed, index):
    _, law, rows, record, model = (TRUE + WRONG)[index]
    rng = np.random.default_rng([seed, index, 1])
    return sk.fit(record(law.rvs(rows, rng), rng), *model).goodness_of_fit(seed=seed).rejected


if __name__ == "__main__":
    count, words = sample_count(1000), sys.argv[2:] or [""]
    print_header("Data", "Rows", "Samples", "Rejected, %")
    for index, (name, _, rows, *_) in enumerate(TRUE + WRONG):
        if any(word in name for word in words):
            samples = count if index < len(TRUE) else count // 10
            share = np.mean(over_seeds(rejected, samples, index))
            print_row(name, f"{rows:,}", f"{samples:,}", f"{100 * share:.1f}")
