"""Does a model fit at all? A parametric bootstrap that refits every replicate."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from skewkit.core.errors import DataError, require_integer
from skewkit.core.observations import Observations
from skewkit.core.results import Block, Heading, Result
from skewkit.core.text import counted, listed, number
from skewkit.distributions.base import quietly
from skewkit.fitting.answers.discrepancy import discrepancy
from skewkit.fitting.answers.resampling import (
    affordable_count,
    bootstrap,
    recording_of,
    require_replicates,
)
from skewkit.fitting.answers.surface import Surface
from skewkit.fitting.result import Fit, model_phrase
from skewkit.numerics.blas import single_threaded_blas

_LEVEL = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class Goodness(Result):
    """The result of `Fit.goodness_of_fit`.

    Attributes:
        statistic: Anderson and Darling's; for several columns, the largest of several views.
        p_value: The chance of so large a statistic if the model is right.
        replicates: How many bootstrap samples that rests on.
        rows: How many of the observations were tested.
    """

    family: str
    components: int
    columns: tuple[str, ...]
    statistic: float
    p_value: float
    replicates: int
    rows: int
    notes: tuple[str, ...]

    reported: ClassVar = (
        *("family", "components", "columns", "statistic", "p_value", "rejected", "verdict"),
        *("replicates", "rows", "notes"),
    )

    @property
    def rejected(self) -> bool:
        """Whether the model is rejected at the 5% level."""
        return self.p_value <= _LEVEL

    @property
    def verdict(self) -> str:
        """The conclusion in plain words."""
        phrase = model_phrase(self.family, self.components)
        least = self.p_value * (self.replicates + 1) < 1.5
        evidence = f"goodness of fit p {'<=' if least else '='} {number(self.p_value, 2)}"
        if self.rejected:
            return f"The data departs from {phrase} by more than chance allows ({evidence})."
        return f"The data is consistent with {phrase} ({evidence})."

    def blocks(self) -> list[Block]:
        return [
            Heading(f"{listed(self.columns)}: goodness of fit"),
            f"{self.verdict} The Anderson-Darling statistic is {number(self.statistic, 4)}, set "
            f"against {counted(self.replicates, 'refitted bootstrap sample')}.",
        ]


@quietly
@single_threaded_blas()
def goodness_of_fit(fit: Fit, replicates: int, seed: int, rows: int) -> Goodness:
    require_replicates(replicates, seed, 19)
    require_integer("rows", rows, 100, 1_000_000)
    generator = np.random.default_rng(seed)
    surface, recording = Surface(fit), recording_of(fit)
    count = affordable_count(fit, rows)
    data = _chosen(fit.observations, count, generator)
    coarse = data.dim == 1 and surface.likelihood.censors and _coarsely_rounded(data)

    def refit(sample: Observations) -> Any:
        return surface.refit(recording.as_intervals(sample) if coarse else sample)

    law = fit.dist if count == fit.n_obs and not coarse else refit(data)
    if law is None and count < fit.n_obs:
        raise DataError(f"The model collapses on {count:,} of the rows; give more `rows`.")
    if law is None:
        law, coarse = fit.dist, False
    statistic = discrepancy(law, data, recording, generator)

    def measure(replicate: Observations, own: np.random.Generator) -> float | None:
        refitted = refit(replicate)
        return None if refitted is None else discrepancy(refitted, replicate, recording, own)

    # Besag and Clifford's rule: stop once so many are larger that the rest cannot bring rejection.
    plenty, larger = max(10, int(_LEVEL * (replicates + 1))), 0

    def enough(simulated: list[float]) -> bool:
        nonlocal larger
        larger += simulated[-1] >= statistic * (1 - 1e-6)
        return larger >= plenty

    simulated, notes = bootstrap(law, recording, count, measure, replicates, seed, enough)
    used = len(simulated)
    p_value = larger / used if larger >= plenty else (larger + 1) / (used + 1)
    if count < fit.n_obs:
        notes.append(
            f"Goodness of fit was tested on {count:,} of the {fit.n_obs:,} observations, chosen "
            "at random and refitted; more `rows` would find smaller departures."
        )
    return Goodness(
        fit.family, fit.components, fit.columns, statistic, p_value, used, count, tuple(notes)
    )


def _coarsely_rounded(data: Observations) -> bool:
    """Whether a fit that takes rounded values as exact is wider than the truth by enough to show.

    Its share of the statistic grows as the rows times the fourth power of the step.
    """
    exact = data.values[data.values == data.ceilings]
    commonest = np.unique(exact, return_counts=True)[1].max(initial=0)
    return commonest > 1 and data.count * (commonest / data.count) ** 4 > 0.1


def _chosen(data: Observations, count: int, generator: np.random.Generator) -> Observations:
    """So many observations at random, a row for each. The order of the rows does not matter."""
    weights = np.ones(len(data.values)) if data.weights is None else data.weights
    if (weights != np.round(weights)).any() or data.count > 2**53:
        raise DataError(
            "Goodness of fit needs weights that are whole numbers, each the count of its row."
        )
    keys = (data.values if data.upper is None else np.hstack([data.values, data.upper])).T
    order = np.lexsort(keys) if len(keys) > 1 else keys[0].argsort()
    ranks = np.sort(generator.choice(round(data.count), count, replace=False))
    rows = order[weights[order].cumsum().searchsorted(ranks, "right")]
    upper = None if data.upper is None else data.upper[rows]
    return replace(data, values=data.values[rows], upper=upper, weights=None, dropped=None)
