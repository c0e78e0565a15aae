"""exp, log and the normal tail without branches or library calls, so that loops vectorise.

Each is good to about 1e-15, relatively, and several times faster than libm inside a loop.
"""

import math

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.jit import inlined

LOG_2 = math.log(2)
LOG_2PI = math.log(2 * math.pi)
NORMAL_PEAK = 1 / math.sqrt(2 * math.pi)

# log 2 in two parts; the first is short enough that its whole multiples are exact.
_LOG_2_HEAD = 0.6931471803691238
_LOG_2_REST = 1.9082149292705877e-10
_ROUNDER = 1.5 * 2.0**52  # Adding this leaves the nearest integer in the lowest bits.
_ROUNDER_BITS = int(np.float64(_ROUNDER).view(np.int64))
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))

_EXP_SERIES = np.array([1 / math.factorial(k + 2) for k in range(12)])
_ATANH_SERIES = np.array([2 / (2 * k + 3) for k in range(8)])
# Chebyshev interpolant of (x + 5) * scaled_tail(x), in powers of (x - 5) / (x + 5).
_TAIL_SERIES = np.array(
    [
        0.769193049750063,
        -0.6653825028900568,
        0.49530561596998063,
        -0.31353315667128584,
        0.16502036617018967,
        -0.06911863870695671,
        0.02079506680331947,
        -0.002993376760347635,
        -0.0007978694284287862,
        0.0005448989774454366,
        -5.9375585163440916e-05,
        -4.976236467507681e-05,
        1.6680843519640492e-05,
        3.979457180792049e-06,
        -2.768861633372941e-06,
        -3.337060350835977e-07,
        4.334561019475754e-07,
        3.87533092243584e-08,
        -6.740161179772032e-08,
        -7.068045653980906e-09,
        9.268659037027118e-09,
        1.322102962781694e-09,
        -7.842796363635921e-10,
        -1.4191921893580604e-10,
    ]
)


@inlined
def polynomial(series: Array, first: int, terms: int, x: float) -> float:
    """Sum series[first + k] * x**k. `terms` is a constant multiple of 4: four chains overlap."""
    square = x * x
    fourth = square * square
    last = first + terms - 4
    a, b, c, d = series[last], series[last + 1], series[last + 2], series[last + 3]
    for step in range(1, terms // 4):
        at = last - 4 * step
        a = a * fourth + series[at]
        b = b * fourth + series[at + 1]
        c = c * fourth + series[at + 2]
        d = d * fourth + series[at + 3]
    return (a + b * x) + square * (c + d * x)


@inlined
def exp(x: float) -> float:
    """e**x. Results below 1e-307 are 0."""
    shifted = x * (1 / LOG_2) + _ROUNDER
    power = shifted - _ROUNDER
    rest = (x - power * _LOG_2_HEAD) - power * _LOG_2_REST
    value = 1.0 + (rest + rest * rest * polynomial(_EXP_SERIES, 0, 12, rest))
    half_scale = np.int64((np.float64(shifted).view(np.int64) + 1022) << 52).view(np.float64)
    value = float(2.0 * value * half_scale)
    value = 0.0 if x < -707.0 else value
    return math.inf if x > 710.0 else value


@inlined
def log(x: float) -> float:
    """The natural logarithm."""
    tiny = x < 1e-300
    bits = np.float64(x * 2.0**200 if tiny else x).view(np.int64)
    offset = bits - _ROOT_HALF_BITS
    rest = np.int64(bits - (offset & -(1 << 52))).view(np.float64) - 1.0
    power = np.int64((offset >> 52) + _ROUNDER_BITS).view(np.float64) - _ROUNDER
    power -= 200.0 if tiny else 0.0
    ratio = rest / (2.0 + rest)
    square = ratio * ratio
    series = polynomial(_ATANH_SERIES, 0, 8, square) + (2 / 19) * ((square * square) ** 2) ** 2
    value = float(rest - ratio * (rest - square * series))
    value = float(power * _LOG_2_HEAD + (value + power * _LOG_2_REST))
    value = value if x < math.inf else x
    return value if x > 0.0 else (-math.inf if x == 0.0 else math.nan)


@inlined
def log1p(x: float) -> float:
    """log(1 + x), accurate near 0."""
    total = 1.0 + x
    return log(total) + ((x - (total - 1.0)) / total if abs(x) < 1.0 else 0.0)


@inlined
def scaled_tail(x: float) -> float:
    """exp(x**2 / 2) times the standard normal's upper tail, for x >= 0."""
    inverse = 1.0 / (x + 5.0)
    return inverse * polynomial(_TAIL_SERIES, 0, 24, 1.0 - 10.0 * inverse)


@inlined
def log_normal_cdf(x: float) -> tuple[float, float]:
    """The log of the standard normal cdf, to 1e-16 absolutely for x > 0, and its slope."""
    exponent = -0.5 * x * x
    bell = exp(exponent)
    tail = scaled_tail(abs(x))
    below = x < 0.0
    part = tail if below else 1.0 - bell * tail
    return log(part) + (exponent if below else 0.0), NORMAL_PEAK * (1.0 if below else bell) / part
