"""Telling a component from a spike on a few points or on tied values."""

import math

import numpy as np

from skewkit.core.arrays import Array
from skewkit.fitting.families.scale_mixture.layout import Layout
from skewkit.fitting.sample import Sample
from skewkit.numerics.generators import CONTAMINATED, NORMAL
from skewkit.numerics.jit import kernel
from skewkit.numerics.mixture_sums import FACTOR, FIRST, LOC, SD, SECOND, TILT, WEIGHT

_VANISHED = 1e-11  # Of the data's spread: a width that rounding error could account for.
_FLAT = 5e-8  # Of a component's own spread: a width that a scatter matrix cannot hold.


def least_count(dim: int) -> int:
    """The fewest observations that a component of a mixture may rest on."""
    return 2 * dim + 3


def collapsed(layout: Layout, points: Array, sample: Sample, finished: bool) -> Array:
    """Whether any component has too few observations, or is too narrow for how data is recorded.

    In a mixture, a component's scale must exceed half the recording step in every direction, and
    its edge, scale / sqrt(1 + shape**2), a quarter. An unfinished climb gets more room.
    """
    spikes = np.zeros((len(points), layout.components), bool)
    least, width, edge = float(least_count(layout.dim)), 0.5, 0.25
    steps = np.maximum(sample.steps, sample.pile_gaps)
    if layout.components == 1:  # Only heavy tails let a lone component's scale run to 0.
        least, edge, steps = min(least, sample.count / 2), 0.0, sample.steps
        width = 0.0 if layout.kind == NORMAL else 0.1
    if not finished:
        least, width, edge = least / 4, width / 4, 0.0
    share, terms = least / sample.count, layout.terms(points)
    _mark(layout.kind == CONTAMINATED, terms, share, steps, width, edge, spikes)
    return np.any(spikes & layout.free_scales, axis=1)


@kernel
def _mark(
    has_core: bool,
    terms: Array,
    share: float,
    steps: Array,
    width: float,
    edge: float,
    spikes: Array,
) -> None:
    room = terms[0, 0].copy()
    for index in range(len(terms)):
        for j in range(terms.shape[1]):
            own = terms[index, j]
            weight = own[0, WEIGHT]
            if has_core and own[0, SECOND] < 0.99:  # The uncontaminated part can collapse alone.
                weight *= 1.0 - own[0, FIRST]
            spikes[index, j] = (
                weight < share
                or _narrower(own, steps, width, 0.0, room)
                or (edge > 0.0 and _narrower(own, steps, edge, 1.0, room))
            )


@kernel
def _narrower(own: Array, steps: Array, fraction: float, skew: float, room: Array) -> bool:
    """Whether, in some direction, the width is below this fraction of a step.

    That is so unless I - G (precision + skew tilt tilt') G has a Cholesky factor, where G is
    diagonal and holds the least widths.
    """
    dim = len(steps)
    for k in range(dim):
        least = max(_VANISHED * (1.0 + abs(own[LOC, k])), _FLAT * own[SD, k])
        room[dim, k] = max(fraction * steps[k], 0.0 if skew else least)
        for m in range(k + 1):
            precision = skew * own[TILT, k] * own[TILT, m]
            for n in range(k, dim):
                precision += own[FACTOR + dim + n, k] * own[FACTOR + dim + n, m]
            rest = (1.0 if m == k else 0.0) - room[dim, k] * room[dim, m] * precision
            for n in range(m):
                rest -= room[k, n] * room[m, n]
            room[k, m] = math.sqrt(rest) if m == k else rest / room[m, m]
        if not room[k, k] > 0.0:
            return True
    return False
