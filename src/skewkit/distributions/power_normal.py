"""Durrans's power-normal law: that of the largest of `power` normal draws, for any real power."""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.distributions.elliptical import UnivariateElliptical
from skewkit.distributions.parameters import LOC, SCALE, Parameter, Values
from skewkit.numerics.bimodal import log_shortfall
from skewkit.numerics.elementwise import patched
from skewkit.numerics.logs import log_complement

__all__ = ["PowerNormal"]

_TINY = 1e-280  # With an upper tail below this, the base's own may have underflowed.


class PowerNormal(UnivariateElliptical):
    """The law with cdf F(z) ** power, where F is the cdf of `base`. Power 1 is the base itself."""

    family = "power-normal"
    parameters = (LOC, SCALE, Parameter("power", low=0.0, typical=(0.3, 5.0), axes=1))

    def _log_density(self, z: Array, power: Values, shape: Values) -> Array:
        log_pdf, _, log_cdf, cdf_slope = self.bases[0].evaluate(z)
        # On the left, log f and log F grow together, and their difference would lose its digits.
        log_ratio = np.where((z < 0) & (z > -np.inf), np.log(cdf_slope), log_pdf - log_cdf)
        return np.log(power) + np.where(log_cdf == -np.inf, log_cdf, power * log_cdf + log_ratio)

    def _slope(self, z: Array) -> Array:
        _, pdf_slope, _, cdf_slope = self.bases[0].evaluate(z)
        return pdf_slope + (self.power - 1) * cdf_slope

    def _standard_log_tail(self, z: Array, upper: bool) -> Array:
        def far_up(z: Array, power: Array) -> Array:
            return np.log(power) + log_shortfall(self.bases[0], z, power)

        lower = np.asarray(self.power * self.bases[0].logcdf(z))
        if not upper:
            return lower
        return patched(log_complement(lower), lower > -_TINY, far_up, z, self.power)

    def _tail(self, x: Array, upper: bool) -> Array:
        lower = self._log_tail(x, upper=False)
        if not upper:
            return np.exp(lower)
        return super()._tail(x, upper) if (lower > -_TINY).any() else -np.expm1(lower)

    def _tail_index(self) -> Values:
        return self.bases[0].df * np.minimum(self.power, 1)

    def _standard_quantile(self, q: Array, upper: bool) -> Array:
        if self.bases[0].df < np.inf:  # A small power reaches further than the t's quantile does.
            return super()._standard_quantile(q, upper)
        return self.bases[0].quantile((np.log1p(-q) if upper else np.log(q)) / self.power)
