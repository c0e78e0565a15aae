"""Numbers, counts and users' own names as they appear in sentences and tables."""

import math
from collections.abc import Iterable


def number(value: float, digits: int = 5) -> str:
    """A number to `digits` significant digits, or blank if it is missing."""
    if math.isnan(value):
        return ""
    if 10**digits <= abs(value) < 1e12:
        return f"{value:.0f}"
    return f"{value + 0.0:.{digits}g}"


def counted(count: float, noun: str) -> str:
    """'1 row', '2,107 rows'."""
    return f"{count:,.10g} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[str]) -> str:
    """'a', 'a and b', 'a, b and c'."""
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def as_clause(sentence: object) -> str:
    """A sentence, such as an error's, ready to follow the start of another."""
    text = str(sentence)
    return text[:1].lower() + text[1:]


def printable(text: object) -> str:
    """Text with control characters spelled out, so that a terminal shows them and obeys none."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(text))
