"""Intervals for quantities: of one fit by three methods, and averaged over many fits."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from skewkit.core import progress
from skewkit.core.arrays import Array
from skewkit.core.errors import DataError, require_choice
from skewkit.core.text import listed, number
from skewkit.distributions.base import quietly
from skewkit.fitting.estimate import METHODS, AveragedEstimate, Estimate
from skewkit.fitting.profile import Profiler, normal_score
from skewkit.fitting.quantities import Quantity
from skewkit.fitting.resampling import affordable_count, bootstrap, recording_of, require_replicates
from skewkit.fitting.result import Fit
from skewkit.fitting.surface import Function, Surface
from skewkit.numerics.threads import single_threaded_blas

_MOST_PROFILED = 40  # Parameters. Each step of a profile builds a law for every one.
_HUGE_COUNT = 1e9  # Beyond this, rounding error hides a fall of 2 in the log-likelihood.
_BOOTSTRAP_ROWS = 20_000
_NEGLIGIBLE_WEIGHT = 1e-3
_DRAWS = 20_000  # Quantiles that stand for one model's uncertainty.


@dataclass(frozen=True)
class Question:
    """What is asked of each law, and how to answer. If `single`, answers are floats."""

    quantities: Callable[[Any], list[Quantity]]
    single: bool
    level: float
    method: str
    replicates: int
    seed: int

    def __post_init__(self) -> None:
        normal_score(self.level)
        require_choice("method", self.method, ("auto", *METHODS))
        require_replicates(self.replicates, self.seed, 19)


class _Range(NamedTuple):
    """An interval on a quantity's line, and the standard error in its own units."""

    low: float
    centre: float
    high: float
    stderr: float


def _on_points(surface: Surface, quantity: Quantity) -> Function:
    return lambda points: quantity.lines([surface.likelihood.distribution(at) for at in points])


def _from_likelihood(surface: Surface, quantity: Quantity, score: float, method: str) -> _Range:
    function = _on_points(surface, quantity)
    centre = quantity.lines([surface.fit.dist])[0]
    if not (surface.likelihood.size and np.isfinite(centre)):
        return _Range(centre, centre, centre, 0.0)
    spread = surface.stderr(function)
    if method == "delta" and np.isfinite(spread):
        low, high = centre - score * spread, centre + score * spread
    else:
        profiler = Profiler(surface, function)
        low, high = (centre + (profiler.end(side, score)[0] - profiler.centre) for side in (-1, 1))
        if not spread < (high - low) / score:  # The curvature is no guide to a flat likelihood.
            spread = (high - low) / (2 * score)
    return _Range(low, centre, high, spread * quantity.slope(centre))


def _bootstrapped(
    surface: Surface, quantities: list[Quantity], question: Question
) -> tuple[list[_Range], list[str]]:
    """Percentile intervals. Samples smaller than the data have their errors scaled down."""
    fit = surface.fit
    count = affordable_count(fit, _BOOTSTRAP_ROWS)
    laws, notes = bootstrap(
        fit.dist,
        recording_of(fit, rounds=False),  # The fitted law has taken up the rounding error.
        count,
        lambda data, _: surface.refit(data),
        question.replicates,
        question.seed,
    )
    if count < fit.n_obs - 1:
        notes.append(f"The bootstrap drew samples of {count:,}, and scaled their errors down.")
    ranges, tail = [], (1 - question.level) / 2
    for quantity in quantities:
        lines = quantity.lines([fit.dist, *laws])
        centre, lines = lines[0], lines[1:]
        lines = np.where(
            lines == centre, centre, centre + (lines - centre) * (count / fit.n_obs) ** 0.5
        )
        # A replicate for which there is no answer could lie on either side.
        place = max(0, int(tail * (len(lines) + 1) + 1e-9) - 1)
        low, high = (
            side * np.sort(np.where(np.isnan(lines), -np.inf, side * lines))[place]
            for side in (1, -1)
        )
        values = quantity.value(lines)
        stderr = _root_mean_square(values - values.mean(), 1 / (len(lines) - 1))
        ranges.append(_Range(min(low, centre), centre, max(high, centre), stderr))
    return ranges, notes


def _root_mean_square(values: Array, weights: Any) -> float:
    """Safe from overflow; infinite if any value is not finite."""
    return float(
        np.nan_to_num(
            np.hypot.reduce(values * np.sqrt(weights), axis=None), nan=np.inf, posinf=np.inf
        )
    )


def _packed(rows: list[Any], single: bool) -> list[Any]:
    """Rows of (estimate, stderr, lower, upper) as the four fields of an `Estimate`."""
    return [float(each[0]) if single else each.copy() for each in np.array(rows, float).T]


def _answer(fit: Fit, question: Question) -> tuple[Estimate, list[Quantity], list[_Range]]:
    quantities, method = question.quantities(fit.dist), question.method
    estimates = [quantity.of(fit.dist) for quantity in quantities]
    if any(map(np.isnan, estimates)):
        raise DataError(f"The function gives NaN for the fitted {fit.family} law.")
    surface, notes = Surface(fit), []
    if method == "auto":
        method = (
            "profile" if fit.n_params <= _MOST_PROFILED and fit.n_obs < _HUGE_COUNT else "delta"
        )
    if method == "bootstrap":
        ranges, notes = _bootstrapped(surface, quantities, question)
    else:
        score = normal_score(question.level)
        ranges = [_from_likelihood(surface, quantity, score, method) for quantity in quantities]
    if fit.status == "not-converged":
        notes.append("The fit did not converge, so neither estimate nor interval is reliable.")
    if fit.status == "boundary" and method == "delta":
        notes.append("The delta method holds a parameter at its limit, so it may be too sure.")
    rows = []
    for estimate, quantity, found in zip(estimates, quantities, ranges, strict=True):
        lower, upper = quantity.value(np.array([found.low, found.high]))
        rows.append((estimate, found.stderr, min(lower, estimate), max(upper, estimate)))
    labels = tuple(quantity.label for quantity in quantities)
    numbers = _packed(rows, question.single)
    return Estimate(labels, *numbers, question.level, method, tuple(notes)), quantities, ranges


@quietly
def answer(fit: Fit, question: Question) -> Estimate:
    with single_threaded_blas():
        return _answer(fit, question)[0]


@quietly
def averaged(
    fits: Mapping[str, Fit], weights: Mapping[str, float], question: Question
) -> AveragedEstimate:
    """The weighted mean, between the limits at which the models' weighted tail areas are right.

    That is Fletcher and Turek's interval, with each model's tail areas taken as normal on either
    side of its estimate. The standard error is Burnham and Anderson's.
    """
    from scipy.special import ndtri

    light = [label for label in fits if weights[label] < _NEGLIGIBLE_WEIGHT]
    answers = {}
    with single_threaded_blas(), progress.task("Asking each model", len(fits)) as advance:
        for label, fit in fits.items():
            answers[label] = _answer(
                fit, replace(question, method="delta") if label in light else question
            )
            advance(1)
    models = {label: found[0] for label, found in answers.items()}
    best = next(iter(models.values()))
    counted = [label for label in fits if weights[label] > 0]
    shares = np.array([weights[label] for label in counted])
    reach = ndtri((np.arange(_DRAWS) + 0.5) / _DRAWS) / normal_score(question.level)
    tail = (1 - question.level) / 2

    rows, notes = [], []
    for index, name in enumerate(best.quantities):
        draws = []
        for _, quantities, ranges in map(answers.__getitem__, counted):
            low, centre, high, _ = ranges[index]
            end = np.where(reach < 0, low, high)
            lines = np.where(end == centre, centre, centre + abs(reach) * (end - centre))
            draws.append(quantities[index].value(lines))
        lower, upper = np.quantile(
            np.ravel(draws), [tail, 1 - tail], weights=shares.repeat(_DRAWS), method="inverted_cdf"
        )
        own, errors, _, _ = np.array([models[label].numbers()[index] for label in counted]).T
        mean = np.clip(shares @ own, own.min(), own.max())
        gaps = np.where(own == mean, 0.0, own - mean)
        stderr = _root_mean_square(np.array([errors, gaps]), shares)
        rows.append((mean, stderr, min(lower, mean), max(upper, mean)))
        backed = own[shares >= 0.01]
        if len(backed) and np.ptp(backed) > errors[0]:
            notes.append(
                f"The choice of model matters to {name}: those with 1% or more of the evidence "
                f"give from {number(backed.min(), 3)} to {number(backed.max(), 3)}."
            )
    if light and question.method != "delta":
        which = listed(light) if len(light) < 4 else f"{len(light)} models"
        notes.append(f"With under 0.1% of the evidence, {which} took the quicker delta method.")
    notes += dict.fromkeys(n for k, each in models.items() if k not in light for n in each.notes)
    return AveragedEstimate(
        best.quantities,
        *_packed(rows, question.single),
        question.level,
        best.method,
        tuple(notes),
        models,
        dict(weights),
    )
