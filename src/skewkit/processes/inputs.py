"""A process's data: coordinates, covariates and values, with dates and categories as numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.categories import as_factor
from skewkit.core.columns import require_same_order, split_columns
from skewkit.core.dates import as_dates, as_days, kind_of, zone_of
from skewkit.core.errors import DataError, require_integer
from skewkit.core.observations import Observations, observe
from skewkit.core.plain import Plain
from skewkit.core.text import counted, listed

MOST_TERMS = 100


@dataclass(frozen=True, eq=False)
class Inputs(Plain):
    """The columns that a process predicts from.

    Attributes:
        zones: The time zone of each column of dates, or "" if it has none.
        levels: The categories of each covariate that has them. The first is the baseline.
        linear: Whether the mean is linear in the coordinates too.
        named: Whether the user named the coordinates.
        season, harmonics: The mean has so many pairs of waves in time, the first of this period.
    """

    coordinates: tuple[str, ...]
    covariates: tuple[str, ...]
    zones: Mapping[str, str]
    levels: Mapping[str, tuple[str, ...]]
    linear: bool
    named: bool
    season: float = 1.0
    harmonics: int = 0

    def __post_init__(self) -> None:
        require_integer("harmonics", self.harmonics, 0, MOST_TERMS)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.coordinates + self.covariates))

    @property
    def _explaining(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.coordinates * self.linear + self.covariates))

    @property
    def terms(self) -> list[str]:
        """The mean's terms, besides the constant."""
        return [
            name if level is None else f"{name}={level}"
            for name in self._explaining
            for level in self.levels.get(name, (None, None))[1:]
        ] + [
            f"{wave}, period {self.season / (index + 1):.4g}"
            for index in range(self.harmonics)
            for wave in ("sin", "cos")
        ]

    def design(self, table: Array) -> Array:
        """The value of each term, (terms, rows), from a table of the inputs."""
        rows = []
        for name in self._explaining:
            column = table[:, self.names.index(name)]
            codes = range(1, len(self.levels.get(name, ())))
            rows += [column == code for code in codes] if name in self.levels else [column]
        for index in range(self.harmonics):
            angles = 2 * np.pi * (index + 1) * (table[:, 0] / self.season % 1)
            rows += [np.sin(angles), np.cos(angles)]
        return np.array(rows, float).reshape(len(rows), len(table))

    def encoded(self, columns: Mapping[str, Any]) -> dict[str, Any]:
        return {
            name: _codes(columns[name], name, self.levels[name])
            if name in self.levels
            else as_days(columns[name], name, self.zones.get(name))
            for name in self.names
        }

    def frame(self, table: Array) -> Any:
        """The first columns of a table of the inputs, as the user would write them."""
        import pandas as pd

        columns = dict(zip(self.names, table.T, strict=False))
        for name, column in columns.items():
            if name in self.zones:
                columns[name] = as_dates(column, self.zones[name])
            elif name in self.levels:
                columns[name] = np.array(self.levels[name], object)[column.astype(int)]
        return pd.DataFrame(columns)

    def select(self, coords: Any, covariates: Any = None) -> dict[str, Any]:
        """The inputs among new columns: by name, or by position where either side has no names."""
        sized = hasattr(coords, "__len__") and getattr(coords, "ndim", 1) > 0
        columns, named = split_columns(
            coords if sized and not isinstance(coords, str) else [coords]
        )
        dim = len(self.coordinates)
        if not named and len(columns) == 1 < dim == len(columns["x"]):  # One site.
            columns = {str(axis): [value] for axis, value in enumerate(columns["x"])}
        found = dict(columns) if named else {}
        if not set(self.coordinates) <= set(found):
            expected = self.coordinates if len(columns) == dim else self.names
            by_position = not (named and self.named) and len(columns) == len(expected)
            found |= dict(zip(expected, columns.values(), strict=True)) if by_position else {}
        if covariates is not None:
            if not self.covariates:
                raise DataError("The process was fitted without covariates, so it takes none.")
            require_same_order(coords, covariates, "The table of covariates")
            more, named = split_columns(covariates)
            by_position = not named and len(more) == len(self.covariates)
            found |= dict(zip(self.covariates, more.values(), strict=True)) if by_position else more
        if missing := [repr(name) for name in self.names if name not in found]:
            raise DataError(
                f"The new rows lack {listed(missing)}; "
                f"the process predicts from {listed(map(repr, self.names))}."
            )
        return {name: found[name] for name in self.names}

    def read(self, coords: Any, covariates: Any = None) -> Array:
        """A table of the inputs for new rows, none of which may be missing."""
        rows = _exact(self.encoded(self.select(coords, covariates)))
        if rows.dropped is not None:
            raise DataError(f"New row {rows.dropped[0] + 1} has a missing value; leave it out.")
        return rows.values


@dataclass(frozen=True, eq=False)
class Data(Plain):
    """Complete rows, in the user's order: the inputs' `table`, and the `values` of `response`."""

    inputs: Inputs
    response: str
    table: Array
    values: Array
    #: Positions in the user's data of the rows that are not here.
    dropped: Array

    def __post_init__(self) -> None:
        super().__post_init__()
        shaped = self.values.ndim == 1 and self.table.shape == (len(self), len(self.inputs.names))
        numbers = all(x.dtype == float and np.isfinite(x).all() for x in (self.table, self.values))
        if not (shaped and numbers and len(self) and self.inputs.coordinates):
            raise DataError("A process's data needs finite inputs and a value in each row.")

    def __len__(self) -> int:
        return len(self.values)

    @property
    def coords(self) -> Array:
        return self.table[:, : len(self.inputs.coordinates)]

    @property
    def positions(self) -> Array:
        """Where each row stood in the user's data."""
        return np.delete(np.arange(len(self) + len(self.dropped)), self.dropped)

    @cached_property
    def order(self) -> Array:
        """The rows by rising coordinates: an order that owes nothing to the user's."""
        order = self.table[:, 0].argsort()
        first = self.table[order, 0]
        tied = (first[1:] == first[:-1]).any()
        return np.lexsort([self.values, *self.table.T[::-1]]) if tied else order

    @cached_property
    def centre(self) -> Array:
        """A typical site, from which coordinates are measured so that they keep their digits."""
        return middle(self.coords[self.order[:: 1 + len(self) // 1000]].T)

    @cached_property
    def points(self) -> Array:
        """The coordinates from the centre, in `order`."""
        return self.coords[self.order] - self.centre

    def take(self, kept: Array) -> "Data":
        """The rows where `kept` is true."""
        dropped = np.union1d(self.dropped, self.positions[~kept])
        return replace(self, table=self.table[kept], values=self.values[kept], dropped=dropped)

    def joined(self, other: "Data") -> "Data":
        table, values = np.vstack([self.table, other.table]), np.append(self.values, other.values)
        return replace(self, table=table, values=values, dropped=np.empty(0, int))

    def like(self, coords: Any, values: Any, covariates: Any) -> tuple["Data", list[str]]:
        """New rows of the same columns, and notes."""
        if coords is None or values is None:
            raise DataError("New rows need both their coordinates and their values.")
        require_same_order(coords, values, "The column of values")
        columns = self.inputs.select(coords, covariates)
        return _complete(self.inputs, columns, self.response, _one_column(values)[1])


def middle(rows: Array) -> Array:
    """A median along the last axis that is one of the values."""
    return np.partition(rows, rows.shape[-1] // 2, axis=-1)[..., rows.shape[-1] // 2]


def _levels(column: Any) -> tuple[str, ...]:
    """Truth values are named as a file names them, not 0 and 1."""
    levels = as_factor(column).levels
    if set(levels) <= {"0", "1"} and kind_of(np.asarray(column, object)) == "boolean":
        return tuple(str(level == "1") for level in levels)
    return levels


def _codes(column: Any, name: str, levels: tuple[str, ...]) -> Array:
    try:
        codes = (factor := as_factor(column)).codes
        known = codes >= 0
        found = np.full(len(codes), np.nan)
        found[known] = factor.at(known).with_levels(levels).codes
    except DataError as error:
        raise DataError(f"Column {name!r} does not match the fit: {error}.") from None
    return found


def _exact(columns: dict[str, Any]) -> Observations:
    rows = observe(columns)
    rows.require_exact("a process")
    return rows


def _one_column(values: Any) -> tuple[str | None, Any]:
    columns, named = split_columns(values)
    if len(columns) != 1:
        raise DataError(f"A process takes one column of values, not {len(columns)}.")
    [(name, column)] = columns.items()
    return name if named else None, column


def _complete(
    inputs: Inputs, columns: dict[str, Any], response: str, values: Any
) -> tuple[Data, list[str]]:
    rows = _exact(inputs.encoded(columns) | {response: values})
    dropped = np.empty(0, int) if rows.dropped is None else rows.dropped
    return Data(inputs, response, rows.values[:, :-1], rows.values[:, -1], dropped), [*rows.notes]


def read_data(coords: Any, values: Any, covariates: Any, linear: bool) -> tuple[Data, list[str]]:
    """The rows to fit, without those that are incomplete or exact repeats, and notes."""
    require_same_order(coords, values, "The column of values")
    require_same_order(coords, covariates, "The table of covariates")
    sites, named = split_columns(coords)
    if not sites:
        raise DataError("The coordinates have no columns.")
    others, own_names = ({}, True) if covariates is None else split_columns(covariates)
    if not own_names:
        others = {f"covariate{name[1:]}": column for name, column in others.items()}
    if not named and others.keys() & sites.keys():
        sites = {f"coordinate{name[1:]}": column for name, column in sites.items()}
    for name in others.keys() & sites.keys():
        if not np.array_equal(np.asarray(others[name], str), np.asarray(sites[name], str)):
            raise DataError(f"A coordinate and a covariate are both called {name!r}; rename one.")
    columns = sites | others
    response, column = _one_column(values)
    while response is None or response in columns:
        response = f"{response} value" if response else "value"
    zones = {name: zone for name in columns if (zone := zone_of(columns[name])) is not None}
    unknown = [name for name in others if name not in sites and name not in zones]
    levels = {
        name: _levels(others[name])
        for name in unknown
        if kind_of(others[name]) in ("string", "categorical", "boolean")
    }
    inputs = Inputs(tuple(sites), tuple(others), zones, levels, linear, named)
    if len(inputs.terms) > MOST_TERMS:
        raise DataError(
            f"The covariates make {len(inputs.terms):,} terms, counting each category; "
            f"a process takes up to {MOST_TERMS}."
        )
    data, notes = _complete(inputs, columns, response, column)
    return _used_levels(_without_repeats(data, notes)), notes


def _without_repeats(data: Data, notes: list[str]) -> Data:
    """Rows that differ only by rounding errors are repeats too."""
    rows, groups = data.order, np.zeros(len(data), int)
    for index, column in enumerate((*data.table.T, data.values)):
        if index:
            order = np.lexsort([column[rows], groups])
            rows, groups = rows[order], groups[order]
        some, halves = column[data.order[:: 1 + len(data) // 1000]] / 2, column[rows] / 2
        slack = 1e-11 * middle(abs(some - middle(some))) + 1e-15 * abs(halves[1:])
        same = np.append(False, (np.diff(halves) <= slack) & (np.diff(groups) == 0))
        if not same.any():
            return data
        shared = same | np.roll(same, -1)
        rows, groups, repeats = rows[shared], np.cumsum(~same)[shared], rows[same]
    notes.append(
        f"Dropped {counted(len(repeats), 'row')} that exactly repeated another, "
        "which would have made the likelihood unbounded."
    )
    return data.take(~np.isin(np.arange(len(data)), repeats))


def _used_levels(data: Data) -> Data:
    """Forget the categories that only dropped rows had."""
    if not data.inputs.levels:
        return data
    table, levels = data.table.copy(), {}
    for name, known in data.inputs.levels.items():
        column = data.inputs.names.index(name)
        used, table[:, column] = np.unique(table[:, column], return_inverse=True)
        levels[name] = tuple(known[int(code)] for code in used)
    return replace(data, inputs=replace(data.inputs, levels=levels), table=table)
