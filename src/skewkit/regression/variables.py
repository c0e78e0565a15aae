"""The columns that a formula reads, as numbers or as factors."""

from typing import Any

import numpy as np
import pandas as pd

from skewkit.core.arrays import Array
from skewkit.core.categories import Factor, as_factor
from skewkit.core.columns import read_numbers
from skewkit.core.dates import as_days
from skewkit.core.errors import DataError


def mostly_numerals(factor: Factor) -> bool:
    """Whether it looks like measurements that a stray word turned into text."""
    numerals = pd.to_numeric(np.array(factor.levels[:1000], object), errors="coerce")
    return len(numerals) > 10 and np.isfinite(numerals).mean() > 0.75


def read_variable(column: Any, name: str) -> Array | Factor:
    """Text and categories are a factor. Truth values are 0 and 1, dates are days since 1970."""
    kind = _kind(column)
    if kind in ("string", "categorical"):
        return as_factor(column)
    if kind == "boolean":
        return pd.array(_cells(column), dtype="boolean").to_numpy(float, na_value=np.nan)
    if kind == "date":
        return as_days(column, name, "UTC")
    values, upper = read_numbers(column, f"Column {name!r}")
    if upper is not None:
        raise DataError(
            f"Column {name!r} has censored values, which only a response can have, "
            "as it is or within a log."
        )
    return values


def holds_dates(column: Any) -> bool:
    return _kind(column) == "date"


def _kind(column: Any) -> str:
    own = isinstance(column, pd.Series | pd.Categorical)
    kind = pd.api.types.infer_dtype(column if own else _cells(column))
    return "date" if kind.startswith("date") else kind


def _cells(column: Any) -> Array:
    """A list's cells keep their own types."""
    return np.asarray(column, None if hasattr(column, "dtype") else object).ravel()
