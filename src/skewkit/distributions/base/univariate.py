"""The methods of a law of one column."""

import math
from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError, require_integer
from skewkit.distributions.base.distribution import Distribution, quietly
from skewkit.distributions.parameters import Values, as_numbers, common_shape
from skewkit.numerics.blocks import pieces
from skewkit.numerics.elementwise import patched
from skewkit.numerics.modes import find_modes
from skewkit.numerics.quantiles import TABLE_SHARES, interpolate_quantiles, invert_tail
from skewkit.numerics.threads import in_parallel

_SEARCHED_TOGETHER = 512


class Univariate(Distribution):
    """A law of one column. Parameters broadcast against each other and against arguments."""

    def __post_init__(self) -> None:
        super().__post_init__()
        shapes = {k: v.shape for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        vars(self)["_batch_shape"] = common_shape(shapes) if shapes else ()

    @property
    def dim(self) -> int:
        return 1

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return vars(self)["_batch_shape"]

    @quietly
    def logcdf(self, x: Values) -> Values:
        """log P(X <= x)."""
        return self._map(lambda law, at: law._log_tail(at, upper=False), self._points(x))

    @quietly
    def logsf(self, x: Values) -> Values:
        """log P(X > x)."""
        return self._map(lambda law, at: law._log_tail(at, upper=True), self._points(x))

    @quietly
    def sf(self, x: Values) -> Values:
        """P(X > x), accurate however small it is."""
        return self._map(lambda law, at: law._tail(at, upper=True), self._points(x))

    @quietly
    def hazard(self, x: Values) -> Values:
        """The density divided by P(X > x)."""
        return self._map(lambda law, at: np.exp(law._log_hazard(at)), self._points(x))

    @quietly
    def ppf(self, q: Values) -> Values:
        """The value with probability `q` below it; NaN if `q` is outside [0, 1]."""
        return self._map(lambda law, at: law._quantile(at, upper=False), self._points(q, "q"))

    @quietly
    def isf(self, q: Values) -> Values:
        """The value with probability `q` above it; NaN if `q` is outside [0, 1]."""
        return self._map(lambda law, at: law._quantile(at, upper=True), self._points(q, "q"))

    def median(self) -> Values:
        return self.ppf(0.5)

    def interval(self, confidence: Values) -> tuple[Values, Values]:
        """The ends of the interval that holds `confidence` and leaves equal tails."""
        confidence = self._points(confidence, "confidence")
        if (outside := (confidence < 0) | (confidence > 1)).any():
            raise DataError(f"confidence must be from 0 to 1, not {confidence[outside][0]:g}.")
        tail = (1 - confidence) / 2
        return self.ppf(tail), self.isf(tail)

    def support(self) -> tuple[Values, Values]:
        """The lowest and highest possible values."""
        low, high = self._support()
        return self._each(low)[()], self._each(high)[()]

    @quietly
    def moment(self, order: int) -> Values:
        """E[X ** order]. One that diverges is inf if `order` is even, and NaN if it is odd."""
        return self._each(self._moment(require_integer("order", order, 0, 100), 0.0, 1.0))[()]

    @quietly
    def var(self) -> Values:
        """The variance: inf if it diverges, and NaN if there is no mean."""
        return self._each(np.square(self._moment_unit()) * self._central_moment(2))[()]

    @quietly
    def std(self) -> Values:
        return self._each(self._moment_unit() * np.sqrt(self._central_moment(2)))[()]

    @quietly
    def skewness(self) -> Values:
        """The third central moment over the cube of the standard deviation."""
        return self._each(self._central_moment(3) / self._central_moment(2) ** 1.5)[()]

    @quietly
    def kurtosis(self) -> Values:
        """The excess kurtosis, which is 0 for a normal law."""
        return self._each(self._central_moment(4) / self._central_moment(2) ** 2 - 3)[()]

    @quietly
    def modes(self) -> Array:
        """Every local maximum of the density, in rising order along a new first axis.

        Where the laws of a batch differ in their number of modes, NaN fills the rest.
        """
        return np.empty((1, *self.batch_shape)) if 0 in self.batch_shape else self._modes()

    @quietly
    def mode(self) -> Values:
        """The highest of the modes, or the first of several that are equally high."""
        modes = self.modes()
        if len(modes) == 1:
            return modes[0]
        heights = np.fmax(self._logpdf(modes), -np.inf)
        highest = (heights >= heights.max(axis=0) - 1e-12).argmax(axis=0)
        return np.take_along_axis(modes, highest[None], axis=0)[0]

    def to_scipy(self) -> Any:
        """The same law as a frozen `scipy.stats.rv_continuous`, for scipy's own tools."""
        from skewkit.distributions.base.scipy_view import ScipyView

        return ScipyView(self).frozen()

    @abstractmethod
    def _log_tail(self, x: Array, upper: bool) -> Array:
        """log P(X > x) if `upper`, else log P(X <= x)."""

    @abstractmethod
    def _moment(self, order: int, about: Values, unit: Values) -> Values:
        """E[((X - about) / unit) ** order]."""

    def _support(self) -> tuple[Values, Values]:
        return -np.inf, np.inf

    def _tail(self, x: Array, upper: bool) -> Array:
        return np.exp(self._log_tail(x, upper))

    def _cdf(self, x: Array) -> Array:
        return self._tail(x, upper=False)

    def _log_hazard(self, x: Array) -> Array:
        return self._logpdf(x) - self._log_tail(x, upper=True)

    def _mean(self) -> Array:
        return self._each(self._moment(1, 0.0, 1.0))

    def _moment_unit(self) -> Values:
        """A width in which to measure central moments, so that no power overflows."""
        return self._anchor()[1]

    def _central_moment(self, order: int) -> Values:
        return self._moment(order, self._mean(), self._moment_unit())

    def _quantile(self, q: Array, upper: bool) -> Array:
        if q.size > 3 * len(TABLE_SHARES) and not self.batch_shape:
            guess = interpolate_quantiles(*self._quantile_table, q, upper)
            guess = patched(guess, np.isnan(guess), lambda q: self._rough_quantile(q, upper), q)
        else:
            guess = np.asarray(self._rough_quantile(q, upper))
            if self._rough_is_exact(q):
                return guess
        q = np.broadcast_to(q, np.broadcast_shapes(q.shape, self.batch_shape))

        def evaluate(x: Array, chosen: Array, side: bool) -> tuple[Array, Array]:
            law = self._select(q.shape, chosen) if self.batch_shape else self
            return law._log_tail(x, side), law._logpdf(x)

        return invert_tail(evaluate, q, upper, self._support(), self._anchor(), guess)

    def _rough_quantile(self, q: Array, upper: bool) -> Values:
        """Where the search for quantiles sets out, or NaN if no formula is nearly right.

        A `LocationScale` family is asked only about its standard law.
        """
        return np.nan

    def _rough_is_exact(self, q: Array) -> bool:
        """Whether that formula is known to be good to 1e-12 at all of `q`."""
        return False

    @cached_property
    def _quantile_table(self) -> tuple[Array, Array]:
        points = self._quantile(TABLE_SHARES, upper=False)
        return points, self._logpdf(points)

    def _draw(self, generator: np.random.Generator, size: tuple[int, ...]) -> Array:
        return np.asarray(self.ppf(generator.random(size)))

    def _modes(self) -> Array:
        """A search holds hundreds of points for each law, so a long batch goes in chunks."""
        shape, size = self.batch_shape, math.prod(self.batch_shape)
        if size <= _SEARCHED_TOGETHER:
            return self._searched_modes()
        chunks = pieces(size, _SEARCHED_TOGETHER)
        found = in_parallel(quietly(lambda at: self._piece(shape, at)._searched_modes()), chunks)
        modes = np.full((max(map(len, found)), size), np.nan)
        for chunk, own in zip(chunks, found, strict=True):
            modes[: len(own), chunk] = own
        return modes.reshape(-1, *shape)

    def _searched_modes(self) -> Array:
        return find_modes(self._logpdf, self._mode_grid(len(self.batch_shape)))

    def _mode_grid(self, axes: int) -> Array:
        """Points along a first axis, ahead of `axes` others, close enough to part the modes.

        They are a few quantiles, with steps between that are geometric in the tails.
        """
        odds = np.sinh(np.linspace(-4, 4, 26)).reshape(-1, *[1] * axes)
        knots = np.arcsinh(np.nan_to_num(self._quantile(1 / (1 + np.exp(-odds)), upper=False)))
        shares = np.arange(16).reshape(-1, *[1] * axes) / 16
        between = knots[:-1, None] * (1 - shares) + knots[1:, None] * shares
        return np.sinh(np.concatenate([*between, knots[-1:]]))

    def _points(self, x: Values, label: str = "x") -> Array:
        points = as_numbers(x, label)
        if self.batch_shape:
            common_shape({label: points.shape, "parameters": self.batch_shape})
        return points

    def _each(self, value: Values) -> Array:
        return np.full(self.batch_shape, value, dtype=float)
