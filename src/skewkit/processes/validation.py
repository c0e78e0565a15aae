"""How well a process predicts values that it was not given."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError, require_choice, require_integer, require_level
from skewkit.core.results import Block, Heading, Result, Table
from skewkit.core.text import counted
from skewkit.distributions.base import Univariate
from skewkit.processes.field import Field
from skewkit.processes.inputs import Data

if TYPE_CHECKING:
    import pandas as pd

PREDICTORS = ("median", "mean", "mode")
_COLUMNS = ("observed", *PREDICTORS, "lower", "upper", "log_density")


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Result):
    """Predictions beside the values that they were made without.

    Attributes:
        rows: Their positions in the user's data.
        level: Of the intervals.
    """

    method: str
    response: str
    level: float
    rows: Array
    scores: Array
    notes: tuple[str, ...]

    reported: ClassVar = ("method", "n_obs", "table", "level", "coverage", "log_score", "notes")

    @property
    def n_obs(self) -> int:
        return len(self.rows)

    @property
    def predictions(self) -> "pd.DataFrame":
        """By row: `observed`, `median`, `mean`, `mode`, `lower`, `upper` and `log_density`."""
        import pandas as pd

        return pd.DataFrame(self.scores.T, index=self.rows, columns=list(_COLUMNS), copy=True)

    @property
    def table(self) -> "pd.DataFrame":
        """ME, MAE, MARE, RMSE, RRMSE and R by predictor. An error is predicted less observed."""
        return self._measures().frame()

    @property
    def coverage(self) -> float:
        """The share of the values that lie within their intervals."""
        observed, lower, upper = self.scores[[0, -3, -2]]
        return float(np.mean((lower <= observed) & (observed <= upper)))

    @property
    def log_score(self) -> float:
        """The mean log predictive density on the data's scale. Higher is better."""
        return float(self.scores[-1].mean())

    @np.errstate(all="ignore")
    def _measures(self) -> Table:
        unit, rows = abs(self.scores[0]).max() or 1.0, []
        observed = self.scores[0] / unit
        for name, predicted in zip(PREDICTORS, self.scores[1:4] / unit, strict=True):
            errors = predicted - observed
            shares = errors[observed != 0] / observed[observed != 0]
            left, right = predicted - predicted.mean(), observed - observed.mean()
            measures = (
                errors.mean() * unit,
                abs(errors).mean() * unit,
                abs(shares).sum() / len(shares),
                np.sqrt(errors @ errors / len(errors)) * unit,
                np.sqrt(shares @ shares / len(shares)),
                left @ right / np.sqrt((left @ left) * (right @ right)),
            )
            rows.append((name, *map(float, measures)))
        return Table(("predictor", "ME", "MAE", "MARE", "RMSE", "RRMSE", "R"), tuple(rows))

    def blocks(self) -> list[Block]:
        return [
            Heading(f"{self.response}: {self.method} validation on {counted(self.n_obs, 'row')}"),
            self._measures(),
            f"The {100 * self.level:g}% intervals hold {self.coverage:.1%} of the values. "
            f"The log score is {self.log_score:.4f}.",
        ]


def scored(
    method: str, data: Data, laws: list[tuple[Array, Univariate]], level: float, notes: list[str]
) -> Validation:
    """`laws` pairs some rows of `data` with their predictions."""
    parts = []
    for rows, law in laws:
        values = data.values[rows]
        centres = law.median(), law.mean(), law.mode()
        parts.append(np.array([values, *centres, *law.interval(level), law.logpdf(values)]))
    positions = data.positions[np.concatenate([rows for rows, _ in laws])]
    scores = np.hstack(parts)[:, positions.argsort()]
    if zeros := int(np.sum(scores[0] == 0)):
        notes = [*notes, f"MARE and RRMSE leave out {counted(zeros, 'value')} of zero."]
    return Validation(method, data.response, level, np.sort(positions), scores, tuple(notes))


def require_times(data: Data, purpose: str) -> None:
    if (dim := data.coords.shape[1]) > 1:
        raise DataError(f"{purpose} needs a process in time, but this one has {dim} coordinates.")


def ahead(field: Field, table: Array, horizon: int) -> Univariate:
    """Forecasts, each from the rows that are at least `horizon` distinct times earlier."""
    times = field.data.points[:, 0]
    starts = np.append(np.flatnonzero(np.diff(times, prepend=-np.inf)), len(times))
    earlier = times[starts[:-1]].searchsorted(field.points(table)[:, 0])
    return field.predict(table, known=starts[np.maximum(earlier - horizon + 1, 0)])


def cross_validate(
    field: Field,
    method: str,
    folds: int | None,
    horizon: int,
    level: float,
    seed: int,
    refit: Callable[[Data], Field] | None,
) -> Validation:
    data, level = field.data, require_level(level)
    method = {"loo": "leave-one-out", "kfold": "k-fold"}.get(str(method), method)
    require_choice("method", method, ("leave-one-out", "k-fold", "rolling"))
    notes = [] if refit else ["The parameters were fitted to all the rows, and then held."]
    if method == "leave-one-out" and not refit:
        found = field.engine.leave_one_out(field.kernel, field.residuals)
        laws = [(data.order, field.law(data.table[data.order], *found))]
    elif method == "rolling":
        require_times(data, "Rolling validation")
        require_integer("horizon", horizon, 1, len(data) // 2)
        laws = list(_rolling(field, folds or 5, horizon, refit))
        notes.append(
            f"Each of the later half of the rows was forecast {counted(horizon, 'step')} ahead."
        )
    else:
        if method == "leave-one-out" and len(data) > 1000:
            raise DataError("Leave-one-out refits up to 1,000 rows; use 'k-fold' for more.")
        if method == "leave-one-out":
            folds = len(data)
        count = min(10, len(data)) if folds is None else folds
        require_integer("folds", count, 2, len(data))
        shuffled = np.random.default_rng(require_integer("seed", seed, 0)).permutation(data.order)
        laws = []
        for rows in np.array_split(shuffled, count):
            rest = data.take(~np.isin(np.arange(len(data)), rows))
            model = refit(rest) if refit else replace(field, data=rest)
            laws.append((rows, model.predict(data.table[rows])))
    return scored(method, data, laws, level, notes)


def _rolling(
    field: Field, folds: int, horizon: int, refit: Callable[[Data], Field] | None
) -> Iterator[tuple[Array, Univariate]]:
    data = field.data
    later, times = data.order[len(data) // 2 :], np.unique(data.coords)
    count = require_integer("folds", folds, 1, len(later)) if refit else 1
    for rows in np.array_split(later, count):
        if refit:
            cut = times[max(times.searchsorted(data.coords[rows[0], 0]) - horizon, 0)]
            field = replace(refit(data.take(data.coords[:, 0] <= cut)), data=data)
        yield rows, ahead(field, data.table[rows], horizon)
