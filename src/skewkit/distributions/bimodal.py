"""The bimodal and skew bimodal power-normal laws of Martínez-Flórez, Lemonte and Salinas (2019)."""

from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.distributions.base import Distribution, Multivariate, Univariate
from skewkit.distributions.elliptical import Elliptical, Skewed, UnivariateElliptical, is_vector
from skewkit.distributions.parameters import LOC, SCALE, SHAPE, Parameter, Values
from skewkit.distributions.registry import law_for
from skewkit.distributions.tilted import Tilted
from skewkit.numerics import bimodal
from skewkit.numerics.blurred import Blurred
from skewkit.numerics.elementary import LOG_2
from skewkit.numerics.integrals import log_integral
from skewkit.numerics.logs import log_complement
from skewkit.numerics.symmetric import Symmetric

__all__ = [
    "BimodalPowerNormal",
    "MultivariateBimodalPowerNormal",
    "MultivariateSkewBimodalPowerNormal",
    "SkewBimodalPowerNormal",
    "UnivariateBimodalPowerNormal",
    "UnivariateSkewBimodalPowerNormal",
]

POWER = Parameter("power", low=0.0, low_allowed=True, typical=(0.3, 5.0), axes=1)


class AnyDimension(Elliptical):
    """Builds its family's multivariate form if any keyword is a vector, else the univariate."""

    power: Values = 1.0

    def __new__(cls, **keywords: Any) -> Any:
        if issubclass(cls, Univariate | Multivariate):
            return object.__new__(cls)
        form: Any = law_for(cls.family, 2 if any(map(is_vector, keywords.values())) else 1)
        return object.__new__(form)


class BimodalPowerNormal(AnyDimension):
    """Independent columns, each with density proportional to f(z) F(|z|) ** (power - 1).

    f and F belong to `base`. A normal column has two humps if its power is above 1. Numbers give
    one column, and a vector holds one value per column.
    """

    family = "bimodal-power-normal"
    parameters = (LOC, SCALE, POWER)


class SkewBimodalPowerNormal(AnyDimension, Skewed):
    """The density of `BimodalPowerNormal` times 2 G(shape . z), where G is the cdf of `skewing`.

    Numbers give one column, and a vector holds one value per column.
    """

    family = "skew-bimodal-power-normal"
    parameters = (LOC, SCALE, POWER, SHAPE)


class UnivariateBimodal(UnivariateElliptical):
    _costly_tails = True

    def _log_density(self, z: Array, power: Values, shape: Values) -> Array:
        return bimodal.logpdf(self.bases[0], z, power) + self._log_skew(shape * z)

    def _slope(self, z: Array) -> Array:
        own = np.sign(z) * bimodal.outward_slope(self.bases[0], abs(z), self.power)
        return own + self._shape * self.skewing_law.logcdf_slope(self._shape * z)

    def _standard_log_tail(self, z: Array, upper: bool) -> Array:
        z, shape = (-z, -self._shape) if upper else (z, self._shape)
        h, steepness = abs(z), abs(shape)
        # The two tails beyond h add up to those of the symmetric law. The shorter is integrated.
        short = even = bimodal.log_tail(self.bases[0], h, self.power)
        if np.any(shape):
            integral = log_integral(
                lambda v, h, power, shape: self._log_density(h + v, power, shape),
                h + 1 / (1 + steepness),
                np.inf,
                *(h, self.power, -steepness),
            )
            short = np.minimum(integral, even)
        long = (z > 0) == (shape > 0)
        beyond = np.where(long, even + np.log(2 - np.exp(np.fmin(short - even, 0))), short)
        within = bimodal.central(self.bases[0], h, self.power) + np.exp(short)
        # Each side comes from whichever of the two is the smaller.
        from_beyond = np.where(z > 0, log_complement(beyond), beyond)
        from_within = np.where(z > 0, np.log(within), np.log1p(-within))
        return np.where(long & (beyond > -LOG_2), from_within, from_beyond)

    def _rough_quantile(self, q: Array, upper: bool) -> Array:
        if np.any(self._shape):
            return np.array(np.nan)
        return (-1 if upper else 1) * bimodal.quantile(self.bases[0], q, self.power)

    def _draw(self, generator: np.random.Generator, size: tuple[int, ...]) -> Array:
        z = bimodal.quantile(self.bases[0], np.asarray(generator.random(size)), self.power)
        return self.loc + self.scale * np.where(self._kept(generator, self._shape * z), z, -z)


class MultivariateBimodal(Tilted):
    def _argument(self, z: Array) -> Array:
        return z @ np.full(self.dim, self._shape)

    def _argument_gradient(self, z: Array) -> Array:
        return np.broadcast_to(self._shape, z.shape)

    def _mirror(self) -> Values:
        return -1.0

    def _skewing_for(self, chosen: list[int]) -> Symmetric | Blurred:
        """G, averaged over the columns that are not chosen."""
        law = self.skewing_law
        # Far halves go first, so that all the marginals together need only d log d tables.
        for j in sorted(range(self.dim), key=lambda j: -(j ^ chosen[0]).bit_length()):
            if j not in chosen and self._shape[j]:
                law = Blurred(law, *self._columns[j], abs(float(self._shape[j])))
        return law

    def _signed_share(self, orders: tuple[int, ...]) -> float:
        if sum(orders) % 2 == 0 or any(k % 2 and not self._shape[j] for j, k in enumerate(orders)):
            return 0.0
        chosen = np.flatnonzero(orders).tolist()
        law: Any = self._skewing_for(chosen)
        for j in chosen:
            law = Blurred(law, *self._columns[j], float(self._shape[j]), orders[j])
        return float(np.expm1(LOG_2 + law.integrated(0.0)))

    def _marginal(self, chosen: list[int]) -> Distribution:
        if not isinstance(self, Skewed):
            return self._subset(self.family, chosen)
        law = self._skewing_for(chosen)
        if isinstance(law, Blurred):
            return self._subset(self.family, chosen, skewing=law)
        return self._subset(self.family, chosen, skewing=self.skewing, skewing_df=self.skewing_df)


class UnivariateBimodalPowerNormal(BimodalPowerNormal, UnivariateBimodal):
    """One column. Built by this name, it takes arrays as a batch of laws, which broadcast."""


class UnivariateSkewBimodalPowerNormal(SkewBimodalPowerNormal, UnivariateBimodal):
    """One column. Built by this name, it takes arrays as a batch of laws, which broadcast."""


class MultivariateBimodalPowerNormal(BimodalPowerNormal, MultivariateBimodal):
    """What `BimodalPowerNormal` gives for vectors."""


class MultivariateSkewBimodalPowerNormal(SkewBimodalPowerNormal, MultivariateBimodal):
    """What `SkewBimodalPowerNormal` gives for vectors."""
