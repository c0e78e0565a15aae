"""The joint posterior of the slant and the log precision.

The log evidence, less its value under normal errors, is smooth in both. It is interpolated on a
Chebyshev grid over a box that is moved, shrunk and refined until it holds the posterior. The
priors, one of which has a kink, are added exactly on a fine grid.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import TypeAlias

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.core.plain import Plain
from skewkit.numerics.blas import single_threaded_blas
from skewkit.regression.bayes.problem import Problem
from skewkit.regression.bayes.skewness import SLANT_LIMIT, from_slant, log_prior

#: Takes skewnesses and a row of log precisions for each, and gives a value for each pair.
Function: TypeAlias = Callable[[Array, Array], Array]

_DEPTH = 16.0  # A box reaches this far below the highest log density,
_EDGE = 12.0  # and must grow if an edge is not this far below.
_TOLERANCE = 0.008
_MOST_DEGREES = np.array([96, 64])
_FINE = 257
_REACH = 600.0  # Of the log precision.


def _spanning(ends: Array, count: int) -> Array:
    return ends[0] + (ends[1] - ends[0]) / max(count - 1, 1) * np.arange(count)


@cache
def _lobatto(degree: int) -> Array:
    return np.sin(np.pi * (np.arange(degree + 1) / degree - 0.5)) if degree else np.zeros(1)


def _chebyshev(places: Array, degree: int) -> Array:
    return np.cos(np.arccos(places.clip(-1, 1))[:, None] * np.arange(degree + 1))


@cache
def _to_series(degree: int) -> Array:
    return np.linalg.inv(_chebyshev(_lobatto(degree), degree))


@cache
def _evenly(count: int, degree: int) -> Array:
    return _chebyshev(np.linspace(-1, 1, count), degree)


@cache
def trapezoid(count: int) -> Array:
    """Weights that average over `count` evenly spaced points."""
    return np.convolve(np.ones(count - 1), [0.5, 0.5]) / (count - 1) if count > 1 else np.ones(1)


@dataclass(frozen=True, eq=False, repr=False)
class Surface(Plain):
    """A log density: a Chebyshev `series` on a `box`, plus a term along each fine axis.

    The first axis is the slant, though the density is that of the skewness. The second is the log
    precision. With normal errors the first has the one point 0.
    """

    box: Array
    series: Array
    by_slant: Array
    by_precision: Array

    def __post_init__(self) -> None:
        super().__post_init__()
        sizes = (self.box.shape, self.series.ndim, self.by_slant.ndim, self.by_precision.ndim)
        if sizes != ((2, 2), 2, 1, 1) or not 0 < self.by_slant.size * self.by_precision.size < 2e7:
            raise DataError("The posterior of the precision and skewness is damaged.")

    @cached_property
    def slants(self) -> Array:
        return _spanning(self.box[0], len(self.by_slant))

    @cached_property
    def skewness(self) -> tuple[Array, Array]:
        """That of each fine slant, and its slope."""
        return from_slant(self.slants)

    @cached_property
    def masses(self) -> Array:
        """The probability of each fine slant, if there are several."""
        masses = self.totals[1] * self.skewness[1] * trapezoid(len(self.slants))
        return masses / masses.sum()

    @cached_property
    def log_precisions(self) -> Array:
        return _spanning(self.box[1], len(self.by_precision))

    @cached_property
    def _lines(self) -> Array:
        """The series in the slant, less `by_slant`, at each fine log precision."""
        lines = self.series @ _evenly(len(self.by_precision), self.series.shape[1] - 1).T
        lines[0] += self.by_precision
        return lines

    @single_threaded_blas()
    def heights(self) -> Array:
        """The log density on the fine grid, not normalised."""
        heights = _evenly(len(self.by_slant), len(self.series) - 1) @ self._lines
        heights += self.by_slant[:, None]
        return heights

    def conditional(self, slants: Array) -> Array:
        """The probability of each fine log precision, given each of these slants."""
        low, high = self.box[0]
        places = (2 * slants - low - high) / ((high - low) or 1)
        logs = _chebyshev(places, len(self.series) - 1) @ self._lines
        masses = np.exp(logs - logs.max(axis=1, keepdims=True)) * trapezoid(logs.shape[1])
        return masses / masses.sum(axis=1, keepdims=True)

    @cached_property
    @single_threaded_blas()
    def totals(self) -> tuple[float, Array, Array]:
        """The log evidence, and the marginal densities of the skewness and the log precision."""
        heights = self.heights()
        top, (along, across) = heights.max(), self.box[:, 1] - self.box[:, 0]
        heights -= top
        density = heights.astype(np.float32)  # Whose exp is several times quicker.
        np.exp(np.maximum(density, -60, out=density), out=density)
        heights[:] = density
        widths = along * trapezoid(len(heights)) * self.skewness[1] if along else np.ones(1)
        by_skewness = heights @ (across * trapezoid(heights.shape[1]))
        total = by_skewness @ widths
        return top + math.log(total), by_skewness / total, widths @ heights / total


def first_box(problem: Problem) -> tuple[Array, float]:
    """A box wide enough for any skewness, and the likeliest log precision under normal errors."""
    # A prior centred far from the data can make a second mode, with errors as large as the gap.
    distant = (abs(problem.target) > 1e10 * problem.stiffness).any()
    for reach in 60, _REACH:
        grid = np.arange(-reach, reach, 0.5)
        heights = _precision_term(problem, grid)
        live = _live(heights, heights.max() - 22 - 0.4 * len(problem.response))
        if not (distant or live[[0, -1]].any()):
            break
    if live[[0, -1]].any() or not live.any():
        raise DataError("The priors are too far from the data for the posterior to be computed.")
    slant = 0.0 if problem.skewness_rate is None else SLANT_LIMIT
    return np.array([[-slant, slant], _around(grid, live)]), grid[heights.argmax()]


def _live(heights: Array, floor: Array | float) -> Array:
    """Where, along the last axis, the curve may reach `floor` at or beside a point."""
    live = heights >= floor
    if heights.shape[-1] > 2:
        left, middle, right = heights[..., :-2], heights[..., 1:-1], heights[..., 2:]
        peak = middle >= np.maximum(left, right)
        live[..., 1:-1] |= peak & (middle + (middle - np.minimum(left, right)) / 3 >= floor)
    return live


def _around(points: Array, live: Array) -> Array:
    """The nearest points outside those that are live."""
    return points.take(np.flatnonzero(live)[[0, -1]] + np.array([-1, 1]), mode="clip")


def explore(problem: Problem, evidence: Function, box: Array) -> Surface:
    """Find the posterior, setting out from `box`."""
    free = np.array([problem.skewness_rate is not None, True])
    degrees = free * [12, 4]
    for attempt in range(100):
        slants, log_precisions, values = _sampled(evidence, box, degrees)
        values -= problem.normal_evidence(log_precisions)
        series = _to_series(degrees[0]) @ values @ _to_series(degrees[1]).T
        wanted, escaping, errors = _examine(problem, box, slants, series)
        rough = (errors > _TOLERANCE + 1e-14 * abs(values).max()) & (degrees < _MOST_DEGREES)
        if not (escaping or rough.any()):
            return _settled(problem, box, series, wanted)
        shrink = (wanted[free] @ [-1, 1]) / (box[free] @ [-1, 1])
        if escaping or (shrink.min() < 0.7 and attempt < 40):
            box, degrees = wanted, np.maximum(degrees, free * [16, 4])
        else:
            growth = np.where(errors > 20 * _TOLERANCE, 2, 1.5) ** rough
            degrees = np.minimum(degrees * growth, _MOST_DEGREES).astype(int)
    raise DataError("The posterior of the precision and skewness could not be located.")


def corrected(surface: Surface, correction: Function) -> Surface:
    """With a small, smooth addition to the log density."""
    for degrees in np.array([10, 2]), np.array(surface.series.shape) - 1:
        values = _sampled(correction, surface.box, degrees)[2]
        added = _to_series(degrees[0]) @ values @ _to_series(degrees[1]).T
        if abs(added[-1]).sum() + abs(added[:, -1]).sum() < _TOLERANCE / 2:
            break
    series = surface.series.copy()
    series[: len(added), : added.shape[1]] += added
    return replace(surface, series=series)


def _sampled(function: Function, box: Array, degrees: Array) -> tuple[Array, Array, Array]:
    slants, log_precisions = _nodes(box, degrees)
    table = log_precisions[None].repeat(len(slants), axis=0)
    return slants, log_precisions, function(from_slant(slants)[0], table)


def _nodes(box: Array, degrees: Array) -> list[Array]:
    return [
        (low + high) / 2 + (high - low) / 2 * _lobatto(degree)
        for (low, high), degree in zip(box, degrees, strict=True)
    ]


def _slant_term(problem: Problem, slants: Array) -> Array:
    rate = problem.skewness_rate
    return np.zeros(1) if rate is None else log_prior(slants, rate)


def _precision_term(problem: Problem, log_precisions: Array) -> Array:
    return problem.normal_evidence(log_precisions) + problem.precision_prior(log_precisions)


def _examine(
    problem: Problem, box: Array, slants: Array, series: Array
) -> tuple[Array, bool, Array]:
    """The box that the posterior needs, whether it reaches beyond this one, and the series' errors.

    Until the series can be trusted, only the slants that were evaluated are looked at.
    """
    grid, degree = _spanning(box[1], 65), len(series) - 1
    along, fixed = _evenly(65, series.shape[1] - 1).T, _precision_term(problem, grid)
    lines = _chebyshev(_lobatto(degree), degree) @ series
    heights = lines @ along + fixed + _slant_term(problem, slants)[:, None]
    heights = _boosted(heights, grid)
    # The last terms of the series, where the posterior is not negligible, gauge its error.
    weights = np.exp((heights - heights.max()) / 3)
    by_slant = (abs(series[-2:] @ along).mean(axis=0) * weights).max() if degree else 0.0
    tail = (abs(lines[:, -3:]) * weights.max(axis=1)[:, None]).max(axis=0)
    decay = min(1, (tail[1:] / (tail[:-1] + 1e-300)).max())  # One term may be small by chance.
    errors = np.array([by_slant, max(tail[2], decay * tail[1]) * min(1, 0.05 + 2 * decay)])

    depth, trusted = _DEPTH + 2 * errors[1], errors.sum() < 2
    if trusted and degree:
        depth, slants = depth + 2 * errors[0], _spanning(box[0], 65)
        heights = _evenly(65, degree) @ series @ along + fixed
        heights = _boosted(heights + _slant_term(problem, slants)[:, None], grid)
    ridge = heights.max(axis=1)
    live = _live(ridge, ridge.max() - depth)
    near = np.convolve(live, [1, 1, 1])[1:-1] > 0
    tops = ridge.max() if trusted else ridge[near, None]
    inside = _live(heights[near], tops - depth).max(axis=0)
    wanted = np.array([_around(slants, live), _around(grid, inside)])

    edges = np.array([ridge[[0, -1]], heights[:, [0, -1]].max(axis=0)])
    limits = np.array([[SLANT_LIMIT if degree else 0], [_REACH]])
    open_ = (edges > ridge.max() - _EDGE) & (box * [-1, 1] < limits)
    wanted = np.where(open_, box + np.diff(box) * [-0.5, 0.5], wanted)
    return np.clip(wanted, -limits, limits), bool(open_.any()), errors


def _boosted(heights: Array, grid: Array) -> Array:
    """A slight mode at a far higher precision can still hold most of the precision's variance."""
    above = grid - grid[heights.max(axis=0).argmax()]
    return np.minimum(heights + 2 * np.clip(above - 1, 0, 8), heights.max())


def _settled(problem: Problem, box: Array, series: Array, wanted: Array) -> Surface:
    """The series on the smaller box, with a fine grid that resolves every peak."""
    degrees = np.array(series.shape) - 1
    first, second = (
        _to_series(degree) @ _chebyshev((2 * nodes - low - high) / ((high - low) or 1), degree)
        for nodes, (low, high), degree in zip(_nodes(wanted, degrees), box, degrees, strict=True)
    )
    series, counts = first @ series @ second.T, np.where(degrees > 0, _FINE, 1)
    while True:
        slants, log_precisions = map(_spanning, wanted, counts)
        terms = _slant_term(problem, slants), _precision_term(problem, log_precisions)
        surface = Surface(wanted, series, *terms)
        masses = surface.totals[1] * surface.skewness[1], surface.totals[2]
        coarse = np.array([each.max() > 0.04 * each.sum() for each in masses])
        coarse &= (counts < 16_000) & (counts.prod() < 4e6)
        if not coarse.any():
            return surface
        counts = np.where(coarse, 2 * counts - 1, counts)
