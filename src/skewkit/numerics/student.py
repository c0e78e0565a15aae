"""The tail of Student's t and its slope in the degrees of freedom k, for any real k >= 1.

With s = t / sqrt(k + t**2), the upper tail is (1 - s**2)**(k/2) F(s, k). F is smooth and moderate
in size, so one table of polynomials serves every k and every t.
"""

import math
from functools import cache

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.elementary import LOG_2PI, polynomial
from skewkit.numerics.jit import inlined, kernel

TERMS = 20
_BEND = 4.5  # The polynomial's variable is s / (s + _BEND / sqrt(k)), stretched over [-1, 1].
_ORDERS = 28


@cache
def student_table() -> Array:
    """Power series in s of F and of k dF/dk, for each Chebyshev order in 1 / sqrt(k)."""
    chebyshev = np.polynomial.chebyshev
    across, down = chebyshev.chebpts1(TERMS), chebyshev.chebpts1(_ORDERS)
    k = (2 / (1 + down[:, None])) ** 2
    bend = _BEND / np.sqrt(k)
    s = bend * (1 + across) / (2 * bend + 1 - across)

    # F = (C / k) * integral of exp(-y) / sqrt(1 - (1 - s^2) exp(-2y/k)), y > 0, by exp-sinh rule.
    grid = np.arange(-4.0, 4.0, 1 / 16)
    y = np.exp(grid - np.exp(-grid))[:, None, None]
    weight = y * np.exp(-y) * (1 + np.exp(-grid))[:, None, None] / 16
    gap = -np.expm1(np.log1p(-s * s) - 2 * y / k)
    integral = (weight / np.sqrt(gap)).sum(axis=0)
    slope = (weight * (1 - gap) * y / k / gap**1.5).sum(axis=0)

    ratio, ratio_slope = np.array([log_gamma_ratio(half, 0.5) for half in k[:, 0] / 2]).T[..., None]
    factor = np.exp(ratio) / np.sqrt(2 * np.pi * k) * (s + bend) / bend
    values = factor * np.stack([integral, slope + integral * (k * ratio_slope - 1) / 2])
    series = np.linalg.solve(np.vander(across, increasing=True), values.transpose(0, 2, 1))
    by_order = chebyshev.chebfit(down, series.reshape(2 * TERMS, _ORDERS).T, _ORDERS - 1)
    return np.ascontiguousarray(by_order)


@kernel
def student_series(table: Array, k: float, series: Array) -> tuple[float, float]:
    """Fill `series` (2 * TERMS) for this k. Return the bend, and C: the density of s at 0."""
    x = 2.0 / math.sqrt(k) - 1.0
    for term in range(2 * TERMS):
        series[term] = 0.0
    now, before = 1.0, x
    for order in range(_ORDERS):
        for term in range(2 * TERMS):
            series[term] += now * table[order, term]
        now, before = 2.0 * x * now - before, now
    for term in range(TERMS, 2 * TERMS):
        series[term] /= k
    peak = math.exp(log_gamma_ratio(k / 2, 0.5)[0]) * math.sqrt(k / (2 * math.pi))
    return _BEND / math.sqrt(k), peak


@inlined
def student_factor(series: Array, bend: float, s: float) -> tuple[float, float]:
    """F and dF/dk at 0 <= s <= 1."""
    shrink = bend / (s + bend)
    x = 2.0 * (1.0 + bend) / bend * s * shrink - 1.0
    return shrink * polynomial(series, 0, TERMS, x), shrink * polynomial(series, TERMS, TERMS, x)


@kernel
def stirling_error(x: float) -> tuple[float, float]:
    """log Gamma(x) less Stirling's formula, and its slope."""
    far, slope = x, 0.0
    while far < 15.0:
        slope -= 1.0 / far
        far += 1.0
    r = 1.0 / (far * far)
    slope -= r * (1 / 12 - r * (1 / 120 - r * (1 / 252 - r * (1 / 240 - r / 132))))
    if far == x:
        return (1 / 12 - r * (1 / 360 - r * (1 / 1260 - r * (1 / 1680 - r / 1188)))) / x, slope
    error = math.lgamma(x) - (x - 0.5) * math.log(x) + x - LOG_2PI / 2
    return error, slope + math.log(far / x) - 0.5 / far + 0.5 / x


@kernel
def log_gamma_ratio(x: float, step: float) -> tuple[float, float]:
    """log(Gamma(x + step) / (Gamma(x) x**step)) and its slope in x, accurate for large x."""
    above, above_slope = stirling_error(x + step)
    here, here_slope = stirling_error(x)
    growth = math.log1p(step / x)
    return (
        (x + step - 0.5) * growth - step + (above - here),
        growth - (x + step - 0.5) * step / (x * (x + step)) + (above_slope - here_slope),
    )
