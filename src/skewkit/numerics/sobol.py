"""Means over the unit cube, by as many Sobol points as they need."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from skewkit.core.arrays import Array, frozen

USUAL_POINTS = 2**16
FEWEST_POINTS = 2**12
_GROUPS = 8


@lru_cache(maxsize=10)
def sobol_points(dim: int, first: int = 0, last: int = USUAL_POINTS) -> Array:
    """A run of the same scrambled Sobol points on every call: (dim, points), clear of 0 and 1."""
    from scipy.stats.qmc import Sobol

    sequence = Sobol(dim, rng=0)
    if first:
        sequence.fast_forward(first)
    return frozen(sequence.random(last - first).T.copy() + 2.0**-31)


def sobol_probability(
    values: Callable[[int, int], Array], most: int = USUAL_POINTS, heavy_tails: bool = False
) -> float:
    """The mean of `values(first, last)`, a function at that run of the Sobol points.

    The points are doubled until the means of eight equal runs agree. Three standard errors must be
    below 1e-5, and below a thousandth of the probability and of its complement. With `heavy_tails`,
    a mean of exactly 1 is not trusted, since every run may have missed the same rare event.
    """
    count, means = FEWEST_POINTS, values(0, FEWEST_POINTS).reshape(_GROUPS, -1).mean(axis=1)
    while True:
        mean = min(1.0, float(means.sum()) / _GROUPS)
        error = 3 * float(np.hypot.reduce(means - mean)) / (_GROUPS * (_GROUPS - 1)) ** 0.5
        agree = error <= min(1e-5, 1e-3 * mean, 1e-3 * (1 - mean))
        if count == most or (agree and not (heavy_tails and mean == 1)):
            return mean
        added = values(count, 2 * count).reshape(_GROUPS // 2, -1).mean(axis=1)
        count, means = 2 * count, np.append((means[::2] + means[1::2]) / 2, added)
