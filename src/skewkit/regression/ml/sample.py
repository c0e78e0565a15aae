"""A regression as its likelihood wants it: standardised residuals of a rough fit, and covariates.

The search then looks for small corrections to that fit, whatever the units and offsets.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.fitting.samples.sample import UNIT_WEIGHTS, Sample
from skewkit.fitting.samples.ties import find_ties
from skewkit.regression.design import Design
from skewkit.regression.least_squares import LeastSquares
from skewkit.regression.ml.censoring import MovingCensoring
from skewkit.regression.ml.resistant import reweighted, typical_size
from skewkit.regression.rows import Rows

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
            picks = np.unique(np.searchsorted(running, (np.arange(rows) + 0.4999) * step)) - 1
            weights = np.maximum(1, step / (running[picks + 1] - running[picks]))
            weights *= self.weights[picks] if len(self.weights) else 1.0
            self._summaries[rows] = self.at(picks, weights * (self.count / weights.sum()))
        return self._summaries[rows]  # type: ignore[return-value]


def regression_sample(
    design: Design, rows: Rows, fit: LeastSquares, *, resistant: bool
) -> RegressionSample:
    """The rough fit is least squares or, if `resistant`, one that discounts outliers."""
    count, level = len(rows.matrix), int(fit.constant is not None)
    roots = np.ones(1) if rows.precision is None else np.sqrt(rows.precision)
    root_weight = float(roots.max() * np.sqrt(np.mean((roots / roots.max()) ** 2)))
    roots = roots / root_weight
    centred = not level or np.ptp(roots) > 0
    columns = np.ones((level + fit.transform.shape[1], count))
    fit.whitened(rows.matrix, out=columns[level:].T)
    stand_ins = np.ascontiguousarray(rows.stand_ins().T)
    middle = level * np.median(stand_ins[:, :: 1 + count // 1000], axis=1, keepdims=True)
    values = stand_ins - middle
    if len(roots) > 1:
        columns *= roots
        values *= roots

    # A stand-in for an open-ended value says little about the size of the errors.
    judged: Array | slice = slice(None)
    if rows.upper is not None:
        closed = np.isfinite(rows.upper - rows.response)[:, 0]
        judged = closed if closed.sum() > 2 * len(columns) + 2 else judged
    rough = np.column_stack([fit.level - middle[:, 0], fit.slopes.T])[:, 1 - level :]
    reach = typical_size(values[:, :: 1 + count // 1000], 0)
    if resistant:
        rough = reweighted(columns, values, rough, judged)
    values -= rough @ columns
    if not centred:
        rough[:, :1] += (shift := np.median(values[:, :: 1 + count // 1000], axis=1, keepdims=True))
        values -= shift
    to_terms = fit.to_coefficients().T
    coefficients = rough @ to_terms[1 - level :] + middle * to_terms[0]
    if not np.isfinite(coefficients).all():
        raise DataError("The coefficients are too large for a float; change the columns' units.")

    rounding = 1e-14 * (abs(middle[:, 0]) + abs(coefficients) @ abs(fit.shift))
    spread, average = 1.5 * typical_size(values[:, judged], len(columns)), abs(values).mean(axis=1)
    # Errors below this, when others are far larger, are those of rows that lie exactly on a plane.
    vanished = np.maximum(rounding, np.minimum(1e-6 * reach, 1e-3 * average))
    spread = np.where(spread > vanished, spread, average)
    values /= spread[:, None]
    for name, column in zip(design.responses, values, strict=True):
        if not abs(column).max() <= 1e100:
            raise DataError(f"{name!r} has a residual over 1e100 times the typical one.")
    bounds, exact = None, np.ones(count, bool)
    if rows.upper is not None:
        offset = 0.0 if rows.offset is None else rows.offset
        sides = np.array([rows.response[:, 0], rows.upper[:, 0]]) - offset
        bounds, exact = values + (sides - stand_ins) * roots / spread, sides[0] == sides[1]
    stretches = len(values) * np.log(np.broadcast_to(roots, count)[exact]).sum()
    jacobian = stretches - exact.sum() * np.log(spread).sum()

    # The order of residuals makes summaries even, and a fit independent of the order of rows.
    order = np.argsort(np.cos(np.arange(len(values)) + 0.3) @ values)
    covariates = columns[0 if centred else 1 :]
    for row in (*values, *covariates, *([] if bounds is None else bounds)):
        row[:] = row[order]
    steps, piles = _recording(design, rows, exact)
    by_slope = to_terms[1 - (level and centred) :]
    return RegressionSample(
        values=values,
        weights=UNIT_WEIGHTS,
        count=count,
        whole_rows=count,
        names=design.responses,
        centre=0 * spread,
        spread=spread * root_weight,
        steps=np.maximum(steps * roots.min(), vanished) / spread,
        piles=piles,
        pile_gaps=0 * spread,
        covariates=covariates,
        bounds=bounds,
        basis=Basis(design.terms, coefficients, to_terms[0], by_slope, root_weight, bool(centred)),
        jacobian=float(jacobian + (0 if rows.log_jacobian is None else rows.log_jacobian.sum())),
    )


def _recording(design: Design, rows: Rows, exact: Array) -> tuple[Array, tuple[str, ...]]:
    """The least gap between the values of each response that has ties, and notes on piles."""
    steps, piles = np.zeros(len(design.responses)), []
    for index, warp in enumerate(design.warps if exact.any() else ()):
        ordered = np.sort(rows.observed.values[exact, index])
        ties = find_ties(ordered, None)
        gaps = np.diff(ordered if warp is None else warp.forward(ordered))
        if ties.step and gaps.any():
            steps[index] = gaps[gaps > 0].min()
        if ties.pile and rows.upper is None:
            piles.append(ties.pile.describe(design.outcomes[index]))
    return steps, tuple(piles)
