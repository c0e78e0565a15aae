"""The chain rule, for any family, dimension and number of components.

A component has these coordinates, in this order:

    log weight (up to a constant);  loc;  the lower Cholesky factor L of the scatter, by rows,
    with logs on the diagonal;  asinh(shape);  two for the tail.

The tail's are log(1 + 1/df), or logit(contamination) and log(precision_ratio). `slots` gives each
its place in a point. Shared coordinates have one place; a negative one means held at `held`.
"""

import math

from skewkit.core.arrays import Array
from skewkit.fitting.penalty import skew_penalty
from skewkit.numerics.generators import CONTAMINATED, STUDENT
from skewkit.numerics.jit import kernel
from skewkit.numerics.mixture_sums import (
    COUNT,
    FACTOR,
    FIRST,
    LOC,
    LOG_FACTOR,
    SD,
    SECOND,
    SLANT,
    SUM_FIRST,
    SUM_PULL,
    SUM_SECOND,
    TILT,
    VECTORS,
    WEIGHT,
)


@kernel
def unpack(kind: int, points: Array, slots: Array, held: Array, terms: Array) -> None:
    """Fill the zeroed `terms` that `mixture_sums` reads."""
    components, width = slots.shape
    dim = (terms.shape[2] - FACTOR) // 2
    at = held.copy()
    for index in range(len(points)):
        top, total = -math.inf, 0.0
        for j in range(components):
            for k in range(width):
                if slots[j, k] >= 0:
                    at[j, k] = points[index, slots[j, k]]
            top = max(top, at[j, 0])
        for j in range(components):
            total += math.exp(at[j, 0] - top)
        for j in range(components):
            own = terms[index, j]
            own[0, LOG_FACTOR] = at[j, 0] - top - math.log(total)
            own[0, WEIGHT] = math.exp(own[0, LOG_FACTOR])
            if kind == CONTAMINATED:
                own[0, FIRST] = 1.0 / (1.0 + math.exp(-at[j, width - 2]))
                own[0, SECOND] = math.exp(at[j, width - 1])
            else:
                own[0, FIRST] = math.expm1(at[j, width - 2])
            for k in range(dim):
                row = 1 + dim + k * (k + 1) // 2
                own[LOC, k] = at[j, 1 + k]
                own[0, LOG_FACTOR] -= at[j, row + k]
                diagonal, variance = math.exp(at[j, row + k]), 0.0
                for m in range(k + 1):
                    own[FACTOR + k, m] = diagonal if m == k else at[j, row + m]
                    variance += own[FACTOR + k, m] * own[FACTOR + k, m]
                    rest = 1.0 if m == k else 0.0
                    for n in range(m, k):
                        rest -= at[j, row + n] * own[FACTOR + dim + n, m]
                    own[FACTOR + dim + k, m] = rest / diagonal
                own[SD, k] = math.sqrt(variance)
                own[TILT, k] = math.sinh(at[j, width - 2 - dim + k]) / own[SD, k]
                for m in range(k + 1):
                    own[SLANT, m] += own[FACTOR + k, m] * own[TILT, k]


@kernel
def recorrelate(own: Array, root: Array, inverse_root: Array, terms: Array) -> None:
    """Make `terms`, a copy of `own`, describe the columns multiplied by the triangular `root`."""
    dim = len(root)
    for case in range(len(own)):
        old, new = own[case], terms[case]
        for k in range(dim):
            new[0, LOG_FACTOR] -= math.log(root[k, k])
            loc = tilt = variance = 0.0
            for m in range(dim):
                loc += root[k, m] * old[LOC, m]
                tilt += old[TILT, m] * inverse_root[m, k]
                entry = inverse = 0.0
                for n in range(m, k + 1):
                    entry += root[k, n] * old[FACTOR + n, m]
                    inverse += old[FACTOR + dim + k, n] * inverse_root[n, m]
                new[FACTOR + k, m], new[FACTOR + dim + k, m] = entry, inverse
                variance += entry * entry
            new[LOC, k], new[TILT, k], new[SD, k] = loc, tilt, math.sqrt(variance)


@kernel
def pull_back(
    kind: int,
    terms: Array,
    sums: Array,
    slots: Array,
    strength: float,
    sharpness: float,
    values: Array,
    gradients: Array,
) -> None:
    """Take the penalty from `values`, and fill the zeroed `gradients` from the sums.

    Without a penalty, the gradients are linear in the sums.
    """
    components, width = slots.shape
    dim = (terms.shape[2] - FACTOR) // 2
    products = VECTORS + 2 * dim
    slope = slots[0] * 0.0
    for index in range(len(terms)):
        count = 0.0
        for j in range(components):
            count += sums[index, j, COUNT]
        for j in range(components):
            own, total = terms[index, j], sums[index, j]
            by_tail, shrink = total[SUM_FIRST], 0.0
            if strength:
                square = 0.0
                for k in range(dim):
                    square += own[SLANT, k] * own[SLANT, k]
                inverse_df = own[0, FIRST] if kind == STUDENT else 0.0
                cost, by_square, by_df = skew_penalty(square, inverse_df, sharpness)
                values[index] -= strength * cost
                shrink = 2.0 * strength * by_square
                by_tail -= strength * by_df if kind == STUDENT else 0.0
            slope[0] = total[COUNT] - own[0, WEIGHT] * count
            slope[width - 2] = by_tail * (1.0 if kind == CONTAMINATED else 1.0 + own[0, FIRST])
            slope[width - 1] = total[SUM_SECOND]
            for k in range(dim):
                tilt, sd = own[TILT, k], own[SD, k]
                by_loc, by_tilt = -tilt * total[SUM_PULL], 0.0
                for m in range(dim):
                    by_loc += own[FACTOR + dim + m, k] * total[VECTORS + m]
                    by_tilt += own[FACTOR + k, m] * (
                        total[VECTORS + dim + m] - shrink * own[SLANT, m]
                    )
                slope[1 + k] = by_loc
                slope[width - 2 - dim + k] = by_tilt * math.sqrt(1.0 / (sd * sd) + tilt * tilt)
                for m in range(k + 1):
                    entry = own[FACTOR + k, m]
                    by_entry = -tilt * (shrink * own[SLANT, m] + by_tilt * entry / (sd * sd))
                    for n in range(k, dim):
                        by_entry += (
                            own[FACTOR + dim + n, k] * total[products + n * (n + 1) // 2 + m]
                        )
                    at = 1 + dim + k * (k + 1) // 2 + m
                    slope[at] = by_entry * entry - total[COUNT] if m == k else by_entry
            for k in range(width):
                if slots[j, k] >= 0:
                    gradients[index, slots[j, k]] += slope[k]
