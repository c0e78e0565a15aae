"""The cells of a spreadsheet."""

import datetime
import zipfile
from collections.abc import Callable
from functools import partial
from typing import IO, Any

import numpy as np
import pandas as pd
import python_calamine as calamine

from skewkit.core.errors import DataError, require_choice
from skewkit.core.text import counted, listed
from skewkit.io.cells import as_typed, marks_of, tidy
from skewkit.io.layout import HEAD_ROWS, NO_ROWS, Row, layout_of
from skewkit.io.source import require_size

_FEWEST_ROWS = 5  # With a number in them, for a sheet to be more than a cover.


def read_sheet(
    file: IO[bytes], sheet: str | int | None, header: int | None
) -> tuple[pd.DataFrame, list[str], list[str]]:
    """The rows below the header, the header, and notes."""
    try:
        parts = zipfile.ZipFile(file).infolist() if zipfile.is_zipfile(file) else []
        require_size(sum(part.file_size for part in parts))
        file.seek(0)
        book = calamine.load_workbook(file)
        merges = all(part.filename != "content.xml" for part in parts)  # OpenDocument's are hidden.
        load = partial(book.get_sheet_by_name, load_merged_cells=merges)
        name, chosen, notes = _choose(book.sheets_metadata, load, sheet)
        grid = chosen.to_python(skip_empty_area=False, preserve_errors=True)
    except calamine.PasswordError:
        raise DataError("The workbook has a password; save a copy without one.") from None
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise DataError(f"The workbook is damaged or too large ({error}).") from None
    if not grid:
        raise DataError(f"Sheet {name!r} is empty.")
    top = enumerate(grid[: HEAD_ROWS + (header or 0) + chosen.start[0]], 1)
    rows = (Row(line, [as_typed(_plain(cell)) for cell in cells]) for line, cells in top)
    layout = layout_of((row for row in rows if row.filled), "", header)
    for (first, column), (last, _) in chosen.merged_cell_ranges if merges else ():
        # A label that spans several rows belongs to each. A measurement was made only once.
        for row in grid[first + 1 : last + 1] if first >= layout.skip else ():
            if column < len(row) and not _is_number(grid[first][column]):
                row[column] = grid[first][column]
    body = pd.DataFrame(grid[layout.skip :], dtype=object).map(_plain)
    filled = body.notna().any(axis=1).to_numpy()
    if not filled.any():
        raise DataError(NO_ROWS)
    notes += layout.notes
    if empty := np.flatnonzero(filled)[-1] + 1 - filled.sum():
        notes.append(f"Skipped {counted(empty, 'empty row')}.")
    return body[filled], layout.names, notes


def _choose(
    sheets: list[Any], load: Callable[[str], Any], sheet: str | int | None
) -> tuple[str, Any, list[str]]:
    every = [s for s in sheets if s.typ == calamine.SheetTypeEnum.WorkSheet]
    names = [each.name for each in every]
    if sheet is not None:
        by_number = {str(number): name for number, name in enumerate(names, 1)}
        name = sheet if sheet in names else by_number.get(str(sheet), sheet)
        name = require_choice("sheet", name, names)
        return name, load(name), []
    shown = (each.name for each in every if each.visible == calamine.SheetVisibleEnum.Visible)
    filled = {name: cells for name in shown if (cells := load(name)).height}
    if not filled:
        raise DataError("The workbook is empty.")
    counts = {
        name: min(_FEWEST_ROWS, sum(any(map(_is_number, r)) for r in cells.to_python(nrows=200)))
        for name, cells in filled.items()
    }
    name, *rivals = (name for name, count in counts.items() if count == max(counts.values()))
    if rivals:
        raise DataError(
            f"The workbook has the sheets {listed(map(repr, [name, *rivals]))}; "
            "choose one with --sheet (sheet=)."
        )
    notes = [f"Read sheet {name!r}, the one with a table of numbers."] if len(filled) > 1 else []
    return name, filled[name], notes


def _is_number(cell: Any) -> bool:
    return bool(marks_of(tidy(cell))) if isinstance(cell, str) else type(cell) in (int, float)


def _plain(cell: Any) -> str | float:
    """A number, NaN if empty, or else text."""
    if type(cell) in (float, int):
        return cell
    if isinstance(cell, datetime.date):
        return cell.isoformat()
    return tidy(cell.value if isinstance(cell, calamine.CellError) else str(cell)) or np.nan
