"""The density generators of the normal, t, slash and contaminated families, skewed or not.

Each density is |scatter|**-0.5 h(d, A), where d is the Mahalanobis distance and A the projection
on the direction of skew. A generator gives log h and its slopes for one block of rows, which
is laid out as `block_lanes` says.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from skewkit.core.arrays import Array
from skewkit.numerics.block_lanes import (
    BLOCK,
    DISTANCE,
    FIRST_SLOPE,
    LOG_DENSITY,
    PRECISION,
    PROJECTION,
    PULL,
    SCRATCH,
    SECOND_SLOPE,
    SERIES,
    WORK_SIZE,
)
from skewkit.numerics.elementary import LOG_2, LOG_2PI, exp, log, log1p, log_normal_cdf
from skewkit.numerics.jit import kernel
from skewkit.numerics.slash_generator import slash
from skewkit.numerics.student import (
    log_gamma_ratio,
    student_factor,
    student_series,
    student_table,
)

NORMAL, STUDENT, SLASH, CONTAMINATED = range(4)

_A, _B, _C, _D = SCRATCH[:4]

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
            _student(dim, skewed, 1.0 / first, table, work[SERIES:], work, rows)
        else:
            slash(dim, 1.0 / first, table, work[SERIES:], work, rows)
    else:
        _nearly_normal(kind == STUDENT, dim, skewed, first, work, rows)


@kernel
def _generate_cases(kind: int, dim: int, skewed: bool, table: Array, cases: Array) -> None:
    """Overwrite the rows d, A, first of `cases` with log h, u, pull, in runs that share a tail."""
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
            cases[1, start + i], cases[2, start + i] = work[PRECISION + i], work[PULL + i]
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
    return generator_slopes(kind, dim, distance, projection, first, second)[0].copy()


def generator_slopes(
    kind: int,
    dim: int,
    distance: ArrayLike,
    projection: ArrayLike | None,
    first: ArrayLike,
    second: ArrayLike,
) -> Array:
    """log h, PRECISION and PULL along a new first axis. The tail is as for `generate`."""
    parts = (distance, 0.0 if projection is None else projection, first, second)
    cases = np.empty((4, *np.broadcast(*parts).shape))
    cases[0], cases[1], cases[2], cases[3] = parts
    _generate_cases(kind, dim, projection is not None, student_table(), cases.reshape(4, -1))
    return cases[:3]
