"""The skew-normal with mean 0 and variance 1, and the penalised-complexity prior on its skewness.

Its shape, its skewness and its `slant`, which is asinh(shape), each determine the others.
"""

import math
from functools import cache

import numpy as np
from numpy.polynomial import Chebyshev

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


def to_slant(skewness: Array) -> Array:
    return np.arcsinh(direct(skewness)[2])


def from_slant(slant: Array) -> tuple[Array, Array]:
    """The skewness, and its slope in the slant."""
    mean = HALF_NORMAL_MEAN * np.tanh(slant)
    variance = 1 - mean * mean
    common = _CUBIC * mean * mean / (variance * np.sqrt(variance))
    return common * mean, common * (3 * HALF_NORMAL_MEAN) / (np.cosh(slant) ** 2 * variance)


def matching(mean: Array, sd: Array, skewness: Array) -> tuple[Array, Array, Array]:
    """The location, scale and shape with these moments, or the nearest that the family has."""
    loc, scale, shape = direct(skewness.clip(-0.995, 0.995))
    return mean + sd * loc, sd * scale, shape


def log_prior(slant: Array, rate: float) -> Array:
    """The log density of the skewness, when its distance from normality is exponential."""
    slants, distance, log_slope = _distances()
    constant = math.log(rate / (-2 * math.expm1(-rate * distance[-1])))
    size = abs(slant)
    return constant + np.interp(size, slants, log_slope) - rate * np.interp(size, slants, distance)


@cache
def _distances() -> tuple[Array, Array, Array]:
    """A fine table of slants, their distance from the normal, and its log slope in the skewness.

    The distance is sqrt(2 KL), which cancels too badly to compute near 0. So the log of its ratio
    to the skewness is interpolated, as a series in log cosh(slant).
    """

    def log_ratio(place: Array) -> Array:
        skewness = from_slant(np.arccosh(np.exp(place)))[0]
        _, scale, shape = direct(skewness)
        points, step = np.linspace(-10, 10, 1001, retstep=True)
        logs = SkewNormal(shape=shape).logpdf(points[:, None])
        tilt = logs - SkewNormal().logpdf(points[:, None])
        divergence = step * (np.exp(logs) * tilt).sum(axis=0) - np.log(scale)
        return np.log(np.sqrt(2 * divergence) / skewness)

    slants = np.linspace(0, SLANT_LIMIT, 4097)
    places, (size, slope) = np.log(np.cosh(slants)), from_slant(slants)
    series = Chebyshev.interpolate(log_ratio, 23, (0, places[-1]))
    growth = 1 + series.deriv()(places) * np.tanh(slants) * size / np.maximum(slope, 1e-300)
    return slants, size * np.exp(series(places)), series(places) + np.log(growth)
