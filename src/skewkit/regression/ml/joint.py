"""Predictions of several responses at once: one multivariate law for each row."""

from dataclasses import replace
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.distributions.base import Multivariate
from skewkit.distributions.parameters import Values
from skewkit.regression.responses import on_data_scale


def placed(errors: Any, shift: Array, stretch: Array) -> Any:
    """The univariate law of shift + stretch * errors."""
    scale = errors.scale if (stretch == 1).all() else errors.scale * stretch
    return replace(errors, loc=shift + stretch * errors.loc, scale=scale)


class JointPrediction(Multivariate):
    """In row i, the responses are shift[i] + stretch[i] * errors, each seen through its warp.

    `marginal(k)` is the univariate law of outcome k in every row. `pdf`, `cdf` and `rvs` are
    joint; `mean`, `var`, `median`, `ppf`, `interval` and `sf` are outcome by outcome, with
    results (rows, outcomes).
    """

    errors: Any
    shift: Array
    stretch: Array
    warps: tuple[Any, ...]

    def __post_init__(self) -> None:
        if np.shape(self.shift) != (len(self.stretch), self.dim) or self.errors.dim != self.dim:
            raise DataError("A prediction's rows and errors do not match in size.")

    @property
    def dim(self) -> int:
        return len(self.warps)

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return self.stretch.shape

    def median(self) -> Array:
        return self.ppf(0.5)

    def ppf(self, q: Values) -> Array:
        return self._by_outcome("ppf", q)

    def interval(self, confidence: float) -> tuple[Array, Array]:
        lower, upper = self._by_outcome("interval", confidence)
        return lower, upper

    def sf(self, x: Values) -> Array:
        """The chance that each outcome exceeds its limit in `x`."""
        limits = self._points(np.full(self.dim, x) if np.ndim(x) == 0 else x)
        return np.stack([self.marginal(k).sf(limits[..., k]) for k in range(self.dim)], axis=-1)

    def var(self) -> Array:
        return self._by_outcome("var")

    def _by_outcome(self, method: str, *args: Any) -> Array:
        laws = map(self.marginal, range(self.dim))
        return np.stack([getattr(law, method)(*args) for law in laws], axis=-1)

    def _marginal(self, chosen: list[int]) -> Any:
        errors, warps = self.errors.marginal(chosen), tuple(self.warps[k] for k in chosen)
        if len(chosen) > 1:
            return replace(self, errors=errors, shift=self.shift[:, chosen], warps=warps)
        return on_data_scale(placed(errors, self.shift[:, chosen[0]], self.stretch), warps[0])

    def _errors_at(self, x: Array) -> Array:
        latent = x.copy()
        for k, warp in enumerate(self.warps):
            if warp:
                latent[..., k] = np.where(
                    x[..., k] < warp.inverse(-np.inf), -np.inf, warp.forward(x[..., k])
                )
        return (latent - self.shift) / self.stretch[:, None]

    def _logpdf(self, x: Array) -> Array:
        latent = self.errors.logpdf(self._errors_at(x)) - self.dim * np.log(self.stretch)
        slopes = sum(warp.log_slope(x[..., k]) for k, warp in enumerate(self.warps) if warp)
        return np.where(latent == -np.inf, latent, latent + slopes)

    def _cdf(self, x: Array) -> Array:
        return self.errors.cdf(self._errors_at(x))

    def _mean(self) -> Array:
        return self._by_outcome("mean")

    def _cov(self) -> Array:
        if any(self.warps):
            raise DataError("Transformed responses have no covariance in closed form; use rvs.")
        return self.stretch[:, None, None] ** 2 * self.errors.cov()

    def _draw(self, generator: np.random.Generator, size: tuple[int, ...]) -> Array:
        draws = self.shift + self.stretch[:, None] * self.errors.rvs(size, generator)
        for k, warp in enumerate(self.warps):
            if warp:
                draws[..., k] = warp.inverse(draws[..., k])
        return draws
