"""Log densities and scores of the positive families, as laws of a standardised log, v.

A law is a row of `COORDINATES` numbers: a centre, the log of a width, kappa squared, and the v at
which x equals the kappa-lognormal's scale. A row of lanes is the log density and its slope in each.
"""

import math

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.elementary import LOG_2PI, exp, log, polynomial
from skewkit.numerics.intervals import run_length
from skewkit.numerics.jit import inlined, kernel, summing
from skewkit.numerics.kappa import hyperbolic
from skewkit.numerics.student import stirling_error

LOGNORMAL, WEIBULL, GAMMA, KAPPA = range(4)
CENTRE, WIDTH, SQUARE, PIVOT, COORDINATES = range(5)
LANES = 1 + COORDINATES

# Lanes lie at constant offsets in one array, so that the compiler sees that they are apart.
_BLOCK = 256
_VALUE, _BY_CENTRE, _BY_WIDTH, _BY_SQUARE, _BY_PIVOT, _WORK_SIZE = range(0, 6 * _BLOCK, _BLOCK)
_EXCESS_SERIES = np.array([1 / math.factorial(n + 2) for n in range(12)])


@inlined
def _tanh_over(x: float, k: float) -> tuple[float, float]:
    """tanh(k x) / k, and cosh(k x)."""
    ratio, _, rise = hyperbolic(k * x)
    return x * ratio / (1.0 + rise), 1.0 + rise


@kernel
def _fill_block(kind: int, law: Array, spread: float, values: Array, work: Array) -> None:
    centre, inverse = law[CENTRE], math.exp(-law[WIDTH])
    peak = -law[WIDTH] - 0.5 * LOG_2PI
    if kind == LOGNORMAL:
        for i in range(len(values)):
            z = (values[i] - centre) * inverse
            work[_VALUE + i] = peak - 0.5 * z * z
            work[_BY_CENTRE + i], work[_BY_WIDTH + i] = z * inverse, z * z - 1.0
    elif kind == WEIBULL:
        for i in range(len(values)):
            z = (values[i] - centre) * inverse
            power = exp(z)
            work[_VALUE + i] = z - power + (peak + 0.5 * LOG_2PI)
            work[_BY_CENTRE + i] = (power - 1.0) * inverse
            work[_BY_WIDTH + i] = (power - 1.0) * z - 1.0
    elif kind == GAMMA:  # The centre is the mean, and the width is 1 / sqrt(shape) in logs.
        shape = (inverse / spread) ** 2
        error, slope = stirling_error(shape)
        for i in range(len(values)):
            u = (values[i] - centre) * spread
            near = u * u * polynomial(_EXCESS_SERIES, 0, 12, u)
            excess = near if abs(u) < 0.3 else exp(u) - 1.0 - u
            work[_VALUE + i] = peak - error - shape * excess
            work[_BY_CENTRE + i] = shape * spread * (excess + u)
            work[_BY_WIDTH + i] = 2.0 * shape * (slope + excess) - 1.0
    else:  # The centre is the median, and the width is sigma over the warp's slope there.
        square, offset = max(law[SQUARE], 0.0), centre - law[PIVOT]
        k = math.sqrt(square)
        lean, stretch = _tanh_over(offset, k)
        shrink = 1.0 / stretch
        for i in range(len(values)):
            gap = values[i] - centre
            # A difference of two sinh is a product, which does not cancel.
            ratio, bend, _ = hyperbolic(0.5 * k * gap)
            half_lean, half_stretch = _tanh_over(offset + 0.5 * gap, k)
            z = gap * inverse * ratio * (half_stretch * shrink)
            growth = 0.25 * gap * gap * bend / ratio + (offset + 0.5 * gap) * half_lean
            work[_VALUE + i], work[_BY_WIDTH + i] = peak - 0.5 * z * z, z * z - 1.0
            work[_BY_CENTRE + i] = z * inverse + (z * z - 1.0) * square * lean
            work[_BY_SQUARE + i] = -0.5 * z * z * (growth - offset * lean)
            work[_BY_PIVOT + i] = square * z * z * (half_lean - lean)
        for i in range(len(values)):
            u = values[i] - centre + offset
            own_lean, own_stretch = _tanh_over(u, k)
            work[_VALUE + i] += log(own_stretch * shrink)
            work[_BY_SQUARE + i] += 0.5 * (u * own_lean - offset * lean)
            work[_BY_PIVOT + i] -= square * (own_lean - lean)


@summing
def add_sums(
    kind: int, laws: Array, spread: float, values: Array, weights: Array, out: Array
) -> None:
    """Add each law's weighted sums of the lanes to `out`. Empty weights are ones."""
    work, ones = np.zeros(_WORK_SIZE), np.ones(_BLOCK)
    for case in range(len(laws)):
        for first in range(0, len(values), _BLOCK):
            some = values[first : first + _BLOCK]
            counts = weights[first : first + _BLOCK] if len(weights) else ones
            _fill_block(kind, laws[case], spread, some, work)
            for lane in range(LANES if kind == KAPPA else 3):
                total, column = 0.0, work[lane * _BLOCK :]
                for i in range(len(some)):
                    total += counts[i] * column[i]
                out[case, lane] += total


@kernel
def by_row(kind: int, laws: Array, spread: float, cases: Array, values: Array) -> Array:
    """The lanes of `values[i]` under `laws[cases[i]]`: (LANES, len(values))."""
    work, out, first = np.zeros(_WORK_SIZE), np.empty((LANES, len(values))), 0
    while first < len(values):
        last = first + run_length(cases, first, _BLOCK)
        _fill_block(kind, laws[cases[first]], spread, values[first:last], work)
        for lane in range(LANES):
            for i in range(last - first):
                out[lane, first + i] = work[lane * _BLOCK + i]
        first = last
    return out
