"""Student's t and the skew-t, in which U is a chi-square variable over its degrees of freedom."""

import math
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.distributions.centred import Centred
from skewkit.distributions.multivariate_scale_mixture import MultivariateScaleMixture
from skewkit.distributions.parameters import LOC, SCALE, SCATTER, SHAPE, Parameter, Values
from skewkit.distributions.scale_mixture import ScaleMixture, UnivariateScaleMixture
from skewkit.numerics import skew_t
from skewkit.numerics.elementwise import elementwise
from skewkit.numerics.generators import STUDENT
from skewkit.numerics.orthants import orthant_probability
from skewkit.numerics.student import log_gamma_ratio
from skewkit.numerics.symmetric import Symmetric

__all__ = ["MultivariateSkewT", "MultivariateT", "SkewT", "StudentT"]

DF = Parameter("df", low=0.0, high_allowed=True, typical=(2.5, 30.0))


class StudentTails(ScaleMixture):
    _kind = STUDENT
    df: Values

    def _tail_index(self) -> Values:
        return self.df

    def _finite_df(self) -> Values:
        """df, or where it is infinite, a value too large to tell from that."""
        return np.minimum(self.df, 1e200)

    def _stretch_moment(self, order: int) -> Values:
        df = self._finite_df()
        moment = math.prod(df / (df - power) for power in range(order, 0, -2))
        if order % 2:
            moment = moment * np.exp(np.vectorize(log_gamma_ratio, "dd")(df / 2, 0.5)[0])
        return moment

    def _orthant(self, limits: Array, loadings: Array, weight: float) -> float:
        return orthant_probability(limits, loadings, weight, self._stretch_isf)

    def _stretch_isf(self, q: Array) -> Array:
        from scipy.special import gammaincinv

        half = self._finite_df() / 2
        return np.sqrt(half / gammaincinv(half, q))

    def _draw_stretch(self, generator: np.random.Generator, size: tuple[int, ...]) -> Array:
        # Gamma(k) = Gamma(k + 1) exp(-Exponential / k), whose root survives a tiny k.
        half = self._finite_df() / 2
        boost = np.exp(generator.standard_exponential(size) / (2 * half))
        return np.sqrt(half / generator.standard_gamma(half + 1, size)) * boost


class UnivariateStudentTails(StudentTails, UnivariateScaleMixture):
    def _standard_log_tail(self, z: Array, upper: bool) -> Array:
        return elementwise(skew_t.logcdf, *self._mirrored(z, upper), self._finite_df())


class StudentT(UnivariateStudentTails):
    """Student's t with `df` degrees of freedom. `df=inf` is the normal."""

    family = "t"
    parameters = (LOC, SCALE, DF)

    def _standard_log_tail(self, z: Array, upper: bool) -> Array:
        if np.size(z) > 1000 and not np.ndim(self.df) and 1 <= self.df <= 1e9:  # Worth a table.
            return Symmetric("t", float(self.df)).logcdf(-z if upper else z)
        from scipy.special import stdtr

        exact = np.all((self.df > 1) & (self.df <= 1e9))  # At 1 it loses digits near the median.
        if exact and ((beyond := stdtr(self.df, -abs(z))) > 1e-100).all():
            return np.where((z > 0) == upper, np.log(beyond), np.log1p(-beyond))
        return super()._standard_log_tail(z, upper)

    def _rough_quantile(self, q: Array, upper: bool) -> Array:
        from scipy.special import stdtrit

        return -stdtrit(self.df, q) if upper else stdtrit(self.df, q)

    def _rough_is_exact(self, q: Array) -> bool:
        # scipy's own formulas for 4 and 6 degrees of freedom cancel near the median.
        cancels = ((self.df == 4) | (self.df == 6)) & (abs(q - 0.5) < 0.02) & (q != 0.5)
        return bool(((q >= 1e-30) & (q < 1) & (self.df >= 1) & ~cancels).all())


class SkewT(UnivariateStudentTails, Centred):
    """Azzalini and Capitanio's skew-t. `df=inf` is the skew-normal."""

    family = "skew-t"
    parameters = (LOC, SCALE, SHAPE, DF)
    _costly_tails = True
    shape: Values = 0.0


class MultivariateT(StudentTails, MultivariateScaleMixture):
    """The multivariate t. Its covariance is `scatter * df / (df - 2)`."""

    family = "t"
    parameters = (LOC, SCATTER, DF)

    def to_scipy(self) -> Any:
        from scipy.stats import multivariate_t

        return multivariate_t(self.loc, self.scatter, self.df)


class MultivariateSkewT(StudentTails, MultivariateScaleMixture):
    """A multivariate skew-normal, stretched about `loc` as the t is."""

    family = "skew-t"
    parameters = (LOC, SCATTER, SHAPE, DF)
    shape: Values = 0.0
