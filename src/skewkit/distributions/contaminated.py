"""The contaminated normal laws: U is `precision_ratio` with probability `contamination`, else 1."""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.distributions.multivariate_scale_mixture import MultivariateScaleMixture
from skewkit.distributions.normal import SkewNormal
from skewkit.distributions.parameters import LOC, SCALE, SCATTER, SHAPE, Parameter, Values
from skewkit.distributions.scale_mixture import ScaleMixture, UnivariateScaleMixture
from skewkit.numerics.generators import CONTAMINATED
from skewkit.numerics.logs import log_mean_probability
from skewkit.numerics.orthants import orthant_probability

__all__ = [
    "ContaminatedNormal",
    "MultivariateContaminatedNormal",
    "MultivariateSkewContaminatedNormal",
    "SkewContaminatedNormal",
]

TAILS = (
    Parameter("contamination", 0.0, 1.0, low_allowed=True, high_allowed=True, typical=(0.05, 0.4)),
    Parameter("precision_ratio", 0.0, 1.0, high_allowed=True, typical=(0.05, 0.5)),
)


class ContaminatedTails(ScaleMixture):
    _kind = CONTAMINATED
    contamination: Values
    precision_ratio: Values

    def _stretch_moment(self, order: int) -> Values:
        ratio = np.where(self.contamination > 0, self.precision_ratio, 1.0)
        return 1 - self.contamination + self.contamination * ratio ** (-order / 2)

    def _orthant(self, limits: Array, loadings: Array, weight: float) -> float:
        narrow = orthant_probability(limits, loadings, weight)
        wide = orthant_probability(limits * np.sqrt(self.precision_ratio), loadings, weight)
        return min(1.0, (1 - self.contamination) * narrow + self.contamination * wide)

    def _draw_stretch(self, generator: np.random.Generator, size: tuple[int, ...]) -> Array:
        wide = 1 - generator.random(size) <= self.contamination
        return np.where(wide, self.precision_ratio**-0.5, 1.0)


class UnivariateContaminatedTails(ContaminatedTails, UnivariateScaleMixture):
    def _standard_log_tail(self, z: Array, upper: bool) -> Array:
        narrow = self._unstretched_log_tail(z, upper)
        wide = self._unstretched_log_tail(z * np.sqrt(self.precision_ratio), upper)
        return log_mean_probability([narrow, wide], [1 - self.contamination, self.contamination])

    def _mode_grid(self, axes: int) -> Array:
        """The grids of both parts, since even a rare one may have a mode."""
        narrow = SkewNormal(shape=self._shape)._mode_grid(axes)
        both = np.broadcast_arrays(narrow, narrow / np.sqrt(self.precision_ratio))
        return self.loc + self.scale * np.concatenate(both)


class ContaminatedNormal(UnivariateContaminatedTails):
    """A normal in which a share `contamination` has its variance divided by `precision_ratio`."""

    family = "contaminated-normal"
    parameters = (LOC, SCALE, *TAILS)


class SkewContaminatedNormal(UnivariateContaminatedTails):
    """A skew-normal in which a share `contamination` is `precision_ratio ** -0.5` times as wide."""

    family = "skew-contaminated-normal"
    parameters = (LOC, SCALE, SHAPE, *TAILS)
    shape: Values = 0.0


class MultivariateContaminatedNormal(ContaminatedTails, MultivariateScaleMixture):
    """A normal in which a share `contamination` has covariance `scatter / precision_ratio`."""

    family = "contaminated-normal"
    parameters = (LOC, SCATTER, *TAILS)


class MultivariateSkewContaminatedNormal(ContaminatedTails, MultivariateScaleMixture):
    """A skew-normal in which a share `contamination` has scatter `scatter / precision_ratio`."""

    family = "skew-contaminated-normal"
    parameters = (LOC, SCATTER, SHAPE, *TAILS)
    shape: Values = 0.0
