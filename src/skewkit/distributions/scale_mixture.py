"""The model behind the normal, t, slash and contaminated families and their skew forms.

X = loc + stretch * Z, where Z is normal or skew-normal and stretch = U ** -0.5 is independent of
it. A family is a law for U. This module holds what they share, and their form in one dimension.
"""

import math
from abc import abstractmethod
from typing import ClassVar

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.distributions.base import Distribution, LocationScale
from skewkit.distributions.parameters import Values
from skewkit.numerics import skew_normal
from skewkit.numerics.elementwise import elementwise
from skewkit.numerics.generators import log_generator

HALF_NORMAL_MEAN = math.sqrt(2 / math.pi)

# Beyond this many scales a power tail is an exact power, and a square could overflow.
FAR = 1e100
_LARGEST_SHAPE = 1e50


class ScaleMixture(Distribution):
    """What the law of U must supply."""

    _kind: ClassVar[int]

    def __post_init__(self) -> None:
        super().__post_init__()
        if np.greater(abs(self._shape), _LARGEST_SHAPE).any():
            raise DataError(f"shape must be at most {_LARGEST_SHAPE:g} in size.")

    @property
    def _skewed(self) -> bool:
        return "shape" in vars(self)

    @property
    def _shape(self) -> Values:
        return vars(self).get("shape", 0.0)

    def _tails(self) -> dict[str, Values]:
        """The parameters of U, by name."""
        return {each.name: getattr(self, each.name) for each in self.parameters if not each.axes}

    def _tail_index(self) -> Values:
        """The order from which moments diverge."""
        return math.inf

    @abstractmethod
    def _stretch_moment(self, order: int) -> Values:
        """E[stretch ** order], for an order below the tail index."""

    @abstractmethod
    def _draw_stretch(self, generator: np.random.Generator, size: tuple[int, ...]) -> Array: ...

    @abstractmethod
    def _orthant(self, limits: Array, loadings: Array, weight: float) -> float:
        """`orthant_probability` under this stretch."""

    def _log_generator(self, distance: Array, projection: Array | None, reach: Values) -> Array:
        """The log density, less its determinant, at a point that was pulled in from `reach`.

        `reach` is the point's largest standardised coordinate. Where that exceeds `FAR`, the
        distance and projection are those of the point times FAR / reach.
        """
        first, second, *_ = *self._tails().values(), 0.0, 0.0
        value = log_generator(self._kind, self.dim, distance, projection, first, second)
        if (far := reach > FAR).any():
            index, excess = self._tail_index(), reach / FAR
            power = value - (index + self.dim) * np.log(excess)
            value = np.where(far, np.where(index < np.inf, power, value * excess * excess), value)
        return value


class UnivariateScaleMixture(ScaleMixture, LocationScale):
    def _standard_logpdf(self, z: Array) -> Array:
        near = np.clip(z, -FAR, FAR)
        return self._log_generator(
            near * near, self._shape * near if self._skewed else None, abs(z)
        )

    def _unstretched_log_tail(self, z: Array, upper: bool) -> Array:
        """A tail of the skew-normal Z."""
        return elementwise(skew_normal.logcdf, *self._mirrored(z, upper))

    def _mirrored(self, z: Array, upper: bool) -> tuple[Array, Values]:
        """The point and the shape whose lower tail is this tail."""
        return (-z, -self._shape) if upper else (z, self._shape)

    def _modes(self) -> Array:
        return super()._modes() if np.any(self._shape) else self._each(self.loc)[None]

    def _normal_shares(self) -> tuple[Values, Values]:
        """The weights of |N| and of an independent N in the skew-normal Z."""
        length = np.hypot(1, self._shape)
        return self._shape / length, 1 / length

    def _draw(self, generator: np.random.Generator, size: tuple[int, ...]) -> Array:
        z = generator.standard_normal(size)
        if self._skewed:
            folded, plain = self._normal_shares()
            z = folded * abs(generator.standard_normal(size)) + plain * z
        return self.loc + self.scale * self._draw_stretch(generator, size) * z

    def _standard_moment(self, order: int) -> Values:
        if order % 2 and not self._skewed:
            return 0.0
        # Each moment of the skew-normal comes from the last but one, by parts.
        if order % 2:
            folded, plain = self._normal_shares()
            moment = added = HALF_NORMAL_MEAN * folded
            for power in range(3, order + 1, 2):
                added = added * (power - 2) * plain**2
                moment = (power - 1) * moment + added
        else:
            moment = float(math.prod(range(1, order, 2)))
        return moment * self._stretch_moment(order)
