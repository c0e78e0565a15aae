"""What each row says about the model: the deviance, WAIC and leave-one-out predictions."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.core.plain import Plain
from skewkit.core.progress import task
from skewkit.numerics import skew_normal
from skewkit.numerics.blas import single_threaded_blas
from skewkit.numerics.elementwise import elementwise
from skewkit.regression.bayes.marginals import Blend, hyperparameters, internal_mode
from skewkit.regression.bayes.nodes import Nodes, place, standardised
from skewkit.regression.bayes.pointwise import score_rows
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
    problem = engine.problem
    weights, *places = place(surface, _orders(problem))
    solution = engine.solve(*places)
    expected, spread, log_density, log_cpo, pit, risk = score_rows(engine, weights, solution)
    suspects = np.argsort(-risk, kind="stable")[: np.count_nonzero(~(risk < 1))]
    refitted = _refit(engine, surface, suspects, log_cpo, pit)
    residuals = problem.response - problem.matrix @ (weights.ravel() @ solution.mean)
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


def _deviance(residuals: Array, skewness: float, log_precision: float) -> float:
    scale, lead, shape = Frame.at(np.array([skewness]), np.array([log_precision]))
    logs = elementwise(skew_normal.logpdf, residuals / scale + lead, shape) - np.log(scale)
    return -2 * logs.sum()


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
