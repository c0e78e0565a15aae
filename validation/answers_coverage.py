"""How often 95% intervals hold the true 99% quantile, and the true chance of passing the 98% one.

Each sample has 200 rows. A censored one loses its lowest or its highest 30% at a fixed limit.
A sample for which there is no interval counts as a miss.

Usage: python validation/answers_coverage.py [samples for each setting, default 1000] [methods]

The methods are auto and delta by default. Others are bootstrap; and bic and aic, which are the
default method on a comparison by that criterion. With those, no sample is censored.
"""

import sys

import numpy as np
from study import over_seeds, print_header, print_row, sample_count

import skewkit as sk

LAWS = {
    "skew-normal": sk.SkewNormal(loc=10, scale=2, shape=4),
    "skew-t": sk.SkewT(loc=10, scale=2, shape=3, df=5),
    "kappa-lognormal": sk.KappaLognormal(mu=1, sigma=0.7, kappa=0.6),
}
BOOTSTRAP_REPLICATES = 199
CRITERIA = ("bic", "aic")
#: What a comparison averages over: one law from each of these.
CANDIDATES = ["normal", "t", "skew-normal", "skew-t", "lognormal", "kappa-lognormal", "gamma"]


def censored(values, law, side):
    if side == "left":
        limit = law.ppf(0.3)
        return sk.Censored(np.where(values < limit, -np.inf, values), np.maximum(values, limit))
    if side == "right":
        limit = law.isf(0.3)
        return sk.Censored(np.minimum(values, limit), np.where(values > limit, np.inf, values))
    return values


def covered(seed, family, side, methods):
    law = LAWS[family]
    values = law.rvs(200, np.random.default_rng([seed, list(LAWS).index(family)]))
    data, hits = censored(values, law, side), []
    for method in methods:
        if method in CRITERIA:
            model, options = sk.compare(data, CANDIDATES, 1, criterion=method), {}
        else:
            model = sk.fit(data, family)
            options = {"method": method, "replicates": BOOTSTRAP_REPLICATES, "seed": seed}
        for ask, given, truth in [
            (model.quantile, 0.99, law.ppf(0.99)),
            (model.exceedance, law.isf(0.02), 0.02),
        ]:
            try:
                answer = ask(given, **options)
                hits.append(answer.lower <= truth <= answer.upper)
            except sk.DataError:
                hits.append(False)
    return hits


if __name__ == "__main__":
    count, methods = sample_count(1000), sys.argv[2:] or ["auto", "delta"]
    names = (f"{method}: {what}" for method in methods for what in ("quantile", "exceedance"))
    print_header("Family", "Censoring", *names)
    for side in ["none", "left", "right"] if set(methods) <= {"auto", "delta"} else ["none"]:
        for family in LAWS:
            shares = 100 * np.mean(over_seeds(covered, count, family, side, methods), axis=0)
            print_row(family, side, *(f"{share:.1f}" for share in shares))
