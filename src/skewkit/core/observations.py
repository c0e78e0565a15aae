"""The one form in which data enters every method."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.censored import interval_text
from skewkit.core.columns import read_numbers, require_same_order, split_columns
from skewkit.core.errors import DataError
from skewkit.core.plain import Plain
from skewkit.core.text import counted, listed


@dataclass(frozen=True, eq=False)
class Observations(Plain):
    """The complete rows of the user's data, in their order, as a private read-only copy.

    Attributes:
        values: (rows, columns), stored column by column. A censored value's lower bound.
        names: One for each column.
        upper: Upper bounds, shaped as `values` and equal to it where a value is exact.
            None if nothing is censored. An open side is infinite.
        weights: How many times each row counts, or None for once each.
        dropped: Positions in the user's data of the rows that are not here.
        notes: What was dropped, and why.
        summarised: Whether these are only weighted rows that stand for data too large to hold.
    """

    values: Array
    names: tuple[str, ...]
    upper: Array | None = None
    weights: Array | None = None
    dropped: Array | None = None
    notes: tuple[str, ...] = ()
    summarised: bool = False

    @property
    def dim(self) -> int:
        return len(self.names)

    @property
    def count(self) -> float:
        """The number of observations: the rows, or the sum of their weights."""
        return len(self.values) if self.weights is None else float(self.weights.sum())

    @property
    def ceilings(self) -> Array:
        """The highest that each value can be: `upper`, or `values` if nothing is censored."""
        return self.values if self.upper is None else self.upper

    @property
    def positions(self) -> Array:
        """Where each row stood in the user's data."""
        if self.dropped is None:
            return np.arange(len(self.values))
        return np.delete(np.arange(len(self.values) + len(self.dropped)), self.dropped)

    def in_place(self, values: Array) -> Array:
        """From a value for each of these rows to one for each of the user's, NaN if dropped."""
        if self.dropped is None:
            return values
        gaps = self.dropped - np.arange(len(self.dropped))
        return np.insert(values.astype(float), gaps, np.nan, axis=0)

    def require_exact(self, method: str) -> None:
        """Refuse censored values on behalf of a method that cannot use them."""
        if self.upper is not None:
            name = self.names[np.argmax((self.values < self.upper).any(axis=0))]
            raise DataError(f"Column {name!r} has censored values, which {method} cannot use.")

    def require_whole(self, method: str) -> None:
        """Refuse a summary on behalf of a method that needs the rows themselves."""
        if self.summarised:
            raise DataError(
                f"This fit keeps only a summary of its data, which {method} cannot use."
            )

    def require_spread(self) -> None:
        """Refuse data that does not fill its space: too few rows, constant or collinear columns."""
        rows = len(self.values)
        if rows <= self.dim and not self.summarised:
            raise DataError(
                f"The data has {counted(rows, 'complete row')} of {counted(self.dim, 'column')}; "
                "it needs more rows than columns."
            )
        high = self.values.max(axis=0)
        low = (self.values if self.upper is None else self.upper).min(axis=0)
        reach = high / 2 - low / 2
        # A density, or a step beyond the data, would overflow.
        if (extreme := (reach > 0) & ((reach < 1e-306) | (reach > 1e306))).any():
            raise DataError(
                f"Column {self.names[extreme.argmax()]!r} is too large or too small to compute "
                "with; change its units."
            )
        if self.upper is not None:
            self._require_apart(high, low)
            return
        size = np.maximum(abs(low), abs(high))
        for name, value, same in zip(self.names, low, reach <= size * 4e-16, strict=True):
            if same:
                raise DataError(f"Column {name!r} is constant: every value is {value:.10g}.")
        if self.dim > 1:
            self._require_independent(size)

    def _require_apart(self, floors: Array, ceilings: Array) -> None:
        """If one value suits every row, a spike on it is likelier than any law."""
        for name, floor, ceiling in zip(self.names, floors, ceilings, strict=True):
            if floor <= ceiling:
                where = f"{floor:.10g}" if floor == ceiling else interval_text(floor, ceiling)
                raise DataError(
                    f"Column {name!r} is too heavily censored to show any spread: every value "
                    f"could be {where}."
                )

    def _require_independent(self, size: Array) -> None:
        # Centring on a typical row and shrinking far ones keeps the rank, while a gross outlier
        # in several columns no longer makes them look alike.
        sample = self.values[:: max(1, len(self.values) // 1000)] / size
        deviation = abs(sample - np.median(sample, axis=0))
        tied = deviation <= 1e-10 * np.quantile(deviation, 0.9, axis=0, method="lower")
        typical = np.ma.median(np.ma.array(deviation, mask=tied), axis=0).filled(1.0)
        centre = sample[(deviation / typical).max(axis=1).argmin()]
        factor: Any = np.zeros((0, self.dim))
        for first in range(0, len(self.values), 16384):
            block = (self.values[first : first + 16384] / size - centre) / typical
            block /= np.maximum(1, abs(block).max(axis=1, keepdims=True))
            factor = np.linalg.qr(np.vstack([factor, block]), mode="r")
        factor /= np.linalg.norm(factor, axis=0)
        rounding = np.maximum.accumulate(1e-15 * abs(centre) / typical)
        for index in np.flatnonzero(abs(factor.diagonal()) < np.maximum(1e-7, rounding)):
            if rounding[index] > 0.1:
                raise DataError(f"Column {self.names[index]!r} varies only in its last digits.")
            if index:
                shares = abs(np.linalg.solve(factor[:index, :index], factor[:index, index]))
                others = [self.names[k] for k in np.flatnonzero(shares >= 1e-5 * shares.max())]
                raise DataError(
                    f"Column {self.names[index]!r} is collinear with "
                    f"{listed(map(repr, others))}; leave one of them out."
                )


def observe(data: Any, weights: Any = None, *, partial: bool = False) -> Observations:
    """Take in anything array-like. Rows with a missing value or no weight are dropped.

    If the data is `partial`, a piece of something larger, it may be left without any rows.
    """
    if isinstance(data, Observations) and weights is None:
        return data
    columns, _ = split_columns(data)
    if not columns:
        raise DataError("The data has no columns.")
    names = tuple(columns)
    bounds = [read_numbers(column, f"Column {name!r}") for name, column in columns.items()]
    rows = len(bounds[0][0])
    keep = np.ones(rows, bool)
    gaps = []
    for name, (lower, upper) in zip(names, bounds, strict=True):
        if len(lower) != rows:
            raise DataError(
                f"Column {name!r} has {counted(len(lower), 'row')} but {names[0]!r} has {rows:,}."
            )
        if np.isfinite(lower).all():
            continue
        infinite = np.isinf(lower) if upper is None else np.isinf(lower) & (lower == upper)
        if infinite.any():
            raise DataError(f"Column {name!r} is infinite in row {infinite.argmax() + 1}.")
        missing = np.isnan(lower)
        if missing.all() and not partial:
            raise DataError(f"Column {name!r} has no values: all of them are missing.")
        if missing.any():
            keep &= ~missing
            gaps.append(repr(name))
    notes = []
    if gaps:
        lost = counted(rows - int(keep.sum()), "row")
        notes.append(f"Dropped {lost} of {rows:,} with a missing value in {listed(gaps)}.")
    if weights is not None:
        require_same_order(data, weights, "The weights column")
        weights = _read_weights(weights, rows)
        if rows and not (weights > 0).any() and not partial:
            raise DataError("Every weight is zero or missing.")
        if unweighted := int(np.sum(keep & ~(weights > 0))):
            notes.append(f"Dropped {counted(unweighted, 'row')} with a zero or missing weight.")
        keep &= weights > 0
        weights = weights[keep]
    if not keep.any() and not partial:
        raise DataError("The data has no complete rows." if rows else "The data has no rows.")

    def table(parts: list[Array]) -> Array:
        whole = np.empty((np.count_nonzero(keep), len(parts)), order="F")
        for index, part in enumerate(parts):
            whole[:, index] = part[keep] if notes else part
        return whole

    censored = any(high is not None and (low < high)[keep].any() for low, high in bounds)
    return Observations(
        values=table([lower for lower, _ in bounds]),
        names=names,
        upper=table([low if high is None else high for low, high in bounds]) if censored else None,
        weights=weights,
        dropped=np.flatnonzero(~keep) if notes else None,
        notes=tuple(notes),
    )


def _read_weights(weights: Any, rows: int) -> Array:
    values, upper = read_numbers(weights, "The weights column")
    if len(values) != rows:
        raise DataError(f"There are {counted(len(values), 'weight')} for {counted(rows, 'row')}.")
    bad = (values < 0) | np.isinf(values) | (False if upper is None else values < upper)
    if bad.any():
        raise DataError(
            f"The weight in row {bad.argmax() + 1} is not a finite number of 0 or more."
        )
    if rows and np.fmax.reduce(values) > np.finfo(float).max / rows:
        raise DataError("The weights are too large to add up; each counts a row's repeats.")
    return values
