"""Writing a table as CSV that a spreadsheet opens safely and `read_table` reads back."""

import math
from typing import Any

import pandas as pd

from skewkit.core.files import PathName, replacing

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_table(frame: pd.DataFrame, path: PathName) -> None:
    """Write the columns, without the index."""
    cells = pd.DataFrame(
        {
            index: column if column.dtype.kind in "fiubM" else column.astype(object).map(_cell)
            for index, (_, column) in enumerate(frame.items())
        }
    )
    with replacing(path) as file:
        cells.to_csv(file, index=False, header=[_cell(str(name)) for name in frame.columns])


def _cell(value: Any) -> Any:
    if isinstance(value, pd.Interval):
        low, high = (repr(float(end)).removesuffix(".0") for end in (value.left, value.right))
        if low == high or math.isinf(value.left) != math.isinf(value.right):
            return low if low == high else f"<{high}" if math.isinf(value.left) else f">{low}"
    # A spreadsheet would run such text, and shows it as text after an apostrophe.
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
