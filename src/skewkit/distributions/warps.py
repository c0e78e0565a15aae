"""Rising maps from the data's scale, x, to a latent one, y."""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np

from skewkit.core.arrays import Array
from skewkit.distributions.base import Parametrised, quietly
from skewkit.distributions.parameters import SCALE, Parameter, Values
from skewkit.numerics.elementwise import patched
from skewkit.numerics.kappa import deform, log_cosh, log_ratio, undeform

__all__ = ["KappaWarp", "LogWarp", "SqrtWarp"]

KAPPA = Parameter("kappa", low=0.0, low_allowed=True, typical=(0.2, 1.2))


class Warp(Parametrised):
    """A rising map of the data. Its parameters broadcast."""

    #: The y of the lowest x, which any lower y stands for too. Above it the map is smooth.
    pole: ClassVar[float] = -math.inf

    @abstractmethod
    def forward(self, x: Values) -> Array:
        """y. It is `pole` at the lowest x, and NaN below that."""

    @abstractmethod
    def inverse(self, y: Values) -> Array:
        """x."""

    @abstractmethod
    def log_slope(self, x: Values) -> Array:
        """log(dy/dx), which a log density of y needs to become one of x."""

    def log_inverse_slope(self, y: Values) -> Array:
        """log(dx/dy)."""
        return -self.log_slope(self.inverse(y))

    @abstractmethod
    def log_rise(self, y: Values, step: Values) -> Array:
        """log |inverse(y + step) - inverse(y)|, free of cancellation and overflow."""


def _log_abs_expm1(x: Values) -> Array:
    return np.maximum(x, 0) + np.log(-np.expm1(-abs(x)))


class LogWarp(Warp):
    """y = log(x + shift), to a `base`."""

    parameters = (Parameter("base", low=1.0), Parameter("shift"))
    base: Values = math.e
    shift: Values = 0.0

    def _by_shift(self, if_one: Callable[[], Array], otherwise: Callable[[], Array]) -> Array:
        """A shift of 1 has formulas of its own, which keep the digits of a small x."""
        if isinstance(self.shift, float):
            return if_one() if self.shift == 1 else otherwise()
        return np.where(self.shift == 1, if_one(), otherwise())

    @quietly
    def forward(self, x: Values) -> Array:
        logs = self._by_shift(lambda: np.log1p(x), lambda: np.log(np.add(x, self.shift)))
        return logs / np.log(self.base)

    @quietly
    def inverse(self, y: Values) -> Array:
        logs = np.log(self.base) * y
        return self._by_shift(lambda: np.expm1(logs), lambda: np.exp(logs) - self.shift)

    def log_slope(self, x: Values) -> Array:
        return -np.log(self.base) * self.forward(x) - np.log(np.log(self.base))

    def log_inverse_slope(self, y: Values) -> Array:
        return np.log(self.base) * y + np.log(np.log(self.base))

    @quietly
    def log_rise(self, y: Values, step: Values) -> Array:
        return np.log(self.base) * y + _log_abs_expm1(np.log(self.base) * step)


class KappaWarp(Warp):
    """y = ln_kappa(x / scale)."""

    parameters = (KAPPA, SCALE)
    kappa: Values
    scale: Values = 1.0

    def forward(self, x: Values) -> Array:
        return deform(log_ratio(x, self.scale), self.kappa)

    @quietly
    def inverse(self, y: Values) -> Array:
        half = np.exp(undeform(y, self.kappa) / 2)
        return self.scale * half * half

    @quietly
    def log_slope(self, x: Values) -> Array:
        return log_cosh(self.kappa * log_ratio(x, self.scale)) - np.log(x)

    @quietly
    def log_inverse_slope(self, y: Values) -> Array:
        size = abs(self.kappa * y)
        log_root = np.log(np.where(size < 1e100, np.sqrt(1 + size * size), size))
        return np.log(self.scale) + undeform(y, self.kappa) - log_root

    @quietly
    def log_rise(self, y: Values, step: Values) -> Array:
        def short(step: Array, middle: Array, kappa: Array) -> Array:
            return undeform(step / np.cosh(kappa * middle), kappa / 2)

        start, end = undeform(y, self.kappa), undeform(y + step, self.kappa)
        cancels = abs(end - start) < np.minimum(1, 0.01 * abs(start))
        offset = patched(end - start, cancels, short, step, (start + end) / 2, self.kappa)
        return np.log(self.scale) + start + _log_abs_expm1(offset)


class SqrtWarp(Warp):
    """y = sqrt(x). Every negative y stands for x = 0, which so has a probability of its own."""

    pole = 0.0

    @quietly
    def forward(self, x: Values) -> Array:
        return np.sqrt(x)

    @quietly
    def inverse(self, y: Values) -> Array:
        return np.square(np.maximum(y, 0))

    @quietly
    def log_slope(self, x: Values) -> Array:
        return -np.log(2 * np.sqrt(x))

    @quietly
    def log_rise(self, y: Values, step: Values) -> Array:
        same_side = np.log(np.abs(step)) + np.log(np.abs(2 * y + step))
        across = 2 * np.log(np.maximum(np.maximum(y, y + step), 0))
        return np.where(np.minimum(y, y + step) > 0, same_side, across)


#: By the name of the NumPy function that each one is.
NAMED_WARPS: dict[str, Warp] = {
    "log": LogWarp(),
    "log2": LogWarp(base=2.0),
    "log10": LogWarp(base=10.0),
    "log1p": LogWarp(shift=1.0),
    "sqrt": SqrtWarp(),
}
