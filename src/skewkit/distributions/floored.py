"""A normal law whose negative values count as 0."""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.distributions.base import Univariate, binomial_terms
from skewkit.distributions.normal import Normal
from skewkit.distributions.parameters import LOC, SCALE, Values
from skewkit.numerics.elementary import NORMAL_PEAK

_FAR = 38.0  # Standard deviations, beyond which a normal tail underflows.


class FlooredNormal(Univariate):
    """The law of max(X, 0) for a normal X. `cdf(0)` is the chance of 0; `pdf` is that of X."""

    parameters = (LOC, SCALE)
    loc: Values
    scale: Values

    @property
    def _normal(self) -> Normal:
        return Normal(loc=self.loc, scale=self.scale)

    def _logpdf(self, x: Array) -> Array:
        return np.where(x < 0, -np.inf, self._normal._logpdf(x))

    def _log_tail(self, x: Array, upper: bool) -> Array:
        return np.where(x < 0, 0.0 if upper else -np.inf, self._normal._log_tail(x, upper))

    def _quantile(self, q: Array, upper: bool) -> Array:
        return np.maximum(self._normal._quantile(q, upper), 0.0)

    def _draw(self, generator: np.random.Generator, size: tuple[int, ...]) -> Array:
        return np.maximum(self._normal._draw(generator, size), 0.0)

    def _support(self) -> tuple[Values, Values]:
        return 0.0, np.inf

    def _anchor(self) -> tuple[Values, Values]:
        return np.maximum(self.loc, 0.0), self.scale

    def _modes(self) -> Array:
        return self._each(self._anchor()[0])[None]

    def _moment(self, order: int, about: Values, unit: Values) -> Values:
        from scipy.special import ndtr

        cut = np.clip(np.divide(-self.loc, self.scale), -_FAR, _FAR)
        density = NORMAL_PEAK * np.exp(-cut * cut / 2)
        partial = [ndtr(-cut), density]  # E[Z ** power; Z > cut]
        for power in range(2, order + 1):
            partial.append((power - 1) * partial[-2] + cut ** (power - 1) * density)
        shift, scale = np.divide(self.loc - about, unit), np.divide(self.scale, unit)
        above = sum(map(np.multiply, binomial_terms(order, shift, scale), partial))
        return above + np.where(cut > -_FAR, np.divide(-about, unit) ** order * ndtr(cut), 0.0)

    def _central_moment(self, order: int) -> Values:
        moment = super()._central_moment(order)
        return moment if order % 2 else np.maximum(moment, 0.0)
