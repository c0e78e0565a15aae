"""The covariance of the latent process, in units of its variance."""

from dataclasses import dataclass

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError, require_choice
from skewkit.core.plain import Plain
from skewkit.numerics import correlations

#: In the order of their codes in `correlations`.
KERNELS = ("exponential", "matern", "squared-exponential", "oscillator")
SMOOTHEST = 20.0
_REMOTE = 1e25  # Correlation lengths, beyond which all places are alike.


@dataclass(frozen=True, eq=False)
class Kernel(Plain):
    """A correlation function and a nugget.

    Attributes:
        metric: (axes, axes). A lag h is `norm(metric @ h)` correlation lengths long.
        shape: The Matern smoothness, or the oscillator's damping ratio.
        nugget: The variance of the noise over that of the process.
    """

    name: str
    metric: Array
    shape: float = 1.0
    nugget: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("kernel", self.name, KERNELS)
        square = self.metric.dtype == float and self.metric.shape == (len(self.metric),) * 2
        if not (square and self.shape > 0 and 0 <= self.nugget < np.inf):
            raise DataError("A kernel needs a square metric, a positive shape and a finite nugget.")

    @property
    def model(self) -> tuple[int, float, Array]:
        """The correlation as compiled code takes it."""
        matern = self.name == "matern"
        table = correlations.matern_table(self.shape) if matern else correlations.NO_TABLE
        return KERNELS.index(self.name), float(self.shape), table

    @property
    def floor(self) -> float:
        """A share of the variance that is added to the nugget, as rounding errors demand."""
        return 1e-13 if self.name == "exponential" else 1e-10

    @property
    def noise(self) -> float:
        return self.nugget + self.floor

    def scaled(self, points: Array) -> Array:
        """Points (rows, axes) in correlation lengths."""
        return np.minimum(np.maximum(points @ self.metric.T, -_REMOTE), _REMOTE)

    def by_axis(self, points: Array) -> Array:
        """The same as (axes, rows)."""
        return self.scaled(points).T.copy()

    def between(self, sites: Array, points: Array) -> Array:
        """The correlations, without the nugget: (sites, points)."""
        out = np.empty((len(sites), len(points)))
        correlations.fill(self.by_axis(sites), self.by_axis(points), self.model, False, out)
        return out


def damping_of(name: str, shape: float | None) -> float | None:
    """The damping ratio by which the Kalman filter knows a kernel, or None if it does not."""
    if name == "oscillator":
        return shape or 1.0
    return {"exponential": 0.0, "matern": {0.5: 0.0, 1.5: 1.0}.get(shape or 0)}.get(name)
