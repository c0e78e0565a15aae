"""The tests that sum over all pairs of rows: Henze-Zirkler, Henze-Wagner and energy."""

import math
from functools import cache
from typing import Any

import numpy as np
from scipy.special import hyp1f1, ndtr, poch

from skewkit.core.arrays import Array
from skewkit.normality.curves import Curve
from skewkit.normality.samples import Samples
from skewkit.numerics.elementary import exp
from skewkit.numerics.jit import inlined, kernel, summing
from skewkit.numerics.lanes import WIDTH, filled, lesser, load, root, total
from skewkit.numerics.threads import in_parallel

_BLOCK_ROWS = 256
_BINS_PER_UNIT = 32
_SERIES = np.array([(-1) ** power / math.factorial(power) for power in range(10)])
#: Beyond this `_decay` is too small to count.
_FAR = 1.25


def _zirkler_rate(samples: Samples) -> float:
    """The kernel is exp(-rate * distance**2 / 2). Henze-Wagner's rate is 1."""
    return (samples.rows * (2 * samples.dim + 1) / 4) ** (2 / (samples.dim + 4)) / 2


def henze_zirkler(samples: Samples) -> Array:
    rate = _zirkler_rate(samples)
    return _smoothed_gap(samples, rate, _pair_sum(samples, 0, rate))


def henze_zirkler_p(statistic: Array, samples: Samples) -> Array:
    return _lognormal_p(statistic, samples.dim, _zirkler_rate(samples))


def henze_wagner(samples: Samples) -> Array:
    return _smoothed_gap(samples, 1.0, _pair_sum(samples, 1, 1.0))


def henze_wagner_p(statistic: Array, samples: Samples) -> Array:
    return _lognormal_p(statistic, samples.dim, 1.0)


def _smoothed_gap(samples: Samples, rate: float, pairs: Array) -> Array:
    """Rows times the squared distance between the smoothed sample and the smoothed normal."""
    rows, half = samples.rows, samples.dim / 2
    cross = np.empty(len(pairs))
    _sum_decays(samples.squared_radii, rate / (2 + 2 * rate), cross)
    return pairs / rows - 2 * (1 + rate) ** -half * cross + rows * (1 + 2 * rate) ** -half


def _lognormal_p(statistic: Array, d: int, rate: float) -> Array:
    """The upper tail of the lognormal that has the statistic's limiting mean and variance."""
    double, mixed = 1 + 2 * rate, (1 + rate) * (1 + 3 * rate)
    a, b, fourth = rate / double, rate**2 / mixed, d * (d + 2)
    mean = 1 - double ** (-d / 2) * (1 + d * a + fourth * a**2 / 2)
    variance = (
        2 * (1 + 4 * rate) ** (-d / 2)
        + 2 * double**-d * (1 + 2 * d * a**2 + 3 * fourth * a**4 / 4)
        - 4 * mixed ** (-d / 2) * (1 + 3 * d * b / 2 + fourth * b**2 / 2)
    )
    spread = math.log1p(variance / mean**2)
    return ndtr(-(np.log(statistic / mean) + spread / 2) / math.sqrt(spread))


def energy(samples: Samples) -> Array:
    rows, dim = samples.rows, samples.dim
    shrink = math.sqrt(1 - 1 / rows)  # The statistic is defined with divisor rows - 1.
    radii = np.sqrt(samples.squared_radii) * shrink
    cross = _mean_distance(dim)(radii, exact=samples.exact).sum(-1)
    return 2 * cross - 2 * rows * poch(dim / 2, 0.5) - shrink * _pair_sum(samples, 2, 0.0) / rows


@cache
def _mean_distance(dim: int) -> Curve:
    """The mean distance to a standard normal point, from a point at a given radius."""
    half = dim / 2 - 1e-13 * (dim == 100)  # At exactly 50, SciPy's hyp1f1 can return infinity.
    at_centre = math.sqrt(2) * poch(half, 0.5)
    return Curve(lambda radius: at_centre * hyp1f1(-0.5, half, -(radius**2) / 2), 0, 20)


def _pair_sum(samples: Samples, position: int, rate: float) -> Array:
    """The kernel, or for rate 0 the distance, summed over ordered pairs of whitened rows.

    The rough sums are all found at once, and `position` says which of them this is.
    """
    if not samples.exact:
        return samples.shared(_binned_sums if samples.dim == 1 else _rough_sums)[position]

    def exact(white: Array) -> float:
        triples = np.pad(white, ((0, -samples.dim % 3), (0, 0)))
        blocks = range(0, samples.rows, _BLOCK_ROWS)
        return sum(
            in_parallel(lambda at: _sum_block(triples, at, rate, np.empty(_BLOCK_ROWS)), blocks)
        )

    return np.array([exact(white) for white in samples.white])


@summing
def _sum_decays(values: Array, rate: float, sums: Array) -> None:
    for sample in range(len(values)):
        whole = 0.0
        for row in range(values.shape[1]):
            whole += exp(-rate * values[sample, row])
        sums[sample] = whole


@inlined
def _decay(x: Any, degree: int) -> Any:
    """exp(-32 x) for x from 0 to `_FAR`, as a number or in lanes: a series, squared five times.

    A sum of kernels needs only a small absolute error, which this gives in half the time of `exp`:
    4e-14 at degree 9, and 2e-7 at degree 4, besides 32 times the rounding error.
    """
    value = x * _SERIES[degree] + _SERIES[degree - 1]
    for power in range(degree - 2, -1, -1):
        value = value * x + _SERIES[power]
    for _ in range(5):
        value = value * value
    return value


@summing
def _sum_block(white: Array, start: int, rate: float, squares: Array) -> float:
    """The ordered pairs that join a row of the block at `start` to that block or an earlier one.

    Columns go three at a time, which spares most trips to `squares`.
    """
    size = min(len(squares), white.shape[1] - start)
    whole = 0.0
    for row in range(start + size):
        for axis in range(0, len(white), 3):
            a, b, c = white[axis, row], white[axis + 1, row], white[axis + 2, row]
            for other in range(size):
                at = np.uint64(start + other)
                x, y, z = white[axis, at] - a, white[axis + 1, at] - b, white[axis + 2, at] - c
                squares[other] = (squares[other] if axis else 0.0) + x * x + y * y + z * z
        part = 0.0
        if rate:
            for other in range(size):
                x = squares[other] * (rate / 64)
                part += _decay(x if x < _FAR else _FAR, 9)
        else:
            for other in range(size):
                part += math.sqrt(squares[other])
        whole += 2 * part if row < start else part
    return whole


def _rough_sums(samples: Samples) -> Array:
    """(3, samples): both kernels and the distance, in one single-precision pass."""
    count, dim, rows = samples.white.shape
    padded = -(-rows // WIDTH) * WIDTH
    points = np.zeros((count, dim, padded), np.float32)
    points[..., :rows] = samples.white
    real = (np.arange(padded) < rows).astype(np.float32)
    sums = np.zeros((3, count))
    _sum_lanes(points, rows, real, _zirkler_rate(samples), sums)
    return sums


@kernel
def _sum_lanes(points: Array, rows: int, real: Array, rate: float, sums: Array) -> None:
    count, dim, padded = points.shape
    for sample in range(count):
        for start in range(0, rows, WIDTH):
            first, end = 0, min(start + WIDTH, rows)
            while first < end:
                # Short runs keep single-precision sums accurate. The last is the block with itself.
                stop = min(first + _BLOCK_ROWS, start) if first < start else end
                narrow = wide = apart = filled(0)
                for row in range(np.uint64(first), np.uint64(stop)):
                    squares = filled(0)
                    for axis in range(dim):
                        gap = load(points, (sample * dim + axis) * padded + start)
                        gap = gap - points[sample, axis, row]
                        squares = squares + gap * gap
                    narrow = narrow + _decay(lesser(squares * (rate / 64), _FAR), 4)
                    wide = wide + _decay(lesser(squares * (1 / 64), _FAR), 4)
                    apart = apart + root(squares)
                weights = load(real, start) * (2 if first < start else 1)
                sums[0, sample] += total(narrow * weights)
                sums[1, sample] += total(wide * weights)
                sums[2, sample] += total(apart * weights)
                first = stop


def _binned_sums(samples: Samples) -> Array:
    """The same three sums for one column, in time proportional to its rows."""
    ordered, rows = samples.ordered[:, 0], samples.rows
    # Bins on either side of the mean, and as many empty ones, since the transform wraps around.
    half = 2 ** math.ceil(math.log2(abs(ordered[:, [0, -1]]).max() * _BINS_PER_UNIT + 2))
    counts = np.zeros((len(ordered), 4 * half))
    _bin(ordered, half, counts)
    at_lag = np.fft.irfft(abs(np.fft.rfft(counts)) ** 2)
    squares = np.fft.fftfreq(4 * half, _BINS_PER_UNIT / (4 * half)) ** 2
    # Sharing a value among three bins blurs it, so the kernels are narrowed by as much.
    rates = np.array([[_zirkler_rate(samples)], [1.0]])
    narrowing = 1 - rates / (2 * _BINS_PER_UNIT**2)
    kernels = np.exp(-rates / narrowing * squares / 2) / np.sqrt(narrowing)
    apart = np.vecdot(ordered, 2.0 * np.arange(1 - rows, rows, 2))
    return np.vstack([kernels @ at_lag.T, apart])


@kernel
def _bin(values: Array, zero: int, counts: Array) -> None:
    """Share each value by a quadratic spline, whose variance is the same wherever it falls."""
    for sample in range(len(values)):
        for row in range(values.shape[1]):
            position = values[sample, row] * _BINS_PER_UNIT + zero
            cell = np.uint64(position + 0.5)
            offset = position - cell
            counts[sample, cell - np.uint64(1)] += 0.5 * (0.5 - offset) ** 2
            counts[sample, cell] += 0.75 - offset**2
            counts[sample, cell + np.uint64(1)] += 0.5 * (0.5 + offset) ** 2
