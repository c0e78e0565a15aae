"""Taking one start to a maximum, in short climbs that each begin with the information."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skewkit.core.arrays import Array
from skewkit.fitting.search.information import damped_inverse
from skewkit.fitting.search.optimiser import Box, climb
from skewkit.processes.likelihood import Evaluation, ProcessLikelihood

_ROUNDS, _STEPS = 40, 8
_LEAST_CURVATURE = 1e-4


class Peak(NamedTuple):
    """The end of a climb.

    Attributes:
        information: In the coefficients, the log variance and the point.
        curvature: The information in the point, once the others are at their best.
        height: The log-likelihood, less what the kernel may owe to chance. It ranks the peaks.
    """

    at: Evaluation
    information: Array
    curvature: Array
    height: float
    converged: bool = False

    def covers(self, point: Array) -> bool:
        """Whether the point is within a standard error, and within 1 in every coordinate."""
        gap = point - self.at.point
        return bool(gap @ self.curvature @ gap < 1 and abs(gap).max() < 1)


def peak_at(likelihood: ProcessLikelihood, at: Evaluation) -> Peak:
    information, size = likelihood.information(at), len(at.point)
    cross, others = information[:-size, -size:], information[:-size, :-size]
    curvature = information[-size:, -size:] - cross.T @ damped_inverse(others, 1e-12) @ cross
    return Peak(at, information, curvature, at.loglik - likelihood.layout.chance_gain(at.point))


def ascend(
    likelihood: ProcessLikelihood, start: Peak | Array, tolerance: float, known: Sequence[Peak] = ()
) -> Peak:
    """Climb until a fresh climb gains less than `tolerance`, or heads for a `known` peak."""
    peak = start if isinstance(start, Peak) else peak_at(likelihood, likelihood.evaluate(start))
    for _ in range(_ROUNDS if peak.at.loglik > -np.inf else 0):
        before, end = peak.at, _climbed(likelihood, peak, tolerance, known)
        if isinstance(end, Peak):
            return end
        peak = peak if end is before else peak_at(likelihood, end)
        if end.loglik - before.loglik < tolerance:
            return peak._replace(converged=True)
    return peak._replace(converged=False)


def _climbed(
    likelihood: ProcessLikelihood, start: Peak, tolerance: float, known: Sequence[Peak]
) -> Evaluation | Peak:
    """The best point of one climb, or the known peak that it came to.

    The nugget moves on a log scale that turns linear, at a knee, where it no longer matters.
    """
    best, joined, limits, size = start.at, None, likelihood.box, len(start.at.point)
    last = likelihood.layout.size
    nugget = slice(last - likelihood.layout.noisy, last)  # Empty if there is none.
    curvature = start.information.diagonal()[-size:][nugget]
    felt = np.sqrt(likelihood.rows / (2 * curvature + likelihood.rows * 1e-10))
    knee = np.maximum(felt - best.point[nugget], 1e-3 * felt)
    first, lower, upper = charted = np.array([best.point, limits.lower, limits.upper])
    charted[:, nugget] = np.log1p(charted[:, nugget] / knee)

    def slopes(point: Array) -> Array:
        found = np.ones(size)
        found[nugget] = point[nugget] + knee
        return found

    def objective(trials: Array) -> tuple[Array, Array]:
        nonlocal best, joined
        at, trial = start.at, trials[0]
        if (trial != first).any():
            point = trial.copy()
            point[nugget] = knee * np.expm1(trial[nugget])
            point = np.where(trial == lower, limits.lower, point)
            point = np.where(trial == upper, limits.upper, point)
            higher = (peak for peak in known if peak.at.loglik > best.loglik)
            if joined := next((peak for peak in higher if peak.covers(point)), None):
                return np.array([joined.at.loglik]), np.zeros((1, size))  # This ends the climb.
            at = likelihood.evaluate(point)
            best = at if at.loglik > best.loglik else best
        return np.array([at.loglik]), (at.gradient * slopes(at.point))[None]

    scales = slopes(best.point)
    information = start.curvature * scales * scales[:, None] + _LEAST_CURVATURE * np.eye(size)
    metric, box = damped_inverse(information, 1e-10), Box(lower, upper, limits.stride)
    climb(objective, first[None], metric[None], box, tolerance=tolerance, steps=_STEPS)
    return joined or best
