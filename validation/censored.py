"""Censored normal samples: how often intervals cover, and how often a spurious component wins.

Usage: python validation/censored.py [SAMPLES]
"""

import numpy as np
from study import over_seeds, print_header, print_row, sample_count

import skewkit as sk

ROWS = 100


def at_limits(values, limits):
    below = values < limits
    return sk.Censored(np.where(below, -np.inf, values), np.where(below, limits, values))


def at_random(values, rng, middle):
    stopped = rng.normal(middle, 1, ROWS)
    return sk.Censored(np.minimum(values, stopped), np.where(values > stopped, np.inf, values))


SCHEMES = {
    "none": lambda x, rng: x,
    "30% below three limits": lambda x, rng: at_limits(x, rng.choice([-0.9, -0.5, -0.2], ROWS)),
    "80% below one limit": lambda x, rng: at_limits(x, 0.84),
    "70% above their own limits": lambda x, rng: at_random(x, rng, -0.74),
    "all in bins of half an sd": lambda x, rng: sk.Censored(
        np.floor(2 * x) / 2, np.floor(2 * x) / 2 + 0.5
    ),
}


def outcome(seed, scheme):
    rng = np.random.default_rng(seed)
    ranked = sk.compare(SCHEMES[scheme](rng.normal(size=ROWS), rng), "normal", (1, 2))
    table = ranked.fits["normal"].params
    return *((table["lower"] < [0, 1]) & (table["upper"] > [0, 1])), ranked.best.components > 1


if __name__ == "__main__":
    print_header("Censoring", "`loc` covered", "`scale` covered", "Two components win")
    for name in SCHEMES:
        shares = np.mean(over_seeds(outcome, sample_count(400), name), axis=0)
        print_row(name, *(f"{share:.1%}" for share in shares))
