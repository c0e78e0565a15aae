"""Columns of dates, in whichever order their days and months were typed."""

import re
from typing import Any

import numpy as np
import pandas as pd

from skewkit.core.errors import DataError
from skewkit.io.cells import MISSING

ORDERS = ("day-first", "month-first")

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_ZONE = r"\s?(?:Z|UTC|[-+]\d\d(?::?\d\d)?)"
# A short year needs slashes or padding, so that a code such as 1-2-10 is not a date.
_DATE = re.compile(
    rf"""(?: \d{{4}} [-/.] \d\d? [-/.] \d\d? | (?:19|20)\d\d - (?:0\d|1[012])
        | \d\d? [-/.] \d\d? [-/.] \d{{4}} | \d\d?/\d\d?/\d\d | \d\d [-.] \d\d [-.] \d\d
        | \d\d? \.? [-\s] {_MONTH} ,? [-\s] (?:\d\d){{1,2}}
        | {_MONTH} (?: \s\d\d?,? )? [-\s] \d{{4}} )
    (?: (?: T | ,?\s+ ) \d\d?:\d\d (?: :\d\d (?:[.,]\d+)? )? (?: \s?[ap]m )? (?:{_ZONE})? )?""",
    re.VERBOSE | re.IGNORECASE,
)
_YEAR_LAST = r"^(\d\d?)([-/.])(\d\d?)[-/.](\d+)(.*)"


def read_dates(name: str, cells: Any, order: str | None, notes: list[str]) -> Any | None:
    """The column as datetimes, or None if it holds something else. A stray word stays in it."""
    known = [cell.strip() for cell in cells[:: 1 + len(cells) // 200] if isinstance(cell, str)]
    shapes = [bool(_DATE.fullmatch(cell)) for cell in known if cell not in MISSING]
    if 2 * sum(shapes) <= len(shapes):
        return None
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    typed = pd.Series([cell.strip() if isinstance(cell, str) else "" for cell in distinct])
    dated = typed[[bool(_DATE.fullmatch(cell)) for cell in typed]]
    timed = dated[dated.str.contains(":")]
    zoned = timed.str.contains(rf":\d\d(?:[.,]\d+)?{_ZONE}$")
    if zoned.any():
        if len(local := dated.drop(timed.index[zoned])):
            raise DataError(
                f"Column {name!r} gives a time zone in {timed[zoned].iloc[0]!r} but none in "
                f"{local.iloc[0]!r}; give it in every row or in none."
            )
        notes.append(f"Converted the times in {name!r} to UTC.")
    times = pd.to_datetime(
        _year_first(name, dated, order), format="mixed", utc=True, errors="coerce"
    )
    times = times.dt.tz_localize(None).dt.as_unit("us").reindex(typed.index)
    words = times.isna() & ~typed.isin(MISSING)
    if 2 * words.to_numpy()[codes].sum() >= len(codes):
        return None
    return (times.astype(object).mask(words, typed) if words.any() else times).to_numpy()[codes]


def _year_first(name: str, dated: Any, order: str | None) -> Any:
    parts = dated[dated.str.match(_YEAR_LAST)].str.extract(_YEAR_LAST)
    if parts.empty:
        return dated
    first, mark, second, year, clock = (parts[k] for k in range(5))
    numbers = first.astype(int), second.astype(int)
    if order is None:
        possible = [o for o, month in zip(ORDERS, numbers[::-1], strict=True) if month.max() <= 12]
        if not possible:
            if (np.minimum(*numbers) > 12).mean() > 0.1:  # Codes, and none will be read.
                return dated.iloc[:0]
            one, other = (dated[number.idxmax()] for number in numbers)
            raise DataError(
                f"Column {name!r} has the day first in {one!r} but the month first in {other!r}."
            )
        # Nobody who writes dates with dots puts the month first.
        differ = (numbers[0] != numbers[1]) & (mark != ".")
        if len(possible) == 2 and differ.any():
            raise DataError(
                f"Column {name!r} holds {dated[differ.idxmax()]!r}, which may have the day or the "
                'month first; use --dates day-first or --dates month-first (dates="day-first").'
            )
        order = possible[0]
    day, month = (first, second) if order == "day-first" else (second, first)
    if (wrong := month.astype(int) > 12).any():
        raise DataError(f"Column {name!r} holds {dated[wrong.idxmax()]!r}, which is not {order}.")
    year = year.mask(year.str.len() == 2, np.where(year < "69", "20", "19") + year)
    return (year + "-" + month + "-" + day + clock).combine_first(dated)
