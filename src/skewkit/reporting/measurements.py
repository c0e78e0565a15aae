"""Which columns of a table hold measurements."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from skewkit.core.arrays import Array
from skewkit.core.columns import as_cells, split_columns
from skewkit.core.errors import DataError, require_choice
from skewkit.core.text import listed

TEXT, CODES = "text", "codes or small counts"
_DATES, _IDENTIFIERS, _COORDINATES = "dates or times", "identifiers", "map coordinates"

# The last word of a name, where the column holds whole numbers.
_LABELS = {
    *("id", "code", "key", "zip", "postcode", "barcode", "serial", "subject", "patient", "site"),
    *("station", "plot", "block", "batch", "lot", "zone", "group", "class", "category", "type"),
    *("replicate", "rep", "participant", "uid", "pid", "mrn", "ssn", "isbn", "phone", "account"),
}
_SERIALS = {"no", "nr", "num", "number", "index", "sample", "row", "record", "case", "obs"}
_OWNERS = {*_LABELS, *_SERIALS, "user", "customer", "order", "person", "student", "item", "object"}
_CALENDAR = {
    **{"year": (1000, 2200), "yr": (1000, 2200), "month": (1, 12), "day": (1, 366)},
    **{"week": (1, 53), "hour": (0, 24), "date": (1e4, 1e19), "timestamp": (1e4, 1e19)},
}
_PLACES = {"latitude", "longitude", "easting", "northing", "utm", "coord", "coordinate"}
_AXIS = re.compile(r"([xy])(loc|pos|coord|coordinate)?( m| km| ft)?")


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
    if chosen and all(len(as_cells(column)) < 2 for column in chosen.values()):
        raise DataError("The table has fewer than two rows; each row must be one observation.")
    left_out = not_measured(chosen)
    described = "; ".join(
        f"{listed(repr(name) for name in left_out if left_out[name] == why)} ({why})"
        for why in dict.fromkeys(left_out.values())
    )
    if len(left_out) == len(chosen):
        raise DataError(
            f"No column holds measurements: the table has {described or 'none'}; "
            "name the columns to use them anyway."
        )
    kept = {name: column for name, column in chosen.items() if name not in left_out}
    return kept, [f"Left out {described}."] if left_out else []


def not_measured(columns: Mapping[str, Any]) -> dict[str, str]:
    """What each column that is no measurement holds instead."""
    present = {name: np.asarray(as_cells(column)) for name, column in columns.items()}
    present = {name: values[~pd.isna(values)] for name, values in present.items()}
    found = {name: _instead(_words(name), values) for name, values in present.items()}
    kept = {name: present[name] for name, why in found.items() if not why}
    found |= dict.fromkeys(_coordinates(kept), _COORDINATES)
    return {name: why for name, why in found.items() if why}


def _words(name: str) -> list[str]:
    """'SampleID' and 'sample_id' both give sample and id."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).casefold()) or [""]


def _instead(words: list[str], values: Array) -> str:
    """What the column is instead, or "". Numbers with a stray word still count as measurements."""
    if not len(values):
        return "empty"
    if values.dtype.kind in "Mm":
        return _DATES
    if values.dtype.kind not in "fiu":
        some = values[:: 1 + len(values) // 1000]
        numbers = sum(
            isinstance(v, Real | Decimal | pd.Interval) and not isinstance(v, bool) for v in some
        )
        if 2 * numbers <= len(some):
            return _DATES if hasattr(some[0], "isoformat") else TEXT
        if numbers < len(some) or any(isinstance(v, pd.Interval) or abs(v) > 1e308 for v in some):
            return ""
        values = some
    values = values.astype(float)
    values = values[np.isfinite(values)]
    if not len(values):
        return ""
    low, high, rows = values.min(), values.max(), len(values)
    if low == high:
        return "constant"
    gaps = np.diff(values / 2)
    if (values != values.round()).any():
        even = rows >= 10 and np.ptp(gaps / 2) <= 1e-9 * abs(gaps[0])
        return "evenly spaced" if even else ""
    distinct, last = len(pd.unique(values)), words[-1]
    # Measurements that filled so much of their range would have ties.
    if rows >= 10 and distinct == rows and high / 2 - low / 2 < rows * (0.6 if rows < 30 else 1):
        return _IDENTIFIERS
    labelled = last in _LABELS or words[0] == "id" or (last[-2:] == "id" and last[:-2] in _OWNERS)
    if labelled or (last in _SERIALS and distinct == rows):
        return _IDENTIFIERS if distinct > rows / 4 else CODES
    if last in _CALENDAR and _CALENDAR[last][0] <= low and high <= _CALENDAR[last][1]:
        return _DATES
    if rows >= 10 and (gaps == gaps[0]).all():
        return "evenly spaced"
    if distinct == rows and _like_serials(values) and not _AXIS.fullmatch(" ".join(words)):
        return _COORDINATES if _PLACES & set(words) else _IDENTIFIERS
    few = distinct <= 5 or (low >= 0 and high <= 10)
    return CODES if rows >= 10 and few and distinct <= rows / 4 else ""


def _like_serials(values: Array) -> bool:
    """Whether distinct whole numbers were issued: of one length, without a measurement's tails."""
    low, high = values.min(), values.max()
    digits = len(f"{high:.0f}")
    if len(values) < 20 or not 4 <= digits < 20 or low < 10.0 ** (digits - 1):
        return False
    rising, everywhere = (np.diff(values) > 0).all(), digits >= 6 and high > 5 * low
    return bool((rising or everywhere) and _kurtosis(values) < 2.2)


def _kurtosis(values: Array) -> float:
    return np.mean(((values - values.mean()) / values.std()) ** 4)


def _coordinates(columns: Mapping[str, Array]) -> list[str]:
    """Columns that say where the others were measured."""
    words = {name: _words(name) for name, values in columns.items() if values.dtype.kind in "fiu"}
    found = [name for name, parts in words.items() if _PLACES & set(parts)]
    for pair in ({"lat"}, {"lon", "long", "lng"}), ({"east"}, {"north"}):
        sides = [[name for name, parts in words.items() if side & set(parts)] for side in pair]
        if all(sides) and (pair[0] == {"lat"} or all(_like_a_map(columns[s[0]]) for s in sides)):
            found += sides[0] + sides[1]
    axes = {name: axis for name in words if (axis := _AXIS.fullmatch(" ".join(words[name])))}
    if {axis[1] for axis in axes.values()} == {"x", "y"}:
        # Plain x and y are often variables, as beside z or x2.
        beside = any(not re.fullmatch(r"[xyzXYZ]\d*", name) for name in columns.keys() - axes)
        if all(axis[2] or (beside and _like_a_map(columns[name])) for name, axis in axes.items()):
            found += axes
    return found if len(set(found)) < len(columns) else []


def _like_a_map(values: Array) -> bool:
    """Sites lie far from the origin, or else fill their range more evenly than measurements do."""
    with np.errstate(all="ignore"):
        far = abs(values.mean()) > max(1e4, 5 * values.std())
        return bool(far or _kurtosis(values) < 2.6)
