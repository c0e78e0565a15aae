"""The multivariate cdf of a stretched skew-normal, by Genz's separation of variables."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from skewkit.core.arrays import Array, frozen

_LOG2_POINTS = 16


@lru_cache(maxsize=2)
def _points(dim: int) -> Array:
    """The same scrambled Sobol points on every call, as (dim, points), clear of 0 and 1."""
    from scipy.stats.qmc import Sobol

    return frozen(Sobol(dim, rng=0).random_base2(_LOG2_POINTS).T.copy() + 2.0**-31)


def orthant_probability(
    limits: Array, root: Array, slant: Array, stretch_quantile: Callable[[Array], Array]
) -> float:
    """P(stretch * root @ W <= limits), where W has density 2 phi(w) Phi(slant . w).

    `root` is lower triangular. Each coordinate of W in turn is drawn below the limit that the
    earlier ones leave it, and the chances of falling there are multiplied.
    """
    from scipy.special import ndtr, ndtri

    points = _points(len(limits) + 1)
    stretch = stretch_quantile(points[0])
    white = np.empty_like(points[1:])
    weight = 2.0
    for k, limit in enumerate(limits):
        chance = ndtr((limit / stretch - root[k, :k] @ white[:k]) / root[k, k])
        white[k] = np.maximum(ndtri(chance * points[k + 1]), -40.0)
        weight = weight * chance
    return min(1.0, np.mean(weight * ndtr(slant @ white)))
