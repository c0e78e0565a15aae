"""The season that a series most likely has, for `mean="auto"`."""

from dataclasses import replace

import numpy as np

from skewkit.core.arrays import Array
from skewkit.processes.inputs import Data, middle

_DAYS = (1.0, 7.0, 365.2425)
_STEPS = (4, 7, 12, 24, 52)
_MOST_HARMONICS = 5


def with_season(data: Data, residuals: Array) -> Data | None:
    """The data with the harmonics that best explain how its sorted residuals change, if any do.

    Dates may follow the day, week or year; other times, their unit or a usual number of steps.
    """
    times = np.unique(data.coords)
    step, span = middle(gaps := np.diff(times)), np.ptp(times)
    step = gaps[abs(gaps / step - 1) < 0.2].mean()
    dated = data.inputs.coordinates[0] in data.inputs.zones
    periods = _DAYS if dated else (*(step * count for count in _STEPS), 1.0)
    best, lowest = None, 0.0
    for period in (each for each in periods if 3.5 * step < each < span / 2.5):
        # About 50 rows to a turn, so that a slow season shows in their differences.
        rows = slice(None, None, max(1, int(period / step / 50)))
        changes, table = np.diff(residuals[rows][:20_000]), data.table[data.order[rows][:20_000]]
        for harmonics in range(1, min(_MOST_HARMONICS, int(period / step / 2 - 0.25)) + 1):
            inputs = replace(data.inputs, season=float(period), harmonics=harmonics)
            waves = np.diff(inputs.design(table)[-2 * harmonics :]).T
            left = changes - waves @ np.linalg.lstsq(waves, changes)[0]
            bic = len(left) * np.log(left @ left / (changes @ changes))
            if (bic := bic + 2 * harmonics * np.log(len(left))) < lowest:
                best, lowest = replace(data, inputs=inputs), bic
    return best
