"""The three kinds of simulation study in Basso, Lachos, Cabral and Ghosh (2010).

The settings are our own.
"""

import numpy as np
from study import over_seeds, print_header, print_row, sample_count

import skewkit as sk

CRITERIA = ["aic", "bic", "edc", "icl"]
CLUSTERED_BY = ["normal", "t", "skew-normal", "skew-t", "skew-slash", "skew-contaminated-normal"]
TAILS = {
    "skew-normal": (sk.SkewNormal, {}),
    "skew-t": (sk.SkewT, {"df": 4}),
    "skew-slash": (sk.SkewSlash, {"df": 2}),
    "skew-contaminated-normal": (
        sk.SkewContaminatedNormal,
        {"contamination": 0.2, "precision_ratio": 0.15},
    ),
}


def two_groups(family):
    law, tail = TAILS[family]
    return sk.Mixture(
        [law(loc=5, scale=3, shape=4, **tail), law(loc=25, scale=4, shape=-3, **tail)], [0.6, 0.4]
    )


def accuracies(seed, rows):
    """Two skew-t groups with 3 degrees of freedom: the share of rows that each family labels right."""
    rng = np.random.default_rng(seed)
    truth = sk.Mixture(
        [sk.SkewT(scale=1.5, shape=6, df=3), sk.SkewT(loc=5, scale=2, shape=6, df=3)], [0.6, 0.4]
    )
    labels = (rng.random(rows) < truth.weights[1]).astype(int)
    data = np.choose(labels, [part.rvs(rows, rng) for part in truth.components])
    found = [
        truth.posterior(data).argmax(axis=1),
        *(sk.fit(data, family, 2).predict() for family in CLUSTERED_BY),
    ]
    agreement = np.mean(np.equal(found, labels), axis=1)
    return np.maximum(agreement, 1 - agreement)


def errors(seed, family, rows):
    truth = two_groups(family)
    fitted = sk.fit(truth.rvs(rows, seed), family, 2).dist

    def summary(law):
        first, second = law.components
        return np.array(
            [
                law.weights[0],
                first.loc,
                second.loc,
                first.scale,
                second.scale,
                first.shape,
                second.shape,
            ]
        )

    return summary(fitted) - summary(truth)


def choices(seed, rows):
    """Three skew-t groups: the number of components, of 1 to 4, that each criterion picks."""
    parts = [
        sk.SkewT(loc=loc, scale=scale, shape=shape, df=4)
        for loc, scale, shape in [(5, 3, 4), (25, 4, -3), (28, 3, 4)]
    ]
    data = sk.Mixture(parts, [0.4, 0.3, 0.3]).rvs(rows, seed)
    ranked = (sk.compare(data, "skew-t", (1, 2, 3, 4), criterion) for criterion in CRITERIA)
    return [comparison.best.components for comparison in ranked]


if __name__ == "__main__":
    count = sample_count(200)
    print_header("Rows", "true law", *CLUSTERED_BY)
    for rows in 100, 500, 1000:
        print_row(
            rows,
            *(f"{share:.1%}" for share in np.mean(over_seeds(accuracies, count, rows), axis=0)),
        )

    print_header(
        "Family",
        "Rows",
        "weights[0]",
        "loc[0]",
        "loc[1]",
        "scale[0]",
        "scale[1]",
        "shape[0]",
        "shape[1]",
    )
    for family in TAILS:
        for rows in 200, 1000, 5000:
            found = np.array(over_seeds(errors, count, family, rows))
            pairs = zip(found.mean(axis=0), np.sqrt(np.mean(found**2, axis=0)), strict=True)
            print_row(family, rows, *(f"{bias:.3f} ({rmse:.3f})" for bias, rmse in pairs))

    print_header("Rows", *map(str.upper, CRITERIA))
    for rows in 200, 500, 2000:
        right = np.equal(over_seeds(choices, count // 2, rows), 3).mean(axis=0)
        print_row(rows, *(f"{share:.0%}" for share in right))
