"""Which columns of a table hold measurements."""

from collections.abc import Iterable
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from skewkit.core.columns import split_columns
from skewkit.core.errors import DataError, require_choice
from skewkit.core.text import listed

_MOST_CODES = 5


def measurements(
    table: Any, columns: str | Iterable[str] | None = None, *, besides: Iterable[str] = ()
) -> tuple[dict[str, Any], list[str]]:
    """The named columns or, by default, all that hold measurements; and notes on the others.

    Columns named in `besides` have another role. They are left out without a note.
    """
    every, _ = split_columns(table)
    others = {require_choice("column", name, every) for name in besides}
    if columns is not None:
        names = (
            columns if isinstance(columns, Iterable) and not isinstance(columns, str) else [columns]
        )
        chosen = {str(name): every[require_choice("column", str(name), every)] for name in names}
        if both := others & set(chosen):
            raise DataError(f"Column {min(both)!r} cannot be a measurement and have another role.")
        if not chosen:
            raise DataError("The list of columns is empty.")
        return chosen, []
    chosen = {name: column for name, column in every.items() if name not in others}
    if len(chosen) == 1:
        return chosen, []
    if chosen and all(np.size(column) < 2 for column in chosen.values()):
        raise DataError("The table has fewer than two rows; each row must be one observation.")
    left_out = {name: why for name, column in chosen.items() if (why := _not_measured(column))}
    described = listed(f"{name!r} ({why})" for name, why in left_out.items()) if left_out else ""
    if len(left_out) == len(chosen):
        raise DataError(f"No column holds measurements: the table has {described or 'none'}.")
    kept = {name: column for name, column in chosen.items() if name not in left_out}
    return kept, [f"Left out {described}."] if left_out else []


def _not_measured(column: Any) -> str:
    """What the column is instead, or "". Numbers with a stray word still count as measurements."""
    values = np.asarray(column)
    values = values[~pd.isna(values)]
    if not len(values):
        return "empty"
    if values.dtype.kind not in "fiu":
        if values.dtype.kind in "Mm":
            return "dates or times"
        some = values[:: 1 + len(values) // 1000]
        numbers = sum(
            isinstance(v, Real | Decimal | pd.Interval) and not isinstance(v, bool) for v in some
        )
        return "" if 2 * numbers > len(some) else "text"
    if values.min() == values.max():
        return "constant"
    if len(values) >= 2 * _MOST_CODES and (values[:1000] == values[:1000].round()).all():
        if (np.diff(values) == 1).all():
            return "a row counter"
        if len(pd.unique(values)) <= min(_MOST_CODES, len(values) / 4):
            return "codes"
    return ""
