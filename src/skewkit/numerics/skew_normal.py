"""The standard skew-normal's log density, log cdf and quantile, as kernels for `elementwise`.

With h = |z|, b = |shape| and k = h b, the tail on the short side is the wedge probability

    W = 2 P(X > h, Y > b X) = (1 / pi) integral from b to inf of exp(-h^2 (1 + x^2) / 2) / (1 + x^2)

for independent standard normals. The tail on the long side is 2 Phi(-h) - W, which loses at most
one bit. Small k uses Owen's T by Gauss-Legendre, and large k uses Gauss-Laguerre on W itself.
"""

import math

import numpy as np
from numpy.polynomial.laguerre import laggauss
from numpy.polynomial.legendre import leggauss

from skewkit.core.arrays import Array
from skewkit.numerics.elementary import (
    LOG_2,
    LOG_2PI,
    NORMAL_PEAK,
    exp,
    log,
    log_normal_cdf,
    polynomial,
    scaled_tail,
)
from skewkit.numerics.jit import inlined, kernel

_FAR = 3.0  # Owen's T loses three digits to cancellation by here.
_NEAR_SQUARES = leggauss(24)[0][12:] ** 2
_NEAR_WEIGHTS = leggauss(24)[1][12:] / math.pi
_FAR_NODES = 2 * laggauss(20)[0][:16]  # The last four nodes add nothing that a float can hold.
_FAR_WEIGHTS = laggauss(20)[1][:16] / math.pi
_CENTRAL_SERIES = np.array([(-0.5) ** n / (math.factorial(n) * (2 * n + 1)) for n in range(8)])

# Scratch lanes at constant offsets in one array, so that the compiler sees that they are apart.
_BLOCK = 256
_H, _B, _SUM, _WEDGE, _TAIL, _CENTRAL, _WORK_SIZE = range(0, 7 * (_BLOCK + 8), _BLOCK + 8)


@inlined
def _log_density(z: float, shape: float) -> tuple[float, float]:
    """The log density and its slope."""
    log_cdf, mills = log_normal_cdf(shape * z if shape != 0.0 else 0.0)
    return (LOG_2 - 0.5 * LOG_2PI) - 0.5 * z * z + log_cdf, shape * mills - z


@kernel
def logpdf(z: Array, shape: Array, out: Array) -> None:
    for i in range(len(out)):
        out[i] = _log_density(z[i], shape[i])[0]


@inlined
def _product(h: float, b: float) -> float:
    return h * b if b > 0.0 else 0.0


@kernel
def _near_sums(work: Array, rows: int) -> None:
    """2 exp(h^2 / 2) T(h, b) in Owen's T; if b > 1, the same at (k, 1 / b)."""
    for i in range(rows):
        h, b = work[_H + i], work[_B + i]
        slope, least = (1.0 / b, h) if b > 1.0 else (b, _product(h, b))
        work[_H + i], work[_B + i], work[_SUM + i] = -0.5 * least * least, slope, 0.0
    for node in range(len(_NEAR_WEIGHTS)):
        square, weight = _NEAR_SQUARES[node], _NEAR_WEIGHTS[node]
        for i in range(rows):
            b = work[_B + i]
            work[_SUM + i] += exp(work[_H + i] * square) * (weight * b / (1.0 + b * b * square))


@kernel
def _far_sums(work: Array, rows: int) -> None:
    """W exp((h^2 + k^2) / 2)."""
    for i in range(rows):
        h, k = work[_H + i], work[_H + i] * work[_B + i]
        total = 0.0
        for node in range(16):
            square = k * k + _FAR_NODES[node]
            total += _FAR_WEIGHTS[node] / (math.sqrt(square) * (h * h + square))
        # Where this underflows or is NaN, the exponent alone decides the result.
        work[_SUM + i] = h * total if h * total > 1e-300 else 1e-300


@kernel
def _block_logcdf(z: Array, shape: Array, out: Array, work: Array, order: Array) -> None:
    rows = len(out)
    near, last = 0, rows - 1
    for i in range(rows):
        order[near] = order[last] = i
        far = abs(z[i] * shape[i]) >= _FAR
        near, last = near + (not far), last - far
    for j in range(rows):
        work[_H + j], work[_B + j] = abs(z[order[j]]), abs(shape[order[j]])
    _near_sums(work, near)
    _far_sums(work[near:], rows - near)
    for j in range(rows):
        work[_WEDGE + order[j]] = work[_SUM + j]

    for i in range(rows):
        h = abs(z[i])
        work[_TAIL + i] = tail = scaled_tail(h)
        series = 2.0 * NORMAL_PEAK * h * polynomial(_CENTRAL_SERIES, 0, 8, h * h)
        work[_CENTRAL + i] = series if h < 0.25 else 1.0 - 2.0 * tail * exp(-0.5 * h * h)
    for i in range(rows):
        # W is exp(-_H) _WEDGE, and also exp(-h^2 / 2 - _B) _WEDGE.
        h, b, total = abs(z[i]), abs(shape[i]), work[_WEDGE + i]
        k = _product(h, b)
        near_wedge = total - scaled_tail(k) * work[_CENTRAL + i]
        near_wedge = near_wedge if b > 1.0 else work[_TAIL + i] - total
        work[_WEDGE + i] = total if k >= _FAR else near_wedge
        work[_H + i] = 0.5 * (k * k + h * h if k >= _FAR else k * k if b > 1.0 else h * h)
        work[_B + i] = 0.5 * (k * k if k >= _FAR else k * k - h * h if b > 1.0 else 0.0)
    for i in range(rows):
        # The tail beyond z, on the side away from 0, is exp(-_H) _SUM.
        long = (z[i] > 0.0) == (shape[i] > 0.0)
        work[_WEDGE + i] *= exp(-work[_B + i]) if long else 1.0
        work[_SUM + i] = 2.0 * work[_TAIL + i] - work[_WEDGE + i] if long else work[_WEDGE + i]
        work[_H + i] = 0.5 * z[i] * z[i] if long else work[_H + i]
        work[_B + i] = exp(-work[_H + i])
    for i in range(rows):
        beyond = work[_B + i] * work[_SUM + i]
        within = work[_CENTRAL + i] + work[_B + i] * work[_WEDGE + i]
        # The cdf is either the smaller of these two or its complement, taken as log1p would.
        smaller = beyond if beyond < 0.5 else within
        complement = (z[i] > 0.0) == (beyond < 0.5)
        rest = 1.0 - smaller
        value = log(rest if complement else within if z[i] > 0.0 else work[_SUM + i])
        rounding = ((1.0 - rest) - smaller) / rest
        out[i] = value + (rounding if complement else 0.0 if z[i] > 0.0 else -work[_H + i])


@kernel
def logcdf(z: Array, shape: Array, out: Array) -> None:
    work, order = np.empty(_WORK_SIZE), np.empty(_BLOCK, np.int64)
    for first in range(0, len(out), _BLOCK):
        last = first + _BLOCK
        _block_logcdf(z[first:last], shape[first:last], out[first:last], work, order)


@inlined
def _left_of_quantile(p: float, shape: float) -> float:
    """A bound from the mass below 0, the decay of the tail and the height of the density."""
    at_zero = math.atan2(1.0, shape) / math.pi
    if p > at_zero:
        return (p - at_zero) / (2.0 * NORMAL_PEAK)
    return -math.sqrt(2.0 * (math.log(at_zero) - math.log(p))) / math.hypot(1.0, max(shape, 0.0))


@kernel
def ppf(q: Array, shape: Array, out: Array) -> None:
    """Halley's method on the smaller tail's log, which is concave."""
    work, order = np.empty(_WORK_SIZE), np.empty(_BLOCK, np.int64)
    z, slant, target, tail = np.empty(_BLOCK), np.empty(_BLOCK), np.empty(_BLOCK), np.empty(_BLOCK)
    places = np.empty(_BLOCK, np.int64)
    waiting = rows = 0
    while rows or waiting < len(q):
        while rows < _BLOCK and waiting < len(q):
            sign, p = (-1.0, 1.0 - q[waiting]) if q[waiting] > 0.5 else (1.0, q[waiting])
            out[waiting] = -sign * math.inf if p == 0.0 else math.nan
            if p > 0.0:
                places[rows], slant[rows], target[rows] = waiting, sign * shape[waiting], log(p)
                z[rows] = _left_of_quantile(p, slant[rows])
                rows += 1
            waiting += 1
        _block_logcdf(z[:rows], slant[:rows], tail[:rows], work, order)
        for i in range(rows):
            work[_H + i], work[_B + i] = _log_density(z[i], slant[i])
        for i in range(rows):
            error = target[i] - tail[i]
            newton = error * exp(tail[i] - work[_H + i])
            bend = 1.0 + 0.5 * (newton * work[_B + i] - error)
            z[i] += newton / (bend if bend > 0.5 else 0.5) if abs(error) > 5e-16 else 0.0
            tail[i] = abs(error) + abs(bend - 1.0)
        kept = 0
        for i in range(rows):
            place = places[i]
            out[place] = -z[i] if q[place] > 0.5 else z[i] + 0.0
            places[kept], z[kept], slant[kept], target[kept] = place, z[i], slant[i], target[i]
            kept += tail[i] > 2e-5
        rows = kept
