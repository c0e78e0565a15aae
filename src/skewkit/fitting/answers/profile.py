"""The profile likelihood of a parameter: its interval and its curve."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError, require_choice
from skewkit.core.results import Block, Heading, Result, Table
from skewkit.distributions.base import quietly
from skewkit.fitting.answers.profiler import Profiler
from skewkit.fitting.answers.surface import Surface
from skewkit.fitting.result import Fit
from skewkit.fitting.search.information import normal_score
from skewkit.numerics.blas import single_threaded_blas


@dataclass(frozen=True, eq=False, repr=False)
class Profile(Result):
    """The result of `Fit.profile`.

    Attributes:
        name: A row of the fit's `params`.
        lower, upper: The ends of the interval, where `deviance` reaches `cutoff`. If it never
            does, that end is the end of the parameter's range.
        values, deviance: The curve: twice the fall in the highest log-likelihood when the
            parameter is held at each of these rising values.
    """

    name: str
    estimate: float
    lower: float
    upper: float
    level: float
    values: Array
    deviance: Array
    notes: tuple[str, ...]

    reported: ClassVar = (
        *("name", "estimate", "lower", "upper", "level", "cutoff", "values", "deviance", "notes"),
    )

    @property
    def cutoff(self) -> float:
        """The quantile at `level` of the chi-square law with one degree of freedom."""
        return normal_score(self.level) ** 2

    def blocks(self) -> list[Block]:
        return [
            Heading(f"{self.name}: {100 * self.level:g}% profile-likelihood interval"),
            Table(
                ("parameter", "estimate", "lower", "upper"),
                ((self.name, self.estimate, self.lower, self.upper),),
            ),
        ]


def _scale(keyword: str, low: float, high: float) -> tuple[Any, Any]:
    """A map to the line and back, which is finite wherever the parameter may lie."""
    if keyword == "df":
        return lambda df: -np.log1p(1 / df), lambda line: 1 / abs(np.expm1(-line))
    if keyword in ("kappa", "power") or (keyword == "shape" and low < 0):
        return np.arcsinh, np.sinh
    if low == 0 and (high == np.inf or keyword == "precision_ratio"):
        return np.log, np.exp
    return np.positive, np.positive


@quietly
@single_threaded_blas()
def profile(fit: Fit, name: str, level: float) -> Profile:
    score = normal_score(level)
    surface = Surface(fit)
    likelihood = surface.likelihood
    names = [row.name for row in likelihood.rows]
    index = names.index(require_choice("parameter", name, names))
    _, low, high, _ = likelihood.rows[index]
    forth, back = _scale(name.partition("[")[0], low, high)

    def function(points: Array) -> Array:  # The fit's own point sets the components' order.
        return forth(likelihood.estimates(np.vstack([surface.point, points]))[1:, index])

    nudges = np.vstack([np.eye(likelihood.size), -np.eye(likelihood.size)]) / 10
    if len(set(function(np.clip(surface.point + nudges, *likelihood.box[:2])))) < 2:
        raise DataError(f"{name} is fixed, so it has no profile.")
    profiler = Profiler(surface, function)
    ends, curve, notes = [], [(profiler.centre, 0.0)], []
    for side, limit, word in (-1, low, "below"), (1, high, "above"):
        line, reached = profiler.end(side, score)
        ends.append(float(np.clip(back(line), low, high)) if reached else limit)
        curve += profiler.curve(side, line, score)
        if not reached:
            notes.append(f"The data does not bound {name} {word}, within its range.")
    if surface.penalty.strength:
        notes.append("This is the profile of the penalised likelihood.")
    lines, deviance = np.array(sorted(curve)).T
    estimate = fit.estimates.rows[index][1]
    return Profile(name, estimate, ends[0], ends[1], level, back(lines), deviance, tuple(notes))
