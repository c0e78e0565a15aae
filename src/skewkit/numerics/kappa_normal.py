"""The mean, variance and modes of exp_kappa(Y) for a normal Y, as kernels for `elementwise`."""

import math
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.elementary import exp, polynomial
from skewkit.numerics.jit import inlined, kernel, summing

_REACH = 8.0  # Standard deviations beyond which nothing is left to add.
_LANES = 8
_EXPM1_SERIES = np.array([1 / math.factorial(n + 1) for n in range(8)])


@inlined
def _asinh_over(y: float, kappa: float) -> float:
    return math.asinh(kappa * y) / kappa if abs(kappa * y) > 1e-8 else y


@inlined
def _exps(x: float) -> tuple[float, float]:
    """expm1(x) and exp(x)."""
    whole = exp(x)
    return x * polynomial(_EXPM1_SERIES, 0, 8, x) if abs(x) < 0.06 else whole - 1.0, whole


@kernel
def _log_offset(mu: float, step: float, kappa: float) -> float:
    """log exp_kappa(mu + step) - log exp_kappa(mu), without cancellation."""
    a, b = kappa * mu, kappa * (mu + step)
    roots = math.sqrt(1.0 + a * a) * math.sqrt(1.0 + b * b)
    joint = roots + a * b if a * b > 0.0 else (1.0 + a * a + b * b) / (roots - a * b)
    return _asinh_over(step / math.sqrt(0.5 + 0.5 * joint), 0.5 * kappa)


@summing
def _trapezoid(
    first: float, step: float, nodes: int, centre: float, sigma: float, kappa: float
) -> complex:
    """The mean of expm1(v) and, as the imaginary part, of its square.

    v is log x less its median, and `centre` is exp(kappa * that median). In v the density is
    entire and falls at least as a normal does, so the rule converges geometrically.
    """
    mass = linear = square = 0.0
    opposite, unit = 1.0 / centre, 0.5 / (kappa * sigma)
    for node in range(nodes):
        v = first + step * node
        excess, up = _exps(0.5 * kappa * v)
        down = 1.0 / up
        z = unit * (centre * up + opposite * down) * excess * (1.0 + down)
        root, slope = exp(-0.25 * z * z), centre * up * up + opposite * down * down
        gap = root * _exps(v)[0]
        mass += slope * root * root
        linear += slope * root * gap
        square += slope * gap * gap
    return complex(linear / mass, square / mass)


@kernel
def relative_moments(mu: Array, sigma: Array, kappa: Array, first: Array, second: Array) -> None:
    """The mean and the mean square of x / median - 1; NaN for a law too wide or too narrow."""
    for i in range(len(first)):
        m, s, k = mu[i], sigma[i], max(kappa[i], 1e-50)
        # The square moves the integrand's peak up by no more than this.
        shift = 2.0 * s * s / math.sqrt(1.0 + (k * max(m, 0.0)) ** 2)
        shift = min(shift, max(-m, 0.0) + s * math.sqrt(2.0 / k))
        low, high = _log_offset(m, -_REACH * s, k), _log_offset(m, shift + _REACH * s, k)
        step = 0.7 * s / math.sqrt(1.0 + (k * (abs(m) + shift + 4.5 * s)) ** 2)
        first[i] = second[i] = math.nan
        if not (high < 300.0 and high - low < 2000.0 * step and step > 1e-140):
            continue
        nodes = _LANES * int((high - low) / step / _LANES + 1.0)
        centre = math.exp(k * _asinh_over(m, k))
        both = _trapezoid(low, (high - low) / (nodes - 1), nodes, centre, s, k)
        first[i], second[i] = both.real, both.imag


@inlined
def _curve(level: int, y: float, mu: float, variance: float, k: float) -> tuple[float, float]:
    """A function of y = ln_kappa(x), and its slope.

    At level 0 it is -variance times the log density's slope, at level 1 the slope of that, and
    at level 2 it has the sign of the next slope.
    """
    inverse = 1.0 / math.sqrt(1.0 + k * k * y * y)
    t, turn = k * y * inverse, k * inverse**3
    tilt = 1.0 - k * variance * inverse * inverse * (k + t - 2.0 * k * t * t)
    bend = -1.0 + t * (6.0 * k + t * (3.0 - 8.0 * k * t))
    if level == 0:
        return y - mu + variance * inverse * (1.0 - k * t), tilt
    if level == 1:
        return tilt, k * variance * bend * turn
    return bend, (6.0 * k + t * (6.0 - 24.0 * k * t)) * turn


@kernel
def _root(level: Any, below: float, above: float, mu: float, variance: float, k: float) -> float:
    """Newton's method, between a point where the curve is negative and one where it is positive."""
    y = mu if (mu - below) * (mu - above) < 0.0 else 0.5 * (below + above)
    earlier = last = math.inf
    for _ in range(2200):
        value, slope = _curve(level, y, mu, variance, k)
        below, above = (y, above) if value < 0.0 else (below, y)
        move = -value / slope
        if abs(move) <= 1e-14 * abs(y):
            return y + move
        if not ((y + move - below) * (y + move - above) < 0.0 and abs(move) < 0.5 * earlier):
            move = 0.5 * (below + above) - y
        if y + move == y:
            break
        y, earlier, last = y + move, last, abs(move)
    return y


@kernel
def latent_modes(mu: Array, sigma: Array, kappa: Array, first: Array, second: Array) -> None:
    """ln_kappa of each mode. The curve of level 0 turns at most twice, so there are one or two."""
    value, slope, bend = np.int64(0), np.int64(1), np.int64(2)  # Literals would each compile.
    for i in range(len(first)):
        m, v, k = mu[i], sigma[i] ** 2, kappa[i]
        low, high = m - v * (2.0 + k), m + v * (1.0 + k)
        crest, trough, left, right = high, low, True, False
        if k * v * (k + 0.39) > 1.0:
            steepest = _root(bend, 0.0, 1.0 / k, m, v, k)
            if _curve(1, steepest, m, v, k)[0] < 0.0:
                reach = 2.0 * math.sqrt(v * (1.0 + k) / k)
                crest = _root(slope, steepest, -reach, m, v, k)
                trough = _root(slope, steepest, reach, m, v, k)
                left = _curve(0, crest, m, v, k)[0] > 0.0
                right = _curve(0, trough, m, v, k)[0] < 0.0
        first[i] = _root(value, low if left else trough, crest if left else high, m, v, k)
        second[i] = _root(value, trough, high, m, v, k) if left and right else math.nan
