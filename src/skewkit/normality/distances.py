"""Tests of one column by the distance between its empirical cdf and the fitted normal's.

Each statistic is (samples, columns). The p-values are Stephens's and Dallal and Wilkinson's fits.
"""

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy.special import log_ndtr, ndtr

from skewkit.core.arrays import Array
from skewkit.normality.curves import Curve
from skewkit.normality.samples import Samples

_CDF = Curve(ndtr, -9, 9)
_LOG_CDF = Curve(log_ndtr, -9, 9)


def _scores(samples: Samples) -> Array:
    """Sorted values in standard deviations of divisor rows - 1, as these tests are tabulated."""
    return samples.ordered * np.sqrt(1 - 1 / samples.rows)


def _midpoints(rows: int) -> Array:
    return (np.arange(rows) + 0.5) / rows


def _gaps(samples: Samples) -> Array:
    gaps = _CDF(samples.shared(_scores), exact=samples.exact)
    gaps -= _midpoints(samples.rows)
    return gaps


def anderson_darling(samples: Samples) -> Array:
    scores, weights = samples.shared(_scores), _midpoints(samples.rows)
    below = np.vecdot(_LOG_CDF(scores, exact=samples.exact), weights)
    above = np.vecdot(_LOG_CDF(-scores, exact=samples.exact), 1 - weights)
    return -samples.rows - 2 * (below + above)


def anderson_darling_p(statistic: Array, samples: Samples) -> Array:
    adjusted = statistic * (1 + 0.75 / samples.rows + 2.25 / samples.rows**2)
    pieces = (
        (-13.436, 101.14, -223.73),
        (-8.318, 42.796, -59.938),
        (0.9177, -4.279, -1.38),
        (1.2937, -5.709, 0.0186),
    )
    return _stephens(np.minimum(adjusted, 10), (0.2, 0.34, 0.6), pieces)


def cramer_von_mises(samples: Samples) -> Array:
    gaps = samples.shared(_gaps)
    return np.vecdot(gaps, gaps) + 1 / (12 * samples.rows)


def cramer_von_mises_p(statistic: Array, samples: Samples) -> Array:
    adjusted = statistic * (1 + 0.5 / samples.rows)
    pieces = (
        (-13.953, 775.5, -12542.61),
        (-5.903, 179.546, -1515.29),
        (0.886, -31.62, 10.897),
        (1.111, -34.242, 12.832),
    )
    return _stephens(np.minimum(adjusted, 1.1), (0.0275, 0.051, 0.092), pieces)


def _stephens(x: Array, edges: tuple[float, ...], pieces: tuple[tuple[float, ...], ...]) -> Array:
    """Four quadratics in x: two for log(1 - p), then two for log p."""
    piece = np.searchsorted(edges, x, side="right")
    tail = np.exp(polyval(x, np.transpose(pieces)[:, piece], tensor=False))
    return np.where(piece < 2, 1 - tail, tail)


def lilliefors(samples: Samples) -> Array:
    gaps = samples.shared(_gaps)
    return np.maximum(gaps.max(-1), -gaps.min(-1)) + 0.5 / samples.rows


def lilliefors_p(statistic: Array, samples: Samples) -> Array:
    """NaN above 0.1, where the fit does not hold."""
    rows = min(samples.rows, 100)
    scaled = statistic * (samples.rows / rows) ** 0.49 * np.sqrt(rows + 2.78019)
    constant = -0.122119 + 0.974598 / np.sqrt(rows) + 1.67997 / rows
    p_value = np.exp(polyval(scaled, (constant, 2.99587, -7.01256)))
    return np.where(p_value <= 0.1, p_value, np.nan)
