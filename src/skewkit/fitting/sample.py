"""Observations as a likelihood wants them: standardised, in one order, with ties merged.

This is why a fit depends neither on units nor on the order of rows, and why weights give the
same answer as repeated rows.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.core.observations import Observations
from skewkit.fitting.ties import find_ties

#: Stands for a weight of one on every row, which saves storing them.
UNIT_WEIGHTS = np.empty(0)


@dataclass(frozen=True, eq=False)
class Sample:
    """`values` is (columns, rows), and the data is `centre + spread * values`."""

    values: Array
    weights: Array
    count: float
    whole_rows: int
    names: tuple[str, ...]
    centre: Array
    spread: Array
    steps: Array  # To which each column was recorded, standardised; 0 if it has no ties.
    piles: tuple[str, ...]  # Sentences about values that are tied far too often.
    pile_gaps: Array  # Standardised, from each column's pile to the next value, or 0.

    @property
    def dim(self) -> int:
        return self.values.shape[0]

    @property
    def rows(self) -> int:
        return self.values.shape[1]

    @property
    def log_jacobian(self) -> float:
        """Add this to a log-likelihood of `values` to get that of the data."""
        return -self.count * float(np.log(self.spread).sum())

    @property
    def coarseness(self) -> float:
        """How many of the whole sample's distinct rows each row here stands for."""
        return self.whole_rows / self.rows

    def row_weights(self) -> Array:
        return self.weights if len(self.weights) else np.ones(self.rows)

    @cached_property
    def correlation_root(self) -> Array:
        """The Cholesky factor of the columns' correlation, as far as it holds within groups.

        It comes from differences between rows. Long ones are cut short, so that neither outliers
        nor the gaps between groups can dominate.
        """
        values = self.summary(1024).values
        shifts = np.unique(np.geomspace(1, values.shape[1] / 2, 6).astype(int))
        gaps = np.hstack([values - np.roll(values, shift, axis=1) for shift in shifts])
        length = np.linalg.norm(gaps, axis=0)
        gaps *= np.fmin(1, np.median(length) / length)
        products = gaps @ gaps.T + 1e-300 * np.eye(self.dim)
        sds = np.sqrt(products.diagonal())
        return np.linalg.cholesky(products / sds / sds[:, None] + 1e-12 * np.eye(self.dim))

    @cached_property
    def _summaries(self) -> dict[int, "Sample"]:
        return {}

    def summary(self, rows: int) -> "Sample":
        """About this many weighted rows whose likelihood stands in for the whole sample's."""
        if self.rows < 1.5 * rows:
            return self
        if rows not in self._summaries:
            values, weights = (_bin if self.dim == 1 else _thin)(self, rows)
            self._summaries[rows] = replace(self, values=values, weights=weights)
        return self._summaries[rows]


def prepare(observations: Observations) -> Sample:
    """Standardise each column by its median and interquartile range, then sort and merge."""
    columns, weights = observations.values.T, observations.weights
    ties = []
    for name, column in zip(observations.names, columns, strict=True):
        if weights is None:
            ordered, running = np.sort(column), None
        else:
            order = np.argsort(column)
            ordered, running = column[order], np.cumsum(weights[order])
        ties.append(find_ties(name, ordered, running))
    centre = np.array([found.median for found in ties])
    spread = np.array([found.spread for found in ties])

    if observations.dim == 1:
        values = ordered[None]
    else:
        del ordered
        key = np.zeros(columns.shape[1])
        for index, column in enumerate(columns):  # Irrational factors keep distinct rows apart.
            key += (column - centre[index]) * (np.cos(index + 0.3) / spread[index])
        order = np.argsort(key)
        del key
        values = np.take(columns, order, axis=1)
    values, merged = _merge(values, None if weights is None else weights[order])
    with np.errstate(over="ignore"):
        values -= centre[:, None]
        values /= spread[:, None]
    for name, column in zip(observations.names, values, strict=True):
        if max(column.max(), -column.min()) > 1e100:
            raise DataError(f"Column {name!r} has a value over 1e100 times its typical spread.")
    count, names = observations.count, observations.names
    steps, gaps = np.array([(found.step, found.pile_gap) for found in ties]).T.copy() / spread
    piles = tuple(found.pile for found in ties if found.pile)
    return Sample(values, merged, count, values.shape[1], names, centre, spread, steps, piles, gaps)


def _merge(values: Array, weights: Array | None) -> tuple[Array, Array]:
    new = np.ones(values.shape[1], bool)
    new[1:] = (values[:, 1:] != values[:, :-1]).any(axis=0)
    # Merging a few ties of a huge sample would only cost memory.
    if weights is None and np.count_nonzero(new) > (
        len(new) - 1 if len(new) < 1e6 else len(new) / 4
    ):
        return values, UNIT_WEIGHTS
    first = np.flatnonzero(new)
    if weights is None:
        return values.take(first, axis=1), np.diff(first, append=len(new)).astype(float)
    return values.take(first, axis=1), np.add.reduceat(weights, first)


def _bin(sample: Sample, rows: int) -> tuple[Array, Array]:
    """The means of runs of sorted values. Runs shorten in the tails and end at wide gaps."""
    values, count = sample.values[0], sample.rows
    ends = np.geomspace(1, count / 8, rows // 8).astype(int)
    even = np.linspace(0, count, rows * 11 // 16, endpoint=False).astype(int)
    first = np.sort(np.concatenate([even, ends, count - ends]))
    first = first[np.append(True, first[1:] > first[:-1])]
    last = np.append(first[1:], count) - 1
    # A run that is far wider than its neighbours may straddle two groups.
    width = values[last] - values[first]
    excess = width[1:-1] - 4 * np.maximum(width[:-2], width[2:])
    cuts = [
        first[run] + 1 + np.diff(values[first[run] : last[run] + 1]).argmax()
        for run in 1 + np.flatnonzero(excess > 0)
    ]
    first = np.sort(np.append(first, np.array(cuts, int)))
    if len(sample.weights):
        weights = np.add.reduceat(sample.weights, first)
        values = values * sample.weights
    else:
        weights = np.diff(first, append=count).astype(float)
    return (np.add.reduceat(values, first) / weights)[None], weights


def _thin(sample: Sample, rows: int) -> tuple[Array, Array]:
    """The outermost rows as they are, and an even spread of the rest."""
    size = np.zeros(sample.rows)
    for column in sample.values:
        size += column * column
    # Rounding the cut keeps the choice the same under a change of units.
    outer = np.flatnonzero(size > np.partition(size, -rows // 16)[-rows // 16] * (1 + 1e-9))
    weights = sample.row_weights()
    size[:] = weights
    size[outer] = 0.0
    running = np.cumsum(size, out=size)
    targets = (np.arange(rows - len(outer)) + 0.4999) * (running[-1] / (rows - len(outer)))
    inner, hits = np.unique(np.searchsorted(running, targets), return_counts=True)
    shares = np.concatenate([hits * (running[-1] / len(targets)), weights[outer]])
    return sample.values.take(np.concatenate([inner, outer]), axis=1), shares
