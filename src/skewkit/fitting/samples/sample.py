"""Observations as a likelihood wants them: standardised, in one order, with ties merged.

This is why a fit depends neither on units nor on the order of rows, and why weights give the
same answer as repeated rows.
"""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.core.observations import Observations
from skewkit.fitting.samples.censoring import Censoring, distinct_intervals
from skewkit.fitting.samples.log_scale import log_ratios, typical_positive
from skewkit.fitting.samples.sufficient import condensed
from skewkit.fitting.samples.summaries import binned, thinned
from skewkit.fitting.samples.ties import Ties, find_ties
from skewkit.numerics.blocks import pieces

#: Stands for a weight of one on every row, which saves storing them.
UNIT_WEIGHTS = np.empty(0)


@dataclass(frozen=True, eq=False)
class Sample:
    """`values` is (columns, rows), and the data is `centre + spread * values`.

    If there is `censoring`, `values` holds rough stand-ins for the censored rows, which serve only
    to choose starts. A likelihood sums over `exact` and `censoring`.
    """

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
    _: KW_ONLY
    censoring: Censoring | None = None
    log_total: float = 0.0  # In a sample of logs, their weighted sum over the exact rows.

    @property
    def dim(self) -> int:
        return self.values.shape[0]

    @property
    def rows(self) -> int:
        return self.values.shape[1]

    @property
    def log_jacobian(self) -> float:
        """Add this to a log-likelihood of `values` to get that of the data."""
        return -self.exact.count * float(np.log(self.spread).sum()) - self.log_total

    @property
    def exact(self) -> "Sample":
        """The rows that are not censored, of which there may be none."""
        return self._exact if self.censoring else self

    @cached_property
    def _exact(self) -> "Sample":
        assert self.censoring
        values, weights = self.censoring.values, self.censoring.weights
        count = float(weights.sum()) if len(weights) else values.shape[1]
        return replace(self, values=values, weights=weights, count=count, censoring=None)

    @property
    def binned(self) -> bool:
        """Whether summaries are means of runs of rows, which is far more exact than thinning."""
        return self.dim == 1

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
            self._summaries[rows] = self._summarised(rows)
        return self._summaries[rows]

    def _summarised(self, rows: int) -> "Sample":
        if not self.censoring:
            values, weights = (binned if self.binned else thinned)(self.values, self.weights, rows)
            return replace(self, values=values, weights=weights)
        share = min(self.exact.rows / self.rows, max(0.5, self.exact.count / self.count))
        exact = self.exact.summary(max(32, int(rows * share)))
        censoring = self.censoring.summary(exact.values, exact.weights, int(rows * (1 - share)))
        values, weights = censoring.filled(self.count)
        return replace(self, values=values, weights=weights, censoring=censoring)


def prepare(observations: Observations, *, logs: bool = False, sums_for: str = "") -> Sample:
    """Standardise each column by its median and interquartile range, then sort and merge.

    With `logs`, it is the logs of the data that are standardised, and `centre` and `spread` too
    are in their units. `sums_for` names a family of `sufficient.py`, if the sample is one column
    and need serve no other.
    """
    build = _standardised if observations.upper is None else _censored
    if not logs:
        return build(observations, None, sums_for)
    unit = typical_positive(observations)
    sample = build(observations, unit, sums_for)
    centre, exact = sample.centre + np.log(unit), sample.exact
    total = exact.count * centre[0] + exact.spread[0] * (exact.values[0] @ exact.row_weights())
    return replace(sample, centre=centre, log_total=float(total))


def _standardised(observations: Observations, unit: float | None, sums_for: str) -> Sample:
    """If there is a `unit`, the sample is of the logs of the values over it."""
    columns, weights = observations.values.T, observations.weights
    ties = []
    for column in columns:
        ordered, shares, found = _examined(column, weights, unit, sums_for)
        ties.append(found)
    centre = np.array([found.median for found in ties])
    spread = np.array([found.spread for found in ties])

    if observations.dim == 1:
        values, weights = ordered[None], shares
    else:
        del ordered
        values, weights = _sorted(columns, weights, centre, spread)
    values, merged = _merge(values, weights)
    return _assembled(observations, values, merged, centre, spread, ties, unit)


def _censored(observations: Observations, unit: float | None, sums_for: str) -> Sample:
    """The sample of one censored column. Its distinct values and bounds set the units."""
    assert observations.upper is not None
    lower, upper = observations.values[:, 0], observations.upper[:, 0]
    weights = observations.weights
    hidden, plain = np.flatnonzero(lower < upper), np.flatnonzero(lower == upper)
    some, others = (None, None) if weights is None else (weights[hidden], weights[plain])
    lower, upper, counts = distinct_intervals(lower[hidden], upper[hidden], some)
    lower, upper = log_ratios(np.array([lower, upper]), unit)
    ordered, others, ties = _examined(observations.values[:, 0].take(plain), others, unit, sums_for)
    if ties.pile and (ties.pile.value in lower or ties.pile.value in upper):
        ties = ties._replace(pile=None)  # That limit has been declared.
    if len(ordered) and ordered[0] == ordered[-1]:  # A lone value draws a spike, as a pile does.
        gaps = abs(np.concatenate([lower, upper]) - ordered[0])
        ties = ties._replace(pile_gap=gaps[gaps > 0].min())
    values, merged = _merge(ordered[None], others) if len(plain) else (ordered[None], UNIT_WEIGHTS)

    every = 1 + (values.size + len(counts)) // 512
    marks = np.unique(np.concatenate([side[::every] for side in (values[0], lower, upper)]))
    marks = marks[np.isfinite(marks)]
    centre = marks[[(len(marks) - 1) // 2]]
    gaps = np.sort(abs(marks / 2 - centre / 2))
    spread = 3 * gaps[[len(gaps) // 2]] if len(gaps) > 1 else np.ones(1)
    sample = _assembled(observations, values, merged, centre, spread, [ties], unit)
    lower, upper = (np.array([lower, upper]) / 2 - centre / 2) / (spread / 2)
    _require_within_reach(observations.names[0], np.clip(0.0, lower, upper))
    # An interval that standardising has rounded shut is as narrow as can be.
    upper = np.where(lower < upper, upper, np.nextafter(lower, np.inf))
    censoring = Censoring(values, merged, lower, upper, counts)
    values, weights = censoring.filled(sample.count)
    return replace(
        sample, values=values, weights=weights, whole_rows=len(weights), censoring=censoring
    )


def in_order(columns: Array, weights: Array | None) -> tuple[Array, Array]:
    """Standardised values (columns, rows) and their weights, as a sample holds them."""
    if len(columns) > 1:
        return _merge(*_sorted(columns, weights, np.zeros(len(columns)), np.ones(len(columns))))
    ordered, weights = _sorted_column(columns[0], weights, None)
    return _merge(ordered[None], weights)


def _examined(
    column: Array, weights: Array | None, unit: float | None, sums_for: str
) -> tuple[Array, Array | None, Ties]:
    """Sorted values that stand for a column, their weights, and its ties."""
    if sums_for and len(column) and (found := condensed(column, weights, unit, sums_for)):
        return found
    ordered, weights = _sorted_column(column, weights, unit)
    if len(ordered) and ordered[0] < ordered[-1]:
        return ordered, weights, find_ties(ordered, weights)
    return ordered, weights, Ties(0.0, 0.0, 0.0, None, 0.0)


def _sorted_column(
    column: Array, weights: Array | None, unit: float | None
) -> tuple[Array, Array | None]:
    if weights is None:
        return log_ratios(np.sort(column), unit), None
    order = np.argsort(column)
    return log_ratios(column[order], unit), weights[order]


def _require_within_reach(name: str, column: Array) -> None:
    if max(column.max(initial=0), -column.min(initial=0)) > 1e100:
        raise DataError(f"Column {name!r} has a value over 1e100 times its typical spread.")


def _assembled(
    observations: Observations,
    values: Array,
    merged: Array,
    centre: Array,
    spread: Array,
    ties: list[Ties],
    unit: float | None,
) -> Sample:
    """The sample of sorted, merged values, which are standardised in place."""
    with np.errstate(over="ignore"):
        values -= centre[:, None]
        values /= spread[:, None]
    count, names = observations.count, observations.names
    for name, column in zip(names, values, strict=True):
        _require_within_reach(name, column)
    steps, gaps = np.array([(found.step, found.pile_gap) for found in ties]).T.copy() / spread
    piles = tuple(
        found.pile.describe(name, unit)
        for name, found in zip(names, ties, strict=True)
        if found.pile
    )
    return Sample(values, merged, count, values.shape[1], names, centre, spread, steps, piles, gaps)


def _sorted(
    columns: Array, weights: Array | None, centre: Array, spread: Array
) -> tuple[Array, Array | None]:
    """The rows in order of a projection. The result's first row holds the key, then the order."""
    factors = np.cos(np.arange(len(centre)) + 0.3) / spread  # Irrational, to keep rows apart.
    values = np.zeros(columns.shape)
    for piece in pieces(columns.shape[1]):
        values[0, piece] = ((columns[:, piece] - centre[:, None]) * factors[:, None]).sum(axis=0)
    order = values[0].view(np.int64)
    order[:] = np.argsort(values[0])
    weights = None if weights is None else weights[order]
    for piece in pieces(len(order)):
        values[:, piece] = columns.take(order[piece], axis=1)
    return values, weights


def _merge(values: Array, weights: Array | None) -> tuple[Array, Array]:
    rows, later, earlier = values.shape[1], values[:, 1:], values[:, :-1]

    def differing() -> Iterator[Array]:
        return (np.any(later[:, piece] != earlier[:, piece], axis=0) for piece in pieces(rows))

    # Merging a few ties of a huge sample would only cost memory.
    distinct = 1 + sum(map(np.count_nonzero, differing()))
    if weights is None and distinct >= (rows if rows < 1e6 else rows / 8):
        return values, UNIT_WEIGHTS
    new = np.concatenate([[True], *differing()])
    first = np.flatnonzero(new)
    if weights is None:
        return values.take(first, axis=1), np.diff(first, append=len(new)).astype(float)
    return values.take(first, axis=1), np.add.reduceat(weights, first)
