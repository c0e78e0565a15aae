"""The standard bimodal power law, of density k(power) f(y) F(|y|) ** (power - 1).

f and F belong to a `Symmetric` base. Every formula holds at power 0, and arguments broadcast.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.elementary import LOG_2
from skewkit.numerics.integrals import log_integral
from skewkit.numerics.symmetric import Symmetric


def _mean_decay(x: Any) -> Array:
    """(1 - exp(-x)) / x, which is 1 at 0."""
    x = np.maximum(x, 1e-300)
    return -np.expm1(-x) / x


def log_constant(power: Any) -> Array:
    """log k, where k = power / (2 (1 - 2 ** -power))."""
    return -np.log(2 * LOG_2 * _mean_decay(power * LOG_2))


def logpdf(base: Symmetric, y: Array, power: Any) -> Array:
    log_pdf, _, log_cdf, _ = base.evaluate(abs(y))
    return log_constant(power) + log_pdf + (power - 1) * log_cdf


def outward_slope(base: Symmetric, h: Array, power: Any) -> Array:
    """The slope of `logpdf` at h >= 0; at 0, that on the right of the kink."""
    _, pdf_slope, _, cdf_slope = base.evaluate(np.maximum(h, 1e-300))
    return pdf_slope + (power - 1) * cdf_slope


def log_shortfall(base: Symmetric, z: Array, power: Any) -> Array:
    """log((1 - F(z) ** power) / power), even where 1 - F(z) underflows."""
    deficit, log_sf = -base.logcdf(z), base.logsf(z)
    return np.where(log_sf < -40, log_sf, np.log(deficit)) + np.log(_mean_decay(power * deficit))


def log_tail(base: Symmetric, h: Array, power: Any) -> Array:
    """log P(Y > h), for h >= 0."""
    return log_constant(power) + log_shortfall(base, h, power)


def central(base: Symmetric, h: Array, power: Any) -> Array:
    """P(|Y| < h)."""
    rise = np.log1p(base.central(h))
    return (
        2 * np.exp(log_constant(power) + power * base.logcdf(h)) * rise * _mean_decay(power * rise)
    )


def quantile(base: Symmetric, q: Array, power: Any) -> Array:
    """The value with probability `q` below it, for draws: tails stop at 1e-30."""
    power = np.maximum(power, 1e-100)
    beyond = np.maximum(2 * np.minimum(q, 1 - q), 1e-30)
    log_cdf = np.log1p(beyond * np.expm1(-power * LOG_2)) / power
    return np.copysign(base.quantile(np.maximum(log_cdf, -LOG_2)), q - 0.5)


def log_absolute_moment(base: Symmetric, power: float, order: int) -> Array:
    """log E[|Y| ** order], for an order below the base's df."""
    return LOG_2 + log_half_moment(base, power, order, np.zeros_like, 0.0, 0.0)


def log_half_moment(
    base: Symmetric,
    power: float,
    order: int,
    log_weight: Callable[[Array], Array],
    offset: Any,
    shape: Any,
) -> Array:
    """log E[Y ** order * weight(offset + shape Y); Y > 0].

    The weight may have a step or a kink at 0. The range is cut there, and each piece is measured
    from its own end, so that no detail is lost to rounding.
    """

    def integrand(v: Array, start: Array, argument: Array, way: Array, shape: Array) -> Array:
        y = start + way * v
        return order * np.log(y) + logpdf(base, y, power) + log_weight(argument + way * shape * v)

    step = -np.divide(offset, shape)
    cut = (step > 0) & (step < 1e200)
    width = 1 / (1 + abs(shape))
    pieces = (
        (np.where(cut, step / 2, np.inf), 0.0, offset, 1.0),
        (np.where(cut, np.inf, 0.0), step, 0.0, 1.0),
        (np.where(cut, step / 2, 0.0), step, 0.0, -1.0),
    )
    total = np.array(-np.inf)
    for length, *origin in pieces:
        if length.any():
            total = log_integral(integrand, width, length, *origin, shape, added_to=total)
    return np.broadcast_to(total, np.shape(step))
