"""Splitting whatever a user passes into named columns, and reading a column as numbers."""

import re
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError

_NUMERAL = re.compile(r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")


def split_columns(data: Any) -> tuple[dict[str, Any], bool]:
    """The columns of a frame, mapping, series or array, and whether the user named them.

    Columns without a name are called x, or x0, x1 and so on.
    """
    if isinstance(data, Mapping):
        pairs = list(data.items())
    elif hasattr(data, "columns"):
        pairs = list(data.items()) if hasattr(data, "items") else [(c.name, c) for c in data]
    elif isinstance(data, np.ndarray) and data.dtype.names:
        pairs = [(name, data[name]) for name in data.dtype.names]
    elif getattr(data, "ndim", 1) == 1 and getattr(data, "name", None) not in (None, ""):
        pairs = [(data.name, data)]
    else:
        return _unnamed_columns(data), False
    columns = {str(name): column for name, column in pairs}
    if len(columns) < len(pairs):
        names = [str(name) for name, _ in pairs]
        twice = next(name for name in names if names.count(name) > 1)
        raise DataError(f"More than one column is called {twice!r}; give each its own name.")
    for name, column in pairs[1:] if isinstance(data, Mapping) else ():
        require_same_order(pairs[0][1], column, f"Column {str(name)!r}")
    return columns, True


def require_same_order(data: Any, other: Any, label: str) -> None:
    """Rows pair up by position, so refuse a pandas index that is the data's in another order."""
    if isinstance(data, Mapping):
        data = next(iter(data.values()), None)
    if not (hasattr(data, "iloc") and hasattr(other, "iloc")) or len(data) != len(other):
        return
    if not data.index.equals(other.index) and data.index.isin(other.index).all():
        raise DataError(f"{label} has the data's rows in another order; reindex it to match.")


def _unnamed_columns(data: Any) -> dict[str, Any]:
    try:
        array = data if np.ma.isMaskedArray(data) else np.asarray(data)
    except ValueError:
        raise DataError("The rows of the data are not all the same length.") from None
    if array.dtype.kind in "US":  # One word makes text of a whole list; keep its numbers.
        array = np.array(data, dtype=object)
    if array.ndim == 0:
        raise DataError(
            f"The data must be a column or a table, but its type is {type(data).__name__}."
        )
    if array.ndim > 2:
        raise DataError(f"The data must be rows by columns, but its shape is {array.shape}.")
    if array.ndim == 1:
        return {"x": array}
    if array.shape[1] == 1:
        return {"x": array[:, 0]}
    return {f"x{index}": column for index, column in enumerate(array.T)}


def as_cells(column: Any) -> Array:
    """A column of any kind as an array with one element for each row."""
    with suppress(ValueError):
        if (array := np.atleast_1d(column)).ndim == 1:
            return array
    return np.fromiter(column, object)


def read_numbers(column: Any, label: str) -> tuple[Array, Array | None]:
    """A column as floats, with NaN where missing; for intervals, the lower and upper bounds.

    `label` opens any error message, as in "Column 'zinc'".
    """
    if isinstance(getattr(column, "upper", None), np.ndarray):  # A `Censored`.
        return _bounds(column.lower, column.upper)
    if np.ma.isMaskedArray(column):
        kind = float if column.dtype.kind in "fiu" else object
        column = np.where(np.ma.getmaskarray(column), np.nan, column.data.astype(kind))
    subtype = getattr(getattr(column, "dtype", None), "subtype", None)
    if subtype is not None and subtype.kind in "fiu" and hasattr(column.dtype, "closed"):
        intervals = getattr(column, "array", column)
        return _bounds(np.asarray(intervals.left, float), np.asarray(intervals.right, float))
    try:
        array = np.asarray(column)
    except ValueError:
        array = np.empty((0, 0))
    if array.ndim != 1:
        raise DataError(f"{label} must hold one number in each row.")
    if array.dtype.kind in "fiu":
        return array.astype(float, copy=False), None
    if array.dtype.kind == "m":
        raise DataError(f"{label} holds durations; divide it by a unit, as in Timedelta('1h').")
    return _read_cells(np.array(column, dtype=object) if array.dtype.kind in "US" else array, label)


def _read_cells(array: Array, label: str) -> tuple[Array, Array | None]:
    import pandas as pd

    bounds = np.full((2, len(array)), np.nan)
    for row in np.flatnonzero(~pd.isna(array)):
        cell = array[row]
        low, high = (cell.left, cell.right) if isinstance(cell, pd.Interval) else (cell, cell)
        if array.dtype != object or not isinstance(low, Real | Decimal) or type(low) is bool:
            raise DataError(f"{label} is not numeric: {_culprit(array, int(row))}.")
        try:
            bounds[:, row] = float(low), float(high)
        except OverflowError:
            raise DataError(f"{label} is too large a number in row {row + 1}.") from None
    return _bounds(bounds[0], bounds[1])


def _culprit(array: Array, first: int) -> str:
    """The cell to blame. Where numbers are held as text, it is the word that made them so."""
    if not (isinstance(array[first], str) and _NUMERAL.fullmatch(array[first])):
        return f"row {first + 1} holds {str(array[first])[:40]!r}"
    for row, cell in enumerate(array):
        if isinstance(cell, str) and not _NUMERAL.fullmatch(cell):
            return _culprit(array, row)
    return f"row {first + 1} holds the text {array[first][:40]!r}"


def _bounds(lower: Array, upper: Array) -> tuple[Array, Array | None]:
    if (unknown := (lower == -np.inf) & (upper == np.inf)).any():
        lower, upper = np.where(unknown, np.nan, [lower, upper])
    return lower, upper if np.any(lower < upper) else None
