"""Where the table lies in a file: its separator, its header, and what surrounds its rows."""

import csv
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from statistics import median_low
from typing import NamedTuple

from skewkit.core.errors import DataError
from skewkit.core.text import counted
from skewkit.io.cells import MISSING, is_word, marks_of, tidy

HEAD_ROWS = 200
NO_ROWS = "The file has no rows of data."

_REMARK = re.compile(r"^(#\s|```|sep=)|:(\s|$)")
_UNIT = re.compile(
    r"[(\[].*[)\]]|[^\W\d]+/\w+|°.?|[%‰]|units?|pp[mbt]|[kcdmµμun]?(m[23²³]?|g|l|s|mol|pa|v|hz)"
    r"|sec|min|h|days?|years?|deg\w*|ft|in|lbs?",
    re.IGNORECASE,
)
_SUMMARY = re.compile(r"(grand )?totals?|sum|summe|gesamt|mean|average|mittelwert|median")
_MORE_SUMMARY = re.compile(r"n|count|sd|st(d|andard)?\.? ?dev\w*|min(imum)?|max(imum)?")
_DECIMAL_COMMA = re.compile(r"(?<=[;\t])(-?\d+),(?=\d+[;\t\n])|(?<![^;\t\n])(-?\d+),(?=\d+[;\t])")


class Row(NamedTuple):
    line: int  # Where it ends in the file, counting from 1.
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass
class Layout:
    separator: str
    names: list[str]  # As typed, so perhaps blank or repeated. Empty if there is no header.
    skip: int  # The lines above the data.
    head: list[Row]  # The first rows of data.
    notes: list[str]


def quoted(cells: list[str]) -> str:
    """The start of a row, for a message."""
    text = ", ".join(filter(None, cells))
    return repr(text if len(text) <= 40 else text[:37] + "...")


def too_wide(where: str) -> DataError:
    return DataError(
        f"{where} has more cells than the table has columns; put quotes round any cell that "
        "holds the separator, or give the header's line with --header (header=)."
    )


def find_layout(text: str, decimal: str | None, header: int | None) -> Layout:
    """The layout, from the first lines of a file."""
    separator = _separator(text[:10_000])
    if separator == "," and (lone := _lone_column(text, decimal, header)):
        return lone
    return _layout(text, separator, header)


def _separator(sample: str) -> str:
    if ";" not in sample and "\t" not in sample:
        return ","
    import clevercsv

    # Among semicolons or tabs, the comma of 8,38 is part of a number: hide it from the sniffer.
    sample = _DECIMAL_COMMA.sub(r"\1\2.", sample)
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=[",", ";", "\t"])
    return (dialect and dialect.delimiter) or ","


def _lone_column(text: str, decimal: str | None, header: int | None) -> Layout | None:
    """The file as one column, if its lines are numbers whose commas separate nothing."""
    layout = _layout(text, "\t", header)
    lines = text.split("\n")
    cells = [row.cells[0] for row in layout.head if row.cells[0] not in MISSING]
    numbers = [cell for cell in cells if marks_of(cell)]
    if 2 * len(numbers) <= len(cells):
        return None
    # The rows that a comma would split, and the name above them.
    split = [row for row in layout.head if "," in lines[row.line - 1] and marks_of(row.cells[0])]
    name = layout.names[0] if layout.names else ""
    if not split or f'"{name or split[0].cells[0]}"' in text or (name and "," not in name):
        return layout
    if decimal or not all("," in marks_of(row.cells[0]) for row in split):
        return layout if decimal == "," else None
    if len(split) < len(numbers) and not name:
        return layout
    if len(split) < len(numbers) or not name or ", " in name:
        raise DataError(
            f"Line {split[0].line} holds {split[0].cells[0]!r}, which may be one number or two; "
            'use --decimal , (decimal=",") for one and --decimal . for two.'
        )
    return None


def _layout(text: str, separator: str, header: int | None) -> Layout:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    every = (Row(reader.line_num, [tidy(cell) for cell in cells]) for cells in reader if cells)
    return layout_of(every, separator, header)


def layout_of(every: Iterable[Row], separator: str, header: int | None) -> Layout:
    """The layout of rows that are already split into cells."""
    rows = list(islice(every, HEAD_ROWS + (header or 0)))
    if not rows:
        raise DataError("The file is empty.")
    if header is None:
        first, named = _find_top(rows)
    else:
        first, named = sum(row.line < header for row in rows), header > 0
    titles, rows = rows[:first], rows[first:]
    skip = titles[-1].line if titles else 0
    names: list[str] = []
    notes = []
    if titles:
        above = counted(len(titles), "line")
        notes.append(f"Skipped {above} above the table, from {quoted(titles[0].cells)}.")
    if named and rows:
        skip, names = rows.pop(0)
        if header is None and any(map(marks_of, names)):
            notes.append(f"Took line {skip} as the header, though it holds numbers.")
        if rows and _is_units(rows[0], rows[1:]):
            skip, units = rows.pop(0)
            notes.append(f"Skipped line {skip}, which holds units: {quoted(units)}.")
    return Layout(separator, names, skip, rows, notes)


def _find_top(rows: list[Row]) -> tuple[int, bool]:
    """The position of the table's first row, and whether that row is a header."""
    body = rows[len(rows) // 3 :][-40:]
    width = median_low(len(row.filled) for row in body)
    span = median_low(len(row.cells) for row in body)
    numeric = []
    for index in range(max(len(row.cells) for row in body)):
        cells = [c for row in body for c in row.cells[index : index + 1] if c not in MISSING]
        if cells and 2 * sum(map(is_word, cells)) <= len(cells):
            numeric.append(index)

    def measured(row: Row) -> list[str]:
        return [row.cells[k] for k in numeric if k < len(row.cells) and row.cells[k] not in MISSING]

    def is_remark(row: Row) -> bool:
        return len(row.filled) <= 2 and bool(_REMARK.search(row.cells[0]))

    # The header is the wordiest row above the first full row of numbers. Of equals, it is the
    # first after the last empty row, so that a stray word below it stays in the data.
    best, best_rank, block = None, (False, 0, 0), 0
    for position, row in enumerate(rows):
        if not row.filled or row.line > rows[position - 1].line + 1:
            block += 1
        full = len(row.filled) >= width and not is_remark(row)
        cells = measured(row)
        if any(map(is_word, cells)) or not numeric:
            words = set(filter(is_word, row.cells[:span]))
            rank = (not is_remark(row), len(words), 0 if any(map(marks_of, cells)) else block)
            if rank > best_rank and (len(row.filled) > 1 or full or not row.cells[0]):
                best, best_rank = position, rank
            if full and not numeric:
                break
        elif full and cells:
            break
    if best is not None:
        return best, True
    first = next((k for k, row in enumerate(rows) if not all(map(is_word, row.filled))), 0)
    return first, _is_numbered(measured(rows[first]), measured(rows[-1]))


def _is_numbered(cells: list[str], data: list[str]) -> bool:
    """Whether a row of numbers counts off the columns, as 2019, 2020 or as 0, 1, 2 does."""
    if len(cells) < 2 or not re.fullmatch(r"[01]|(19|20)\d\d", cells[0]):
        return False
    counting = cells == [str(int(cells[0]) + step) for step in range(len(cells))]
    return counting and not all(c.isdigit() and (len(c) == 4) == (len(cells[0]) == 4) for c in data)


def _is_units(row: Row, below: list[Row]) -> bool:
    if any(map(marks_of, row.cells)):
        return False
    units = [k for k, cell in enumerate(row.cells) if _UNIT.fullmatch(cell) and is_word(cell)]
    over_numbers = any(marks_of(c) for r in below[:5] for k in units for c in r.cells[k : k + 1])
    return over_numbers and 2 * len(units) >= sum(map(is_word, row.cells))


def footer_length(last_rows: list[list[str]], width: int) -> int:
    """How many of the last rows are remarks or summaries, such as "Source: ..." or "Total"."""
    labels = [next(filter(None, row), "") for row in last_rows]
    length = 0
    for back, (label, row) in enumerate(zip(labels[::-1], last_rows[::-1], strict=True), 1):
        word = label.casefold().rstrip(":")
        if not is_word(label) or labels.count(label) > 1:
            break
        alone = width > 1 and " " in label and not any(row[1:])
        remark = _REMARK.search(label) and not any(map(marks_of, row))
        if alone or remark or _SUMMARY.fullmatch(word):
            length = back
        elif not _MORE_SUMMARY.fullmatch(word):
            break
    return length
