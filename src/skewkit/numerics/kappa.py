"""Kaniadakis's deformed logarithm and exponential.

With u = log x and t = kappa u, ln_kappa(x) = sinh(t) / kappa. Everything is even in kappa, so
derivatives are taken in its square: unlike those in kappa, they do not vanish at 0.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from skewkit.core.arrays import Array
from skewkit.numerics.elementary import exp, log, polynomial
from skewkit.numerics.elementwise import patched
from skewkit.numerics.jit import inlined, kernel

# In powers of t**2: (sinh(t) / t - 1) / t**2, and (cosh(t) - sinh(t) / t) / t**2.
_RATIO_SERIES = np.array([1 / math.factorial(2 * j + 3) for j in range(12)])
_BEND_SERIES = _RATIO_SERIES * np.arange(2, 26, 2)
_EXCESS_SERIES = np.array([1 / math.factorial(n) for n in range(9, 1, -1)])
_STRAIGHT = 1e-8  # Below this, sinh and asinh are their argument.

_quietly = np.errstate(all="ignore")


@_quietly
def log_ratio(x: ArrayLike, scale: ArrayLike) -> Array:
    """log(x / scale), even where that ratio is beyond the floats."""
    logs = np.log(np.divide(x, scale))
    far = abs(logs) > 700
    return np.where(far, np.log(x) - np.log(scale), logs) if far.any() else logs


@_quietly
def deform(u: ArrayLike, kappa: ArrayLike) -> Array:
    """ln_kappa(exp(u))."""
    t = np.multiply(kappa, u)
    return np.where(abs(t) > _STRAIGHT, np.sinh(t) / kappa, u)


@_quietly
def undeform(y: ArrayLike, kappa: ArrayLike) -> Array:
    """log(exp_kappa(y))."""
    product = np.multiply(kappa, y)
    return np.where(abs(product) > _STRAIGHT, np.arcsinh(product) / kappa, y)


@_quietly
def log_cosh(t: ArrayLike) -> Array:
    size = np.abs(t)
    return np.where(size > 40, size - math.log(2), np.log1p(2 * np.sinh(size / 2) ** 2))


@_quietly
def exp_excess(v: ArrayLike) -> Array:
    """exp(v) - 1 - v, without cancellation."""
    v = np.asarray(v)
    excess = np.expm1(v) - v
    return patched(excess, abs(v) < 0.05, lambda v: v * v * np.polyval(_EXCESS_SERIES, v), v)


@inlined
def hyperbolic(t: float) -> tuple[float, float, float]:
    """sinh(t) / t, twice its slope in t**2, and cosh(t) - 1, each without cancellation."""
    square, half = t * t, 0.5 * exp(abs(t))
    near, quarter, inverse = square < 1.0, 0.25 / half, 1.0 / abs(t)
    excess = square * polynomial(_RATIO_SERIES, 0, 12, square)
    bend = polynomial(_BEND_SERIES, 0, 12, square)
    ratio = 1.0 + excess if near else (half - quarter) * inverse
    rise = excess + square * bend if near else half + quarter - 1.0
    return ratio, bend if near else (half + quarter - ratio) * inverse * inverse, rise


class Terms(NamedTuple):
    """y = ln_kappa(exp(u)) and log(dy/du), each with its slopes in kappa**2 and in u.

    The log-Jacobian of x = scale exp(u) is `log_slope - log(x)`.
    """

    y: Array
    y_by_square: Array
    y_by_log: Array
    log_slope: Array
    log_slope_by_square: Array
    log_slope_by_log: Array


def terms(u: Array, kappa: float) -> Terms:
    """What a likelihood needs at the logs `u`, for kappa |u| up to 700."""
    out = np.empty((6, np.size(u)))
    _fill_terms(np.require(u, float, ["C", "W"]).ravel(), float(kappa), *out)
    return Terms(*out.reshape(6, *np.shape(u)))


@kernel
def _fill_terms(
    logs: Array, kappa: float, a: Array, b: Array, c: Array, d: Array, e: Array, f: Array
) -> None:
    for i in range(len(logs)):
        u = logs[i]
        ratio, bend, rise = hyperbolic(kappa * u)
        a[i], b[i], c[i] = u * ratio, 0.5 * u * u * u * bend, 1.0 + rise
    for i in range(len(logs)):
        u, share = logs[i], a[i] / c[i]
        d[i], e[i], f[i] = log(c[i]), 0.5 * u * share, kappa * kappa * share


@kernel
def bends(t: Array, ratio: Array, bend: Array) -> None:
    """The first two values of `hyperbolic`, for `elementwise`."""
    for i in range(len(t)):
        ratio[i], bend[i], _ = hyperbolic(t[i])
