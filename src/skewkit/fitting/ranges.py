"""Stretching a parameter's range over the whole line: by a log from one end, or a logit."""

import numpy as np

from skewkit.core.arrays import Array


def to_line(values: Array, low: Array, high: Array) -> Array:
    floor, ceiling = np.isfinite(low), np.isfinite(high)
    from_floor = np.where(floor, np.log(values - low), 0)
    to_ceiling = np.where(ceiling, np.log(high - values), 0)
    return np.where(floor | ceiling, from_floor - to_ceiling, values)


def from_line(line: Array, low: Array, high: Array) -> Array:
    floor, ceiling = np.isfinite(low), np.isfinite(high)
    bounded_above = np.where(floor, low + (high - low) / (1 + np.exp(-line)), high - np.exp(-line))
    return np.where(ceiling, bounded_above, np.where(floor, low + np.exp(line), line))


def line_slope(values: Array, low: Array, high: Array) -> Array:
    """The derivative of `to_line`."""
    bounded = np.isfinite(low) | np.isfinite(high)
    return np.where(bounded, 1 / (values - low) + 1 / (high - values), 1)
