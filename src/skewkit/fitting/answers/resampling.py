"""The parametric bootstrap: samples from a fitted law, recorded as its data was."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from skewkit.core.errors import DataError, require_integer
from skewkit.core.observations import Observations
from skewkit.core.text import counted
from skewkit.distributions.base import Distribution, Univariate, quietly
from skewkit.fitting.answers.recording import Recording
from skewkit.fitting.result import Fit
from skewkit.numerics.blas import single_threaded_blas
from skewkit.numerics.replicates import replicated

Outcome = TypeVar("Outcome")
_MOST_VALUES = 100_000_000
_WORTH_THREADS = 10_000  # Values in a sample. Below this, threads only queue for the interpreter.
_ROWS_PER_COMPONENT = 100


def require_replicates(replicates: int, seed: int, least: int = 1) -> None:
    require_integer("replicates", replicates, least, 100_000)
    require_integer("seed", seed, 0)


@quietly
def recording_of(fit: Fit, *, rounds: bool = True) -> Recording:
    least = fit.dist.support()[0] if isinstance(fit.dist, Univariate) else -np.inf
    return Recording(fit.observations, least, rounds)


def affordable_count(fit: Fit, rows: int) -> int:
    """All the observations, or about `rows`: more if a rare component or a large model needs it."""
    rarest = np.min(getattr(fit.dist, "weights", 1.0))
    needed = max(rows, 10 * fit.n_params, min(_ROWS_PER_COMPONENT / rarest, 100 * rows))
    return round(fit.n_obs if fit.n_obs < 1.25 * needed else needed)


def bootstrap(
    law: Distribution,
    recording: Recording,
    count: float,
    measure: Callable[[Observations, np.random.Generator], Outcome | None],
    replicates: int,
    seed: int,
    enough: Callable[[list[Outcome]], bool] = lambda outcomes: False,
) -> tuple[list[Outcome], list[str]]:
    """`measure` of samples of `count` rows from `law`, until there are `enough`; and notes.

    A sample for which `measure` is None or a DataError is left out. Each has a generator of its
    own, so the outcomes do not depend on the number of threads.
    """
    rows = round(count)
    if abs(rows - count) > 1e-6 or rows * law.dim > _MOST_VALUES:
        raise DataError(
            f"A bootstrap needs a whole number of observations with at most {_MOST_VALUES:,} "
            f"values in all, but there are {count:,} observations."
        )

    def replicate(index: int) -> Outcome | None:
        generator = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[index]))
        values = law.rvs(rows, generator).reshape(rows, -1)
        if not np.isfinite(values).all():
            return None
        try:
            with np.errstate(all="ignore"):
                return measure(recording(values, generator), generator)
        except (DataError, np.linalg.LinAlgError):
            return None

    per_thread = 2 if rows * law.dim >= _WORTH_THREADS else 0
    each = replicated(
        "Simulating from the fit",
        replicate,
        range(replicates),
        per_thread=per_thread,
        per_worker=64,
    )
    outcomes: list[Outcome] = []
    lost = 0
    with single_threaded_blas():
        for outcome in each:
            if outcome is None:
                lost += 1
                continue
            outcomes.append(outcome)
            if enough(outcomes):
                break
    if lost > len(outcomes):
        raise DataError("The model could not be fitted to most of the bootstrap samples.")
    note = f"Left out {counted(lost, 'replicate')} that could not be fitted."
    return outcomes, [note] if lost else []
