"""Each component's density and sums node by node, from which those of an interval follow."""

import math
from functools import partial
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.fitting.families.scale_mixture.layout import Layout
from skewkit.numerics import mixture_sums as sums
from skewkit.numerics.generators import (
    BLOCK,
    DISTANCE,
    FIRST_SLOPE,
    LOG_DENSITY,
    PRECISION,
    PROJECTION,
    PULL,
    SECOND_SLOPE,
    WORK_SIZE,
    generate,
)
from skewkit.numerics.intervals import Density, run_length
from skewkit.numerics.jit import kernel
from skewkit.numerics.mixture_sums import (
    COUNT,
    FIRST,
    LABEL_LOGLIK,
    LOC,
    LOG_FACTOR,
    LOGLIK,
    SD,
    SECOND,
    SLANT,
    SUM_FIRST,
    SUM_PULL,
    SUM_SECOND,
    SUM_U,
    VECTORS,
)
from skewkit.numerics.student import student_table

_UNSEEN = 1e-4  # Of the information in one exact observation.
LANES = sums.sum_count(1)


def integrand(kind: int, skewed: bool, terms: Array) -> tuple[Density, Array]:
    """The density and outline that `intervals.integrate` takes, for mixtures of one column."""
    flat = terms.reshape(-1, *terms.shape[2:])
    return partial(_by_node, kind, skewed, student_table(), flat), _outline(terms)


def hidden(layout: Layout, point: Array, information: Array) -> Array:
    """The own coordinates of components whose location or scale the data says next to nothing of.

    Such a one lies within a censored range, or has shrunk onto the bound between two.
    """
    found, slots = np.zeros(len(point), bool), layout.slots
    own = np.append(np.bincount(slots[slots >= 0]) == 1, False)  # The last is for held slots.
    for places, scale in zip(slots, layout.terms(point[None])[0, :, SD, 0], strict=True):
        pair = places[[layout.loc.start, layout.factor.start]]
        units, pair = np.array([scale, 1.0])[own[pair]], pair[own[pair]]
        block = np.nan_to_num(information[pair][:, pair] * units * units[:, None])
        if len(pair) and np.linalg.eigvalsh(block)[0] < _UNSEEN:
            found[places[1:][own[places[1:]]]] = True
    return found


@kernel
def _outline(terms: Array) -> Array:
    outline = np.empty((len(terms), terms.shape[1], 3))
    for point in range(len(terms)):
        for part in range(terms.shape[1]):
            scale, slant = terms[point, part, SD, 0], terms[point, part, SLANT, 0]
            outline[point, part, 0], outline[point, part, 2] = terms[point, part, LOC, 0], scale
            outline[point, part, 1] = scale / min(math.sqrt(1.0 + slant * slant), 1e10)
    return outline


@kernel
def _by_node(
    kind: int, skewed: bool, table: Array, terms: Array, cases: Array, offsets: Array
) -> Array:
    """Components with the same tail share a call of `generate`, padded to whole vectors."""
    # Numba would compile the callees once more for bare constants.
    start: Any = np.int64(0)
    dim: Any = np.int64(1)
    work, lanes = np.zeros(WORK_SIZE), np.empty((LANES, len(cases)))
    while start < len(cases):
        first, second, rows = terms[cases[start], 0, FIRST], terms[cases[start], 0, SECOND], 0 * dim
        while rows < min(BLOCK, len(cases) - start):
            case = cases[start + rows]
            if rows and (terms[case, 0, FIRST] != first or terms[case, 0, SECOND] != second):
                break
            shrink, slant = 1.0 / terms[case, SD, 0], terms[case, SLANT, 0]
            factor, at = terms[case, 0, LOG_FACTOR], start + rows
            count = run_length(cases, at, BLOCK - rows)
            own, logs, whitened = offsets[at:], lanes[LOGLIK, at:], lanes[VECTORS, at:]
            lane = work[rows:]
            for i in range(count):
                whitened[i] = z = own[i] * shrink
                lane[DISTANCE + i], lane[PROJECTION + i], logs[i] = z * z, slant * z, factor
            rows += count
        generate(kind, dim, skewed, first, second, table, work, -(-rows // 8) * 8)
        out = lanes[:, start:]
        for i in range(rows):
            z, u = out[VECTORS, i], work[PRECISION + i]
            pull = work[PULL + i] if skewed else 0.0
            out[LOGLIK, i] += work[LOG_DENSITY + i]
            out[LABEL_LOGLIK, i], out[COUNT, i] = 0.0, 1.0
            out[SUM_FIRST, i], out[SUM_SECOND, i] = work[FIRST_SLOPE + i], work[SECOND_SLOPE + i]
            out[SUM_U, i], out[SUM_PULL, i] = u, pull
            out[VECTORS, i], out[VECTORS + 1, i], out[VECTORS + 2, i] = u * z, pull * z, u * z * z
        start += rows
    return lanes
