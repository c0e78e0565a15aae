"""What a family declares about each parameter, and how values and arguments are checked."""

import math
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from skewkit.core.arrays import Array, frozen
from skewkit.core.columns import read_numbers
from skewkit.core.errors import DataError

#: Anything array-like on the way in; a float or a float array on the way out.
Values: TypeAlias = Any


@dataclass(frozen=True)
class Parameter:
    """One keyword of a family.

    Attributes:
        low, high: The ends of its range, which belong to it only if `low_allowed`, `high_allowed`.
        typical: A range of ordinary values, for tests to draw from and fitters to start in.
        axes: In a multivariate law, 0 for a number, 1 for a value per column, 2 for a matrix.
    """

    name: str
    low: float = -math.inf
    high: float = math.inf
    low_allowed: bool = False
    high_allowed: bool = False
    typical: tuple[float, float] = (-2.0, 2.0)
    axes: int = 0

    def allows(self, value: Values) -> Values:
        above = value >= self.low if self.low_allowed else value > self.low
        below = value <= self.high if self.high_allowed else value < self.high
        return above & below

    def checked(self, value: Values) -> Values:
        """`value` as a float or a read-only array, if all of it is in range."""
        if isinstance(value, float) and self.allows(value):
            return float(value)
        array = as_numbers(value, self.name)
        if not (allowed := self.allows(array)).all():
            raise DataError(f"{self.name} must be {self._range()}, not {array[~allowed][0]:g}.")
        return frozen(array) if array.ndim else float(array)

    def _range(self) -> str:
        limits = []
        if self.low > -math.inf:
            limits.append(f"{'at least' if self.low_allowed else 'above'} {self.low:g}")
        if self.high < math.inf:
            limits.append(f"{'at most' if self.high_allowed else 'below'} {self.high:g}")
        elif not self.high_allowed:
            limits.append("finite")
        return " and ".join(limits)


LOC = Parameter("loc", axes=1)
SCALE = Parameter("scale", low=0.0, typical=(0.5, 2.0), axes=1)
SCATTER = Parameter("scatter", typical=(0.5, 2.0), axes=2)
SHAPE = Parameter("shape", typical=(-5.0, 5.0), axes=1)


def as_numbers(value: Values, label: str) -> Array:
    """`value` as a float array of the same shape, with NaN where it is missing."""
    try:
        array = np.asanyarray(value)
    except ValueError:
        raise DataError(f"The rows of {label} are not all the same length.") from None
    if type(array) is np.ndarray and array.dtype.kind in "fiu":
        return array.astype(float, copy=False)
    if not np.ma.isMaskedArray(array):
        array = np.asarray(array)
    numbers, upper = read_numbers(array.ravel(), label)
    if upper is not None:
        raise DataError(f"{label} must hold numbers, not intervals.")
    return numbers.reshape(array.shape)


def common_shape(shapes: dict[str, tuple[int, ...]]) -> tuple[int, ...]:
    """The shape to which the named shapes broadcast."""
    try:
        return np.broadcast_shapes(*shapes.values())
    except ValueError:
        described = ", ".join(f"{name} {shape}" for name, shape in shapes.items() if shape)
        raise DataError(f"These shapes do not broadcast together: {described}.") from None
