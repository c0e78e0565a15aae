"""Taking one start to a maximum, in short climbs that each begin with the information."""

from typing import NamedTuple

import numpy as np

from skewkit.core.arrays import Array
from skewkit.fitting.search.information import damped_inverse
from skewkit.fitting.search.optimiser import Box, climb
from skewkit.processes.likelihood import Evaluation, ProcessLikelihood

_ROUNDS, _STEPS = 40, 8
_LEAST_CURVATURE = 1e-4


class Peak(NamedTuple):
    at: Evaluation
    information: Array
    converged: bool


def profiled(information: Array, size: int) -> Array:
    """The information in the last `size` coordinates, once the others are at their best."""
    cross = information[:-size, -size:]
    return (
        information[-size:, -size:]
        - cross.T @ damped_inverse(information[:-size, :-size], 1e-12) @ cross
    )


def ascend(likelihood: ProcessLikelihood, start: Peak | Array, tolerance: float) -> Peak:
    """Climb until a fresh climb gains less than `tolerance`."""
    if isinstance(start, Peak):
        at, information = start.at, start.information
    else:
        at = likelihood.evaluate(start)
        information = likelihood.information(at)
    for _ in range(_ROUNDS if at.loglik > -np.inf else 0):
        before, at = at, _Round(likelihood, at, information).climbed(tolerance)
        if at is not before:
            information = likelihood.information(at)
        if at.loglik - before.loglik < tolerance:
            return Peak(at, information, True)
    return Peak(at, information, False)


class _Round:
    """One climb. The nugget moves on a log scale that turns linear where it no longer matters."""

    def __init__(self, likelihood: ProcessLikelihood, at: Evaluation, information: Array) -> None:
        self._likelihood, self._best, self._first = likelihood, at, at
        self._information = profiled(information, len(at.point))
        layout, size = likelihood.layout, len(at.point)
        self._bent = (np.arange(size) == layout.size - 1) & layout.noisy  # Marks the nugget.
        nugget, curvature = at.point[self._bent], information.diagonal()[-size:][self._bent]
        felt = np.sqrt(likelihood.rows / (2 * curvature + likelihood.rows * 1e-10))
        self._knee = np.maximum(felt - nugget, 1e-3 * felt)
        self._start = self._charted(at.point)

    def _charted(self, point: Array) -> Array:
        charted = point.copy()
        charted[self._bent] = np.log1p(point[self._bent] / self._knee)
        return charted

    def _slopes(self, point: Array) -> Array:
        slopes = np.ones(len(point))
        slopes[self._bent] = point[self._bent] + self._knee
        return slopes

    def climbed(self, tolerance: float) -> Evaluation:
        limits = self._likelihood.box
        box = Box(self._charted(limits.lower), self._charted(limits.upper), limits.stride)

        def objective(points: Array) -> tuple[Array, Array]:
            at, point = self._first, points[0].copy()
            if (point != self._start).any():
                point[self._bent] = self._knee * np.expm1(point[self._bent])
                point = np.where(points[0] == box.lower, limits.lower, point)
                at = self._likelihood.evaluate(
                    np.where(points[0] == box.upper, limits.upper, point)
                )
                self._best = at if at.loglik > self._best.loglik else self._best
            return np.array([at.loglik]), (at.gradient * self._slopes(at.point))[None]

        slopes = self._slopes(self._first.point)
        information = self._information * np.outer(slopes, slopes)
        metric = damped_inverse(information + _LEAST_CURVATURE * np.eye(len(slopes)), 1e-10)
        climb(objective, self._start[None], metric[None], box, tolerance=tolerance, steps=_STEPS)
        return self._best
