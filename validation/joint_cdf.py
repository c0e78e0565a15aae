"""The error of the multivariate cdf, against the same integral on two million other Sobol points.

`python validation/joint_cdf.py [LAWS]` tries that many random laws of each kind and size.
"""

import sys
from functools import lru_cache
from unittest.mock import patch

import numpy as np
from scipy.stats.qmc import Sobol

import skewkit as sk
from skewkit.distributions import tilted
from skewkit.numerics import orthants

MANY = 2**21


@lru_cache(maxsize=2)
def other_points(dim, first, last):
    return Sobol(dim, rng=1).random(last)[first:].T.copy() + 2.0**-31


def reference(law, x):
    many = {
        "sobol_points": other_points,
        "sobol_probability": lambda f, *_, **__: f(0, MANY).mean(),
    }
    with patch.multiple(orthants, **many), patch.multiple(tilted, **many):
        return law.cdf(x)


def random_law(kind, dim, rng):
    loadings = rng.normal(size=(dim, dim + 2)) + rng.normal(size=(dim, 1))
    scatter, shape = loadings @ loadings.T, rng.normal(size=dim) * 10 ** rng.uniform(-0.5, 1.7)
    if kind == "normal":
        return sk.MultivariateNormal(scatter=scatter)
    if kind == "skew-normal":
        return sk.MultivariateSkewNormal(scatter=scatter, shape=shape)
    if kind == "skew-t":
        return sk.MultivariateSkewT(scatter=scatter, shape=shape, df=rng.uniform(1, 10))
    return sk.SkewBimodalPowerNormal(power=rng.uniform(0.5, 5, dim), shape=shape)


def main(laws=8):
    rng = np.random.default_rng(0)
    print("| Law | Columns | Median error | Worst |\n|---|---|---|---|")
    for kind in "normal", "skew-normal", "skew-t", "skew bimodal":
        for dim in 3 if kind == "normal" else 2, 5, 10:
            errors = []
            for _ in range(laws):
                law = random_law(kind, dim, rng)
                draws = law.rvs(6, rng)
                x = np.array([draws.max(axis=0), draws[0]])
                errors += list(abs(law.cdf(x) - reference(law, x)))
            print(f"| {kind} | {dim} | {np.median(errors):.0e} | {max(errors):.0e} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
