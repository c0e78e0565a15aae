"""A fitted law, with how far to trust it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.censored import Censored
from skewkit.core.columns import split_columns
from skewkit.core.errors import DataError
from skewkit.core.observations import Observations, observe
from skewkit.core.results import Block, Heading, Table
from skewkit.core.text import listed
from skewkit.fitting.answers.estimate import Estimate
from skewkit.fitting.answers.membership import posterior, row_scores
from skewkit.fitting.answers.questions import Questions
from skewkit.fitting.criteria import CRITERIA, Maximised
from skewkit.fitting.likelihood import Model

if TYPE_CHECKING:
    import pandas as pd

    from skewkit.fitting.answers.goodness import Goodness
    from skewkit.fitting.answers.intervals import Question
    from skewkit.fitting.answers.profile import Profile


def model_label(family: str, components: int) -> str:
    """'skew-t', or 'skew-t x2' for a mixture."""
    return family if components == 1 else f"{family} x{components}"


def model_phrase(family: str, components: int) -> str:
    """A model's name within a sentence."""
    return (
        f"a single {family}"
        if components == 1
        else f"a mixture of {components} {family} components"
    )


def _as_series(column: Any) -> Any:
    """A column that a pandas frame can take, with its index if it has one."""
    if isinstance(column, Censored):
        return column.to_series()
    return column if hasattr(column, "iloc") else np.asanyarray(column)


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Maximised, Questions[Estimate]):
    """The result of `fit`.

    Attributes:
        dist: The fitted law, or a `Mixture` of them in order of location.
        loglik: The plain log-likelihood of `dist`, on the data's own scale.
        status: "converged", "boundary", "penalized", "degenerate" or "not-converged".
            `notes` gives the cause of any but the first.
        label_loglik: The sum of the log posterior probability of each row's label.
        model, penalty: What was asked for, so that it can be fitted to other data.
        rounding_gain: The part of `loglik` that a kink or edge in the density owes to rounded data.
    """

    family: str
    components: int
    dist: Any
    estimates: Table
    loglik: float
    label_loglik: float
    n_params: int
    status: str
    observations: Observations
    notes: tuple[str, ...]
    model: Model
    penalty: bool | None = None
    rounding_gain: float = 0.0

    reported: ClassVar = (
        *("family", "components", "columns", "dist", "params", "loglik", "n_params", "n_obs"),
        *CRITERIA,
        *("status", "notes"),
    )
    _criteria_shown: ClassVar = CRITERIA

    @property
    def columns(self) -> tuple[str, ...]:
        return self.observations.names

    @property
    def n_obs(self) -> float:
        """The rows used, or the sum of their weights."""
        count = self.observations.count
        return int(count) if count == int(count) else count

    @property
    def icl(self) -> float:
        """BIC with a further charge for rows whose component is in doubt."""
        return self.bic - 2 * self.label_loglik

    def predict_proba(self, data: Any = None) -> Array:
        """The probability that each row came from each component: (rows, components).

        `data` defaults to the data that was fitted. Named columns are matched by name. A row
        that was dropped, or that has a missing value, is NaN.
        """
        rows = self._rows(data)
        return rows.in_place(posterior(self.dist, rows))

    def predict(self, data: Any = None) -> Array:
        """Each row's likeliest component, counting from 0; -1 where `predict_proba` is NaN."""
        chances = self.predict_proba(data)
        return np.where(np.isnan(chances[:, 0]), -1, chances.argmax(axis=1))

    def annotate(self, data: Any = None) -> "pd.DataFrame":
        """The rows of `data`, in their order, with their labels and outlier scores beside them.

        `data` defaults to the values that were fitted. Give the whole table to keep its index and
        its other columns. A row with a missing value gets missing scores. The new columns are:

        - for a mixture, `label`, `label_probability` and each component's `probability_k`;
        - `tail_probability`, the chance of a row so far out, and `outlier_score`, its -log10;
        - for a heavy-tailed family, `robust_weight`: how much the fit listens to the row, about 1
          for an ordinary row and near 0 for an outlier;
        - for a contaminated family, `outlier_probability`: that the row is from the wide part.

        If the data already has one of those names, they all begin with `fit_`.
        """
        import pandas as pd

        rows = self._rows(data)
        if data is None:
            frame = pd.DataFrame(rows.in_place(rows.values), columns=list(rows.names))
            if rows.upper is not None:
                lower, upper = (rows.in_place(side[:, 0]) for side in (rows.values, rows.upper))
                frame[rows.names[0]] = Censored(lower, upper).to_series()
        elif isinstance(data, pd.DataFrame):
            frame = data
        else:
            columns = split_columns(data)[0].items()
            frame = pd.DataFrame({name: _as_series(column) for name, column in columns})
        scores: dict[str, Any] = {
            k: rows.in_place(v) for k, v in row_scores(self.dist, rows).items()
        }
        if "label" in scores:
            scores["label"] = pd.array(scores["label"], dtype="Int64")
        while not set(frame.columns).isdisjoint(scores):
            scores = {f"fit_{name}": values for name, values in scores.items()}
        return frame.assign(**scores)

    def profile(self, name: str, *, level: float = 0.95) -> "Profile":
        """The profile likelihood of a row of `params`: its interval, and the curve to plot."""
        from skewkit.fitting.answers.profile import profile

        return profile(self, name, level)

    def goodness_of_fit(
        self, *, replicates: int = 199, seed: int = 0, rows: int = 2000
    ) -> "Goodness":
        """Test whether the data could have come from this model, with any parameters.

        Samples are drawn from the fit, rounded and censored as the data was, and refitted.

        Args:
            replicates: The most samples to draw; the least p-value is 1 / (replicates + 1).
                Drawing stops as soon as the model can no longer be rejected at the 5% level.
            seed: Chooses the samples.
            rows: Larger data is tested on a random subset of about this size.

        Raises:
            DataError: If the fit is degenerate, or its weights are not whole numbers.
        """
        from skewkit.fitting.answers.goodness import goodness_of_fit

        return goodness_of_fit(self, replicates, seed, rows)

    def _leading_fit(self) -> "Fit":
        return self

    def _answer(self, question: "Question") -> Estimate:
        from skewkit.fitting.answers.intervals import answer

        return answer(self, question)

    def _rows(self, data: Any) -> Observations:
        rows = self.observations if data is None else observe(self._select(data))
        rows.require_whole("a call without `data`")
        if rows.dim > 1:
            rows.require_exact("a model of several columns")
        return rows

    def _select(self, data: Any) -> dict[str, Any]:
        columns, named = split_columns(data)
        if named and set(self.columns) <= set(columns):
            return {name: columns[name] for name in self.columns}
        was_named = self.columns != tuple(split_columns(np.empty((0, len(self.columns))))[0])
        if len(columns) != len(self.columns) or (named and was_named):
            raise DataError(
                f"The model was fitted to {listed(map(repr, self.columns))}, "
                f"but the data has {listed(map(repr, columns)) if columns else 'no columns'}."
            )
        return columns

    def blocks(self) -> list[Block]:
        phrase = model_phrase(self.family, self.components)
        return [Heading(f"{listed(self.columns)}: {phrase} ({self.status})"), *self._figures()]
