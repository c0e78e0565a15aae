"""The moments of a warped law about its anchor, in units of the anchor's width.

There are three ways, each slower and more general than the last. Each leaves NaN for the laws of
a batch that it cannot serve.
"""

import math
from functools import cache, partial
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.distributions.base import LocationScale, Univariate, quietly
from skewkit.distributions.normal import Normal, UnivariateNormalTails
from skewkit.distributions.parameters import Values
from skewkit.distributions.warps import KappaWarp, LogWarp, Warp
from skewkit.numerics import kappa_normal
from skewkit.numerics.blocks import pieces
from skewkit.numerics.elementwise import elementwise, patched
from skewkit.numerics.integrals import log_integral
from skewkit.numerics.threads import in_parallel

_TOGETHER = 256  # Laws in one quadrature.
_REACH = 9.0  # Standard deviations beyond which a normal tail adds nothing.
_ACCURACY = 33.0  # The fixed rule's error is about exp(-_ACCURACY).
_MOST_NODES = 768


def latent_anchor(base: Univariate, warp: Warp) -> tuple[Values, Values]:
    """The base's anchor, raised if need be to where the warp begins."""
    centre, width = base._anchor()
    return np.maximum(centre, warp.pole), width


def anchored_moments(base: Univariate, warp: Warp, shape: tuple[int, ...], order: int) -> Array:
    """(order, *shape): the moments from the first up to `order`, for a batch of that shape."""
    moments = np.full((order, *shape), np.nan)
    for moment, found in zip(moments[:, None], _by_formula(base, warp, order), strict=False):
        moment[:] = found
    flat = moments.reshape(order, math.prod(shape))

    @quietly
    def fill(chosen: Array) -> None:
        for way in _by_fixed_rule, _by_adaptive_rule:
            if len(chosen):
                laws = base._select(shape, chosen), warp._select(shape, chosen)
                flat[:, chosen] = way(*laws, len(chosen), order) + _from_below_pole(*laws, order)
                chosen = chosen[np.isnan(flat[:, chosen]).any(axis=0)]

    missing = np.flatnonzero(np.isnan(flat).any(axis=0))
    in_parallel(fill, [missing[piece] for piece in pieces(len(missing), _TOGETHER)])
    return moments


def _by_formula(base: Univariate, warp: Warp, order: int) -> list[Values]:
    """The first two moments of a log-skew-normal or a kappa-lognormal law."""
    centre, width = base._anchor()
    if order <= 2 and isinstance(base, UnivariateNormalTails) and isinstance(warp, LogWarp):
        first, second = _log_skew_normal(np.log(warp.base) * width, base._normal_shares()[0])
    elif order <= 2 and isinstance(base, Normal) and isinstance(warp, KappaWarp):
        kernel = kappa_normal.relative_moments
        first, second = elementwise(kernel, centre, width, warp.kappa, results=2)
    else:
        return []
    unit = np.exp(warp.log_rise(centre, -np.inf) - warp.log_rise(centre, width))
    unit = np.where(first == np.inf, 1.0, unit)  # It may have underflowed.
    unit = np.where(second > 1e-290, unit, np.nan)
    return [first * unit, second * unit * unit]


def _log_skew_normal(scale: Values, folded: Values) -> tuple[Values, Values]:
    """The mean and the mean square of expm1(scale Z), for a skew-normal Z."""
    from scipy.special import erf, log_ndtr

    def log_generating(at: Values) -> Values:
        z = folded * at
        tilt = np.where(z > -1, np.log1p(erf(z / math.sqrt(2))), log_ndtr(z) + math.log(2))
        return at * at / 2 + tilt

    once, twice = log_generating(scale), log_generating(2 * scale)
    return np.expm1(once), np.expm1(once) ** 2 + np.exp(2 * once) * np.expm1(twice - 2 * once)


def _from_below_pole(base: Univariate, warp: Warp, order: int) -> Values:
    """What the rules leave out: every y below the warp's pole stands for the same x."""
    if np.all(warp.pole == -np.inf):
        return 0.0
    centre, width = latent_anchor(base, warp)
    depth = warp.log_rise(centre, warp.pole - centre) - warp.log_rise(centre, width)
    powers = np.arange(1, order + 1)[:, None]
    chance = base._log_tail(np.asarray(warp.pole), upper=False)
    return (-1) ** powers * np.exp(chance + powers * depth)


def _by_fixed_rule(base: Any, warp: Warp, count: int, order: int) -> Values:
    """For normal tails: one Gauss-Legendre rule, with as many nodes as theory says are needed."""
    if not isinstance(base, UnivariateNormalTails) or order > 4:
        return np.nan
    centre, width = latent_anchor(base, warp)
    pole, steepness = (warp.pole - base.loc) / width, np.hypot(1, base._shape)
    left, right = (_REACH / np.where(side * base._shape < 0, steepness, 1) for side in (-1, 1))
    # The powers of x move the integrand's peak to the right.
    growth = (warp.log_rise(centre, 20 * width) - warp.log_rise(centre, 10 * width)) / 10
    growth = np.maximum(growth, width * isinstance(warp, KappaWarp)).clip(0.5)
    origin = np.maximum(pole, 0)
    low, high = np.maximum(pole, -left), np.hypot(origin, right) + order * growth
    # The error falls with the width of the strip about the real line in which all is smooth.
    bend = warp.kappa * width if isinstance(warp, KappaWarp) else 0.0
    strip = 1 / np.maximum(bend, steepness / math.sqrt(2 * _ACCURACY))
    needed = (high - low) * (_ACCURACY + (strip * steepness) ** 2 / 2) / (4 * strip) + 8
    # Far out in the right tail the density falls too steeply, and then underflows.
    served = (needed <= _MOST_NODES) & (origin < right / 2) & (high < 37)
    if not served.any():
        return np.nan
    nodes, weights = _gauss_legendre(32 * math.ceil(np.max(needed, where=served, initial=0) / 32))
    z = low + (high - low) * nodes
    terms = (high - low) * weights * np.exp(base._standard_logpdf(z))
    unit = warp.log_rise(centre, width)
    rises = np.copysign(np.exp(warp.log_rise(centre, width * (z - origin)) - unit), z - origin)
    moments = np.empty((order, count))
    for power in range(1, order + 1):
        terms = terms * rises
        moments[power - 1] = terms.sum(axis=0)
    return np.where(served & np.isfinite(moments), moments, np.nan)


@cache
def _gauss_legendre(count: int) -> tuple[Array, Array]:
    """Columns of nodes on (0, 1), and of their weights."""
    roots, weights = np.polynomial.legendre.leggauss(count)
    return (1 + roots[:, None]) / 2, weights[:, None] / 2


def _by_adaptive_rule(base: Any, warp: Warp, count: int, order: int) -> Array:
    """For any law: quadrature in logs on each side of the anchor, unless the moment diverges."""
    shape, places = (count,), np.arange(count)
    centre, width = (np.full(shape, each) for each in latent_anchor(base, warp))
    log_unit, origin = warp.log_rise(centre, width), centre
    if isinstance(base, LocationScale):  # A narrow law keeps its digits near 0.
        base, origin = type(base)(**base.state() | {"loc": 0.0}), centre - base.loc

    def integrand(distance: Array, side: Array, power: Array, places: Array) -> Array:
        chosen, step = places.astype(int), side * distance
        rise = warp._select(shape, chosen).log_rise(centre[chosen], step) - log_unit[chosen]
        return power * rise + base._select(shape, chosen)._logpdf(origin[chosen] + step)

    sides, powers = np.array([-1, 1])[:, None, None], np.arange(1, order + 1)[:, None]
    far, further = (integrand(width * by, sides, powers, places) for by in (1e40, 1e80))
    diverges = further - far > (1 + 1e-9) * math.log(1e-40)
    low, high = base._support()
    lengths = np.maximum([np.minimum(origin - low, centre - warp.pole), high - origin], 0)[:, None]
    parts = patched(
        np.where(diverges, np.inf, -np.inf),
        ~diverges.any(axis=0),
        partial(log_integral, integrand),
        *(width, lengths, sides, powers, places),
    )
    return (sides**powers * np.exp(parts)).sum(axis=0)
