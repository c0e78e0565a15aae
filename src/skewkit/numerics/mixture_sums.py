"""The sums over rows from which a mixture's likelihood, scores and EM step all follow.

For a component with scatter L L', let z = L^-1 (y - loc), d = z'z and A = slant'z. With u and
pull the generator's PRECISION and PULL, and r a row's weight times its posterior probability, the
sums are those of r times

    1, u, the two tail slopes, pull;   u z;   pull z;   u z z' (the lower triangle, by rows).
"""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.elementary import exp, log
from skewkit.numerics.generators import (
    BLOCK,
    DISTANCE,
    FIRST_SLOPE,
    LOG_DENSITY,
    NORMAL,
    PRECISION,
    PROJECTION,
    PULL,
    SECOND_SLOPE,
    WORK_SIZE,
    generate,
)
from skewkit.numerics.jit import kernel, summing
from skewkit.numerics.lanes import WIDTH, load, store
from skewkit.numerics.products import dot

# A component's terms are a matrix of `term_shape`.
LOG_FACTOR, WEIGHT, FIRST, SECOND = range(4)  # row 0: log(weight / |L|), weight, and the tail
# Further rows: A = tilt'(y - loc), SD is the root of the scatter's diagonal, and from FACTOR on
# come the rows of L and then those of its inverse.
LOC, SLANT, TILT, SD, FACTOR = range(1, 6)

# The first component's sums open with two for the whole mixture: the log-likelihood, and the sum
# of the log of each row's largest posterior probability.
LOGLIK, LABEL_LOGLIK, COUNT, SUM_U, SUM_FIRST, SUM_SECOND, SUM_PULL, VECTORS = range(8)


def term_shape(dim: int) -> tuple[int, int]:
    return FACTOR + 2 * dim, max(dim, 4)


def sum_count(dim: int) -> int:
    return VECTORS + 2 * dim + dim * (dim + 1) // 2


@kernel
def tally(left: Array, right: Array, rows: int, sums: Array, which: int, by_row: Array) -> None:
    sums[which] += dot(left, right, rows)
    if by_row.size:
        for i in range(rows):
            by_row[which, i] = left[i] * right[i]


@summing
def _tally_four(left: Array, z: Array, first: int, rows: int, sums: Array, which: int) -> None:
    """`tally` against four rows of `z` in one pass, which spares memory traffic."""
    a = b = c = d = 0.0
    for i in range(rows):
        a += left[i] * z[first, i]
        b += left[i] * z[first + 1, i]
        c += left[i] * z[first + 2, i]
        d += left[i] * z[first + 3, i]
    sums[which] += a
    sums[which + 1] += b
    sums[which + 2] += c
    sums[which + 3] += d


@kernel
def whiten(terms: Array, values: Array, first: int, rows: int, z: Array, work: Array) -> None:
    """Fill `z` (dim, at least BLOCK), and the DISTANCE and PROJECTION lanes."""
    dim, length = z.shape
    for k in range(dim):
        own, column, loc = z[k], values[k, first:], terms[LOC, k]
        for i in range(rows):
            own[i] = column[i] - loc
        for i in range(rows, rows + -rows % WIDTH):
            own[i] = 0.0
    for i in range(0, rows, WIDTH):
        distance = projection = zero = 0.0 * load(z, i)
        for k in range(dim - 1, -1, -2):  # In place, from the last row up, and two at a time.
            upper = lower = zero
            for m in range(k + 1):
                centred = load(z, m * length + i)
                lower = lower + terms[FACTOR + dim + k, m] * centred
                upper = upper + terms[FACTOR + dim + k - 1, m] * centred
            store(z, k * length + i, lower)
            distance, projection = distance + lower * lower, projection + terms[SLANT, k] * lower
            if k:
                store(z, (k - 1) * length + i, upper)
                distance = distance + upper * upper
                projection = projection + terms[SLANT, k - 1] * upper
        store(work, DISTANCE + i, distance)
        store(work, PROJECTION + i, projection)


@kernel
def posterior(terms: Array, work: Array, rows: int, weights: Array, lanes: Array) -> float:
    """Turn each LOG_DENSITY lane into r, and return the log-likelihood.

    Lane 0 is left holding the log of each row's largest term and, if there are several, lane 1
    what the others add to that.
    """
    top, total, scratch = lanes[0], lanes[1], lanes[2]
    for j in range(len(work)):
        own, offset = work[j], terms[j, 0, LOG_FACTOR]
        for i in range(rows):
            value = own[LOG_DENSITY + i] + offset
            top[i] = top[i] if j and top[i] > value else value
    if len(work) == 1:
        own = work[0]
        for i in range(rows):
            own[LOG_DENSITY + i] = weights[i]
        return dot(top, weights, rows)
    for j in range(len(work)):
        own, offset = work[j], terms[j, 0, LOG_FACTOR]
        for i in range(rows):
            own[LOG_DENSITY + i] = share = exp(own[LOG_DENSITY + i] + offset - top[i])
            total[i] = (total[i] if j else 0.0) + share
    for i in range(rows):
        scratch[i] = weights[i] / total[i]
        total[i] = log(total[i])
    for j in range(len(work)):
        own = work[j]
        for i in range(rows):
            own[LOG_DENSITY + i] *= scratch[i]
    return dot(top, weights, rows) + dot(total, weights, rows)


@kernel
def accumulate(
    kind: int,
    skewed: bool,
    work: Array,
    z: Array,
    rows: int,
    lanes: Array,
    sums: Array,
    by_row: Array,
) -> None:
    dim, share, weighted, product, ones = len(z), work[LOG_DENSITY:], lanes[0], lanes[2], lanes[3]
    # Counting from a variable, not from constants, keeps `tally` to one compilation.
    at = 0 * rows
    tally(share, ones, rows, sums, at + COUNT, by_row)
    if kind != NORMAL:
        tally(share, work[FIRST_SLOPE:], rows, sums, at + SUM_FIRST, by_row)
        tally(share, work[SECOND_SLOPE:], rows, sums, at + SUM_SECOND, by_row)
    if skewed:
        for i in range(rows):
            weighted[i] = work[LOG_DENSITY + i] * work[PULL + i]
        tally(weighted, ones, rows, sums, at + SUM_PULL, by_row)
        for k in range(dim):
            tally(weighted, z[k], rows, sums, VECTORS + dim + k, by_row)
    for i in range(rows):
        weighted[i] = work[LOG_DENSITY + i] * work[PRECISION + i]
    tally(weighted, ones, rows, sums, at + SUM_U, by_row)
    for k in range(dim):
        own = z[k]
        for i in range(rows):
            product[i] = weighted[i] * own[i]
        tally(product, ones, rows, sums, VECTORS + k, by_row)
        row, in_fours = VECTORS + 2 * dim + k * (k + 1) // 2, 0 if by_row.size else (k + 1) // 4 * 4
        for m in range(0, in_fours, 4):
            _tally_four(product, z, m, rows, sums, row + m)
        for m in range(in_fours, k + 1):
            tally(product, z[m], rows, sums, row + m, by_row)


@kernel
def mixture_sums(
    kind: int,
    skewed: bool,
    table: Array,
    terms: Array,
    values: Array,
    weights: Array,
    first: int,
    last: int,
    sums: Array,
    by_row: Array,
) -> None:
    """Add rows `first` to `last` of `values` (dim, rows) into the sums of several mixtures.

    Args:
        terms: (mixtures, components, *term_shape).
        weights: One for each row, or empty for a weight of one on all.
        sums: (mixtures, components, sum_count).
        by_row: Shaped as `sums` with one more axis. Unless that is empty, it gets each row's own
            terms (LOGLIK without its weight), and there must be no more than BLOCK rows.
    """
    mixtures, components, dim = len(terms), terms.shape[1], len(values)
    work = np.zeros((components, WORK_SIZE))
    z = np.zeros((components * dim + 4, BLOCK + 8))
    lanes = z[components * dim :]
    for i in range(BLOCK):
        lanes[3, i] = 1.0
    for mixture in range(mixtures):
        own = terms[mixture]
        for start in range(first, last, BLOCK):
            rows = min(BLOCK, last - start)
            counts = weights[start:] if len(weights) else lanes[3]
            for j in range(components):
                whiten(own[j], values, start, rows, z[j * dim : (j + 1) * dim], work[j])
                tail = own[j, 0]
                generate(kind, dim, skewed, tail[FIRST], tail[SECOND], table, work[j], rows)
            sums[mixture, 0, LOGLIK] += posterior(own, work, rows, counts, lanes)
            if components > 1:
                sums[mixture, 0, LABEL_LOGLIK] -= dot(lanes[1], counts, rows)
            if by_row.size:
                for i in range(rows):
                    by_row[mixture, 0, LOGLIK, i] = lanes[0, i] + lanes[1, i]
            for j in range(components):
                accumulate(
                    kind,
                    skewed,
                    work[j],
                    z[j * dim : (j + 1) * dim],
                    rows,
                    lanes,
                    sums[mixture, j],
                    by_row[mixture, j],
                )
