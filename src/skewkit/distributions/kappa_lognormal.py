"""The lognormal law, and the kappa-lognormal of Hristopulos, Baxevani and Kaniadakis."""

from collections.abc import Callable

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import require_choice, require_integer
from skewkit.distributions.base import quietly
from skewkit.distributions.normal import Normal
from skewkit.distributions.parameters import SCALE, Parameter, Values, as_numbers, common_shape
from skewkit.distributions.warped import WarpedLaw
from skewkit.distributions.warps import KAPPA, KappaWarp, LogWarp
from skewkit.numerics.elementwise import elementwise
from skewkit.numerics.integrals import log_integral
from skewkit.numerics.kappa import bends, deform, log_ratio, undeform

__all__ = ["KappaLognormal", "Lognormal"]

MU = Parameter("mu", typical=(-0.5, 1.5))
SIGMA = Parameter("sigma", low=0.0, typical=(0.3, 0.8))
_DRAWS = Parameter("draws", low=1.0)


class WarpedNormal(WarpedLaw):
    def typical_extreme(self, draws: Values) -> Values:
        """The value that one in `draws` exceeds, as a multiple of the median."""
        return self.isf(1 / _DRAWS.checked(draws)) / self.median()


class Lognormal(WarpedNormal):
    """The law of exp(Y), where Y is normal with mean `mu` and standard deviation `sigma`."""

    family = "lognormal"
    parameters = (MU, SIGMA)
    mu: Values = 0.0
    sigma: Values = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._view(Normal(loc=self.mu, scale=self.sigma), LogWarp())

    def _moment(self, order: int, about: Values, unit: Values) -> Values:
        if np.any(about):
            return super()._moment(order, about, unit)
        return np.exp(order * (self.mu - np.log(unit)) + np.square(order * self.sigma) / 2)

    def _moment_unit(self) -> Values:
        """The standard deviation, so the central moments are 1, the skewness and the kurtosis."""
        variance = np.square(self.sigma)
        share = np.where(self.sigma < 1e-100, self.sigma, np.sqrt(-np.expm1(-variance)))
        return np.exp(self.mu + variance + np.log(share))

    def _central_moment(self, order: int) -> Values:
        if order == 2:
            return 1.0
        spread = np.expm1(np.square(self.sigma))
        if order == 3:
            return (spread + 3) * np.sqrt(spread)
        return 3 + spread * (16 + spread * (15 + spread * (6 + spread)))


class KappaLognormal(WarpedNormal):
    """The law of `scale` exp_kappa(Y), where Y is normal with mean `mu` and deviation `sigma`.

    `kappa=0` is the lognormal, and a larger `kappa` lightens the upper tail. There may be two
    modes, but never three.
    """

    family = "kappa-lognormal"
    unit_bound = (family,)
    variants = ("scaled-kappa-lognormal",)
    parameters = (MU, SIGMA, KAPPA, SCALE)
    mu: Values = 0.0
    sigma: Values = 1.0
    kappa: Values
    scale: Values = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        warp = KappaWarp(kappa=self.kappa, scale=self.scale)
        self._view(Normal(loc=self.mu, scale=self.sigma), warp)

    @quietly
    def matching_lognormal(self) -> Lognormal:
        """The lognormal law with the same mean and variance."""
        mean = self.mean()
        variance = np.log1p(np.square(self.std() / mean))
        return Lognormal(mu=np.log(mean) - variance / 2, sigma=np.sqrt(variance))

    @quietly
    def moment_bounds(self, order: int) -> tuple[Values, Values]:
        """The paper's lower and upper bounds on `moment(order)`. The upper is inf at `kappa=0`."""
        require_integer("order", order, 1, 100)
        kappa, power = self.kappa, np.divide(order, self.kappa)
        shift, standard = order * self.sigma, Normal()
        # For Y < 0, exp_kappa(Y) lies between exp(Y) and 1.
        least = order * self.mu + shift**2 / 2 + standard.logcdf(-self.mu / self.sigma - shift)
        most = standard.logcdf(-self.mu / self.sigma)
        # For Y > 0, its power kappa lies between 2 kappa Y and 2 sqrt(1 + (kappa Y)**2).
        finite = np.where(kappa > 0, power, 1.0)
        low = self._log_positive_part(lambda t, n: n * np.log(2 * t), finite)
        whole = np.ceil(finite / 2 * (1 - 1e-12))
        high = power * np.log(2) + self._log_positive_part(lambda t, n: n * np.log1p(t * t), whole)
        logs = np.logaddexp(least, low), np.logaddexp(most, high)
        lower, upper = (self._each(np.exp(each + order * np.log(self.scale))) for each in logs)
        return lower[()], upper[()]

    def _log_positive_part(self, log_function: Callable[..., Array], power: Values) -> Array:
        """log E[function(kappa Y, power); Y > 0]."""

        def integrand(step: Array, side: Array, start: Array, *given: Array) -> Array:
            mu, sigma, kappa, power = given
            z = start + side * step
            return log_function(kappa * (mu + sigma * z), power) + Normal().logpdf(z)

        edge, given = -self.mu / self.sigma, (self.mu, self.sigma, self.kappa, power)
        start = np.maximum(edge, 0)
        below = log_integral(integrand, 1.0, np.maximum(-edge, 1e-300), -1, start, *given)
        return log_integral(integrand, 1.0, np.inf, 1, start, *given, added_to=below)

    @quietly
    def moment_series(self, order: int, terms: int = 4) -> Values:
        """An approximation to `moment(order)`: the paper's series up to sigma**(2 terms).

        The series diverges whenever kappa > 0, so more terms help only at first, and only where
        kappa sigma is small beside 1 or beside kappa mu. `moment` is exact.
        """
        require_integer("order", order, 0, 100)
        mu, variance, kappa = self.mu, np.square(self.sigma), self.kappa
        root = np.hypot(1, kappa * mu)
        # Successive derivatives of exp_kappa**order at mu, over its value there.
        value, slope, weight, total = 1.0, order / root, 1.0, 1.0
        for n in range(2 * require_integer("terms", terms, 0, 100)):
            following = (order**2 - (n * kappa) ** 2) * value - (2 * n + 1) * kappa**2 * mu * slope
            value, slope = slope, following / root**2
            if n % 2:
                weight = weight * variance / (n + 1)
                total = total + weight * value
        return self._each(total * np.power(self.median(), order))[()]

    @quietly
    def logpdf_derivatives(self, x: Values) -> tuple[Array, Array]:
        """The gradient (..., 3) and Hessian (..., 3, 3) of `logpdf` in mu, sigma and kappa.

        Summed over data, they are the score and minus the observed information.
        """
        u = log_ratio(self._points(x), self.scale)
        sigma, t = self.sigma, self.kappa * u
        z = (deform(u, self.kappa) - self.mu) / sigma
        once, twice = (each / sigma for each in _in_kappa(u, self.kappa))
        gradient = z / sigma, (z * z - 1) / sigma, u * np.tanh(t) - z * once
        upper = (
            *(-(sigma**-2), -2 * z / sigma**2, once / sigma),
            *((1 - 3 * z * z) / sigma**2, 2 * z * once / sigma),
            (u / np.cosh(t)) ** 2 - once**2 - z * twice,
        )
        hessian = np.stack(np.broadcast_arrays(*upper), -1)[..., [[0, 1, 2], [1, 3, 4], [2, 4, 5]]]
        return np.stack(gradient, axis=-1), hessian


@quietly
def ln_kappa(x: Values, kappa: Values, derivative: int = 0, wrt: str = "x") -> Values:
    """The deformed logarithm, (x**kappa - x**-kappa) / (2 kappa), which is log(x) at `kappa=0`.

    Args:
        x: Positive numbers. As with the logarithm, 0 gives -inf and a negative number NaN.
        kappa: At least 0. It broadcasts with `x`.
        derivative: 1 or 2 for that derivative instead of the value.
        wrt: The variable of the derivative, "x" or "kappa".
    """
    x, kappa = _checked(x, "x", kappa, derivative, wrt)
    u = np.log(x)
    if not derivative:
        return deform(u, kappa)[()]
    if wrt == "kappa":
        return _in_kappa(u, kappa)[derivative - 1]
    up, down = (x ** (power - derivative) / 2 for power in (kappa, -kappa))
    return up + down if derivative == 1 else (kappa - 1) * up - (kappa + 1) * down


@quietly
def exp_kappa(y: Values, kappa: Values, derivative: int = 0, wrt: str = "y") -> Values:
    """The deformed exponential, (sqrt(1 + (kappa y)**2) + kappa y) ** (1 / kappa).

    It is the inverse of `ln_kappa`, and takes the same arguments, with `wrt` "y" or "kappa".
    """
    y, kappa = _checked(y, "y", kappa, derivative, wrt)
    u = undeform(y, kappa)
    if not derivative:
        return np.exp(u)
    # Differentiate y = sinh(kappa u) / kappa, whose slope in u is `root`.
    root = np.hypot(1, kappa * y)
    tanh = kappa * y / root
    if wrt == "y":
        slope, bend = 1 / root, -kappa * tanh / root**2
    else:
        once, twice = _in_kappa(u, kappa)
        slope = -once / root
        bend = -twice / root - tanh * slope * (2 * u + kappa * slope)
    return np.exp(u) * (slope if derivative == 1 else bend + slope**2)


def _checked(
    values: Values, name: str, kappa: Values, derivative: int, wrt: str
) -> tuple[Values, Values]:
    require_integer("derivative", derivative, 0, 2)
    require_choice("variable", wrt, (name, "kappa"))
    values, kappa = as_numbers(values, name), KAPPA.checked(kappa)
    common_shape({name: values.shape, "kappa": np.shape(kappa)})
    return values, kappa


def _in_kappa(u: Values, kappa: Values) -> tuple[Values, Values]:
    """The first two derivatives of ln_kappa(exp(u)) in kappa."""
    ratio, bend = elementwise(bends, kappa * u, results=2)
    return kappa * u**3 * bend, u**3 * (ratio - 2 * bend)
