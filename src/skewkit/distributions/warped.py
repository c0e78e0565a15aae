"""A law seen through a rising warp."""

import math
from dataclasses import field
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.distributions.base import Univariate, binomial_terms
from skewkit.distributions.mixture import Mixture
from skewkit.distributions.normal import Normal, UnivariateNormalTails
from skewkit.distributions.parameters import Values, common_shape
from skewkit.distributions.warps import KappaWarp, LogWarp, Warp
from skewkit.numerics import kappa_normal
from skewkit.numerics.elementwise import elementwise
from skewkit.numerics.integrals import log_integral
from skewkit.numerics.modes import find_modes

__all__ = ["Warped"]


class WarpedLaw(Univariate):
    """The formulas of `Warped`, which a family shares by naming its base and warp in `_view`."""

    @property
    def _base(self) -> Univariate:
        return vars(self)["_parts"][0]

    @property
    def _warp(self) -> Warp:
        return vars(self)["_parts"][1]

    def _view(self, base: Univariate, warp: Warp) -> None:
        shapes = {name: np.shape(value) for name, value in warp.state().items()}
        batch_shape = common_shape({"law": base.batch_shape, **shapes})
        vars(self).update(_parts=(base, warp), _batch_shape=batch_shape)

    def _latent(self, x: Array) -> Array:
        return np.where(x < self._warp.inverse(-np.inf), -np.inf, self._warp.forward(x))

    def _logpdf(self, x: Array) -> Array:
        latent = self._base._logpdf(self._latent(x))
        return np.where(latent == -np.inf, latent, latent + self._warp.log_slope(x))

    def _log_tail(self, x: Array, upper: bool) -> Array:
        return self._base._log_tail(self._latent(x), upper)

    def _log_hazard(self, x: Array) -> Array:
        latent = self._base._log_hazard(self._latent(x))
        return np.where(latent == -np.inf, latent, latent + self._warp.log_slope(x))

    def _quantile(self, q: Array, upper: bool) -> Array:
        return np.asarray(self._warp.inverse(self._base._quantile(q, upper)))

    def _draw(self, generator: np.random.Generator, size: tuple[int, ...]) -> Array:
        return self._warp.inverse(self._base._draw(generator, size))

    def _support(self) -> tuple[Values, Values]:
        low, high = self._base._support()
        return self._warp.inverse(low), self._warp.inverse(high)

    def _latent_anchor(self) -> tuple[Values, Values]:
        centre, width = self._base._anchor()
        return np.maximum(centre, self._warp.pole), width

    def _anchor(self) -> tuple[Values, Values]:
        centre, width = self._latent_anchor()
        return self._warp.inverse(centre), np.exp(self._warp.log_rise(centre, width))

    def _mode_grid(self, axes: int) -> Array:
        return self._warp.inverse(self._base._mode_grid(axes))

    def _modes(self) -> Array:
        base, warp = self._base, self._warp
        if isinstance(base, Normal) and isinstance(warp, LogWarp):
            return warp.inverse(base.loc - np.log(warp.base) * np.square(base.scale))[None]
        if isinstance(base, Normal) and isinstance(warp, KappaWarp):
            mu = self._each(base.loc)
            found = elementwise(kappa_normal.latent_modes, mu, base.scale, warp.kappa, results=2)
            return warp.inverse(found[: 1 if np.isnan(found[1]).all() else 2])
        return super()._modes()

    def _searched_modes(self) -> Array:
        """The peaks on the base's own scale. The warp's pole counts only if there is no other."""
        base, warp, width = self._base, self._warp, self._base._anchor()[1]
        grid = base._mode_grid(len(self.batch_shape))
        grid = np.broadcast_to(grid, (len(grid), *self.batch_shape))
        grid = np.maximum(grid, warp.pole + 1e-9 * width)
        peaks = find_modes(lambda y: base._logpdf(y) - warp.log_rise(y, 1e-12 * width), grid)
        pole = grid.min(axis=0)
        peaks = np.sort(np.where(abs(peaks - pole) < 1e-3 * width, np.nan, peaks), axis=0)
        peaks[0] = np.where(np.isnan(peaks[0]), warp.pole, peaks[0])
        return warp.inverse(peaks[~np.isnan(peaks).reshape(len(peaks), -1).all(axis=1)])

    def _moment(self, order: int, about: Values, unit: Values) -> Values:
        base: Any = self._base
        if isinstance(base, Mixture):
            parts = (Warped(each, self._warp) for each in base.components)
            return base._average(each._moment(order, about, unit) for each in parts)
        centre, width = self._anchor()
        return _shifted(self._anchored_moments(order), (centre - about) / unit, width / unit)

    def _central_moment(self, order: int) -> Values:
        if isinstance(self._base, Mixture):
            mean = self._mean()
            return np.where(mean == np.inf, mean, self._moment(order, mean, self._anchor()[1]))
        moments = self._anchored_moments(order)
        return _shifted(moments, -moments[1], 1.0)

    def _anchored_moments(self, order: int) -> list[Values]:
        """The moments up to `order` about the anchor, in units of its width."""
        base, warp = self._base, self._warp
        centre, width = base._anchor()
        if order <= 2 and isinstance(base, UnivariateNormalTails) and isinstance(warp, LogWarp):
            first, second = _log_skew_normal(np.log(warp.base) * width, base._normal_shares()[0])
        elif order <= 2 and isinstance(base, Normal) and isinstance(warp, KappaWarp):
            kernel = kappa_normal.relative_moments
            first, second = elementwise(kernel, centre, width, warp.kappa, results=2)
        else:
            return [1.0, *(self._integrated(power) for power in range(1, order + 1))]
        unit = np.exp(warp.log_rise(centre, -np.inf) - warp.log_rise(centre, width))
        unit = np.where(first == np.inf, 1.0, unit)  # It may have underflowed.
        moments: list[Values] = [1.0, self._each(first * unit), self._each(second * unit * unit)]
        if len(extreme := np.flatnonzero(~(self._each(second) > 1e-290))):
            law = self._select(self.batch_shape, extreme)
            for power in range(1, order + 1):
                np.put(moments[power], extreme, law._integrated(power))
        return moments[: order + 1]

    def _integrated(self, power: int) -> Array:
        """One anchored moment, by quadrature on each side of the anchor."""
        shape, base = self.batch_shape, self._base
        centre, width = (self._each(each) for each in self._latent_anchor())
        raised = centre - base._anchor()[0]
        if "loc" in (state := base.state()):  # A narrow law keeps its digits near 0.
            base = type(base)(**state | {"loc": 0.0})
        origin, log_unit = base._anchor()[0] + raised, self._warp.log_rise(centre, width)

        def integrand(distance: Array, side: Array, places: Array) -> Array:
            chosen, step = places.astype(int), side * distance
            rise = self._warp._select(shape, chosen).log_rise(centre.flat[chosen], step)
            density = base._select(shape, chosen)._logpdf(origin.flat[chosen] + step)
            return power * (rise - np.ravel(log_unit)[chosen]) + density

        places, total = np.arange(centre.size).reshape(shape), 0.0
        for side, end in zip((-1, 1), base._support(), strict=True):
            far, further = (integrand(width * by, np.array(side), places) for by in (1e40, 1e80))
            diverges = further - far > (1 + 1e-9) * math.log(1e-40)
            length = np.where(diverges, width, np.maximum(side * (end - origin), 0))
            part = np.exp(log_integral(integrand, width, length, side, places))
            total = total + side**power * np.where(diverges, np.inf, part)
        return np.asarray(total)


class Warped(WarpedLaw):
    """The law of X when `warp.forward(X)` follows `base`, as predictions on the data's scale do.

    A moment that the warp makes diverge is inf, as the mean is under a log warp of a t.

    Args:
        base: Any univariate law, mixtures included. Its parameters broadcast.
        warp: A `LogWarp`, `KappaWarp` or `SqrtWarp`.
    """

    base: Univariate = field(kw_only=False)
    warp: Warp = field(kw_only=False)

    def __post_init__(self) -> None:
        if not isinstance(self.base, Univariate) or not isinstance(self.warp, Warp):
            raise DataError("Warped takes a univariate law and a warp, such as LogWarp().")
        self._view(self.base, self.warp)


def _log_skew_normal(scale: Values, folded: Values) -> tuple[Values, Values]:
    """The mean and the mean square of expm1(scale Z), for a skew-normal Z."""
    from scipy.special import erf, log_ndtr

    def log_generating(at: Values) -> Values:
        z = folded * at
        tilt = np.where(z > -1, np.log1p(erf(z / math.sqrt(2))), log_ndtr(z) + math.log(2))
        return at * at / 2 + tilt

    once, twice = log_generating(scale), log_generating(2 * scale)
    return np.expm1(once), np.expm1(once) ** 2 + np.exp(2 * once) * np.expm1(twice - 2 * once)


def _shifted(moments: list[Values], shift: Values, scale: Values) -> Values:
    """E[(shift + scale * Z) ** order], from the moments of Z up to that order."""
    terms = binomial_terms(len(moments) - 1, shift, scale)
    total = sum(term * moment for term, moment in zip(terms, moments, strict=True))
    total = np.where(np.isposinf(shift), np.inf, total)  # Even the median overflows.
    return np.where(np.isfinite(moments[-1]), total, moments[-1])
