"""Smooth functions that the replicates call too often to pay for in full."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.jit import kernel

_STEPS_PER_UNIT = 256


class Curve:
    """A function, or straight lines between its values from `low` to `high`, extended beyond."""

    def __init__(self, function: Callable[[Array], Array], low: int, high: int) -> None:
        self._function, self._low, self._high = function, low, high

    @cached_property
    def _table(self) -> Array:
        steps = (self._high - self._low) * _STEPS_PER_UNIT
        return self._function(np.linspace(self._low, self._high, steps + 1))

    def __call__(self, x: Array, *, exact: bool) -> Array:
        if exact:
            return self._function(x)
        values = np.empty(x.shape)
        _interpolate(self._table, self._low, x.ravel(), values.ravel())
        return values


@kernel
def _interpolate(table: Array, low: int, x: Array, values: Array) -> None:
    last = len(table) - 2.0
    for index in range(len(x)):
        position = (x[index] - low) * _STEPS_PER_UNIT
        inside = position if position > 0.0 else 0.0
        cell = np.uint32(np.int32(inside if inside < last else last))
        left = table[cell]
        values[index] = left + (position - cell) * (table[np.uint32(cell + 1)] - left)
