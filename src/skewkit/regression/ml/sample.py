"""A regression as its likelihood wants it: the residuals of a rough fit, and covariates."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from skewkit.core.arrays import Array
from skewkit.fitting.samples.sample import Sample
from skewkit.regression.ml.censoring import MovingCensoring

_ROWS_PER_SLOPE = 40  # In a summary.


class Basis(NamedTuple):
    """How standardised parameters become the terms' coefficients.

    Those are `rough + (loc * constant + slopes @ by_slope) * spread / root_weight`.
    """

    terms: tuple[str, ...]
    rough: Array  # (responses, terms)
    constant: Array  # The coefficients that give 1 in every row, or 0 if there are none.
    by_slope: Array
    root_weight: float  # The root of the mean precision weight.
    #: Whether the errors' loc is no free parameter, but such that their centre is 0. It cannot
    #: stand for the intercept if there is none, or if weights stretch it differently in each row.
    centred: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class RegressionSample(Sample):
    """`values` and `covariates` (slopes, rows) are multiplied by the root of the precision weights.

    `bounds` (2, rows) are in the units of `values`, which has a stand-in where they differ.
    """

    covariates: Array
    bounds: Array | None
    basis: Basis
    jacobian: float

    def __post_init__(self) -> None:
        vars(self)["censoring"] = None
        if self.bounds is not None and (rows := self.bounds[0] < self.bounds[1]).any():
            lower, upper = self.bounds[:, rows]
            vars(self)["censoring"] = MovingCensoring(
                values=self.values[:, ~rows],
                weights=self.row_weights()[~rows],
                lower=lower,
                upper=upper,
                counts=self.row_weights()[rows],
                covariates=self.covariates.compress(rows, axis=1),
            )

    @property
    def log_jacobian(self) -> float:
        return self.jacobian

    @property
    def binned(self) -> bool:
        return False

    def at(self, rows: Array, weights: Array) -> "RegressionSample":
        return replace(
            self,
            values=self.values.take(rows, axis=1),
            covariates=self.covariates.take(rows, axis=1),
            bounds=None if self.bounds is None else self.bounds.take(rows, axis=1),
            weights=weights,
        )

    @cached_property
    def _exact(self) -> "RegressionSample":
        assert self.bounds is not None
        rows = np.flatnonzero(self.bounds[0] == self.bounds[1])
        return replace(self.at(rows, self.row_weights()[rows]), bounds=None)

    @cached_property
    def _influence(self) -> Array:
        """A running total over the rows of how much each can move a fit."""
        influence = np.ones(self.rows)
        for table in filter(len, (self.values, self.covariates)):
            squares = np.einsum("ij,ij->j", table, table)
            influence += squares / squares.mean()
        return np.append(0, np.cumsum(influence * self.row_weights()))

    def summary(self, rows: int) -> "RegressionSample":
        """Rows at even steps of influence, so that outliers and rare levels are among them."""
        rows = max(rows, _ROWS_PER_SLOPE * len(self.covariates))
        if self.rows < 1.5 * rows:
            return self
        if rows not in self._summaries:
            running, step = self._influence, self._influence[-1] / rows
            picks = np.searchsorted(running, (np.arange(rows) + 0.4999) * step) - 1
            picks = picks[np.diff(picks, prepend=-1) > 0]
            weights = np.maximum(1, step / (running[picks + 1] - running[picks]))
            weights *= self.weights[picks] if len(self.weights) else 1.0
            self._summaries[rows] = self.at(picks, weights * (self.count / weights.sum()))
        return self._summaries[rows]  # type: ignore[return-value]
