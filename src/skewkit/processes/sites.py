"""Where to predict by default: a grid over the sites, or times that continue a series."""

from typing import Any

import numpy as np

from skewkit.core.dates import as_dates
from skewkit.core.errors import DataError, require_integer
from skewkit.processes.inputs import Data, middle
from skewkit.processes.validation import require_times

MOST_ROWS = 25_000_000


def grid(data: Data, size: int, square: bool) -> Any:
    """`size` points along each side; if the cells are `square`, along the longest."""
    require_integer("size", size, 2)
    low, high = data.coords.min(axis=0), data.coords.max(axis=0)
    sides = (high - low) / (high - low).max() if square else (high > low).astype(float)
    counts = np.ceil(sides * (min(size, 10 * MOST_ROWS) - 1) - 1e-9) + 1
    if counts.prod() > MOST_ROWS:
        raise DataError(
            f"That grid would have more than {MOST_ROWS:,} points; choose a smaller size."
        )
    axes = map(np.linspace, low, high, counts.astype(int))
    return data.inputs.frame(np.stack(np.meshgrid(*axes, indexing="ij"), -1).reshape(-1, len(low)))


def future(data: Data, steps: int | None) -> Any:
    """The next times: by the calendar if the last dates follow it, and else by the median gap."""
    import pandas as pd

    require_times(data, "A forecast")
    [name], times = data.inputs.coordinates, np.unique(data.coords)
    steps = int(np.clip(len(times) // 10, 5, 200)) if steps is None else steps
    require_integer("steps", steps, 1, MOST_ROWS)
    if name in data.inputs.zones:
        dates = as_dates(times[-60:], data.inputs.zones[name])
        if rule := _calendar_rule(dates):
            try:
                later = pd.date_range(dates[-1], periods=steps + 1, freq=rule)[1:]
            except (ValueError, OverflowError):
                raise DataError(f"{steps:,} steps run past the end of the calendar.") from None
            return pd.DataFrame({name: later})
    gaps = np.diff(times)
    step = np.quantile(gaps, 0.5, method="lower")
    step = gaps[abs(gaps / step - 1) < 1e-3].mean()  # Rounding errors cancel.
    return data.inputs.frame(times[-1] + step * np.arange(1, steps + 1)[:, None])


def _calendar_rule(dates: Any) -> Any:
    """Whole months or days, even with gaps; or another rule, such as working days; or None."""
    import pandas as pd

    months = np.diff(dates.year * 12 + dates.month)
    if months.min() > 0 and (dates.is_month_end.all() or dates.day.nunique() == 1):
        count = int(middle(months))
        return (
            pd.offsets.MonthEnd(count) if dates.is_month_end.all() else pd.DateOffset(months=count)
        )
    if rule := pd.DatetimeIndex(dates, freq="infer").freq:
        return rule
    if len(set(dates.time)) > 1:
        return None
    days = int(middle(np.diff(dates.tz_localize(None)) // np.timedelta64(1, "D")))
    working = days == 1 and len(dates) > 10 and dates.day_of_week.max() < 5
    return pd.offsets.BDay() if working else pd.DateOffset(days=days)
