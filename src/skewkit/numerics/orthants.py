"""The multivariate cdf of a stretched skew-normal, by Genz's separation of variables."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from skewkit.core.arrays import Array, frozen

_LOG2_POINTS = 16
_FLAT = 1e-14  # A huge slant leaves the last of the unit normals no spread of its own.


@lru_cache(maxsize=2)
def sobol_points(dim: int) -> Array:
    """The same scrambled Sobol points on every call, as (dim, points), clear of 0 and 1."""
    from scipy.stats.qmc import Sobol

    return frozen(Sobol(dim, rng=0).random_base2(_LOG2_POINTS).T.copy() + 2.0**-31)


def orthant_probability(
    limits: Array, root: Array, slant: Array, stretch_quantile: Callable[[Array], Array]
) -> float:
    """P(stretch * root @ W <= limits), where W has density 2 phi(w) Phi(slant . w).

    That is twice the chance of one more event, N - slant . W <= 0, with N and W standard normal.
    Each normal in turn is drawn below the limit that the earlier ones leave it, and the chances
    of falling there are multiplied.
    """
    from scipy.special import ndtr, ndtri

    tilt = np.append(-slant, 1.0)
    loadings = np.vstack([np.pad(root, ((0, 0), (0, 1))), tilt / np.hypot.reduce(tilt)])
    limits = np.append(limits, 0.0)
    order = _tightest_first(limits, loadings)
    factor = np.linalg.qr(loadings[order].T).R.T
    factor *= np.copysign(1, factor.diagonal())

    points = sobol_points(len(limits) + 1)
    stretch = stretch_quantile(points[0])
    white = np.empty_like(points[1:])
    weight = 2.0
    for k, limit in enumerate(limits[order]):
        room = limit / stretch - factor[k, :k] @ white[:k]
        chance = ndtr(room / max(factor[k, k], _FLAT))
        white[k] = np.maximum(ndtri(chance * points[k + 1]), -40.0)
        weight = weight * chance
    return min(1.0, float(np.mean(weight)))


def _tightest_first(limits: Array, loadings: Array) -> list[int]:
    """Genz and Bretz's order: next, the least likely event, with earlier normals at their means."""
    from scipy.special import erfcx

    order: list[int] = []
    waiting = list(range(len(limits)))
    while waiting:
        spreads = np.maximum(np.linalg.norm(loadings, axis=1), _FLAT)
        best = min(waiting, key=(limits / spreads).__getitem__)
        limit = np.clip(limits[best] / spreads[best], -40, 40)
        mean = -math.sqrt(2 / math.pi) / erfcx(-limit / math.sqrt(2))
        direction = loadings[best] / spreads[best]
        limits = limits - loadings @ direction * mean
        loadings = loadings - np.outer(loadings @ direction, direction)
        waiting.remove(best)
        order.append(best)
    return order
