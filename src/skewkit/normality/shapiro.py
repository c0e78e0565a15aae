"""Shapiro-Wilk and Shapiro-Francia, and the multivariate tests of Royston and Villasenor-Gonzalez.

The polynomials are Royston's approximations, which hold up to 5,000 rows.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy.special import chdtrc, log_ndtr, ndtr, ndtri, ndtri_exp

from skewkit.core.arrays import Array, frozen
from skewkit.normality.samples import Samples

MAX_ROWS = 5000

_OUTER_CORRECTIONS = (
    (0, 0.221157, -0.147981, -2.071190, 4.434685, -2.706056),
    (0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633),
)


@lru_cache(maxsize=8)
def _francia_weights(rows: int) -> Array:
    scores = ndtri((np.arange(1, rows + 1) - 3 / 8) / (rows + 1 / 4))
    return frozen(scores / np.linalg.norm(scores))


@lru_cache(maxsize=8)
def _wilk_weights(rows: int) -> Array:
    weights = _francia_weights(rows).copy()
    ends = 2 if rows > 5 else 1
    for place, correction in enumerate(_OUTER_CORRECTIONS[:ends]):
        weights[place] -= polyval(rows**-0.5, correction)
        weights[-1 - place] = -weights[place]
    inner = weights[ends:-ends]
    inner *= np.sqrt((1 - 2 * np.sum(weights[:ends] ** 2)) / np.sum(inner**2))
    return frozen(weights)


def _straightness(ordered: Array, weights: Array) -> Array:
    """The squared correlation of sorted, standardised values with the weights; always below 1."""
    return np.minimum(np.vecdot(ordered, weights) ** 2 / len(weights), 1 - 2**-53)


def shapiro_wilk(samples: Samples) -> Array:
    """(samples, columns)."""
    return _straightness(samples.ordered, _wilk_weights(samples.rows))


def shapiro_wilk_p(statistic: Array, samples: Samples) -> Array:
    return ndtr(-_wilk_score(statistic, samples.rows))


def _wilk_score(statistic: Array, rows: int) -> Array:
    shortfall = np.log1p(-statistic)
    if rows >= 12:
        mean, spread = _wilk_law(rows)
        return (shortfall - mean) / spread
    mean = float(polyval(rows, (0.544, -0.39978, 0.025054, -0.0006714)))
    spread = math.exp(polyval(rows, (1.3822, -0.77857, 0.062767, -0.0020322)))
    return (-np.log(0.459 * rows - 2.273 - shortfall) - mean) / spread


def _wilk_law(rows: int) -> tuple[float, float]:
    """The mean and standard deviation of log(1 - W), for 12 rows or more."""
    size = math.log(rows)
    mean = polyval(size, (-1.5861, -0.31082, -0.083751, 0.0038915))
    return float(mean), math.exp(polyval(size, (-0.4803, -0.082676, 0.0030302)))


def shapiro_francia(samples: Samples) -> Array:
    """(samples, columns)."""
    return _straightness(samples.ordered, _francia_weights(samples.rows))


def shapiro_francia_p(statistic: Array, samples: Samples) -> Array:
    size = math.log(samples.rows)
    mean = -1.2725 + 1.0521 * (math.log(size) - size)
    spread = 1.0308 - 0.26758 * (math.log(size) + 2 / size)
    return ndtr((mean - np.log1p(-statistic)) / spread)


def royston(samples: Samples) -> Array:
    scores = _wilk_score(samples.shared(shapiro_wilk), samples.rows)
    squares = ndtri_exp(log_ndtr(-scores) - math.log(2)) ** 2
    return _royston_df(samples) * squares.mean(-1)


def royston_p(statistic: Array, samples: Samples) -> Array:
    return chdtrc(_royston_df(samples), statistic)


def _royston_df(samples: Samples) -> Array:
    correlation = np.minimum(samples.shape.power(1), 1)
    scale = polyval(math.log(samples.rows), (0.21364, 0, 0.015124, -0.0018034))
    overlap = correlation**5 * (1 - 0.715 * (1 - correlation) ** 0.715 / scale)
    between = (overlap * (1 - np.eye(samples.dim))).sum((-2, -1))
    return samples.dim / (1 + between / samples.dim)


def villasenor_gonzalez(samples: Samples) -> Array:
    if samples.dim == 1:
        return samples.shared(shapiro_wilk)[:, 0]
    white = samples.white
    if (units := samples.conventions.units) is not None:
        # Whitening the raw columns differs from whitening the standardised ones by a rotation.
        left, _, right = np.linalg.svd(units / units.max() * samples.shape.power(0.5))
        white = left @ right @ white
    return _straightness(np.sort(white), _wilk_weights(samples.rows)).mean(-1)


def villasenor_gonzalez_p(statistic: Array, samples: Samples) -> Array:
    mean, spread = _wilk_law(samples.rows)
    variance = math.log1p(math.expm1(spread**2) / samples.dim)
    return ndtr((mean + (spread**2 - variance) / 2 - np.log1p(-statistic)) / math.sqrt(variance))
