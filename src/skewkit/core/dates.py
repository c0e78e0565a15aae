"""Dates as days since 1970, and back."""

import re
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError

_MILLISECONDS = 86_400_000  # In a day.
_DAY = np.timedelta64(1, "D")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_DATES = ("date", "datetime", "datetime64", "period")
_DURATIONS = ("timedelta", "timedelta64")


def kind_of(column: Any) -> str:
    """What a column holds, in pandas's words; "number" spares importing it."""
    if getattr(getattr(column, "dtype", None), "kind", "O") in "fiu":
        return "number"
    import pandas as pd

    return pd.api.types.infer_dtype(column if hasattr(column, "iloc") else _cells(column))


def _cells(column: Any) -> Any:
    try:
        array = np.asarray(column)
    except ValueError:
        return []
    return np.array(column, object) if array.dtype.kind in "US" else np.atleast_1d(array)


def _stamps(column: Any, utc: bool = False) -> Any:
    import pandas as pd

    if kind_of(column) == "period":
        return pd.PeriodIndex(column).to_timestamp()
    cells = column if hasattr(column, "iloc") else _cells(column)
    return pd.DatetimeIndex(pd.to_datetime(cells, format="ISO8601", utc=utc))


def zone_of(column: Any) -> str | None:
    """The time zone of a column of dates, "" if it has none, or None if it is not dates."""
    kind = kind_of(column)
    if kind not in _DATES and not (kind == "string" and _ISO_DATE.search(str(_cells(column)[:5]))):
        return None
    try:
        zone = str(_stamps(column).tz or "")
        as_dates(np.zeros(1), zone)
    except (ValueError, KeyError):  # Several zones, or one without a name.
        return "UTC"
    return zone


def as_days(column: Any, name: str, zone: str | None) -> Any:
    """Dates, if there is a `zone`, and durations in days. Anything else is left as it is."""
    kind = kind_of(column)
    if zone is None:
        return np.asarray(column, "timedelta64[us]") / _DAY if kind in _DURATIONS else column
    if kind in (*_DATES, "string"):
        for utc in (False, True):
            try:
                stamps = _stamps(column, utc)
                if stamps.tz is None and zone:
                    stamps = stamps.tz_localize(zone)
            except ValueError:
                continue
            ticks = stamps.tz_convert(None) if zone else stamps.tz_localize(None)
            return (ticks.as_unit("us").to_numpy() - np.datetime64(0, "us")) / _DAY
    raise DataError(f"Column {name!r} must hold dates, such as 2024-03-31, in every row.")


def as_dates(days: Array, zone: str) -> Any:
    """The inverse of `as_days`, to the millisecond."""
    import pandas as pd

    stamps = pd.DatetimeIndex(np.rint(days * _MILLISECONDS).astype("datetime64[ms]"))
    return stamps.tz_localize("UTC").tz_convert(zone) if zone else stamps
