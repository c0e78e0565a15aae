"""The density generators of the normal, t, slash and contaminated families, skewed or not.

Each density is |scatter|**-0.5 h(d, A), where d is the Mahalanobis distance and A the projection
on the direction of skew. A generator gives log h and its slopes for one block of rows.

A block lives in one flat array, `work`, as lanes of BLOCK values at the constant offsets below.
Constant offsets let the compiler see that lanes do not overlap, and so vectorise every loop.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from skewkit.core.arrays import Array
from skewkit.numerics.elementary import LOG_2, LOG_2PI, exp, log, log1p, log_normal_cdf
from skewkit.numerics.jit import inlined, kernel
from skewkit.numerics.student import (
    TERMS,
    log_gamma_ratio,
    stirling_error,
    student_factor,
    student_series,
    student_table,
)

NORMAL, STUDENT, SLASH, CONTAMINATED = range(4)

BLOCK = 256
_LANE = BLOCK + 8  # The padding keeps lanes from sharing cache sets.
DISTANCE = 0 * _LANE  # in: d
PROJECTION = 1 * _LANE  # in: A, which must be 0 for a symmetric family
LOG_DENSITY = 2 * _LANE  # out: log h
PRECISION = 3 * _LANE  # out: -2 times the slope in d, which is also the E-step's weight
PULL = 4 * _LANE  # out: the slope in A
FIRST_SLOPE = 5 * _LANE  # out: the slope in 1 / df, or in logit(contamination)
SECOND_SLOPE = 6 * _LANE  # out: the slope in log(precision_ratio)
_A, _B, _C, _D, _E, _F, _G, _H = range(7 * _LANE, 15 * _LANE, _LANE)  # scratch
_SERIES = 15 * _LANE  # the Student polynomials
WORK_SIZE = _SERIES + 2 * TERMS

# Below this 1 / df, slopes in it drown in rounding, and log h is as good as linear in it.
_LINEAR_BELOW = 1e-7


@kernel
def _normal(dim: int, skewed: bool, work: Array, rows: int) -> None:
    constant = -0.5 * dim * LOG_2PI
    for i in range(rows):
        work[LOG_DENSITY + i] = constant - 0.5 * work[DISTANCE + i]
        work[PRECISION + i] = 1.0
    if skewed:
        for i in range(rows):
            log_cdf, work[PULL + i] = log_normal_cdf(work[PROJECTION + i])
            work[LOG_DENSITY + i] += LOG_2 + log_cdf


@kernel
def _nearly_normal(
    student: bool, dim: int, skewed: bool, inverse_df: float, work: Array, rows: int
) -> None:
    """To first order in 1 / df: U has variance 2 / df (t), or mean 1 - 1 / df (slash)."""
    _normal(dim, skewed, work, rows)
    for i in range(rows):
        square = work[PROJECTION + i] * work[PROJECTION + i]
        tilt = work[PROJECTION + i] * work[PULL + i] if skewed else 0.0
        rate = 0.5 * (dim - work[DISTANCE + i] + tilt)  # of log h in U, at U = 1
        bend = -0.5 * dim - 0.25 * tilt * (1.0 + square + tilt)
        work[FIRST_SLOPE + i] = slope = rate * rate + bend if student else -rate
        if inverse_df:  # Very far out the expansion fails, and must not turn the density upwards.
            most = 1.0 + 0.25 * (work[DISTANCE + i] - tilt)
            work[LOG_DENSITY + i] += inverse_df * slope if inverse_df * slope < most else most


@kernel
def _contaminated(
    dim: int, skewed: bool, share: float, ratio: float, work: Array, rows: int
) -> None:
    root = math.sqrt(ratio)
    if skewed:
        for i in range(rows):
            work[_A + i], work[_B + i] = log_normal_cdf(work[PROJECTION + i])
        for i in range(rows):
            work[_C + i], work[_D + i] = log_normal_cdf(root * work[PROJECTION + i])
    else:
        for i in range(rows):
            work[_A + i] = work[_C + i] = -LOG_2
            work[_B + i] = work[_D + i] = 0.0
    constant = LOG_2 - 0.5 * dim * LOG_2PI
    core_constant = constant + math.log1p(-share)
    wide_constant = constant + math.log(share) + 0.5 * dim * math.log(ratio)
    for i in range(rows):
        distance, wide_pull = work[DISTANCE + i], root * work[_D + i]
        core = core_constant - 0.5 * distance + work[_A + i]
        wide = wide_constant - 0.5 * ratio * distance + work[_C + i]
        odds = exp(-abs(core - wide))
        larger = 1.0 / (1.0 + odds)
        in_wide = larger if wide > core else odds * larger
        in_core = odds * larger if wide > core else larger
        work[LOG_DENSITY + i] = (wide if wide > core else core) + log(1.0 + odds)
        work[PRECISION + i] = in_core + ratio * in_wide
        work[PULL + i] = in_core * work[_B + i] + in_wide * wide_pull
        work[FIRST_SLOPE + i] = in_wide - share
        spread = dim - ratio * distance + work[PROJECTION + i] * wide_pull
        work[SECOND_SLOPE + i] = 0.5 * in_wide * spread


@kernel
def _student(
    dim: int, skewed: bool, df: float, table: Array, series: Array, work: Array, rows: int
) -> None:
    k = df + dim
    constant, constant_slope = log_gamma_ratio(df / 2, dim / 2)
    constant -= 0.5 * dim * LOG_2PI
    for i in range(rows):
        relative = work[DISTANCE + i] * (1.0 / df)
        growth = log1p(relative)
        precision = k / (df + work[DISTANCE + i])
        work[LOG_DENSITY + i] = constant - 0.5 * k * growth
        work[PRECISION + i] = precision
        work[FIRST_SLOPE + i] = -0.5 * df * df * (constant_slope - growth + precision * relative)
    if not skewed:
        return
    bend, peak = student_series(table, k, series)
    for i in range(rows):
        square = work[PROJECTION + i] * work[PROJECTION + i]
        work[_A + i] = 1.0 / math.sqrt(df + work[DISTANCE + i] + square)
        work[_B + i] = -0.5 * log1p(square * work[PRECISION + i] * (1.0 / k))
    for i in range(rows):
        s = abs(work[PROJECTION + i]) * work[_A + i]
        work[_C + i], work[_D + i] = student_factor(series, bend, s)
    for i in range(rows):
        half_log, factor, below = work[_B + i], work[_C + i], work[PROJECTION + i] < 0.0
        decay = exp(k * half_log)
        part = factor if below else 1.0 - decay * factor
        relative = (1.0 if below else decay) / part
        pull = peak * relative * work[_A + i]
        extra = pull * work[PROJECTION + i] * work[PRECISION + i] * (1.0 / k)
        slope = (relative if below else -relative) * (half_log * factor + work[_D + i])
        work[LOG_DENSITY + i] += LOG_2 + log(part) + (k * half_log if below else 0.0)
        work[PRECISION + i] += extra
        work[PULL + i] = pull
        work[FIRST_SLOPE + i] -= df * df * (slope - 0.5 * extra)


# The slash needs J(a), the integral over 0 < u < 1 of u**(a-1) exp(-u x) Phi(A sqrt(u)), with
# a = df + dim/2 and x = d/2. Let y = x + A**2/2 and M(a, x) = (1 + x M(a+1, x)) / a. By parts,
#     J(a) = exp(-x) (Phi(A) M(a, x) - A phi(A) D(a) / 2),   D(a) = (M(a+1/2, y) + x D(a+1)) / a,
# and these recurrences are stable downwards. Once y passes `reach`, running the integral on to
# infinity changes nothing, and it becomes a Student tail.


@inlined
def _slash_step(order: float, work: Array, rows: int) -> None:
    """Step M(a, x), M(a + 1/2, y), D(a) and their slopes in a down to a = order."""
    whole, half = 1.0 / order, 1.0 / (order + 0.5)
    for i in range(rows):
        x, y = work[_G + i], work[_H + i]
        work[_A + i] = of_x = whole * (1.0 + x * work[_A + i])
        work[_B + i] = of_y = half * (1.0 + y * work[_B + i])
        work[_C + i] = cross = whole * (of_y + x * work[_C + i])
        work[_D + i] = whole * (x * work[_D + i] - of_x)
        work[_E + i] = of_y_slope = half * (y * work[_E + i] - of_y)
        work[_F + i] = whole * (of_y_slope + x * work[_F + i] - cross)


@kernel
def _slash_series(order: float, reach: float, work: Array, rows: int) -> None:
    """Run the recurrences, leaving M(a + 1, x) in PRECISION and D(a + 1) in PULL."""
    for i in range(rows):
        x = 0.5 * work[DISTANCE + i]
        y = x + 0.5 * work[PROJECTION + i] * work[PROJECTION + i]
        work[_G + i] = x if x < reach else 0.0
        work[_H + i] = y if y < reach else 0.0
        work[_A + i] = work[_B + i] = work[_C + i] = work[_D + i] = 0.0
        work[_E + i] = work[_F + i] = 0.0
    largest = 0.0
    for i in range(rows):
        largest = max(largest, work[_G + i], work[_H + i])
    steps, term = 1 + int(max(0.0, largest - order)), 1.0
    while term > 1e-15:
        term *= largest / (order + steps)
        steps += 1
    for step in range(steps, -1, -1):
        if step == 0:
            for i in range(rows):
                work[PRECISION + i], work[PULL + i] = work[_A + i], work[_C + i]
        _slash_step(order + step, work, rows)


@kernel
def _slash(dim: int, df: float, table: Array, series: Array, work: Array, rows: int) -> None:
    order = df + 0.5 * dim
    reach = order + 8.0 * math.sqrt(order) + 28.0
    for first in range(0, rows, 64):  # Rows come sorted, so most runs need few terms.
        _slash_series(order, reach, work[first:], min(64, rows - first))

    constant = LOG_2 - 0.5 * dim * LOG_2PI + math.log(df)
    any_far = False
    for i in range(rows):
        x, projection = 0.5 * work[DISTANCE + i], work[PROJECTION + i]
        far = x + 0.5 * projection * projection >= reach
        any_far |= far
        log_cdf, mills = log_normal_cdf(projection)
        log_cdf, mills = (0.0, 0.0) if far else (log_cdf, mills)  # Leaves the integral without Phi.
        tilt = 0.5 * projection * mills
        total = work[_A + i] - tilt * work[_C + i]
        inverse = 1.0 / total
        work[LOG_DENSITY + i] = constant - x + log_cdf + log(total)
        work[PRECISION + i] = (work[PRECISION + i] - tilt * work[PULL + i]) * inverse
        work[PULL + i] = mills * work[_B + i] * inverse
        work[FIRST_SLOPE + i] = (work[_D + i] - tilt * work[_F + i]) * inverse
    if any_far:
        _slash_far(order, reach, constant, table, series, work, rows)
    for i in range(rows):
        work[FIRST_SLOPE + i] = -df * (1.0 + df * work[FIRST_SLOPE + i])


@kernel
def _slash_far(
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

        below, far = projection < 0.0, y >= reach
        value = tail if below else whole - log(kept)
        slope = tail_slope if below else (whole_slope - cut * tail_slope) * kept
        precision = tail_precision if below else (whole_precision - cut * tail_precision) * kept
        pull = work[_C + i] * (1.0 if below else cut * kept)
        work[LOG_DENSITY + i] = value if far else work[LOG_DENSITY + i]
        work[FIRST_SLOPE + i] = slope if far else work[FIRST_SLOPE + i]
        work[PRECISION + i] = precision if far else work[PRECISION + i]
        work[PULL + i] = pull if far else work[PULL + i]


@kernel
def generate(
    kind: int,
    dim: int,
    skewed: bool,
    first: float,
    second: float,
    table: Array,
    work: Array,
    rows: int,
) -> None:
    """Fill the output lanes of `work`, which holds WORK_SIZE values.

    `first` is 1 / df or the contamination, and `second` the precision ratio.
    """
    if kind == NORMAL:
        _normal(dim, skewed, work, rows)
    elif kind == CONTAMINATED:
        _contaminated(dim, skewed, first, second, work, rows)
    elif first >= _LINEAR_BELOW:
        if kind == STUDENT:
            _student(dim, skewed, 1.0 / first, table, work[_SERIES:], work, rows)
        else:
            _slash(dim, 1.0 / first, table, work[_SERIES:], work, rows)
    else:
        _nearly_normal(kind == STUDENT, dim, skewed, first, work, rows)


@kernel
def _log_generator(kind: int, dim: int, skewed: bool, table: Array, cases: Array) -> None:
    """Overwrite the first of the four rows of `cases`, in runs that share their tail."""
    work = np.zeros(WORK_SIZE)
    start, count = 0, cases.shape[1]
    while start < count:
        first, second, rows = cases[2, start], cases[3, start], 0
        while rows < min(BLOCK, count - start):
            at = start + rows
            if rows and (cases[2, at] != first or cases[3, at] != second):
                break
            work[DISTANCE + rows], work[PROJECTION + rows] = cases[0, at], cases[1, at]
            rows += 1
        generate(kind, dim, skewed, first, second, table, work, rows)
        for i in range(rows):
            beyond = work[DISTANCE + i] == math.inf
            cases[0, start + i] = -math.inf if beyond else work[LOG_DENSITY + i]
        start += rows


def log_generator(
    kind: int,
    dim: int,
    distance: ArrayLike,
    projection: ArrayLike | None = None,
    first: ArrayLike = 0.0,
    second: ArrayLike = 1.0,
) -> Array:
    """log h, broadcasting. `first` is df or the contamination; no projection means symmetric."""
    if kind in (STUDENT, SLASH):
        first = np.divide(1.0, first)
    parts = (distance, 0.0 if projection is None else projection, first, second)
    shape = np.broadcast(*parts).shape
    cases = np.empty((4, *shape))
    for index, part in enumerate(parts):
        cases[index] = part
    _log_generator(kind, dim, projection is not None, student_table(), cases.reshape(4, -1))
    return cases[0].copy()
