"""The normal and skew-normal laws, in which U is always 1."""

from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.distributions.centred import Centred
from skewkit.distributions.multivariate_scale_mixture import MultivariateScaleMixture
from skewkit.distributions.parameters import LOC, SCALE, SCATTER, SHAPE, Values
from skewkit.distributions.scale_mixture import (
    HALF_NORMAL_MEAN,
    ScaleMixture,
    UnivariateScaleMixture,
)
from skewkit.numerics import skew_normal
from skewkit.numerics.elementary import LOG_2PI
from skewkit.numerics.elementwise import elementwise
from skewkit.numerics.generators import NORMAL
from skewkit.numerics.orthants import bivariate_normal_cdf, orthant_probability

__all__ = ["MultivariateNormal", "MultivariateSkewNormal", "Normal", "SkewNormal"]


class NormalTails(ScaleMixture):
    _kind = NORMAL

    def _stretch_moment(self, order: int) -> Values:
        return 1.0

    def _orthant(self, limits: Array, loadings: Array, weight: float) -> float:
        return orthant_probability(limits, loadings, weight)

    def _draw_stretch(self, generator: np.random.Generator, size: tuple[int, ...]) -> Array:
        return np.ones(())


class UnivariateNormalTails(NormalTails, UnivariateScaleMixture):
    def _standard_logpdf(self, z: Array) -> Array:
        return elementwise(skew_normal.logpdf, z, self._shape)

    def _standard_log_tail(self, z: Array, upper: bool) -> Array:
        return self._unstretched_log_tail(z, upper)

    def _standard_quantile(self, q: Array, upper: bool) -> Array:
        sign = -1 if upper else 1
        return sign * elementwise(skew_normal.ppf, q, sign * self._shape)


class Normal(UnivariateNormalTails):
    """The normal law with mean `loc` and standard deviation `scale`."""

    family = "normal"
    parameters = (LOC, SCALE)

    def _standard_logpdf(self, z: Array) -> Array:
        return -0.5 * z * z - LOG_2PI / 2

    def _standard_log_tail(self, z: Array, upper: bool) -> Array:
        from scipy.special import log_ndtr

        return log_ndtr(-z if upper else z)

    def _tail(self, x: Array, upper: bool) -> Array:
        from scipy.special import ndtr

        return ndtr((self.loc - x if upper else x - self.loc) / self.scale)

    def _standard_quantile(self, q: Array, upper: bool) -> Array:
        from scipy.special import ndtri

        return -ndtri(q) if upper else ndtri(q)

    def _log_hazard(self, x: Array) -> Array:
        from scipy.special import erfcx

        z = (x - self.loc) / self.scale
        far = np.log(HALF_NORMAL_MEAN / erfcx(z / np.sqrt(2))) - np.log(self.scale)
        return np.where(z > 0, far, super()._log_hazard(x))


class SkewNormal(UnivariateNormalTails, Centred):
    """Azzalini's skew-normal: density 2 phi(z) Phi(shape z) / scale at z = (x - loc) / scale.

    `loc` and `scale` are not the mean and standard deviation; `from_centred` takes those.
    """

    family = "skew-normal"
    parameters = (LOC, SCALE, SHAPE)
    shape: Values = 0.0


class MultivariateNormal(NormalTails, MultivariateScaleMixture):
    """The normal law with mean `loc` and covariance `scatter`."""

    family = "normal"
    parameters = (LOC, SCATTER)

    def _cdf(self, x: Array) -> Array:
        if self.dim != 2:
            return super()._cdf(x)
        z = (x - self.loc) / self._scales
        chances = bivariate_normal_cdf(z[..., 0], z[..., 1], *self._root[1])
        doubtful = ~(chances > 1e-10)
        chances[doubtful] = super()._cdf(x[doubtful])
        return chances

    def to_scipy(self) -> Any:
        from scipy.stats import Covariance, multivariate_normal

        root = np.linalg.cholesky(self.scatter)  # Then scipy takes columns in unlike units.
        return multivariate_normal(self.loc, Covariance.from_cholesky(root))


class MultivariateSkewNormal(NormalTails, MultivariateScaleMixture):
    """The normal density times 2 Phi(shape . z), where z = (x - loc) / sqrt(diag(scatter))."""

    family = "skew-normal"
    parameters = (LOC, SCATTER, SHAPE)
    shape: Values = 0.0
