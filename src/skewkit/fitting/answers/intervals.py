"""Intervals for quantities: of one fit by three methods, and averaged over many fits."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from skewkit.core import progress
from skewkit.core.arrays import Array
from skewkit.core.errors import DataError, require_choice, require_level
from skewkit.core.text import listed, number
from skewkit.distributions.base import quietly
from skewkit.fitting.answers.estimate import METHODS, NUMBERS, AveragedEstimate, Estimate
from skewkit.fitting.answers.profiler import Profiler
from skewkit.fitting.answers.quantities import Quantity
from skewkit.fitting.answers.resampling import (
    affordable_count,
    bootstrap,
    recording_of,
    require_replicates,
)
from skewkit.fitting.answers.surface import Surface
from skewkit.fitting.result import Fit
from skewkit.fitting.search.information import normal_score
from skewkit.numerics.blas import single_threaded_blas

_MOST_PROFILED = 40  # Parameters. Each step of a profile builds a law for every one.
_HUGE_COUNT = 1e9  # Beyond this, rounding error hides a fall of 2 in the log-likelihood.
_BOOTSTRAP_ROWS = 20_000
#: A model with less weight than both of these, the second by AIC, takes the delta method.
_NEGLIGIBLE_WEIGHT, _MINOR_BY_AIC = 1e-3, 0.1
_BACKED = 0.01  # The weight from which a model's own answer matters to an average.
_DRAWS = 20_000  # Quantiles that stand for one model's uncertainty.
_STEEP = 2.0  # A profile's limit is this many times as far out as the delta method's.
_KNOTS = np.linspace(0, 1, 5)  # Shares of the limits' normal score.


@dataclass(frozen=True)
class Question:
    """What is asked of each law, and how to answer. If `single`, answers are floats."""

    quantities: Callable[[Any], list[Quantity]]
    single: bool
    level: float
    method: str
    replicates: int
    seed: int
    #: Whether tail areas within the limits are wanted too, as they are for an average.
    traced: bool = False

    def __post_init__(self) -> None:
        require_level(self.level)
        require_choice("method", self.method, ("auto", *METHODS))
        require_replicates(self.replicates, self.seed, 19)


class _Range(NamedTuple):
    """An interval on a quantity's line, and the standard error in its own units."""

    quantity: Quantity
    low: float
    centre: float
    high: float
    stderr: float
    #: For a side (-1 or 1) that is far from normal, the line at each of `_KNOTS`.
    paths: tuple[tuple[int, list[float]], ...] = ()

    def spread_over(self, reaches: Array) -> Array:
        """The values at these multiples of the score of the lower (-1) or upper (1) end."""
        ends = np.where(reaches < 0, self.low, self.high)
        lines = self.centre + np.where(ends == self.centre, 0, abs(reaches) * (ends - self.centre))
        for side, path in self.paths:
            within = (side * reaches > 0) & (side * reaches < 1)
            lines[within] = np.interp(side * reaches[within], _KNOTS, path)
        return self.quantity.value(lines)


def _from_likelihood(
    surface: Surface, quantity: Quantity, question: Question, method: str, notes: list[str]
) -> _Range:
    def function(points: Array) -> Array:
        if quantity.takes_batch and surface.sample.dim == 1:
            return quantity.lines([surface.laws_at(points)])
        return quantity.lines([surface.likelihood.distribution(point) for point in points])

    centre = quantity.lines([surface.fit.dist])[0]
    if not (surface.likelihood.size and np.isfinite(centre)):
        return _Range(quantity, centre, centre, centre, 0.0)
    spread, score, paths = surface.stderr(function), normal_score(question.level), []
    low, high = centre - score * spread, centre + score * spread
    if method == "profile" or not np.isfinite(spread):
        profiler = Profiler(surface, function)
        (low, below), (high, above) = (profiler.end(side, score) for side in (-1, 1))
        low, high = centre + (low - profiler.centre), centre + (high - profiler.centre)
        for side, end in (-1, low), (1, high):
            if question.traced and not abs(end - centre) <= _STEEP * score * spread:
                inner = [profiler.end(side, score * knot)[0] for knot in _KNOTS[1:-1]]
                path = np.clip(centre + (np.array(inner) - profiler.centre), low, high)
                paths.append((side, [centre, *path, end]))
        if not spread < (high - low) / score:  # The curvature is no guide to a flat likelihood.
            spread = (high - low) / (2 * score)
        if method != "profile":
            notes.append(f"The likelihood is flat in {quantity.label}, so it was profiled.")
        if not (below and above):
            notes.append(f"A limit of {quantity.label} is set by the model, not by the data.")
    return _Range(quantity, low, centre, high, float(spread * quantity.slope(centre)), (*paths,))


def _bootstrapped(
    surface: Surface, quantities: list[Quantity], question: Question, notes: list[str]
) -> list[_Range]:
    """Efron's bias-corrected percentiles. Errors of samples smaller than the data are scaled."""
    fit = surface.fit
    count = affordable_count(fit, _BOOTSTRAP_ROWS)
    laws, lost = bootstrap(
        fit.dist,
        recording_of(fit, rounds=False),  # The fitted law has taken up the rounding error.
        count,
        lambda data, _: surface.refit(data),
        question.replicates,
        question.seed,
    )
    notes += lost
    if count < fit.n_obs - 1:
        notes.append(f"The bootstrap drew samples of {count:,}, and scaled their errors down.")
    shrink = np.sqrt(count / fit.n_obs)
    score, normal, ranges = normal_score(question.level), NormalDist(), []
    for quantity in quantities:
        lines = quantity.lines([fit.dist, *laws])
        centre, lines = lines[0], lines[1:]
        surplus = (np.sum(lines < centre) - np.sum(lines > centre)) / (len(lines) + 1)
        bias = normal.inv_cdf((1 + surplus) / 2) * shrink
        lines = np.where(np.isfinite(centre), centre + shrink * (lines - centre), lines)
        ends = []
        for side in 1, -1:
            # Replicates can leave a parameter's limit in one direction only, which is no bias.
            inward = min(side * bias, 0) if fit.status == "boundary" else side * bias
            rank = int(normal.cdf(2 * inward - score) * (len(lines) + 1) + 1e-9)
            # A replicate for which there is no answer could lie on either side.
            ordered = np.sort(np.where(np.isnan(lines), -np.inf, side * lines))
            ends.append(side * ordered[np.clip(rank, 1, len(lines)) - 1])
        low, high = ends
        values = quantity.value(lines)
        stderr = _root_mean_square(values - values.mean(), 1 / (len(lines) - 1))
        ranges.append(_Range(quantity, min(low, centre), centre, max(high, centre), stderr))
    return ranges


def _root_mean_square(values: Array, weights: Any) -> float:
    """Safe from overflow; infinite if any value is not finite."""
    root = float(np.hypot.reduce(np.ravel(values * np.sqrt(weights))))
    return root if root < np.inf else np.inf


def _packed(rows: list[Any], single: bool) -> dict[str, Any]:
    """Rows of (estimate, stderr, lower, upper) as the four fields of an `Estimate`."""
    columns = zip(NUMBERS, np.array(rows, float).T, strict=True)
    return {name: float(each[0]) if single else each.copy() for name, each in columns}


@quietly
@single_threaded_blas()
def _answer(fit: Fit, question: Question) -> tuple[Estimate, list[_Range]]:
    surface, quantities = Surface(fit), question.quantities(fit.dist)
    estimates = [quantity.of(fit.dist) for quantity in quantities]
    for quantity, estimate in zip(quantities, estimates, strict=True):
        if not np.isfinite(estimate):
            raise DataError(f"Under the fitted {fit.family} law, {quantity.label} is {estimate}.")
    method, notes = question.method, list[str]()
    if method == "auto":
        affordable = fit.n_params <= _MOST_PROFILED and fit.n_obs < _HUGE_COUNT
        method = "profile" if affordable else "delta"
    if method == "bootstrap":
        ranges = _bootstrapped(surface, quantities, question, notes)
    else:
        ranges = [_from_likelihood(surface, each, question, method, notes) for each in quantities]
    if fit.status == "not-converged":
        notes.append("The fit did not converge, so neither estimate nor interval is reliable.")
    if fit.status == "boundary" and method == "delta":
        notes.append("The delta method holds a parameter at its limit, so it may be too sure.")
    rows = []
    for estimate, found in zip(estimates, ranges, strict=True):
        lower, upper = found.quantity.value(np.array([found.low, found.high]))
        rows.append((estimate, found.stderr, min(lower, estimate), max(upper, estimate)))
    labels, numbers = tuple(each.label for each in quantities), _packed(rows, question.single)
    return Estimate(
        labels, **numbers, level=question.level, method=method, notes=tuple(notes)
    ), ranges


def answer(fit: Fit, question: Question) -> Estimate:
    return _answer(fit, question)[0]


@quietly
def averaged(
    fits: Mapping[str, Fit], weights: Mapping[str, float], question: Question
) -> AveragedEstimate:
    """Every model's answer and their average. `fits` has the best first.

    A criterion that seeks the simplest true model is too sure that a tail is not heavy. So the
    limits are also found under AIC's weights, and the wider ones are taken.
    """
    least = min(fit.aic for fit in fits.values())
    by_aic = {label: np.exp((least - fit.aic) / 2) for label, fit in fits.items()}
    light = [label for label in fits if weights[label] < _NEGLIGIBLE_WEIGHT]
    models, ranges = {}, {}
    with progress.task("Asking each model", len(fits)) as advance:
        for label, fit in fits.items():
            share = by_aic[label] / sum(by_aic.values())
            method = "delta" if label in light and share < _MINOR_BY_AIC else question.method
            asked = replace(question, method=method, traced=max(weights[label], share) > _BACKED)
            try:
                models[label], ranges[label] = _answer(fit, asked)
            except DataError:
                if label not in light:
                    raise
            advance(1)
    best, shares = next(iter(models.values())), np.array([weights[label] for label in models])
    shares /= shares.sum()
    weightings = [shares, np.array([by_aic[label] for label in models])]
    numbers = np.array([each.numbers() for each in models.values()])

    rows, notes = [], []
    for index, name in enumerate(best.quantities):
        own, errors = numbers[:, index, :2].T
        found = [each[index] for each in ranges.values()]
        rows.append(_pooled(own, found, weightings, question.level))
        if np.ptp(backed := own[shares >= min(_BACKED, shares[0])]) > errors[0]:
            notes.append(
                f"The choice of model matters to {name}: those with 1% or more of the evidence "
                f"give from {number(backed.min(), 3)} to {number(backed.max(), 3)}."
            )
    if mute := [label for label in fits if label not in models]:
        notes.append(f"Left out, with no answer and under 0.1% of the evidence: {listed(mute)}.")
    notes += dict.fromkeys(n for k, each in models.items() if k not in light for n in each.notes)
    return AveragedEstimate(
        best.quantities,
        **_packed(rows, question.single),
        level=question.level,
        method=best.method,
        notes=tuple(notes),
        models=models,
        weights=dict(zip(models, shares.tolist(), strict=True)),
    )


def _pooled(
    own: Array, ranges: list[_Range], weightings: list[Array], level: float
) -> tuple[float, ...]:
    """The mean by the first weights, and the widest limits at which weighted tail areas are right.

    That is Fletcher and Turek's interval, with each model's tail areas taken as normal on either
    side of its estimate, unless its profile was traced. The standard error is Burnham and
    Anderson's.
    """
    from scipy.special import ndtri

    reaches = ndtri((np.arange(_DRAWS) + 0.5) / _DRAWS) / normal_score(level)
    values = np.concatenate([each.spread_over(reaches) for each in ranges])
    ends, shares = [(1 - level) / 2, (1 + level) / 2], weightings[0]
    limits = [
        np.quantile(values, ends, weights=each.repeat(_DRAWS), method="inverted_cdf")
        for each in weightings
    ]
    mean = np.clip(shares @ own, own.min(), own.max())
    errors = np.array([[each.stderr for each in ranges], own - mean])
    stderr = _root_mean_square(errors[:, shares > 0], shares[shares > 0])
    return mean, stderr, np.min(limits, initial=mean), np.max(limits, initial=mean)
