"""The lognormal law, and the kappa-lognormal of Hristopulos, Baxevani and Kaniadakis."""

import numpy as np

from skewkit.core.errors import require_choice, require_integer
from skewkit.distributions.base import quietly
from skewkit.distributions.normal import Normal
from skewkit.distributions.parameters import SCALE, Parameter, Values, as_numbers, common_shape
from skewkit.distributions.warped import WarpedLaw
from skewkit.distributions.warps import KAPPA, KappaWarp, LogWarp
from skewkit.numerics.elementwise import elementwise
from skewkit.numerics.kappa import bends, deform, undeform

__all__ = ["KappaLognormal", "Lognormal"]

MU = Parameter("mu", typical=(-0.5, 1.5))
SIGMA = Parameter("sigma", low=0.0, typical=(0.3, 0.8))


class Lognormal(WarpedLaw):
    """The law of exp(Y), where Y is normal with mean `mu` and standard deviation `sigma`."""

    family = "lognormal"
    parameters = (MU, SIGMA)
    mu: Values = 0.0
    sigma: Values = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._view(Normal(loc=self.mu, scale=self.sigma), LogWarp())


class KappaLognormal(WarpedLaw):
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
