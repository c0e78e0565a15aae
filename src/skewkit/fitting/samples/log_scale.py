"""Logs of positive data that keep the digits of values close together, whatever the units."""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.core.observations import Observations
from skewkit.core.text import counted


def typical_positive(observations: Observations) -> float:
    """A middling value or bound of one column, which must be able to be positive in every row."""
    if observations.dim > 1:
        raise DataError("A family of positive values can be fitted to one column only.")
    lower = observations.values[:, 0]
    upper = observations.ceilings[:, 0]
    if upper.min() <= 0:
        bad = upper[upper <= 0]
        raise DataError(
            f"This family needs positive values, but column {observations.names[0]!r} is zero or "
            f"negative in {counted(len(bad), 'row')} (the first is {bad[0]:.6g})."
        )
    some = slice(None, None, 1 + len(lower) // 1000)
    bounds = np.where(upper[some] < np.inf, upper[some], lower[some])
    bounds = np.sort(bounds[bounds > 0])
    return bounds[len(bounds) // 2] if len(bounds) else 1.0


def log_ratios(values: Array, unit: float | None) -> Array:
    """log(values / unit), which is -inf for 0 or less. Without a unit, the values themselves."""
    if unit is None:
        return values
    with np.errstate(all="ignore"):
        found, near = np.maximum(values, 0.0), (values > 0.6 * unit) & (values < 1.6 * unit)
        far = ~near
        np.log(found, out=found, where=far)
        np.subtract(found, np.log(unit), out=found, where=far)
        np.subtract(found, unit, out=found, where=near)
        np.divide(found, unit, out=found, where=near)
        return np.log1p(found, out=found, where=near)
