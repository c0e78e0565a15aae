"""The conditional skew-normal law of Arnold, Castillo and Sarabia."""

from dataclasses import replace

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.distributions.base import Distribution
from skewkit.distributions.elliptical import Skewed
from skewkit.distributions.parameters import LOC, SCALE, SHAPE, Values
from skewkit.distributions.tilted import Tilted
from skewkit.numerics import bimodal

__all__ = ["ConditionalSkewNormal"]

# A grid in log |z|, on which every density is smooth enough for the trapezoid rule.
_STEP = 1 / 32
_LOGS = np.arange(-20, 80, _STEP)


class ConditionalSkewNormal(Skewed, Tilted):
    """Two or more columns with density 2 G(shape z1 ... zd) f(z1) ... f(zd), for one `shape`.

    f belongs to `base` and G to `skewing`. With normal laws, each column is skew-normal given the
    others, and any smaller set of columns is normal and independent.
    """

    family = "conditional-skew-normal"
    parameters = (LOC, SCALE, replace(SHAPE, axes=0))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.dim < 2:
            raise DataError("loc or scale must hold a value for each of at least 2 columns.")

    def _argument(self, z: Array) -> Array:
        return self.shape * z.prod(axis=-1)

    def _argument_gradient(self, z: Array) -> Array:
        return self._argument(np.where(np.eye(self.dim), 1.0, z[..., None, :]))

    def _mirror(self) -> Values:
        return np.where(np.arange(self.dim), 1.0, -1.0)

    def _signed_share(self, orders: tuple[int, ...]) -> float:
        """The log of the product's size is a sum, so its law is a convolution."""
        if not all(order % 2 for order in orders):
            return 0.0
        masses = np.ones(1)
        for (base, power), order in zip(self._columns, orders, strict=True):
            logs = (order + 1) * _LOGS + bimodal.logpdf(base, np.exp(_LOGS), power)
            logs -= bimodal.log_absolute_moment(base, power, order)
            masses = np.convolve(masses, 2 * _STEP * np.exp(logs))
        sizes = abs(self.shape) * np.exp(self.dim * _LOGS[0] + _STEP * np.arange(len(masses)))
        # Mass beyond the grid would add nothing to the chance of the wrong sign.
        return np.sign(self.shape) * (1 - masses @ np.exp(self._log_skew(-sizes)))

    def _marginal(self, chosen: list[int]) -> Distribution:
        if len(chosen) < self.dim:
            return self._subset("bimodal-power-normal", chosen)
        skew = {name: getattr(self, name) for name in ("shape", "skewing", "skewing_df")}
        return self._subset(self.family, chosen, **skew)
