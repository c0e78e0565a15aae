"""Finite mixtures of any laws."""

from collections.abc import Callable, Iterable
from dataclasses import field
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from skewkit.core.arrays import Array, frozen
from skewkit.core.errors import DataError
from skewkit.core.text import counted
from skewkit.distributions.base import (
    Distribution,
    Multivariate,
    Univariate,
    elements_at,
    quietly,
    shown,
)
from skewkit.distributions.parameters import Parameter, Values, common_shape
from skewkit.numerics.logs import log_mean, log_mean_probability

__all__ = ["Mixture"]

WEIGHTS = Parameter("weights", 0.0, 1.0, low_allowed=True, high_allowed=True)


class Mixture(Distribution):
    """Each draw comes from `components[k]` with probability `weights[..., k]`.

    The components are all univariate, or all multivariate of one dimension, and the mixture has
    the methods that they have. Any leading axes of `weights` broadcast with their parameters.
    """

    components: Any = field(kw_only=False)
    weights: Values = field(kw_only=False)

    def __new__(cls, components: Any, weights: Values) -> "Mixture":
        if not isinstance(components, list | tuple) or not components:
            raise DataError("components must be a list of at least one distribution.")
        for form, mixed in (Univariate, UnivariateMixture), (Multivariate, MultivariateMixture):
            if all(isinstance(each, form) and each.dim == components[0].dim for each in components):
                return object.__new__(mixed)
        raise DataError("components must all be distributions, with the same number of columns.")

    def __post_init__(self) -> None:
        components, weights = tuple(self.components), np.asarray(WEIGHTS.checked(self.weights))
        if weights.shape[-1:] != (len(components),):
            raise DataError(
                f"There must be a weight for each of {counted(len(components), 'component')}, "
                f"but weights has shape {weights.shape}."
            )
        total = weights.sum(axis=-1, keepdims=True)
        error = abs(total - 1).max(initial=0)
        if error > 1e-6:
            raise DataError(f"weights must add up to 1, not {total.flat[abs(total - 1).argmax()]}.")
        if error > 1e-14:
            weights = frozen(weights / total)
        shapes = {f"component {k}": each.batch_shape for k, each in enumerate(components)}
        batch_shape = common_shape({"rows of weights": weights.shape[:-1], **shapes})
        vars(self).update(components=components, weights=weights, _batch_shape=batch_shape)

    def type_name(self) -> str:
        return "Mixture"

    def __repr__(self) -> str:
        lines = "".join(f"    {each!r},\n" for each in self.components)
        return f"Mixture([\n{lines}], weights={shown(self.weights)})"

    if TYPE_CHECKING:  # `__new__` always picks a subclass that has these.

        def _points(self, *given: Any, **named: Any) -> Array: ...
        def _cdf(self, x: Array) -> Array: ...
        def _mean(self) -> Array: ...

    @property
    def dim(self) -> int:
        return self.components[0].dim

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return vars(self)["_batch_shape"]

    @quietly
    def posterior(self, x: Values) -> Array:
        """The probability that each point came from each component, along a new last axis."""
        x = self._points(x)
        logs = self._component_logs(x)
        if (logs.max(axis=-1) < -1e24).any():
            logs = self._component_logs(self._pulled_in(x, logs))
        shares = np.exp(logs - logs.max(axis=-1, keepdims=True)) * self.weights
        return shares / shares.sum(axis=-1, keepdims=True)

    def _component_logs(self, x: Array) -> Array:
        own = (each._map(type(each)._logpdf, x) for each in self.components)
        logs = np.stack(np.broadcast_arrays(*own), axis=-1)
        return np.where(self.weights > 0, logs, -np.inf)

    def _pulled_in(self, x: Array, logs: Array) -> Array:
        """Move points whose log densities are too vast to compare back towards the components.

        They stay a trillion widths away, where the same component has long since won.
        """
        centre, width = self._anchor()
        offset = np.nan_to_num(x - centre, nan=np.nan)
        shrink = np.minimum(1, 1e12 * width / abs(offset))
        lost = logs.max(axis=-1) < -1e24
        if isinstance(self, Multivariate):
            shrink, lost = shrink.min(axis=-1, keepdims=True), lost[..., None]
        return np.where(lost, centre + offset * shrink, x)

    def _anchor(self) -> tuple[Values, Values]:
        anchors = [each._anchor() for each in self.components]
        centre = sum(middle for middle, _ in anchors) / len(anchors)
        return centre, reduce(np.maximum, (abs(middle - centre) + w for middle, w in anchors))

    def _shares(self) -> list[Array]:
        return list(np.moveaxis(self.weights, -1, 0))

    def _average(self, values: Iterable[Values], axes: int = 0) -> Array:
        """The weighted sum of one value per component, each with `axes` axes of its own."""
        shares = (share.reshape(share.shape + (1,) * axes) for share in self._shares())
        terms = (np.where(w > 0, w * value, 0.0) for w, value in zip(shares, values, strict=True))
        return reduce(np.add, terms)

    def _logpdf(self, x: Array) -> Array:
        return log_mean([each._logpdf(x) for each in self.components], self._shares())

    def _draw(self, generator: np.random.Generator, size: tuple[int, ...]) -> Array:
        edges = np.cumsum(self.weights, axis=-1)
        labels = (generator.random((*size, 1)) * edges[..., -1:] >= edges[..., :-1]).sum(axis=-1)
        draws = np.empty((labels.size, self.dim) if isinstance(self, Multivariate) else labels.size)
        for label, each in enumerate(self.components):
            chosen = np.flatnonzero(labels == label)
            law = each._select(size, chosen) if each.batch_shape else each
            draws[chosen] = law._draw(generator, chosen.shape)
        return draws.reshape(size + draws.shape[1:])

    def _mapped(self, change: Callable[[Any], Distribution], weights: Array) -> Any:
        return Mixture([change(each) for each in self.components], weights)

    def _select(self, shape: tuple[int, ...], chosen: Array) -> Any:
        if not self.batch_shape:
            return self
        weights = [elements_at(share, shape, chosen) for share in self._shares()]
        return self._mapped(
            lambda each: each._select(shape, chosen) if each.batch_shape else each,
            np.stack(weights, axis=-1),
        )


class UnivariateMixture(Mixture, Univariate):
    """What `Mixture` gives for univariate components."""

    def _log_tail(self, x: Array, upper: bool) -> Array:
        tails = [each._log_tail(x, upper) for each in self.components]
        return log_mean_probability(tails, self._shares())

    def _moment(self, order: int, about: Values, unit: Values) -> Values:
        return self._average(each._moment(order, about, unit) for each in self.components)

    def _support(self) -> tuple[Values, Values]:
        low, high = np.array(np.inf), np.array(-np.inf)
        for each, share in zip(self.components, self._shares(), strict=True):
            first, last = each._support()
            low = np.minimum(low, np.where(share > 0, first, np.inf))
            high = np.maximum(high, np.where(share > 0, last, -np.inf))
        return low, high

    def _mode_grid(self, axes: int) -> Array:
        grids = [each._mode_grid(axes) for each in self.components]
        rest = np.broadcast_shapes((1,) * axes, self.batch_shape)
        return np.concatenate([np.broadcast_to(grid, (len(grid), *rest)) for grid in grids])


class MultivariateMixture(Mixture, Multivariate):
    """What `Mixture` gives for multivariate components."""

    def _cdf(self, x: Array) -> Array:
        return np.minimum(1, self._average(each._cdf(x) for each in self.components))

    def _mean(self) -> Array:
        return self._average((each._mean() for each in self.components), axes=1)

    def _cov(self) -> Array:
        mean = self._mean()

        def about_mean(each: Multivariate) -> Array:
            gap = each._mean() - mean
            return each._cov() + gap[..., :, None] * gap[..., None, :]

        return self._average(map(about_mean, self.components), axes=2)

    def _marginal(self, chosen: list[int]) -> Distribution:
        return self._mapped(lambda each: each._marginal(chosen), self.weights)

    def _affine(self, matrix: Array, offset: Values) -> Distribution:
        return self._mapped(lambda each: each._affine(matrix, offset), self.weights)
