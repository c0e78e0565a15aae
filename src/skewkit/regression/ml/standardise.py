"""From a formula's rows to a `RegressionSample`.

The search then looks for small corrections to a rough fit, whatever the units and offsets.
"""

from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.fitting.samples.sample import UNIT_WEIGHTS
from skewkit.fitting.samples.ties import find_ties, pile_in
from skewkit.regression.design import Design
from skewkit.regression.least_squares import LeastSquares
from skewkit.regression.ml.resistant import reweighted, typical_size
from skewkit.regression.ml.sample import Basis, RegressionSample
from skewkit.regression.rows import Rows


def normal_sample(design: Design, rows: Rows, fit: LeastSquares) -> RegressionSample:
    """A few weighted rows with the same means and products, and so the same normal likelihood."""
    (count, dim), (roots, root_weight) = rows.response.shape, _roots(rows)
    coefficients = np.column_stack([fit.level, fit.slopes.T]) @ fit.to_coefficients().T
    basis = _basis(design, fit, coefficients, roots, root_weight)
    size, spread = dim + len(basis.by_slope), np.hypot.reduce(abs(fit.residual_root), axis=0)
    axes = np.sqrt(size) * np.hstack([np.eye(size), -np.eye(size)])
    piles = zip(map(pile_in, rows.observed.values.T), design.outcomes, strict=True)
    return _sample(
        design,
        rows,
        basis,
        spread,
        dim * np.log(roots).sum() - count * np.log(spread).sum(),
        values=(fit.residual_root / spread).T @ axes[:dim],
        weights=np.full(2 * size, count / (2 * size)),
        whole_rows=2 * size,
        steps=0 * spread,
        piles=tuple(pile.describe(name) for pile, name in piles if pile),
        covariates=axes[dim:],
        bounds=None,
    )


def regression_sample(
    design: Design, rows: Rows, fit: LeastSquares, *, resistant: bool
) -> RegressionSample:
    """The rough fit is least squares or, if `resistant`, one that discounts outliers."""
    count, level = len(rows.matrix), int(fit.constant is not None)
    roots, root_weight = _roots(rows)
    centred = _is_centred(fit, roots)
    columns = np.ones((level + fit.transform.shape[1], count))
    fit.whiten(rows.matrix, out=columns[level:])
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
    basis = _basis(design, fit, coefficients, roots, root_weight)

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
    return _sample(
        design,
        rows,
        basis,
        spread,
        jacobian,
        values=values,
        weights=UNIT_WEIGHTS,
        whole_rows=count,
        steps=np.maximum(steps * roots.min(), vanished) / spread,
        piles=piles,
        covariates=covariates,
        bounds=bounds,
    )


def _roots(rows: Rows) -> tuple[Array, float]:
    """The roots of the precision weights over that of their mean, and the latter."""
    roots = np.ones(1) if rows.precision is None else np.sqrt(rows.precision)
    root_weight = float(roots.max() * np.sqrt(np.mean((roots / roots.max()) ** 2)))
    return roots / root_weight, root_weight


def _is_centred(fit: LeastSquares, roots: Array) -> bool:
    return fit.constant is None or bool(np.ptp(roots) > 0)


def _basis(
    design: Design, fit: LeastSquares, coefficients: Array, roots: Array, root_weight: float
) -> Basis:
    if not np.isfinite(coefficients).all():
        raise DataError("The coefficients are too large for a float; change the columns' units.")
    to_terms, centred = fit.to_coefficients().T, _is_centred(fit, roots)
    by_slope = to_terms if centred and fit.constant is not None else to_terms[1:]
    return Basis(design.terms, coefficients, to_terms[0], by_slope, root_weight, centred)


def _sample(
    design: Design, rows: Rows, basis: Basis, spread: Array, jacobian: float, **rest: Any
) -> RegressionSample:
    return RegressionSample(
        count=len(rows.matrix),
        names=design.responses,
        centre=0 * spread,
        spread=spread * basis.root_weight,
        pile_gaps=0 * spread,
        basis=basis,
        jacobian=float(jacobian + (0 if rows.log_jacobian is None else rows.log_jacobian.sum())),
        **rest,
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
