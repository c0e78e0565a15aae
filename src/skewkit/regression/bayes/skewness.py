"""The skew-normal with mean 0 and variance 1, and the penalised-complexity prior on its skewness.

Its shape, its skewness and its `slant`, which is asinh(shape), each determine the others.
"""

import math
from functools import cache

import numpy as np
from numpy.polynomial import chebyshev

from skewkit.core.arrays import Array
from skewkit.distributions.normal import SkewNormal
from skewkit.distributions.scale_mixture import HALF_NORMAL_MEAN

LIMIT = 0.988  # The model's bound on the skewness.
_CUBIC = (4 - math.pi) / 2
FAMILY_LIMIT = _CUBIC * (2 / (math.pi - 2)) ** 1.5


def direct(skewness: Array) -> tuple[Array, Array, Array]:
    """The location, scale and shape."""
    lag = np.cbrt(skewness / _CUBIC)
    return -lag, np.hypot(1, lag), lag / np.sqrt(2 / math.pi - (1 - 2 / math.pi) * lag**2)


SLANT_LIMIT = math.asinh(direct(np.array(LIMIT))[2])
_REACH = math.log(math.cosh(SLANT_LIMIT))
_DEGREE = 23


def from_slant(slant: Array) -> tuple[Array, Array]:
    """The skewness, and its slope in the slant."""
    mean = HALF_NORMAL_MEAN * np.tanh(slant)
    variance = 1 - mean**2
    slope = 3 * _CUBIC * HALF_NORMAL_MEAN * (mean / np.cosh(slant)) ** 2 / variance**2.5
    return _CUBIC * mean**3 / variance**1.5, slope


def matching(mean: Array, sd: Array, skewness: Array) -> tuple[Array, Array, Array]:
    """The location, scale and shape with these moments, or the nearest that the family has."""
    loc, scale, shape = direct(np.clip(skewness, -0.995, 0.995))
    return mean + sd * loc, sd * scale, shape


def log_prior(slant: Array, rate: float) -> Array:
    """The log density of the skewness, when its distance from normality is exponential."""
    size, slope = from_slant(abs(slant))
    place = 2 * np.log(np.cosh(slant)) / _REACH - 1
    series, derivative = _distance_series()
    terms = np.cos(np.arccos(np.minimum(place, 1))[:, None] * np.arange(_DEGREE + 1))
    ratio, bend = np.exp(terms @ series), terms[:, :-1] @ derivative
    growth = 1 + bend * 2 / _REACH * np.tanh(abs(slant)) * size / np.maximum(slope, 1e-300)
    total = -2 * math.expm1(-rate * LIMIT * math.exp(series.sum()))
    return np.log(rate / total * ratio * growth) - rate * size * ratio


@cache
def _distance_series() -> tuple[Array, Array]:
    """log(distance / |skewness|) and its slope, as Chebyshev series in log cosh(slant).

    The distance is sqrt(2 KL) from the normal, which cancels too badly to compute near 0.
    """

    def log_ratio(place: Array) -> Array:
        skewness = from_slant(np.arccosh(np.exp((place + 1) * _REACH / 2)))[0]
        _, scale, shape = direct(skewness)
        points, step = np.linspace(-10, 10, 1001, retstep=True)
        logs = SkewNormal(shape=shape).logpdf(points[:, None])
        tilt = logs - SkewNormal().logpdf(points[:, None])
        divergence = step * (np.exp(logs) * tilt).sum(axis=0) - np.log(scale)
        return np.log(np.sqrt(2 * divergence) / skewness)

    places = chebyshev.chebpts1(_DEGREE + 1)
    series = chebyshev.chebfit(places, log_ratio(places), _DEGREE)
    return series, chebyshev.chebder(series)
