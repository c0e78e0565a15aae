"""Reading a table from a file, as people save it."""

from typing import IO, Any

import numpy as np
import pandas as pd

from skewkit.core.errors import DataError, require_choice, require_integer
from skewkit.core.files import PathName
from skewkit.core.text import counted, listed
from skewkit.io.cells import Marks, TextColumn, as_typed, common_mark
from skewkit.io.dates import ORDERS, read_dates
from skewkit.io.delimited import read_delimited
from skewkit.io.layout import NO_ROWS, footer_length, quoted, too_wide
from skewkit.io.parquet import read_parquet
from skewkit.io.source import open_bytes
from skewkit.io.workbooks import read_sheet


def read_table(
    path: PathName,
    *,
    sheet: str | int | None = None,
    header: int | None = None,
    decimal: str | None = None,
    dates: str | None = None,
) -> pd.DataFrame:
    """Read a table of up to 1 GB from delimited text, a workbook or a Parquet file.

    A column with censored values such as `<0.5` becomes an interval column. One with a stray
    word keeps its numbers and the word, which is reported when the column is used.
    `frame.attrs["notes"]` says what was skipped or decided.

    Args:
        path: A file, or "-" for standard input.
        sheet: A workbook's sheet, by name or counting from 1. By default, the one with numbers.
        header: The line that names the columns, counting from 1, or 0 if none does.
            By default it is found.
        decimal: The decimal mark, "." or ",". By default the numbers show it.
        dates: "day-first" or "month-first". By default the dates show it.

    Raises:
        DataError: If the file cannot be read, or if `1,234` or `03/04/2020` could mean two things.
    """
    if decimal not in (None, ".", ","):
        raise DataError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
    if header is not None:
        require_integer("header", header, 0, 1000)
    if dates is not None:
        require_choice("order of dates", dates, ORDERS)
    with open_bytes(path) as file:
        cells, names, notes, marks = _read_cells(file, sheet, header, decimal)
    columns = _name_columns(_without_footer(cells, notes), names, notes)
    for name, column in columns.items():
        if column.dtype == object and (times := read_dates(name, column, dates, notes)) is not None:
            columns[name] = pd.Series(times)
    frame = pd.DataFrame(_interpret(columns, marks, decimal, notes), copy=False)
    chosen = {
        "path": str(path),
        "sheet": sheet,
        "header": header,
        "decimal": decimal,
        "dates": dates,
    }
    frame.attrs = {"notes": notes, "source": {k: v for k, v in chosen.items() if v is not None}}
    return frame


def _read_cells(
    file: IO[bytes], sheet: str | int | None, header: int | None, decimal: str | None
) -> tuple[pd.DataFrame, list[str], list[str], Marks]:
    """The kind of file is told by its first bytes, since standard input has no name."""
    signature = file.read(4)
    if signature in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return *read_sheet(file, sheet, header), Marks([], ".")
    if sheet is not None:
        raise DataError(f"The file is not a workbook, so it has no sheet {sheet!r}.")
    file.seek(-min(4, file.seek(0, 2)), 2)
    if signature == file.read() == b"PAR1":
        return *read_parquet(file), Marks([], ".")
    return read_delimited(file, header, decimal)


def _without_footer(cells: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    if all(kind.kind in "fiu" for kind in cells.dtypes):
        return cells
    rows = [list(map(as_typed, row)) for row in cells.tail(30).to_numpy(object)]
    length = footer_length(rows, int(cells.iloc[:-1].head(200).notna().any().sum()))
    if length in (0, len(rows)):
        return cells
    notes.append(f"Skipped {counted(length, 'row')} below the table, from {quoted(rows[-length])}.")
    return cells.iloc[:-length]


def _name_columns(cells: pd.DataFrame, header: list[str], notes: list[str]) -> dict[str, Any]:
    """Each column under a name of its own, except those with neither a name nor a value."""
    kept = []
    for index in range(cells.shape[1]):
        name, column = "".join(header[index : index + 1]), cells[index].array
        column = column if isinstance(column.dtype, pd.IntervalDtype) else np.asarray(column)
        if name or pd.notna(column).any():
            if header and index >= len(header):
                raise too_wide(f"Row {pd.notna(column).argmax() + 1:,}")
            kept.append((" ".join(name.split()), column))
    if not kept or cells.empty:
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
    cells: dict[str, Any], marks: Marks, decimal: str | None, notes: list[str]
) -> dict[str, Any]:
    """Turn the columns that are still as typed into numbers, intervals or words."""
    typed = {
        name: TextColumn(column)
        for name, column in cells.items()
        if isinstance(column, np.ndarray) and column.dtype == object
    }
    evidence, usual = [*marks.shown_by, *typed.values()], marks.usual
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
        if column.percent:
            notes.append(f"Read {name!r} in percent, so that 5% is 5.")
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
