"""What a cell of text means: a number, a censored number, a missing value or a word."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skewkit.core.errors import DataError

#: Missing in any column.
ABSENT = frozenset({"", "NA", "N/A", "n/a", "#N/A", "NaN", "NULL"})
#: Missing among numbers. "ND" is not, since it often means "below the detection limit".
MISSING = ABSENT | {
    *"na nan NAN <NA> #NV n.a. N.A. null Null none None NONE missing Missing MISSING".split(),  # noqa: SIM905
    *("-", "--", "---", "\N{EN DASH}", "\N{EM DASH}", ".", "?", "\\N"),
}

_OTHER_MARK = {".": ",", ",": "."}
_NUMBER = {
    mark: re.compile(
        rf"""(?: (?P<below> <=?|≤ ) | (?P<above> >=?|≥ ) )? \s*
        (?P<sign> [-+\N{{MINUS SIGN}}]? )
        (?: (?P<grouped> [1-9]\d{{0,2}} (?: [{other}'\u2019 \u00a0\u2009\u202f] \d{{3}} )+ ) | \d+
            | (?= [{mark}]\d ) )
        (?: [{mark}]\d* )? (?: e[-+]?\d+ )? (?: \s?% )?
        | [-+]? inf (?:inity)?""",
        re.VERBOSE | re.IGNORECASE,
    )
    for mark, other in _OTHER_MARK.items()
}
_DECORATION = "%<>=≤≥'\u2019 \t\u00a0\u2009\u202f"
_TO_PYTHON = {
    mark: str.maketrans(mark + "\N{MINUS SIGN}", ".-", other + _DECORATION)
    for mark, other in _OTHER_MARK.items()
}


def tidy(cell: str) -> str:
    """Without stray spaces, and with one spelling for each accented letter."""
    return unicodedata.normalize("NFC", cell.strip())


def as_typed(cell: Any) -> str:
    """A cell as text, even if the file holds it as a number."""
    if isinstance(cell, float):
        return "" if math.isnan(cell) else f"{cell:.15g}"
    return "" if cell is None else tidy(str(cell))


def marks_of(cell: str) -> str:
    """The decimal marks under which the cell is a number: ".", ",", both or neither."""
    point = "." if _NUMBER["."].fullmatch(cell) else ""
    comma = "," if _NUMBER[","].fullmatch(cell) else ""
    return point + comma


def is_word(cell: str) -> bool:
    return cell not in MISSING and not marks_of(cell)


class TextColumn:
    """A column as it was typed. Each distinct cell is examined once.

    A cell that is already a number, as in a workbook, says nothing of the decimal mark.
    """

    def __init__(self, cells: Any) -> None:
        self._codes, distinct = pd.factorize(np.asarray(cells, object), use_na_sentinel=False)
        self._cells = list(map(as_typed, distinct))
        self._given = np.array([np.nan if isinstance(c, str) else c for c in distinct], float)
        counts, given = np.bincount(self._codes), ~np.isnan(self._given)
        self._typed = [
            (k, c) for k, c in enumerate(self._cells) if not given[k] and c not in MISSING
        ]
        votes = Counter({".,": counts[given].sum()})
        #: A cell such as 1,234, whose value depends on the decimal mark.
        self.doubtful = ""
        for index, cell in self._typed:
            marks = marks_of(cell)
            votes[marks] += counts[index]
            if marks == ".," and ("." in cell or "," in cell):
                self.doubtful = self.doubtful or cell
        #: Whether most cells end in %. If not, one that does is a stray word.
        self.percent = 2 * sum(counts[k] for k, c in self._typed if c[-1] == "%") > votes.total()
        # A number would not keep the zeros of a code such as 007.
        padded = (
            not given.any()
            and all(cell.isdigit() for _, cell in self._typed)
            and any(len(cell) > 2 and cell[0] == "0" for _, cell in self._typed)
        )
        self.numeric = 2 * votes[""] <= votes.total() and not padded
        #: The decimal mark that the column itself shows, if any.
        self.mark = ""
        if self.numeric and (votes["."] or votes[","]):
            self.mark = "." if votes["."] >= votes[","] else ","

    def words(self) -> Any:
        return np.array([np.nan if c in ABSENT else c for c in self._cells], object)[self._codes]

    def numbers(self, name: str, mark: str) -> tuple[Any, str]:
        """The values, and an example of a thousands separator if there is one.

        The values are floats; intervals if any is censored; objects if a word is among them.
        """
        if self.doubtful and not mark:
            raise DataError(
                f"Column {name!r} holds {self.doubtful!r}, which may have a decimal mark or a "
                'thousands separator; give the decimal mark with --decimal (decimal="," or ".").'
            )
        mark = mark or "."
        lower, upper = self._given.copy(), self._given.copy()
        words, grouped = {}, ""
        for index, cell in self._typed:
            match = _NUMBER[mark].fullmatch(cell)
            if match and (self.percent or cell[-1] != "%"):
                value = float("".join(cell.translate(_TO_PYTHON[mark]).split()))
                lower[index] = -math.inf if match["below"] else value
                upper[index] = math.inf if match["above"] else value
                grouped = cell if match["grouped"] else grouped
            else:
                words[index] = cell
        values: Any = lower
        if (lower < upper).any():
            values = pd.arrays.IntervalArray.from_arrays(lower, upper, closed="both")
        if words:
            values = np.where(lower < upper, np.asarray(values, object), lower.astype(object))
            values[list(words)] = list(words.values())
        return values[self._codes], grouped


class Marks(NamedTuple):
    """What a file shows of its decimal mark, besides the columns that are still as typed."""

    shown_by: list[TextColumn]
    usual: str


def common_mark(columns: Iterable[TextColumn], usual: str) -> str:
    """The decimal mark that the columns show: `usual` if none does, and "" if they disagree."""
    marks = {column.mark for column in columns} - {""} or {usual}
    return marks.pop() if len(marks) == 1 else ""
