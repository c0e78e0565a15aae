"""What each row says about the model: the deviance, WAIC and leave-one-out predictions."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.core.plain import Plain
from skewkit.core.progress import task
from skewkit.numerics import skew_normal
from skewkit.numerics.elementwise import elementwise
from skewkit.numerics.threads import single_threaded_blas
from skewkit.regression.bayes.marginals import Blend, hyperparameters, internal_mode
from skewkit.regression.bayes.nodes import Nodes, place, standardised
from skewkit.regression.bayes.posterior import locate
from skewkit.regression.bayes.problem import Problem
from skewkit.regression.bayes.propagation import Frame, Propagation
from skewkit.regression.bayes.surface import Surface

_REFIT_WORK = 2.5e9  # As a `Propagation` counts it.


@dataclass(frozen=True, eq=False, repr=False)
class Scores(Plain):
    """All on the data's own scale.

    Attributes:
        at_mean, at_mode: The deviance at the posterior mean of the linear predictor, with the
            hyperparameters at their mean or at their mode on INLA's internal scales.
        log_density, p_waic: The sums of log E[likelihood] and of Var[log likelihood].
        refitted: The rows whose `log_cpo` and `pit` come from a fit to the other rows.
        doubtful: Those that deserved such a fit, but were too many or could not be fitted.
    """

    mean_deviance: float
    at_mean: float
    at_mode: float
    log_density: float
    p_waic: float
    log_cpo: Array
    pit: Array
    refitted: Array
    doubtful: Array

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.log_cpo.shape != self.pit.shape or self.pit.ndim != 1:
            raise DataError("The rows' scores do not match in size.")


class LaterScores(Plain):
    """Stands in for `Scores`, which are computed on first use and are all that is saved.

    `offsets` take each row's log density in the problem to that on the data's scale.
    """

    def __init__(self, engine: Propagation, surface: Surface, offsets: Array) -> None:
        self._inputs = engine, surface, offsets

    @cached_property
    def ready(self) -> Scores:
        with single_threaded_blas(), np.errstate(all="ignore"):
            return _score(*self._inputs)

    def type_name(self) -> str:
        return "Scores"

    def state(self) -> dict[str, Any]:
        return self.ready.state()

    def __reduce__(self) -> tuple[Any, ...]:
        return self.ready.__reduce__()


def _orders(problem: Problem) -> tuple[int, int]:
    count = len(problem.response)
    return (12, 9) if count < 100 else (8, 6) if count < 2000 else (4, 3) if count < 1e5 else (3, 2)


def _score(engine: Propagation, surface: Surface, offsets: Array) -> Scores:
    problem, orders = engine.problem, _orders(engine.problem)
    weights, *places = place(surface, orders)
    solution, shares = engine.solve(*places), weights.ravel()
    frame = Frame.at(solution.skewness, solution.log_precision)
    log_shares, log_scale = np.log(shares)[:, None], np.log(frame.scale)
    sides = [side for side in (solution.skewness < 0, solution.skewness >= 0) if side.any()]
    expected, spread, log_density, log_cpo, pit, risk = np.empty((6, len(offsets)))
    for block, (bend, pull, mean, variance, *_) in engine.by_row(solution):
        first, second, density = _expectations(frame.shape, mean, variance, bend, pull)
        expected[block] = shares @ (first - log_scale)
        spread[block] = shares @ (second + (first - log_scale - expected[block]) ** 2)
        log_density[block] = _normalised(log_shares + density - log_scale)[0]

        # Taking away the site and the normal factor leaves the row's law given the others.
        kept = np.maximum(1 - (1 + bend) * variance, 1e-15)
        width, force = variance / kept, (1 + bend) * mean - pull
        z = (mean + width * force) / np.sqrt(1 + width)
        shape = frame.shape[:, None] / np.sqrt(1 + width * (1 + frame.shape[:, None] ** 2))
        logs = elementwise(skew_normal.logpdf, z, shape) - np.log1p(width) / 2 - log_scale
        total, without = _normalised(log_shares - logs)
        log_cpo[block] = -total
        pit[block] = (without * np.exp(elementwise(skew_normal.logcdf, z, shape))).sum(axis=0)

        # That fails if the row moves the hyperparameters beyond the nodes, or moves its own
        # linear predictor far through a law that is not normal.
        moved = (without * (-logs - total)).sum(axis=0)
        for side in sides:  # Each has nodes of its own, so moving between them does no harm.
            share = without[side].sum(axis=0)
            moved -= share * np.log(share / shares[side].sum() + 1e-300)
        moved /= 0.08 * orders[1]
        shift = abs(force) * np.sqrt(width)
        skewed = abs(solution.skewness)[:, None] * shift * (shift**2 + 1 - kept)
        risk[block] = np.maximum(moved, ((without + shares[:, None]) * skewed).sum(axis=0) / 0.3)

    suspects = np.argsort(-risk, kind="stable")[: np.count_nonzero(~(risk < 1))]
    refitted = _refit(engine, surface, suspects, log_cpo, pit)
    residuals = problem.response - problem.matrix @ (shares @ solution.mean)
    curves, jacobian = hyperparameters(surface, 0.0), offsets.sum()
    skewness = curves["skewness"].summary()[0] if "skewness" in curves else 0.0
    centre = skewness, math.log(curves["precision"].summary()[0])
    return Scores(
        float(-2 * (expected.sum() + jacobian)),
        float(_deviance(residuals, *centre) - 2 * jacobian),
        float(_deviance(residuals, *internal_mode(surface)) - 2 * jacobian),
        float(log_density.sum() + jacobian),
        float(spread.sum()),
        log_cpo + offsets,
        np.clip(pit, 0, 1),
        np.sort(refitted),
        np.setdiff1d(suspects, refitted),
    )


def _normalised(logs: Array) -> tuple[Array, Array]:
    """The log of each column's total, and the shares of it."""
    top = logs.max(axis=0)
    terms = np.exp(logs - top)
    return top + np.log(terms.sum(axis=0)), terms / terms.sum(axis=0)


def _deviance(residuals: Array, skewness: float, log_precision: float) -> float:
    scale, lead, shape = Frame.at(np.array([skewness]), np.array([log_precision]))
    logs = elementwise(skew_normal.logpdf, residuals / scale + lead, shape) - np.log(scale)
    return -2 * logs.sum()


def _even_rule(count: int) -> tuple[Array, Array]:
    points = np.linspace(-8, 8, count)
    return points, np.exp(-(points**2) / 2)


#: Rules for a standard normal, by the highest sharpness of the likelihood that each resolves.
_RULES = {
    0.004: hermegauss(3),
    0.1: hermegauss(7),
    3.0: _even_rule(41),
    60.0: _even_rule(161),
    math.inf: _even_rule(641),
}


def _expectations(shape: Array, mean: Array, variance: Array, bend: Array, pull: Array) -> Array:
    """The mean and variance of the log density of u, and the log of its mean density.

    The law of u is the cavity times the row's true factor.
    """
    shapes, out = np.broadcast_to(shape[:, None], mean.shape), np.empty((3, mean.size))
    sharpness = variance * (1 + shapes**2 + 0.05 * ((1 + bend) * mean - pull) ** 2)
    levels = np.searchsorted(list(_RULES)[:-1], sharpness.ravel())
    for level, (points, weights) in enumerate(_RULES.values()):
        found = np.flatnonzero(levels == level)
        for chosen in np.array_split(found, 1 + len(found) * len(points) // 32768):
            a, m, v, b, p = (each.ravel()[chosen] for each in (shapes, mean, variance, bend, pull))
            u = m + np.sqrt(v) * points[:, None]
            logs = elementwise(skew_normal.logpdf, u, a)
            tilted = np.log(weights)[:, None] + logs + ((1 + b) * u / 2 - p) * u
            total, shares = _normalised(tilted)
            out[0, chosen] = first = (shares * logs).sum(axis=0)
            out[1, chosen] = (shares * (logs - first) ** 2).sum(axis=0)
            out[2, chosen] = _normalised(tilted + logs)[0] - total
    return out.reshape(3, *mean.shape)


def _refit(engine: Propagation, surface: Surface, rows: Array, log_cpo: Array, pit: Array) -> Array:
    """Put right as many of `rows` as is affordable, the first first, and return those."""
    work, done = 0.0, []
    with task("Leaving rows out") as advance:
        for row in rows:
            if work > _REFIT_WORK:
                break
            try:
                evidence, pit[row], cost = left_out(engine.problem, row)
            except (DataError, np.linalg.LinAlgError):  # The other rows have no proper posterior.
                continue
            log_cpo[row], work = surface.totals[0] - evidence, work + cost
            done.append(row)
            advance(1)
    return np.array(done, dtype=np.int64)


def left_out(problem: Problem, row: int) -> tuple[float, float, float]:
    """The other rows' log evidence, their probability of a value below this row's, and the work."""
    others, covariates = problem.without(row), problem.matrix[row]
    direction = (covariates @ others.basis / others.unit)[None]
    engine, surface = locate(others, direction)
    weights, *places = place(surface, (5, 4) if len(problem.response) < 2000 else (3, 3))
    nodes = Nodes.solved(engine, weights, engine.solve(*places))
    blend = Blend(weights, standardised(nodes.predictive(direction)))
    value = (problem.response[row] - covariates @ others.origin) / others.unit
    return surface.totals[0], float(blend.tail((value - blend.mean) / blend.sd)[0]), engine.work
