"""The slash and skew-slash laws, in which U is Beta(df, 1)."""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.distributions.multivariate_scale_mixture import MultivariateScaleMixture
from skewkit.distributions.parameters import LOC, SCALE, SCATTER, SHAPE, Parameter, Values
from skewkit.distributions.scale_mixture import ScaleMixture, UnivariateScaleMixture
from skewkit.numerics.generators import SLASH
from skewkit.numerics.orthants import orthant_probability

__all__ = ["MultivariateSkewSlash", "MultivariateSlash", "SkewSlash", "Slash"]

DF = Parameter("df", low=0.0, high_allowed=True, typical=(1.25, 15.0))


class SlashTails(ScaleMixture):
    _kind = SLASH
    df: Values

    def _tail_index(self) -> Values:
        return 2 * self.df

    def _stretch_moment(self, order: int) -> Values:
        return np.reciprocal(1 - order / self._tail_index())

    def _orthant(self, limits: Array, loadings: Array, weight: float) -> float:
        return orthant_probability(limits, loadings, weight, self._stretch_isf)

    def _stretch_isf(self, q: Array) -> Array:
        return q ** (-1 / self._tail_index())

    def _draw_stretch(self, generator: np.random.Generator, size: tuple[int, ...]) -> Array:
        return self._stretch_isf(np.asarray(1 - generator.random(size)))


class UnivariateSlashTails(SlashTails, UnivariateScaleMixture):
    def _standard_log_tail(self, z: Array, upper: bool) -> Array:
        # By parts, the cdf is the skew-normal's less z pdf(z) / (2 df).
        extra = np.log(abs(z)) + self._standard_logpdf(z) - np.log(self._tail_index())
        extra = np.where(np.isinf(z), -np.inf, extra)
        normal = self._unstretched_log_tail(z, upper)
        lessened = normal + np.log1p(-np.exp(extra - normal))
        return np.where((z < 0) if upper else (z > 0), lessened, np.logaddexp(normal, extra))


class Slash(UnivariateSlashTails):
    """A normal over the root of a Beta(df, 1) variable.

    `df=0.5` is the classical slash, a normal over a uniform, and `df=inf` is the normal.
    """

    family = "slash"
    parameters = (LOC, SCALE, DF)


class SkewSlash(UnivariateSlashTails):
    """A skew-normal over the root of a Beta(df, 1) variable. `df=inf` is the skew-normal."""

    family = "skew-slash"
    parameters = (LOC, SCALE, SHAPE, DF)
    shape: Values = 0.0


class MultivariateSlash(SlashTails, MultivariateScaleMixture):
    """The multivariate slash. Its covariance is `scatter * df / (df - 1)`."""

    family = "slash"
    parameters = (LOC, SCATTER, DF)


class MultivariateSkewSlash(SlashTails, MultivariateScaleMixture):
    """A multivariate skew-normal, stretched about `loc` as the slash is."""

    family = "skew-slash"
    parameters = (LOC, SCATTER, SHAPE, DF)
    shape: Values = 0.0
