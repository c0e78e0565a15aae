"""The parametric bootstrap: samples from a fitted law, recorded as its data was."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from skewkit.core import progress
from skewkit.core.errors import DataError
from skewkit.core.observations import Observations, observe
from skewkit.fitting.result import Fit
from skewkit.fitting.sample import prepare

Outcome = TypeVar("Outcome")
_MOST_VALUES = 100_000_000


def bootstrap(
    fit: Fit, measure: Callable[[Observations], Outcome | None], replicates: int, seed: int
) -> list[Outcome]:
    """`measure` of samples from `fit.dist`, less those for which it is None or a DataError.

    Each has as many rows as the data has observations, and its names and rounding.
    """
    count = round(fit.n_obs)
    if abs(count - fit.n_obs) > 1e-6 or count * len(fit.columns) > _MOST_VALUES:
        raise DataError(
            f"A bootstrap needs a whole number of observations with at most {_MOST_VALUES:,} "
            f"values in all, but there are {fit.n_obs:,} observations."
        )
    with np.errstate(all="ignore"):
        sample = prepare(fit.observations)
    rounded = sample.steps > 0
    origins, steps = sample.centre[rounded], (sample.steps * sample.spread)[rounded]
    outcomes = []
    with progress.task("Simulating from the fit", replicates) as advance:
        for generator in np.random.default_rng(seed).spawn(replicates):
            values = fit.dist.rvs(count, generator).reshape(count, -1)
            values[:, rounded] = origins + steps * np.round((values[:, rounded] - origins) / steps)
            try:
                outcomes.append(measure(observe(dict(zip(fit.columns, values.T, strict=True)))))
            except DataError:
                outcomes.append(None)
            advance(1)
    return [outcome for outcome in outcomes if outcome is not None]
