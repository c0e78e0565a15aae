"""Telling a component from a spike on a few points or on tied values."""

import math

import numpy as np

from skewkit.core.arrays import Array
from skewkit.fitting.families.scale_mixture.layout import Layout
from skewkit.fitting.samples.sample import Sample
from skewkit.numerics.generators import CONTAMINATED, NORMAL
from skewkit.numerics.jit import kernel
from skewkit.numerics.mixture_sums import FACTOR, FIRST, LOC, SD, SECOND, TILT, WEIGHT

_VANISHED = 1e-11  # Of the data's spread: a width that rounding error could account for.
_NEEDLE = 1e-7  # A precision ratio at which a minority core holds next to no rows.
_FLAT = 3e-7  # Of a component's own spread: a width that a scatter matrix cannot hold.


def least_count(dim: int) -> int:
    """The fewest observations that a component of a mixture may rest on."""
    return 2 * dim + 3


def collapsed(
    layout: Layout, points: Array, sample: Sample, finished: bool, predictors: int = 1
) -> Array:
    """Whether any component has too few observations, or is too narrow for how data is recorded.

    In a mixture, a component's scale must exceed half the recording step in every direction, and
    its edge, scale / sqrt(1 + shape**2), a quarter. An unfinished climb gets more room.
    A regression needs the least count for each of its `predictors`, the intercept among them.
    """
    terms, least = layout.terms(points), least_count(layout.dim) * predictors

    def marked(count: float, steps: Array, width: float, edge: float) -> Array:
        spikes, room = np.zeros(terms.shape[:2], bool), 1.0 if finished else 0.25
        share, has_core = (
            room * count / sample.count,
            layout.kind == CONTAMINATED and layout.free_tails,
        )
        _mark(has_core, terms, share, steps, room * width, edge * finished, spikes)
        return np.any(spikes & layout.free_scales, axis=1)

    as_part = least, np.maximum(sample.steps, sample.pile_gaps), 0.5, 0.25
    if layout.components > 1:
        return marked(*as_part) | (finished and sample.steps.any() and _repeats(layout, terms))
    # Only heavy tails let a lone component's scale run to 0.
    majority = (sample.count + predictors - 1) / 2
    alone = marked(min(least, majority), sample.steps, 0.1 * (layout.kind != NORMAL), 0.0)
    if layout.kind == CONTAMINATED and layout.free_tails:  # A minority core is a part like any.
        alone |= marked(*as_part) & (terms[:, 0, 0, FIRST] > 0.5)
    return alone


def _repeats(layout: Layout, terms: Array) -> Array:
    """Whether two components coincide, as they do on the saddle between spikes on tied values."""
    own = terms[:, :, : FACTOR + layout.dim].copy()
    own[:, :, 0, :FIRST] = 0.0
    gaps = abs(own[:, :, None] - own[:, None]).max(axis=(-2, -1))
    alike = gaps < 1e-3 * terms[:, :, SD, : layout.dim].min(axis=-1, keepdims=True)
    return np.triu(alike & layout.free_scales, 1).any(axis=(1, 2))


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
                if own[0, FIRST] > 0.5 and own[0, SECOND] < _NEEDLE:
                    weight = 0.0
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
