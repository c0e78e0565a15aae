"""The log-likelihood and scores of all four families, summed over rows.

Each has the density k(power) f(z) F(h) ** (power - 1) / scale in every column, times 2 G(w). Here
h is z or |z|, and w is absent, shape . z or shape z1 ... zd. A point is a matrix (4, columns) of
loc, log(scale), log(power) or, where h = |z|, log(1 + power), and asinh(shape).
"""

import math

import numpy as np

from skewkit.core.arrays import Array
from skewkit.fitting.penalty import skew_penalty
from skewkit.numerics.elementary import LOG_2
from skewkit.numerics.jit import inlined, kernel, summing
from skewkit.numerics.symmetric import (
    BLOCK,
    CDF_SLOPE,
    LOG_CDF,
    LOG_PDF,
    PDF_SLOPE,
    POINT,
    WORK_SIZE,
    fill,
)

POWER_NORMAL, BIMODAL, SKEW_BIMODAL, CONDITIONAL = range(4)
LOC, SCALE, POWER, SHAPE = range(4)
# The log density holds a term (CUSP + (power - 1) CUSP_RATE) |z|, which is the kink. It is rounded
# off where |z| < WIDTH. Unless ANCHOR is NaN, each row keeps to its side of that and not of loc.
CUSP, CUSP_RATE, WIDTH, ANCHOR = range(4)


@kernel
def bimodal_constant(power: float) -> tuple[float, float]:
    """log k and its slope, by their series where they would cancel."""
    x = power * LOG_2
    if x < 0.01:
        value = x / 2 - x * x / 24 + x * x * x * x / 2880 - math.log(2 * LOG_2)
        return value, LOG_2 * (0.5 - x / 12 + x * x * x / 720)
    return math.log(-0.5 * power / math.expm1(-x)), 1 / power - LOG_2 / math.expm1(x)


@inlined
def _sign(x: float) -> float:
    return 0.0 if x == 0.0 else math.copysign(1.0, x)


@kernel
def _column(
    folded: bool,
    coordinate: float,
    kink: Array,
    anchor: float,
    work: Array,
    rows: int,
    z: Array,
    logs: Array,
    by_z: Array,
    by_power: Array,
) -> float:
    """Add one column's log density to `logs`, and fill its slopes. Returns log k."""
    rate = math.exp(coordinate)
    power = math.expm1(coordinate) if folded else rate
    constant, constant_slope = bimodal_constant(power) if folded else (coordinate, 1.0 / power)
    for i in range(rows):
        slope = work[PDF_SLOPE + i] + (power - 1.0) * work[CDF_SLOPE + i]
        by_z[i] = slope * _sign(z[i]) if folded else slope
    for i in range(rows):
        logs[i] += work[LOG_PDF + i] + (power - 1.0) * work[LOG_CDF + i]
        by_power[i] = rate * (work[LOG_CDF + i] + constant_slope)
    cusp, width = kink[CUSP] + (power - 1.0) * kink[CUSP_RATE], kink[WIDTH]
    for i in range(rows if width > 0.0 or anchor == anchor else 0):
        if abs(z[i]) < width:  # This quartic meets |z| smoothly, and has the same integral.
            u = z[i] / width
            size = width * (3 + u * u * (18 - 5 * u * u)) / 16
            slope = u * (9 - 5 * u * u) / 4
        elif abs(z[i]) <= abs(anchor):
            slope = _sign(z[i] - anchor)
            size = slope * z[i]
        else:
            continue
        logs[i] += cusp * (size - abs(z[i]))
        by_z[i] += cusp * (slope - _sign(z[i]))
        by_power[i] += rate * kink[CUSP_RATE] * (size - abs(z[i]))
    return constant


@kernel
def _skew(
    product: bool,
    shapes: Array,
    skewing: Array,
    work: Array,
    rows: int,
    z: Array,
    logs: Array,
    scores: Array,
) -> None:
    """Add log G to `logs` and its slopes to those in z, and fill the scores of the shapes."""
    dim = len(shapes)
    for i in range(rows):
        work[POINT + i] = 1.0 if product else 0.0
    for j in range(dim):
        own, shape = z[j], 1.0 if product and j else math.sinh(shapes[j])
        for i in range(rows):
            before = work[POINT + i]
            work[POINT + i] = before * shape * own[i] if product else before + shape * own[i]
    fill(skewing, work, rows)
    for i in range(rows):
        logs[i] += LOG_2 + work[LOG_CDF + i]
    for j in range(dim):
        coordinate = shapes[0 if product else j]
        shape, rate = math.sinh(coordinate), math.cosh(coordinate)
        own, by_z, by_shape = z[j], scores[LOC * dim + j], scores[SHAPE * dim + j]
        for i in range(rows):
            by_shape[i] = work[CDF_SLOPE + i]
        for m in range(dim if product else 0):
            other = z[m]
            for i in range(rows if m != j else 0):
                by_shape[i] *= other[i]
        for i in range(rows):
            by_z[i] += shape * by_shape[i]
            by_shape[i] *= rate * own[i]


@summing
def _weighted_dot(left: Array, right: Array, weights: Array, rows: int) -> float:
    total = 0.0
    for i in range(rows):
        total += left[i] * right[i] * weights[i]
    return total


@kernel
def fill_block(
    form: int,
    laws: Array,
    kinks: Array,
    point: Array,
    values: Array,
    start: int,
    rows: int,
    work: Array,
    lanes: Array,
) -> None:
    """Fill the first lanes with each row's scores, and the next with its log density."""
    dim, folded, constant = len(values), form != POWER_NORMAL, 0.0
    logs, z = lanes[4 * dim], lanes[4 * dim + 2 :]
    for i in range(rows):
        logs[i] = 0.0
    for j in range(dim):
        own, column = z[j], values[j, start:]
        loc, shrink = point[LOC, j], math.exp(-point[SCALE, j])
        for i in range(rows):
            own[i] = (column[i] - loc) * shrink
            work[POINT + i] = abs(own[i]) if folded else own[i]
        fill(laws[j], work, rows)
        anchor = (kinks[j, ANCHOR] - loc) * shrink
        by_z, by_power = lanes[LOC * dim + j], lanes[POWER * dim + j]
        constant += _column(
            folded, point[POWER, j], kinks[j], anchor, work, rows, own, logs, by_z, by_power
        )
        constant -= point[SCALE, j]
    if form >= SKEW_BIMODAL:
        _skew(form == CONDITIONAL, point[SHAPE], laws[dim], work, rows, z, logs, lanes)
    for j in range(dim):
        own, by_loc, by_scale = z[j], lanes[LOC * dim + j], lanes[SCALE * dim + j]
        shrink = math.exp(-point[SCALE, j])
        for i in range(rows):
            by_scale[i] = -1.0 - by_loc[i] * own[i]
            by_loc[i] *= -shrink
    for i in range(rows):
        logs[i] += constant


@kernel
def add_rows(
    form: int,
    laws: Array,
    kinks: Array,
    points: Array,
    values: Array,
    weights: Array,
    first: int,
    last: int,
    sums: Array,
) -> None:
    """Add rows `first` to `last` of `values` (columns, rows) into the sums of several points.

    Args:
        laws: The `constants` of each column's base, and then of the skewing law.
        kinks: (columns, 4).
        weights: One for each row, or empty for a weight of one on all.
        sums: (points, 1, 4 columns + 1) gets the gradient and then the log-likelihood, and
            (points, 4 columns, 4 columns) gets the upper triangle of the scores' products.
    """
    dim = len(values)
    work, lanes = np.zeros(WORK_SIZE), np.zeros((5 * dim + 2, BLOCK + 8))
    ones = lanes[4 * dim + 1]
    for i in range(BLOCK):
        ones[i] = 1.0
    for index in range(len(points)):
        point = points[index]
        for start in range(first, last, BLOCK):
            rows = min(BLOCK, last - start)
            fill_block(form, laws, kinks, point, values, start, rows, work, lanes)
            counts = weights[start:] if len(weights) else ones
            for k in range(sums.shape[1]):
                left = ones if sums.shape[1] == 1 else lanes[k]
                for m in range(k, sums.shape[2]):
                    sums[index, k, m] += _weighted_dot(left, lanes[m], counts, rows)


@kernel
def penalize(points: Array, strength: float, sharpness: float, sums: Array) -> None:
    """Take the skew-normal's penalty from the log-likelihoods and gradients in `sums`."""
    dim = points.shape[2]
    for index in range(len(points)):
        square = 0.0
        for j in range(dim):
            square += math.sinh(points[index, SHAPE, j]) * math.sinh(points[index, SHAPE, j])
        cost, by_square, _ = skew_penalty(square, 0.0, sharpness)
        sums[index, 4 * dim] -= strength * cost
        for j in range(dim):
            by_shape = by_square * math.sinh(2.0 * points[index, SHAPE, j])
            sums[index, SHAPE * dim + j] -= strength * by_shape
