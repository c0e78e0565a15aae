"""The gamma and Weibull laws, the usual rivals of the lognormal."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.distributions.base import Univariate, binomial_terms
from skewkit.distributions.parameters import SCALE, Parameter, Values
from skewkit.distributions.warped import WarpedLaw
from skewkit.distributions.warps import KappaWarp
from skewkit.numerics.elementwise import patched
from skewkit.numerics.integrals import log_integral
from skewkit.numerics.kappa import exp_excess, log_ratio
from skewkit.numerics.logs import log_complement

__all__ = ["Gamma", "Weibull"]

SHAPE = Parameter("shape", low=0.0, typical=(1.5, 5.0))
_HUGE_SHAPE = 1e5


class Gamma(Univariate):
    """The gamma law, whose density is in proportion to x**(shape - 1) exp(-x / scale)."""

    family = "gamma"
    parameters = (SHAPE, SCALE)
    shape: Values
    scale: Values = 1.0

    def _support(self) -> tuple[Values, Values]:
        return 0.0, np.inf

    def _anchor(self) -> tuple[Values, Values]:
        return self.shape * self.scale, np.sqrt(self.shape) * self.scale

    def _logpdf(self, x: Array) -> Array:
        def at_edge(x: Array, shape: Array, scale: Array) -> Array:
            at_zero = np.where(shape == 1, -np.log(scale), (1 - shape) * np.inf)
            return np.where(x == 0, at_zero, -np.inf)

        inside = _log_density_of_log(x, self.shape, self.scale) - np.log(x)
        return patched(inside, (x <= 0) | (x == np.inf), at_edge, x, self.shape, self.scale)

    def _log_tail(self, x: Array, upper: bool) -> Array:
        from scipy.special import gammaln

        def far_tail(x: Array, shape: Array, scale: Array) -> Array:
            own = _log_density_of_log(x, shape, scale) + _log_mills(x / scale, shape)
            return np.where((x / scale > shape) == upper, own, log_complement(own))

        def near_zero(x: Array, shape: Array, scale: Array) -> Array:
            """x / scale underflows, yet a small shape has mass there."""
            below = shape * log_ratio(x, scale) - gammaln(1 + shape)
            return log_complement(below) if upper else below

        z, given = np.maximum(x, 0) / self.scale, (x, self.shape, self.scale)
        own, other = _incomplete_gamma(upper), _incomplete_gamma(not upper)
        tail = own(self.shape, z)
        logs = patched(np.log(tail), tail > 0.99, lambda *at: np.log1p(-other(*at)), self.shape, z)
        far = (tail < 1e-280) | (z < self._trusted_from)
        logs = patched(logs, far & (z >= 1e-300) & (z < np.inf), far_tail, *given)
        return patched(logs, (z < 1e-300) & (x > 0), near_zero, *given)

    def _tail(self, x: Array, upper: bool) -> Array:
        z = x / self.scale
        if (z < np.maximum(self._trusted_from, 1e-300)).any():
            return super()._tail(x, upper)
        return _incomplete_gamma(upper)(self.shape, z)

    @cached_property
    def _trusted_from(self) -> Array:
        """With a huge shape, scipy's series stops too soon for any x / scale below this."""
        return np.where(self.shape > _HUGE_SHAPE, self.shape - 4 * np.sqrt(self.shape), 0.0)

    def _log_hazard(self, x: Array) -> Array:
        def far_up(x: Array, z: Array, shape: Array) -> Array:
            return -_log_mills(z, shape) - np.log(x)

        z, tail = x / self.scale, self._log_tail(x, upper=True)
        near = np.where(z == np.inf, -np.log(self.scale), self._logpdf(x) - tail)
        return patched(near, (tail < -600) & (z < np.inf), far_up, x, z, self.shape)

    def _rough_quantile(self, q: Array, upper: bool) -> Array:
        from scipy.special import gammainccinv, gammaincinv

        return self.scale * (gammainccinv if upper else gammaincinv)(self.shape, q)

    def _rough_is_exact(self, q: Array) -> bool:
        return bool(((q >= 1e-30) & (self.shape >= 0.1) & (self.shape <= _HUGE_SHAPE)).all())

    def _draw(self, generator: np.random.Generator, size: tuple[int, ...]) -> Array:
        return generator.gamma(self.shape, self.scale, size)

    def _modes(self) -> Array:
        return self._each(np.maximum(self.shape - 1, 0) * self.scale)[None]

    def _moment(self, order: int, about: Values, unit: Values) -> Values:
        step = np.divide(self.scale, unit)
        later = [self.shape * step**n * math.factorial(n - 1) for n in range(2, order + 1)]
        return _from_cumulants([(self.shape * self.scale - about) / unit, *later][:order])


def _incomplete_gamma(upper: bool) -> Any:
    from scipy.special import gammainc, gammaincc

    return gammaincc if upper else gammainc


def _log_density_of_log(x: Array, shape: Values, scale: Values) -> Array:
    """The log density of the log of a gamma variable."""
    from scipy.special import gammaln

    if (moderate := np.less(shape, 100)).all():
        return shape * log_ratio(x, scale) - x / scale - gammaln(shape)
    # Those terms would cancel, so measure from the peak, whose height is Stirling's series.
    inverse = np.reciprocal(shape)
    peak = np.log(shape / math.tau) / 2 - inverse * np.polyval(
        [1 / 1260, -1 / 360, 1 / 12], inverse**2
    )
    peak = np.where(moderate, shape * (np.log(shape) - 1) - gammaln(shape), peak)
    return peak - shape * exp_excess(log_ratio(x, shape * scale))


def _log_mills(z: Array, shape: Array) -> Array:
    """The log of the gamma tail beyond z, away from the mean, over the density of log z."""

    def integrand(v: Array, z: Array, gap: Array) -> Array:
        return -abs(gap) * v - z * exp_excess(np.copysign(v, gap))

    return log_integral(integrand, 1 / abs(z - shape), 800 / abs(z - shape), z, z - shape)


class LogExponential(Univariate):
    """The law of log(E) / rate for a standard exponential E: a mirrored Gumbel."""

    rate: Values

    def _anchor(self) -> tuple[Values, Values]:
        return 0.0, 1 / self.rate

    def _log_hazard(self, x: Array) -> Array:
        return np.log(self.rate) + self.rate * x

    def _logpdf(self, x: Array) -> Array:
        return np.where(x == np.inf, -np.inf, self._log_hazard(x) - np.exp(self.rate * x))

    def _log_tail(self, x: Array, upper: bool) -> Array:
        total = np.exp(self.rate * x)
        if upper:
            return -total
        return np.where(total < 1e-20, self.rate * x, log_complement(-total))

    def _tail(self, x: Array, upper: bool) -> Array:
        total = np.exp(self.rate * x)
        return np.exp(-total) if upper else -np.expm1(-total)

    def _quantile(self, q: Array, upper: bool) -> Array:
        return np.log(-np.log(q) if upper else -np.log1p(-q)) / self.rate

    def _moment(self, order: int, about: Values, unit: Values) -> Values:
        from scipy.special import polygamma

        own = [polygamma(n, 1) / (self.rate * unit) ** (n + 1) for n in range(order)]
        return _from_cumulants([each - about / unit * (n == 0) for n, each in enumerate(own)])


class Weibull(WarpedLaw):
    """The Weibull law, in which P(X > x) = exp(-(x / scale)**shape)."""

    family = "weibull"
    parameters = (SHAPE, SCALE)
    shape: Values
    scale: Values = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._view(LogExponential(rate=self.shape), KappaWarp(kappa=0.0, scale=self.scale))

    def _latent(self, x: Array) -> Array:
        return log_ratio(np.maximum(x, 0), self.scale)

    def _logpdf(self, x: Array) -> Array:
        logs = self._latent(x)
        total = np.exp(self.shape * logs)
        return np.where(total == np.inf, -np.inf, self._log_hazard_at(x, logs) - total)

    def _log_hazard(self, x: Array) -> Array:
        return self._log_hazard_at(x, self._latent(x))

    def _log_hazard_at(self, x: Array, logs: Array) -> Array:
        power = (self.shape - 1) * np.where(self.shape == 1, np.sign(x), logs)
        return np.where(x < 0, -np.inf, np.log(self.shape) - np.log(self.scale) + power)

    def _draw(self, generator: np.random.Generator, size: tuple[int, ...]) -> Array:
        return self.scale * generator.standard_exponential(size) ** (1 / self.shape)

    def _moment(self, order: int, about: Values, unit: Values) -> Values:
        from scipy.special import gammaln

        if np.any(about):
            return super()._moment(order, about, unit)
        return np.exp(gammaln(1 + order / self.shape) + order * log_ratio(self.scale, unit))

    def _moment_unit(self) -> Values:
        """The anchor's width, in which the integrated moments come too."""
        return self.scale * np.expm1(1 / self.shape)

    def _central_moment(self, order: int) -> Values:
        from scipy.special import gamma

        def integrated(shape: Array) -> Array:
            return WarpedLaw._central_moment(Weibull(shape=shape), order)

        shape = np.asarray(self.shape)
        raw = [gamma(1 + power / shape) for power in range(order + 1)]
        terms = binomial_terms(order, -raw[1], 1.0)
        moment = sum(map(np.multiply, terms, raw)) / np.expm1(1 / shape) ** order
        cancels = shape > (100 if order == 2 else 10)
        return patched(moment, cancels | (shape < 0.1), integrated, shape).reshape(shape.shape)

    def _modes(self) -> Array:
        return self._each(self.scale * np.maximum(1 - 1 / self.shape, 0) ** (1 / self.shape))[None]


def _from_cumulants(cumulants: list[Values]) -> Values:
    """The moment whose order is the number of cumulants."""
    moments: list[Values] = [1.0]
    for n in range(len(cumulants)):
        moments.append(
            sum(float(math.comb(n, k)) * cumulants[k] * moments[n - k] for k in range(n + 1))
        )
    return moments[-1]
