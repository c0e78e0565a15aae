"""What a column's ties say about how it was recorded.

`find_ties` gives any pile of one value, and the usual gap beside a tied value, which limits how
narrow a law may be on any scale, logs included. `find_grid` gives the exact grid, if there is one,
to which simulated values can be rounded.
"""

from typing import NamedTuple

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.text import counted

_PROBES = 512
_PILE = 0.03  # The least share of the rows in a pile.
#: Places in a column, which follow no pattern that data might.
_SCATTERED = np.sort(np.random.default_rng(0).random(4096))
#: The share of rows that must sit on a grid, which leaves room for a few imputed values.
_ON_GRID = 0.97


class Pile(NamedTuple):
    """A value that is tied far too often."""

    value: float
    rows: float
    at_end: bool

    def describe(self, name: str, unit: float | None = None) -> str:
        """If there is a `unit`, `value` is a log of the data over it."""
        value = self.value if unit is None else unit * np.exp(self.value)
        advice = (
            "If that is a detection limit, those values are censored, and a continuous law "
            "misreads them; give them as `Censored`, or in a file as <limit."
            if self.at_end
            else "If it is a code for missing or censored values, leave those rows out."
        )
        rows = counted(self.rows, "row")
        return f"Column {name!r} has {rows} tied at {value:.10g}. {advice}"


class Ties(NamedTuple):
    """A column's middle, spread and recording step (0 without ties), in its own units."""

    median: float
    spread: float
    step: float
    pile: Pile | None
    pile_gap: float  # From the pile to the next, or 0.


def scattered(values: Array) -> Array:
    """A few thousand of the values as if drawn at random, or all of them, sorted."""
    few = len(values) <= len(_SCATTERED)
    return np.sort(values if few else values[(_SCATTERED * len(values)).astype(int)])


def pile_in(values: Array, weights: Array | None = None) -> Pile | None:
    """That of an unsorted column, if it has one."""
    if weights is not None:
        order = np.argsort(values)
        return find_ties(values[order], weights[order]).pile
    # The chance that a pile shows a third of its share, or less, is below 1e-17.
    some = scattered(values)
    run = max(4, int(len(some) * _PILE / 3))
    return find_ties(np.sort(values), None).pile if (some[run:] == some[:-run]).any() else None


def find_ties(ordered: Array, weights: Array | None) -> Ties:
    """Probe a sorted column at evenly spaced ranks."""
    rows, running = len(ordered), None if weights is None else np.cumsum(weights)
    total = rows if running is None else running[-1]
    ranks = (np.arange(_PROBES) + 0.4999) * (total / _PROBES)
    probes = ordered[ranks.astype(int) if running is None else np.searchsorted(running, ranks)]

    def weight_of(values: Array) -> tuple[Array, Array, Array]:
        low, high = np.searchsorted(ordered, values), np.searchsorted(ordered, values, "right")
        if running is None:
            return high - low, low, high
        return running[high - 1] - np.where(low > 0, running[low - 1], 0), low, high

    counts, low, high = weight_of(probes)
    below, above = ordered[np.maximum(low - 1, 0)], ordered[np.minimum(high, rows - 1)]
    with np.errstate(over="ignore"):
        gaps = np.minimum(
            np.where(low > 0, probes - below, np.inf), np.where(high < rows, above - probes, np.inf)
        )
    # The step is the usual gap from a tied value to the next one. One pile among untied values
    # would make that huge, so it may not exceed the usual gap from any value.
    tied = np.sort(gaps[counts > 1.999])
    step = min(tied[len(tied) // 2], np.sort(gaps)[_PROBES // 2]) if len(tied) else 0.0

    spread = probes[3 * _PROBES // 4] / 2 - probes[_PROBES // 4] / 2 or gaps[_PROBES // 2] / 2
    pile, top = None, counts.argmax()
    if counts[top] >= max(5, _PILE * total) and high[top] - low[top] < rows:
        # Rounding ties a value about as often as its neighbours; a pile stands far above them.
        # At an end, where detection limits lie, less evidence will do.
        beside = np.array([side for side in (below[top], above[top]) if side != probes[top]])
        at_end = len(beside) == 1
        if counts[top] >= (2 if at_end else 6) * weight_of(beside)[0].max():
            pile = Pile(probes[top], counts[top], at_end)
    return Ties(probes[_PROBES // 2], spread * 1.5, step, pile, gaps[top] if pile else 0.0)


def find_grid(
    ordered: Array, weights: Array | None, finest: float, coarsest: float
) -> tuple[float, float]:
    """The step of a sorted column, within those limits, and a point of its grid; or zeros."""
    # Arithmetic on recorded values, such as a difference, can leave equal ones a few bits apart.
    starts = np.flatnonzero(np.diff(ordered, prepend=-np.inf) > finest / 200)
    # Any two values lie on some grid.
    if len(starts) < 3 or (weights is None and len(starts) == len(ordered)):
        return 0.0, 0.0
    values = ordered[starts]
    counts = np.add.reduceat(np.ones(len(ordered)) if weights is None else weights, starts)
    origin = values[counts.argmax()]
    for anchors in values[counts > 1], values:
        if len(anchors) < 3:
            continue
        gaps = np.diff(anchors)
        for parts in 1, 2, 3:
            step = gaps.min() / parts
            if not finest <= step <= coarsest:
                break
            for reach in 3, 30, np.inf:  # Each estimate is good enough to count longer gaps.
                near = gaps[gaps <= reach * step * 1.1]
                step = near.sum() / np.rint(near / step).sum()
            places = (values - origin) / step
            on_grid = abs(places - np.rint(places)) < 0.05
            # Values that crowd round one grid point are a cluster; only one of them counts.
            crowding = on_grid.sum() - len(np.unique(np.rint(places[on_grid])))
            if counts[on_grid].sum() - crowding >= _ON_GRID * counts.sum():
                return step, origin
    return 0.0, 0.0
