"""Reading a table from delimited text, as people save it."""

import csv
import re
import warnings
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from skewkit.core.errors import DataError, require_integer
from skewkit.core.text import counted, listed
from skewkit.io.cells import MISSING, TextColumn, common_mark, tidy
from skewkit.io.layout import NO_ROWS, Layout, find_layout, footer_length, quoted
from skewkit.io.source import Text, open_text

# From 3.1, pandas rounds floats correctly by default and deprecates the option.
_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
_EXACT: dict[str, Any] = {} if _PANDAS >= (3, 1) else {"float_precision": "round_trip"}


def read_table(
    path: str | PathLike[str],
    *,
    sheet: str | int | None = None,
    header: int | None = None,
    decimal: str | None = None,
    dates: str | None = None,
) -> pd.DataFrame:
    """Read a table of up to 1 GB whose cells are separated by commas, semicolons or tabs.

    A column with censored values such as `<0.5` becomes an interval column. One with a stray
    word keeps its numbers and the word, which is reported when the column is used.
    `frame.attrs["notes"]` says what was skipped or decided.

    Args:
        path: A file, or "-" for standard input.
        decimal: The decimal mark, "." or ",". By default the numbers show it.
        header: The line that names the columns, counting from 1, or 0 if none does.
            By default it is found.

    Raises:
        DataError: If the file cannot be read, or a number such as `1,234` could mean two things.
    """
    if decimal not in (None, ".", ","):
        raise DataError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
    if header is not None:
        require_integer("header", header, 0, 1000)
    with open_text(path) as text:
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
        notes = layout.notes
        if text.empty_rows:
            notes.append(f"Skipped {counted(text.empty_rows, 'empty row')}.")
    columns = _name_columns(_without_footer(cells, notes), layout.names, notes)
    frame = pd.DataFrame(_interpret(columns, head, decimal, usual, notes), copy=False)
    frame.attrs["notes"] = notes
    chosen = {"sheet": sheet, "header": header, "decimal": decimal, "dates": dates}
    frame.attrs["source"] = {"path": str(path)} | {k: v for k, v in chosen.items() if v is not None}
    return frame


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
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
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
                raise _too_wide(f"Line {int(found[1]) + layout.skip:,}") from None
            raise DataError("The file has a quote that is never closed.") from None

    typed = {k for k, column in enumerate(head) if not (mark and column.numeric)}
    cells = read(typed)
    if others := {k for k in range(len(head)) if cells[k].dtype.kind not in "if"} - typed:
        del cells
        cells = read(typed | others)
    return cells


def _too_wide(where: str) -> DataError:
    return DataError(
        f"{where} has more cells than the table has columns; put quotes round any cell that "
        "holds the separator, or give the header's line with --header (header=)."
    )


def _without_footer(cells: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    last = cells.tail(30).to_numpy(object, na_value="")
    rows = [
        [tidy(cell) if isinstance(cell, str) else f"{cell:.15g}" for cell in row] for row in last
    ]
    length = footer_length(rows, int(cells.iloc[:-1].head(200).notna().any().sum()))
    if length in (0, len(rows)):
        return cells
    notes.append(f"Skipped {counted(length, 'row')} below the table, from {quoted(rows[-length])}.")
    return cells.iloc[:-length]


def _name_columns(cells: pd.DataFrame, header: list[str], notes: list[str]) -> dict[str, Any]:
    """Each column under a name of its own, except those with neither a name nor a value."""
    kept = []
    for index in range(cells.shape[1]):
        name, column = "".join(header[index : index + 1]), cells[index].to_numpy()
        if name or pd.notna(column).any():
            if header and index >= len(header):
                raise _too_wide(f"Row {pd.notna(column).argmax() + 1:,}")
            kept.append((" ".join(name.split()), column))
    if not kept:
        raise DataError(NO_ROWS)
    if empty := cells.shape[1] - len(kept):
        notes.append(f"Skipped {counted(empty, 'empty column')}.")
    taken = {name for name, _ in kept}
    columns: dict[str, Any] = {}
    for index, (name, column) in enumerate(kept):
        if not name or name in columns:
            name = stem = name or ("x" if len(kept) == 1 else f"x{index}")
            copy = 1
            while name in taken:
                copy += 1
                name = f"{stem}_{copy}"
            taken.add(name)
            if header:
                notes.append(f"Column {index + 1} has no name of its own, so it is {name!r}.")
        columns[name] = column
    if not header:
        names = list(columns)
        span = names[0] if len(names) == 1 else f"{names[0]} to {names[-1]}"
        notes.append(f"The file has no header, so its columns are called {span}.")
    return columns


def _interpret(
    cells: dict[str, Any], head: list[TextColumn], decimal: str | None, usual: str, notes: list[str]
) -> dict[str, Any]:
    """Turn the columns that are still as typed into numbers, intervals or words."""
    typed = {name: TextColumn(column) for name, column in cells.items() if column.dtype == object}
    evidence = [*head, *typed.values()]
    values = dict(cells)
    grouped = []
    for name, column in typed.items():
        if not column.numeric:
            values[name] = column.words()
            continue
        mark = (
            decimal or column.mark or common_mark(evidence, "" if "," in column.doubtful else usual)
        )
        values[name], example = column.numbers(name, mark)
        if example:
            grouped.append(f"{name!r} ({example})")
    if grouped:
        notes.append(f"Read thousands separators in {listed(grouped)}.")
    return {name: _whole_if_possible(column) for name, column in values.items()}


def _whole_if_possible(column: Any) -> Any:
    """Whole numbers as integers, however they were written."""
    if column.dtype.kind != "f" or not column[0].is_integer():
        return column
    whole = (np.floor(column) == column).all() and abs(column).max() <= 2**53
    return column.astype(np.int64) if whole else column
