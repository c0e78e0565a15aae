"""The density generator of the slash, skewed or not.

It needs J(a), the integral over 0 < u < 1 of u**(a-1) exp(-u x) Phi(A sqrt(u)), with
a = df + dim/2 and x = d/2. Let y = x + A**2/2 and M(a, x) = (1 + x M(a+1, x)) / a. By parts,

    J(a) = exp(-x) (Phi(A) M(a, x) - A phi(A) D(a) / 2),   D(a) = (M(a+1/2, y) + x D(a+1)) / a,

and these recurrences are stable downwards. Once y passes `reach`, running the integral on to
infinity changes nothing, and it becomes a Student tail.
"""

import math

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.block_lanes import (
    DISTANCE,
    FIRST_SLOPE,
    LOG_DENSITY,
    PRECISION,
    PROJECTION,
    PULL,
    SCRATCH,
)
from skewkit.numerics.elementary import LOG_2, LOG_2PI, exp, log, log_normal_cdf
from skewkit.numerics.jit import kernel
from skewkit.numerics.student import stirling_error, student_factor, student_series

_A, _B, _C, _D, _E, _F, _X, _Y, _GIVEN_DISTANCE, _GIVEN_PROJECTION = SCRATCH
_GRADES = 24  # Of rows, by the terms that their series need.
_RUN = 32  # Rows that share one length of series.


@kernel
def slash(dim: int, df: float, table: Array, series: Array, work: Array, rows: int) -> None:
    """Rows need anything from no terms to a hundred, so like rows are taken together."""
    order = df + 0.5 * dim
    reach = order + 8.0 * math.sqrt(order) + 28.0
    places = np.zeros(rows + 2 * _GRADES + 2, np.uint32)
    first_far, with_series = _sort(reach, work, rows, places)
    for first in range(0, with_series, _RUN):
        _series(order, reach, work[first:], min(_RUN, with_series - first))

    constant = LOG_2 - 0.5 * dim * LOG_2PI + math.log(df)
    for i in range(with_series):
        x, projection = 0.5 * work[DISTANCE + i], work[PROJECTION + i]
        log_cdf, mills = log_normal_cdf(projection)
        # A far row gets the integral without Phi.
        log_cdf, mills = (log_cdf, mills) if i < first_far else (0.0, 0.0)
        tilt = 0.5 * projection * mills
        total = work[_A + i] - tilt * work[_C + i]
        inverse = 1.0 / total
        work[LOG_DENSITY + i] = constant - x + log_cdf + log(total)
        work[PRECISION + i] = (work[PRECISION + i] - tilt * work[PULL + i]) * inverse
        work[PULL + i] = mills * work[_B + i] * inverse
        work[FIRST_SLOPE + i] = (work[_D + i] - tilt * work[_F + i]) * inverse
    if first_far < rows:
        _far(order, reach, constant, table, series, work[first_far:], rows - first_far)

    for i in range(rows):
        work[_A + i], work[_B + i] = work[LOG_DENSITY + i], work[PRECISION + i]
        work[_C + i], work[_D + i] = work[PULL + i], -df * (1.0 + df * work[FIRST_SLOPE + i])
    for i in range(rows):
        at = places[i]
        work[LOG_DENSITY + i], work[PRECISION + i] = work[_A + at], work[_B + at]
        work[PULL + i], work[FIRST_SLOPE + i] = work[_C + at], work[_D + at]
        work[DISTANCE + i] = work[_GIVEN_DISTANCE + i]
        work[PROJECTION + i] = work[_GIVEN_PROJECTION + i]


@kernel
def _sort(reach: float, work: Array, rows: int, places: Array) -> tuple[int, int]:
    """Put near rows first, by rising y, and then far ones by falling x if that is within reach.

    `places` gets where each row went, and has room after that for a count of each grade.
    Returns how many rows are near, and how many need a series.
    """
    ends, per_unit = places[rows:], (_GRADES - 0.01) / reach
    for i in range(rows):
        work[_GIVEN_DISTANCE + i] = distance = work[DISTANCE + i]
        work[_GIVEN_PROJECTION + i] = projection = work[PROJECTION + i]
        x = 0.5 * abs(distance)
        y = x + 0.5 * projection * projection
        far_grade = 2 * _GRADES - 1 - int(x * per_unit) if x < reach else 2 * _GRADES
        places[i] = int(y * per_unit) if y < reach else far_grade
        ends[places[i] + 1] += 1
    for grade in range(2 * _GRADES):
        ends[grade + 1] += ends[grade]
    for i in range(rows):
        grade = places[i]
        places[i] = at = ends[grade]
        ends[grade] += 1
        work[DISTANCE + at] = work[_GIVEN_DISTANCE + i]
        work[PROJECTION + at] = work[_GIVEN_PROJECTION + i]
    return int(ends[_GRADES - 1]), int(ends[2 * _GRADES - 1])


@kernel
def _series(order: float, reach: float, work: Array, rows: int) -> None:
    """Leave M(a, x), M(a + 1/2, y), D(a) and their slopes in a in the lanes _A to _F.

    PRECISION gets M(a + 1, x), and PULL gets D(a + 1).
    """
    largest, padded = 0.0, rows + -rows % 4  # Whole vectors are quicker than their parts.
    for i in range(padded):
        x = 0.5 * work[DISTANCE + i]
        y = x + 0.5 * work[PROJECTION + i] * work[PROJECTION + i]
        work[_X + i], work[_Y + i] = x if x < reach else 0.0, y if y < reach else 0.0
        work[_A + i] = work[_B + i] = work[_C + i] = work[_D + i] = 0.0
        work[_E + i] = work[_F + i] = 0.0
    for i in range(rows):
        largest = max(largest, work[_X + i], work[_Y + i])
    steps, term = 1 + int(max(0.0, largest - order)), 1.0
    while term > 1e-15:
        term *= largest / (order + steps)
        steps += 1
    for lowest in range(steps // 4 * 4, -1, -4):
        for i in range(padded):
            x, y = work[_X + i], work[_Y + i]
            of_x, of_y, cross = work[_A + i], work[_B + i], work[_C + i]
            of_x_slope, of_y_slope, cross_slope = work[_D + i], work[_E + i], work[_F + i]
            for step in range(4):  # Four steps between loads and stores.
                a = order + (lowest + 3 - step)
                whole, half = 1.0 / a, 1.0 / (a + 0.5)
                work[PRECISION + i], work[PULL + i] = of_x, cross
                of_x = whole * (1.0 + x * of_x)
                of_y = half * (1.0 + y * of_y)
                cross = whole * (of_y + x * cross)
                of_x_slope = whole * (x * of_x_slope - of_x)
                of_y_slope = half * (y * of_y_slope - of_y)
                cross_slope = whole * (of_y_slope + x * cross_slope - cross)
            work[_A + i], work[_B + i], work[_C + i] = of_x, of_y, cross
            work[_D + i], work[_E + i], work[_F + i] = of_x_slope, of_y_slope, cross_slope


@kernel
def _far(
    order: float, reach: float, constant: float, table: Array, series: Array, work: Array, rows: int
) -> None:
    """Rows past `reach`: J is a Student tail if A < 0, else the whole integral less that tail."""
    bend, peak = student_series(table, 2.0 * order, series)
    constant += math.lgamma(order)
    digamma = stirling_error(order)[1] + math.log(order) - 0.5 / order
    for i in range(rows):
        inverse = 1.0 / math.sqrt(work[DISTANCE + i] + work[PROJECTION + i] * work[PROJECTION + i])
        factor, slope = student_factor(series, bend, abs(work[PROJECTION + i]) * inverse)
        work[_A + i], work[_B + i] = factor, 2.0 * slope / factor
        work[_C + i] = peak * inverse / factor
    for i in range(rows):
        x, projection = 0.5 * work[DISTANCE + i], work[PROJECTION + i]
        y = x + 0.5 * projection * projection
        log_x, log_y = log(x), log(y)
        tail = constant - order * log_y + log(work[_A + i])
        tail_slope = digamma - log_y + work[_B + i]
        tail_precision = (order - 0.5 * abs(projection) * work[_C + i]) / x

        near = x < reach
        whole = work[LOG_DENSITY + i] if near else constant - order * log_x
        whole_slope = work[FIRST_SLOPE + i] if near else digamma - log_x
        whole_precision = work[PRECISION + i] if near else order / x
        cut = exp(tail - whole)
        kept = 1.0 / (1.0 - cut)

        below = projection < 0.0
        value = tail if below else whole - log(kept)
        slope = tail_slope if below else (whole_slope - cut * tail_slope) * kept
        precision = tail_precision if below else (whole_precision - cut * tail_precision) * kept
        pull = work[_C + i] * (1.0 if below else cut * kept)
        work[LOG_DENSITY + i], work[FIRST_SLOPE + i] = value, slope
        work[PRECISION + i], work[PULL + i] = precision, pull
