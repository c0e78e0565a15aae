"""A fitted law, with how far to trust it."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.columns import split_columns
from skewkit.core.errors import DataError
from skewkit.core.observations import Observations, observe
from skewkit.core.results import Block, Heading, Result, Table
from skewkit.core.text import counted, listed
from skewkit.distributions.mixture import Mixture
from skewkit.fitting.likelihood import Model

if TYPE_CHECKING:
    import pandas as pd

CRITERIA = ("aic", "bic", "edc", "icl")
#: The statuses of fits that a comparison ranks.
RANKED = ("converged", "boundary", "penalized")


def charge(criterion: str, n_params: int, n_obs: float) -> float:
    """What a criterion adds to -2 loglik for the parameters."""
    return n_params * {"aic": 2.0, "edc": 0.2 * math.sqrt(n_obs)}.get(criterion, math.log(n_obs))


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


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Result):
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

    @property
    def params(self) -> "pd.DataFrame":
        """Each parameter's `estimate` and `stderr`, and `lower` and `upper` 95% limits."""
        return self.estimates.frame()

    @property
    def columns(self) -> tuple[str, ...]:
        return self.observations.names

    @property
    def n_obs(self) -> float:
        """The rows used, or the sum of their weights."""
        count = self.observations.count
        return int(count) if count == int(count) else count

    @property
    def aic(self) -> float:
        return charge("aic", self.n_params, self.n_obs) - 2 * self.loglik

    @property
    def bic(self) -> float:
        return charge("bic", self.n_params, self.n_obs) - 2 * self.loglik

    @property
    def edc(self) -> float:
        """The efficient determination criterion, which charges 0.2 sqrt(n) for a parameter."""
        return charge("edc", self.n_params, self.n_obs) - 2 * self.loglik

    @property
    def icl(self) -> float:
        """BIC with a further charge for rows whose component is in doubt."""
        return self.bic - 2 * self.label_loglik

    def predict_proba(self, data: Any = None) -> Array:
        """The probability that each row came from each component: (rows, components).

        `data` defaults to the data that was fitted. Named columns are matched by name. A row
        that was dropped, or that has a missing value, is NaN.
        """
        rows = self.observations if data is None else observe(self._select(data))
        rows.require_exact("predict")
        values = rows.values[:, 0] if rows.dim == 1 else rows.values
        found = (
            self.dist.posterior(values)
            if isinstance(self.dist, Mixture)
            else np.ones((len(values), 1))
        )
        if rows.dropped is None:
            return found
        return np.insert(found, rows.dropped - np.arange(len(rows.dropped)), np.nan, axis=0)

    def predict(self, data: Any = None) -> Array:
        """Each row's likeliest component, counting from 0; -1 where `predict_proba` is NaN."""
        chances = self.predict_proba(data)
        return np.where(np.isnan(chances[:, 0]), -1, chances.argmax(axis=1))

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
        criteria = ", ".join(f"{name.upper()} {getattr(self, name):.2f}" for name in CRITERIA)
        return [
            Heading(f"{listed(self.columns)}: {phrase} ({self.status})"),
            self.estimates,
            f"Log-likelihood {self.loglik:.4f} with {counted(self.n_params, 'parameter')} and "
            f"{counted(self.n_obs, 'observation')}.",
            f"{criteria}.",
        ]
