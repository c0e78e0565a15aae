"""Each component's density and sums node by node, from which those of an interval follow."""

import math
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
    table, flat = student_table(), terms.reshape(-1, *terms.shape[2:])

    def density(cases: Array, offsets: Array) -> Array:
        lanes = np.zeros((LANES, len(cases)))
        _by_node(kind, skewed, table, flat, cases, offsets, lanes)
        return lanes

    outline = np.empty((*terms.shape[:2], 3))
    _outline(flat, outline.reshape(-1, 3))
    return density, outline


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
def _outline(terms: Array, outline: Array) -> None:
    for case in range(len(terms)):
        scale, slant = terms[case, SD, 0], terms[case, SLANT, 0]
        outline[case, 0], outline[case, 2] = terms[case, LOC, 0], scale
        outline[case, 1] = scale / min(math.sqrt(1.0 + slant * slant), 1e10)


@kernel
def _by_node(
    kind: int, skewed: bool, table: Array, terms: Array, cases: Array, offsets: Array, lanes: Array
) -> None:
    # Numba would compile the callees once more for bare constants.
    start: Any = np.int64(0)
    dim: Any = np.int64(1)
    work = np.zeros(WORK_SIZE)
    while start < len(cases):
        case, rows = cases[start], run_length(cases, start, BLOCK)
        own, shrink = terms[case], 1.0 / terms[case, SD, 0]
        for i in range(rows):
            z = offsets[start + i] * shrink
            work[DISTANCE + i], work[PROJECTION + i] = z * z, own[SLANT, 0] * z
        generate(kind, dim, skewed, own[0, FIRST], own[0, SECOND], table, work, rows)
        for i in range(rows):
            at = start + i
            z, u = offsets[at] * shrink, work[PRECISION + i]
            pull = work[PULL + i] if skewed else 0.0
            lanes[LOGLIK, at], lanes[COUNT, at] = work[LOG_DENSITY + i] + own[0, LOG_FACTOR], 1.0
            lanes[SUM_FIRST, at] = work[FIRST_SLOPE + i]
            lanes[SUM_SECOND, at] = work[SECOND_SLOPE + i]
            lanes[SUM_U, at], lanes[SUM_PULL, at] = u, pull
            lanes[VECTORS, at], lanes[VECTORS + 1, at] = u * z, pull * z
            lanes[VECTORS + 2, at] = u * z * z
        start += rows
