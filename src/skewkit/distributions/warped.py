"""A law seen through a rising warp."""

from dataclasses import field
from functools import cached_property
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.distributions.base import Univariate, binomial_terms
from skewkit.distributions.mixture import Mixture
from skewkit.distributions.normal import Normal
from skewkit.distributions.parameters import Values, common_shape
from skewkit.distributions.warped_moments import anchored_moments, latent_anchor
from skewkit.distributions.warps import KappaWarp, LogWarp, Warp
from skewkit.numerics import kappa_normal
from skewkit.numerics.elementwise import elementwise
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

    @cached_property
    def _lowest(self) -> Array:
        return self._warp.inverse(-np.inf)

    def _latent(self, x: Array) -> Array:
        return np.where(x < self._lowest, -np.inf, self._warp.forward(x))

    def _logpdf(self, x: Array) -> Array:
        latent = self._base._logpdf(self._latent(x))
        return np.where(latent == -np.inf, latent, latent + self._warp.log_slope(x))

    def _log_tail(self, x: Array, upper: bool) -> Array:
        return self._base._log_tail(self._latent(x), upper)

    def _tail(self, x: Array, upper: bool) -> Array:
        return self._base._tail(self._latent(x), upper)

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

    def _anchor(self) -> tuple[Values, Values]:
        centre, width = latent_anchor(self._base, self._warp)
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
        peaks = find_modes(lambda y: base._logpdf(y) - warp.log_inverse_slope(y), grid)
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
        return [1.0, *anchored_moments(self._base, self._warp, self.batch_shape, order)]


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


def _shifted(moments: list[Values], shift: Values, scale: Values) -> Values:
    """E[(shift + scale * Z) ** order], from the moments of Z up to that order."""
    terms = binomial_terms(len(moments) - 1, shift, scale)
    total = sum(term * moment for term, moment in zip(terms, moments, strict=True))
    total = np.where(np.isposinf(shift), np.inf, total)  # Even the median overflows.
    return np.where(np.isfinite(moments[-1]), total, moments[-1])
