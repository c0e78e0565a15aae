"""The cells of delimited text."""

import csv
import re
from typing import IO, Any

import pandas as pd

from skewkit.core.errors import DataError
from skewkit.core.quiet import without_warnings
from skewkit.core.text import counted
from skewkit.io.cells import MISSING, Marks, TextColumn, common_mark
from skewkit.io.layout import NO_ROWS, Layout, find_layout, too_wide
from skewkit.io.source import Text, as_text

# From 3.1, pandas rounds floats correctly by default and deprecates the option.
_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
_EXACT: dict[str, Any] = {} if _PANDAS >= (3, 1) else {"float_precision": "round_trip"}


def read_delimited(
    file: IO[bytes], header: int | None, decimal: str | None
) -> tuple[pd.DataFrame, list[str], list[str], Marks]:
    """The rows below the header, the header, notes, and what shows the decimal mark."""
    with as_text(file) as text:
        try:
            layout = find_layout(text.start_after(0).read(), decimal, header)
        except csv.Error:
            raise DataError("The file has an unclosed quote or a cell that is too long.") from None
        if not layout.head:
            raise DataError(NO_ROWS)
        head = [TextColumn(cells) for cells in _head_columns(layout)]
        # Those who write semicolons often mean a thousand by 1.000.
        usual = "" if layout.separator == ";" else "."
        cells = _read_cells(text, layout, head, decimal or common_mark(head, usual))
        if text.empty_rows:
            layout.notes.append(f"Skipped {counted(text.empty_rows, 'empty row')}.")
    return cells, layout.names, layout.notes, Marks(head, usual)


def _head_columns(layout: Layout) -> list[list[str]]:
    width = max(len(layout.names), *(len(row.cells) for row in layout.head))
    padded = [row.cells + [""] * (width - len(row.cells)) for row in layout.head]
    return [list(column) for column in zip(*padded, strict=True)]


def _read_cells(text: Text, layout: Layout, head: list[TextColumn], mark: str) -> pd.DataFrame:
    """Every row. Columns of plain numbers come as numbers, and the others as they were typed."""

    def read(typed: set[int]) -> pd.DataFrame:
        source: Any = text.start_after(layout.skip)
        missing: Any = {k: [""] if k in typed else MISSING for k in range(len(head))}
        try:
            with without_warnings(category=pd.errors.DtypeWarning):
                return pd.read_csv(
                    source,
                    sep=layout.separator,
                    names=range(len(head)),
                    dtype=dict.fromkeys(typed, object),
                    na_values=missing,
                    keep_default_na=False,
                    skipinitialspace=True,
                    decimal=mark or ".",
                    **_EXACT,
                )
        except pd.errors.ParserError as error:
            if found := re.search(r"line (\d+), saw", str(error)):
                raise too_wide(f"Line {int(found[1]) + layout.skip:,}") from None
            raise DataError("The file has a quote that is never closed.") from None

    typed = {k for k, column in enumerate(head) if not (mark and column.numeric)}
    cells = read(typed)
    if others := {k for k in range(len(head)) if cells[k].dtype.kind not in "if"} - typed:
        del cells
        cells = read(typed | others)
    return cells
