"""The gamma and Weibull laws, the usual rivals of the lognormal."""

import math

import numpy as np

from skewkit.core.arrays import Array
from skewkit.distributions.base import Univariate
from skewkit.distributions.parameters import SCALE, Parameter, Values
from skewkit.distributions.warped import WarpedLaw
from skewkit.distributions.warps import KappaWarp
from skewkit.numerics.integrals import log_integral
from skewkit.numerics.kappa import exp_excess, log_ratio
from skewkit.numerics.student import stirling_error

__all__ = ["Gamma", "Weibull"]

SHAPE = Parameter("shape", low=0.0, typical=(1.5, 5.0))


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

    def _density_of_log(self, x: Array) -> tuple[Array, Array]:
        """v = log(x / mean) and its log density, in a form that a huge shape does not spoil."""
        v = log_ratio(x, self.shape * self.scale)
        peak = np.log(self.shape / math.tau) / 2 - np.vectorize(stirling_error, "dd")(self.shape)[0]
        return v, peak - self.shape * exp_excess(v)

    def _logpdf(self, x: Array) -> Array:
        at_zero = np.where(self.shape == 1, -np.log(self.scale), (1 - self.shape) * np.inf)
        inside = np.where(x == 0, at_zero, self._density_of_log(x)[1] - np.log(x))
        return np.where((x < 0) | (x == np.inf), -np.inf, inside)

    def _log_tail(self, x: Array, upper: bool) -> Array:
        from scipy.special import gammainc, gammaincc, gammaln

        z = np.maximum(x, 0) / self.scale
        own, other = (gammaincc, gammainc) if upper else (gammainc, gammaincc)
        wanted = np.asarray(own(self.shape, z))
        logs, high = np.array(np.log(wanted)), wanted > 0.99
        if high.any():
            shapes, points = (np.broadcast_to(each, high.shape)[high] for each in (self.shape, z))
            logs[high] = np.log1p(-other(shapes, points))
        if (far := (wanted < 1e-280) & (x > 0) & (z < np.inf)).any():
            logs[far] = (self._density_of_log(x)[1] + self._log_mills(x, far, upper))[far]
        if (
            tiny := (z < 1e-300) & (x > 0)
        ).any():  # z underflows, yet a small shape has mass there.
            below = self.shape * (np.log(x) - np.log(self.scale)) - gammaln(1 + self.shape)
            above = np.where(below < -1, np.log1p(-np.exp(below)), np.log(-np.expm1(below)))
            logs = np.where(tiny, above if upper else below, logs)
        return logs

    def _log_hazard(self, x: Array) -> Array:
        tail = self._log_tail(x, upper=True)
        far = (tail < -600) & (x / self.scale < np.inf)
        mills = self._log_mills(x, far, upper=True)
        near = np.where(x / self.scale == np.inf, -np.log(self.scale), self._logpdf(x) - tail)
        return np.where(far, -mills - np.log(x), near)

    def _log_mills(self, x: Array, chosen: Array, upper: bool) -> Array:
        """The log of a far tail over the density of log x, where `chosen`."""
        z, shape = (np.broadcast_to(a, chosen.shape)[chosen] for a in (x / self.scale, self.shape))
        side, logs = 1 if upper else -1, np.zeros(chosen.shape)
        logs[chosen] = log_integral(
            lambda v, z, slope: -slope * v - z * exp_excess(side * v),
            1 / abs(z - shape),
            800 / abs(z - shape),
            z,
            abs(z - shape),
        )
        return logs

    def _rough_quantile(self, q: Array, upper: bool) -> Array:
        from scipy.special import gammainccinv, gammaincinv

        return self.scale * (gammainccinv if upper else gammaincinv)(self.shape, q)

    def _draw(self, generator: np.random.Generator, size: tuple[int, ...]) -> Array:
        return generator.gamma(self.shape, self.scale, size)

    def _modes(self) -> Array:
        return self._each(np.maximum(self.shape - 1, 0) * self.scale)[None]

    def _moment(self, order: int, about: Values, unit: Values) -> Values:
        step = np.divide(self.scale, unit)
        later = [self.shape * step**n * math.factorial(n - 1) for n in range(2, order + 1)]
        return _from_cumulants([(self.shape * self.scale - about) / unit, *later][:order])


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
        small = np.where(total < 1e-20, self.rate * x, np.log(-np.expm1(-total)))
        return np.where(total < 1, small, np.log1p(-np.exp(-total)))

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

    def _logpdf(self, x: Array) -> Array:
        return np.where(x == 0, self._log_hazard(x), super()._logpdf(x))

    def _log_hazard(self, x: Array) -> Array:
        power = np.where(self.shape == 1, 0 * np.sign(x), (self.shape - 1) * self._latent(x))
        return np.where(x < 0, -np.inf, np.log(self.shape) - np.log(self.scale) + power)

    def _moment(self, order: int, about: Values, unit: Values) -> Values:
        from scipy.special import gammaln

        if np.any(about):
            return super()._moment(order, about, unit)
        return np.exp(gammaln(1 + order / self.shape) + order * log_ratio(self.scale, unit))

    def _central_moment(self, order: int) -> Values:
        if order != 2 or not np.all((self.shape > 0.1) & (self.shape < 30)):  # Else it cancels.
            return super()._central_moment(order)
        width = self._anchor()[1]
        return self._moment(2, 0.0, width) - np.square(self._moment(1, 0.0, width))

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
