"""The multivariate cdf of a stretched normal, by Genz's separation of variables.

Each normal in turn is drawn below the limit that the earlier ones leave it, and the chances of
falling there are multiplied.
"""

import math
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import TypeAlias

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.elementary import NORMAL_PEAK, exp, log, polynomial, scaled_tail
from skewkit.numerics.jit import inlined, kernel
from skewkit.numerics.sobol import FEWEST_POINTS, USUAL_POINTS, sobol_points, sobol_probability

Quantile: TypeAlias = Callable[[Array], Array]

_FLAT = 1e-14  # A huge slant leaves the last of the unit normals no spread of its own.
_BLOCK = 256
_CROWDINGS = (1, 1e-3), (8, 1e-12), (64, 0.0)  # Each, and the least probability that it serves.
_MEDIAN_RADIUS = math.sqrt(2 * math.log(2))
# Chebyshev interpolant of the normal quantile of a tail p, over r = sqrt(-2 log p), in powers of
# 2 sqrt(_MEDIAN_RADIUS / r) - 1. The quantile is good to 1e-7.
_QUANTILE_SERIES = np.array(
    [
        0.885326529662978,
        -0.37618583926053084,
        -0.4066163320442118,
        -0.12686468821054608,
        0.02565012409152903,
        0.0016078755797499554,
        -0.004204730752799471,
        0.001190614450155536,
        0.00017405429553991848,
        0.00013037112123030125,
        -0.0003244941518912913,
        0.00011651735699058612,
    ]
)


def bivariate_normal_cdf(first: Array, second: Array, correlation: float, rest: float) -> Array:
    """Owen's formula, good to 1e-15 absolutely. `rest` is sqrt(1 - correlation**2)."""
    from scipy.special import ndtr, owens_t

    h, k = (np.where(z == 0, 1e-100, z).clip(-50, 50) for z in (first, second))
    halves = (
        ndtr(a) / 2 - owens_t(a, (b - correlation * a) / a / rest) for a, b in ((h, k), (k, h))
    )
    return np.asarray(np.minimum(sum(halves) - ((h < 0) != (k < 0)) / 2, 1))


def orthant_probability(
    limits: Array, loadings: Array, weight: float, stretch_isf: Quantile | None = None
) -> float:
    """`weight` times P(stretch * loadings @ W <= limits), where W is standard normal.

    Args:
        loadings: Independent rows of length 1.
        stretch_isf: The stretch that is exceeded with a given probability; None if it is always 1.
    """
    limits, factor = limits.copy(), np.zeros((len(limits), len(limits)))
    _tightest_first(limits, loadings.copy(), factor)
    dim, stretched = len(limits), stretch_isf is not None

    @cache
    def chances(crowding: int, first: int, last: int) -> Array:
        shrink, weights = _stretches(stretch_isf, crowding, dim, first, last)
        out, points = weight * weights, sobol_points(dim, first, last)
        _multiply_chances(limits, factor, shrink, points[int(stretched) :], out)
        return out

    if not stretched:  # Points are cheap, so a hard case may have more.
        return sobol_probability(partial(chances, 1), USUAL_POINTS * (1 if dim > 12 else 8))
    # A small probability comes from rare, large stretches, so the points crowd towards those.
    for crowding, least in _CROWDINGS:
        if chances(crowding, 0, FEWEST_POINTS).mean() >= least:
            break
    return sobol_probability(partial(chances, crowding), heavy_tails=True)


@lru_cache(maxsize=32)
def _stretches(
    isf: Quantile | None, crowding: int, dim: int, first: int, last: int
) -> tuple[Array, Array]:
    """1 / stretch where its tail holds u ** crowding, for each Sobol point u, and its weight.

    Every row of limits needs the same, and a t's take longer than all the rest.
    """
    u = sobol_points(dim, first, last)[0]
    return 1 / isf(u**crowding) if isf else np.ones_like(u), crowding * u ** (crowding - 1)


@kernel
def _tightest_first(limits: Array, loadings: Array, factor: Array) -> None:
    """Reorder the events, and fill the Cholesky factor of their correlations.

    The order is Genz and Bretz's: next, the least likely, with earlier normals at their means.
    """
    events, width = loadings.shape
    rooms = limits.copy()
    for k in range(events):
        best, tightest, spread = k, math.inf, 1.0
        for i in range(k, events):
            square = _FLAT**2
            for j in range(width):
                square += loadings[i, j] ** 2
            if i == k or rooms[i] / math.sqrt(square) < tightest:
                best, tightest, spread = i, rooms[i] / math.sqrt(square), math.sqrt(square)
        limits[k], limits[best], rooms[best] = limits[best], limits[k], rooms[k]
        for j in range(width):
            loadings[k, j], loadings[best, j] = loadings[best, j], loadings[k, j]
        for j in range(k):
            factor[k, j], factor[best, j] = factor[best, j], factor[k, j]
        factor[k, k], tightest = spread, min(max(tightest, -30.0), 30.0)
        mean = -NORMAL_PEAK * exp(-0.5 * tightest**2) / _normal_cdf(tightest)
        for i in range(k + 1, events):
            for j in range(width):
                factor[i, k] += loadings[i, j] * loadings[k, j] / spread
            for j in range(width):
                loadings[i, j] -= factor[i, k] * loadings[k, j] / spread
            rooms[i] -= factor[i, k] * mean


@inlined
def _normal_cdf(z: float) -> float:
    tail = exp(-0.5 * z * z) * scaled_tail(abs(z))
    return tail if z < 0.0 else 1.0 - tail


@kernel
def _multiply_chances(
    limits: Array, factor: Array, shrink: Array, points: Array, out: Array
) -> None:
    """`out` has a multiple of `_BLOCK` values, one for each point."""
    white, work = np.empty((len(limits), _BLOCK)), np.empty(_BLOCK)
    for start in range(0, len(out), _BLOCK):
        product, own = out[start:], shrink[start:]
        for k in range(len(limits)):
            limit, inverse = limits[k], 1.0 / factor[k, k]
            for i in range(_BLOCK):
                work[i] = limit * own[i]
            for j in range(k):
                loading, earlier = factor[k, j], white[j]
                for i in range(_BLOCK):
                    work[i] -= loading * earlier[i]
            for i in range(_BLOCK):
                work[i] = _normal_cdf(work[i] * inverse)
            for i in range(_BLOCK):
                product[i] *= work[i]
            if k + 1 == len(limits):
                break
            shares, drawn = points[k, start:], white[k]
            for i in range(_BLOCK):
                work[i] = max(work[i] * shares[i], 1e-300)
            for i in range(_BLOCK):
                drawn[i] = math.sqrt(-2.0 * log(min(work[i], 1.0 - work[i])))
            for i in range(_BLOCK):
                x = 2.0 * math.sqrt(_MEDIAN_RADIUS / drawn[i]) - 1.0
                size = drawn[i] * polynomial(_QUANTILE_SERIES, 0, 12, x)
                drawn[i] = size if work[i] > 0.5 else -size
