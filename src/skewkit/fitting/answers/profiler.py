"""The profile likelihood of any smooth function of the parameters.

A spring that pulls the function towards a target is added to the log-likelihood. Wherever that
climb ends is a point of the profile, and the spring's tension is the profile's slope there. So
Newton's method finds the end of an interval in a few climbs, without reparametrising a family.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.fitting.answers.surface import Function, Surface
from skewkit.fitting.search.information import principal_axes
from skewkit.fitting.search.optimiser import Objective, climb

_TOLERANCE = 1e-5
_STIFFNESS = 4.0  # Of the spring, beside the curvature of the profile.
_NEARLY_SINGULAR = 0.03  # An eigenvalue of the information, scaled to a unit diagonal.
_SCOUTS = 5
_MOST_CLIMBS = 40
_CLOSE = 0.01  # To the wanted score: Newton's step from there leaves no error worth a climb.
_ENDLESS = 1e12  # Standard errors.
_CURVE_POINTS = 15  # On each side.


class _Stop(NamedTuple):
    """A point of the profile, `distance` units out. `score` is the root of the deviance."""

    distance: float
    score: float
    rate: float  # Of the score with distance.
    point: Array
    metric: Array


class Profiler:
    """Walks out from a fit along the profile of one function, on the side 1 or -1."""

    def __init__(self, surface: Surface, function: Function) -> None:
        self._surface, self._function = surface, function
        self._objective = surface.ascent.objective(surface.sample, surface.penalty)
        self._known: dict[bytes, tuple[float, Array]] = {}
        point, top, metric = surface.point, surface.peak.value, surface.peak.metric
        self.centre = self._origin = self._slopes(point)[0]
        if surface.likelihood.kinked:  # Its rounded form lends the profile a shape, not a place.
            (point,), (top,), (metric,) = self._climb(self._objective, point[None], metric[None])
            self._origin = self._slopes(point)[0]
        self._top, self._start = top, _Stop(0.0, 0.0, 1.0, point, metric)
        #: About a standard error. Where a limit makes that vanish, the scouts know better.
        self._unit = self._spread(self._start)
        if self._stuck and self._scouts:
            theirs = min(map(self._spread, self._scouts))
            self._unit = self._unit if self._unit > 1e-6 * theirs else theirs

    @cached_property
    def _stuck(self) -> bool:
        """Whether the fit is at a limit where the likelihood is level, so no climb would leave."""
        peak = self._surface.peak
        assert peak.curvature
        held = ~peak.curvature.free
        slopes = self._objective(peak.point[None])[1][0, held] if held.any() else np.empty(0)
        return bool((abs(slopes) < 1e-6).any())

    @cached_property
    def _scouts(self) -> list[_Stop]:
        """Other starts, as with the skew reversed. A mixture has none, lest components swap."""
        likelihood, summary = self._surface.likelihood, self._surface.sample.summary(1024)
        if likelihood.model.components > 1:
            return []
        points = likelihood.neighbours(self._start.point, summary, np.random.default_rng(0))[
            :_SCOUTS
        ]
        metrics = self._surface.metrics_at(points) if len(points) else ()
        return [_Stop(0.0, 0.0, 1.0, *each) for each in zip(points, metrics, strict=True)]

    def _scouts_for(self, stop: _Stop) -> list[_Stop]:
        """Near a singular point, such as shape 0, a climb can stop short of the highest hill."""
        likelihood, summary = self._surface.likelihood, self._surface.sample.summary(1024)
        if not (self._stuck or likelihood.skewed):
            return []
        information = likelihood.empirical_information(stop.point[None], summary)[0]
        weak = principal_axes(np.nan_to_num(information))[0][0] < _NEARLY_SINGULAR
        return self._scouts if weak or self._stuck else []

    def _slopes(self, point: Array) -> tuple[float, Array]:
        if (key := point.tobytes()) not in self._known:
            try:
                self._known[key] = self._surface.slopes(self._function, point)
            except DataError:  # A trial point may be too wild to be a law.
                self._known[key] = np.nan, point * np.nan
        return self._known[key]

    def _spread(self, stop: _Stop) -> float:
        gradient = np.nan_to_num(self._slopes(stop.point)[1], posinf=0, neginf=0)
        size = abs(gradient).max(initial=0)
        return size and size * np.sqrt(abs(gradient / size @ stop.metric @ (gradient / size)))

    def _climb(self, objective: Objective, points: Array, metrics: Array) -> tuple[Array, ...]:
        likelihood, best = self._surface.likelihood, -np.inf

        def watched(trials: Array) -> tuple[Array, Array]:
            nonlocal best
            values, gradients = objective(trials)
            best = np.fmax.reduce(values, initial=best)
            return values, gradients

        return climb(
            watched,
            points,
            metrics,
            likelihood.box,
            tolerance=_TOLERANCE,
            steps=100 + 5 * likelihood.size,
            abandon=lambda points, values, gains: (
                (gains < 30 * _TOLERANCE) | (values + 3 * gains < best)
            ),
        )

    def _pulled(self, starts: list[_Stop], side: int, aim: float, score: float) -> _Stop:
        """The best that climbs come to, under a spring set to end at `aim` with about `score`."""
        surface, last, unit = self._surface, starts[0], side * self._unit
        stiffness = _STIFFNESS * max(last.rate, score / aim) ** 2
        target = aim + score * last.rate / stiffness

        def objective(points: Array) -> tuple[Array, Array]:
            values, gradients = self._objective(points)
            values[surface.likelihood.collapsed(points, surface.sample, finished=False)] = -np.inf
            for index in np.flatnonzero(np.isfinite(values)):
                line, slopes = self._slopes(points[index])
                stretch = target - (line - self._origin) / unit
                values[index] -= stiffness * stretch**2 / 2
                gradients[index] += stiffness * stretch * (slopes / unit)
            return values, gradients

        def stiffened(stop: _Stop) -> Array:
            slopes = np.nan_to_num(self._slopes(stop.point)[1] / unit, posinf=0, neginf=0)
            along = stop.metric @ slopes
            give, wanted = slopes @ along, 1 / (stiffness + last.rate**2)
            return stop.metric - np.outer(along, along) * np.fmax(0, (give - wanted) / give**2)

        points, values, metrics = self._climb(
            objective,
            np.array([each.point for each in starts]),
            np.array([*map(stiffened, starts)]),
        )
        if not np.isfinite(values[best := values.argmax()]):
            return last
        distance = (self._slopes(points[best])[0] - self._origin) / unit
        tension = stiffness * (target - distance)
        found = np.sqrt(max(2 * (self._top - values[best]) - tension**2 / stiffness, 1e-12))
        return _Stop(
            distance, found, max(tension, 1e-12) / max(found, 0.1), points[best], metrics[best]
        )

    def end(self, side: int, score: float) -> tuple[float, bool]:
        """Where the root of the deviance reaches `score`, and True; or how far it can go."""
        if not (np.isfinite(self.centre) and self._unit > 0):
            return self.centre, False
        stop, inside, outside, scouted, stalls = self._start, 0.0, np.inf, False, 0
        near = _CLOSE * min(1, score)
        for _ in range(_MOST_CLIMBS):
            aim = min(stop.distance + (score - stop.score) / stop.rate, 4 * inside + 2 * score)
            if not inside < aim < outside:
                aim = (inside + min(outside, 3 * inside + score)) / 2
            before, stop = stop, self._pulled([stop], side, aim, score)
            moved = abs(stop.distance - before.distance) > 1e-5 * abs(stop.distance) + 1e-9
            close = abs(stop.score - score) < near
            if (not moved or (close and not scouted)) and (scouts := self._scouts_for(stop)):
                other, scouted = self._pulled([before, *scouts], side, aim, score), True
                if other.distance > stop.distance + 0.01:
                    stop, outside, moved = other, np.inf, True
            if abs(stop.score - score) < near:
                rest = np.clip((score - stop.score) / (stop.rate * stop.distance), -0.05, 0.05)
                return self._line(side, stop.distance * (1 + rest)), True
            if stop.score < score:
                inside = max(inside, stop.distance)
                outside = outside if outside > inside else np.inf
            else:
                outside = min(outside, stop.distance)
            # After one stall the spring pulls harder, which frees a parameter from a limit.
            if (stalls := 0 if moved else stalls + 1) == 2:
                break
            if stalls:
                stop = stop._replace(metric=self._surface.metrics_at(stop.point[None])[0])
        if outside < np.inf:
            return self._line(side, outside), True
        return self._line(side, inside if stop.distance < _ENDLESS else np.inf), False

    def _line(self, side: int, distance: float) -> float:
        return self.centre + side * self._unit * distance

    def curve(self, side: int, end: float, score: float) -> list[tuple[float, float]]:
        """Values of the function out to a little beyond `end`, each with its deviance."""
        reach = min(abs(end - self.centre) / self._unit, 30.0) if self._unit else 0.0
        stop, found, stalls = self._start, [], 0
        for aim in np.linspace(0, 1.4 * reach, _CURVE_POINTS + 1)[1:] if reach > 1e-6 else ():
            expected = np.clip(stop.score + stop.rate * (aim - stop.distance), 0.1, 2 * score)
            before, stop = stop, self._pulled([stop, *self._scouts_for(stop)], side, aim, expected)
            stalls = 0 if stop.distance > before.distance + 1e-4 * reach else stalls + 1
            if stalls == 2 or stop.score > 2 * score:
                break
            if not stalls:
                found.append((self._line(side, stop.distance), stop.score**2))
        return found
