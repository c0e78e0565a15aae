"""Least squares: the check that a regression can be fitted, and a well-conditioned basis."""

from typing import NamedTuple

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.core.text import counted, listed
from skewkit.numerics.blocks import pieces
from skewkit.regression.design import Design
from skewkit.regression.rows import Rows

_BLOCK = 4096
_COLLINEAR = 1e-7  # The share of a column's spread that the others leave unexplained.
_ROUNDING = 2e-15  # The same, of the size of the numbers.


class LeastSquares(NamedTuple):
    """A least-squares fit. Means and products are weighted by the rows' precision.

    The columns of Z = (matrix - shift) @ transform have mean square 1 and are orthogonal. If the
    terms can form a constant, as an intercept or `0 + group` does, then `matrix @ constant` is 1,
    and Z is centred and has one column fewer than the matrix. Otherwise `constant` is None and
    `shift` is 0.

    Attributes:
        level, slopes: (responses,) and (columns of Z, responses). The fit to the response less
            its offset is level + Z @ slopes.
        residual_root: Upper triangular R, with R'R the mean products of the residuals.
    """

    shift: Array
    transform: Array
    constant: Array | None
    level: Array
    slopes: Array
    residual_root: Array

    def whiten(self, matrix: Array, out: Array) -> None:
        """Write the columns of Z to the rows of `out`, which may share the matrix's memory."""
        for block in pieces(len(matrix), _BLOCK):
            out[:, block] = self.transform.T @ (matrix[block] - self.shift).T

    def to_coefficients(self) -> Array:
        """The matrix that takes (level, slopes) to the terms' coefficients: (terms, 1 + slopes)."""
        constant = 0 * self.shift if self.constant is None else self.constant
        by_slope = self.transform - np.outer(constant, self.shift @ self.transform)
        return np.column_stack([constant, by_slope])


@np.errstate(all="ignore")
def least_squares(design: Design, rows: Rows) -> LeastSquares:
    """Fit by least squares. Collinear terms and a perfect fit are errors that name the terms."""
    (count, width), names = rows.matrix.shape, [*design.terms, *design.responses]
    if count < len(names):
        raise DataError(
            f"The data has {counted(count, 'complete row')}, too few for "
            f"{counted(width, 'term')}; there is none to spare for {names[count]!r}."
        )
    mean, root, unit = _centred_root([*rows.matrix.T, *rows.stand_ins().T], rows.precision)
    if (extreme := abs(np.log10(unit)) > 304).any():
        raise DataError(
            f"{names[extreme.argmax()]!r} is too large or too small to compute with; "
            "change its units."
        )
    size = np.hypot(mean, np.linalg.norm(root, axis=0))
    kept, constant = list(range(width)), None
    if design.terms[0] == "Intercept":
        kept, constant = kept[1:], np.eye(len(names))[0] * unit[0]
    while (null := _dependency(root, size, kept)) is not None:
        last, level = np.flatnonzero(null)[-1], mean @ null
        if constant is not None or abs(level) <= _COLLINEAR * abs(null) @ size:
            null -= 0 if constant is None else level * constant
            raise DataError(_collinear(names, last, null * size))
        constant = null / level
        kept.remove(last)
    if constant is None:
        mean, root = 0 * mean, np.vstack([mean, root])

    columns = [*kept, *range(width, len(names))]
    root = triangular_root(root[:, columns])
    root *= np.where(root.diagonal() < 0, -1, 1)[:, None]
    free = len(kept)
    inverse = np.linalg.inv(root[:free, :free])
    slopes, residual_root = root[:free, free:], root[free:, free:]
    noise = _ROUNDING * (size[width:] + size[kept] @ abs(inverse @ slopes))
    for index, name in enumerate(design.responses):
        if constant is not None and np.linalg.norm(root[:, free + index]) <= noise[index] / 2:
            raise DataError(f"{name!r} is constant, which leaves nothing to explain.")
        _require_residuals(design, name, residual_root[: index + 1, index], noise[index])
    transform = np.zeros((width, free))
    transform[kept] = inverse / unit[kept, None]
    return LeastSquares(
        (mean * unit)[:width],
        transform,
        None if constant is None else (constant / unit)[:width],
        (mean * unit)[width:],
        slopes * unit[width:],
        residual_root * unit[width:],
    )


def triangular_root(matrix: Array) -> Array:
    """The R of a QR decomposition."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def _centred_root(columns: list[Array], weights: Array | None) -> tuple[Array, Array, Array]:
    """The columns' means and the triangular root of their covariance, both in the `unit` given."""
    count, size = len(columns[0]), 1 + len(columns)
    unit = np.array([np.ldexp(0.5, np.frexp(max(c.max(), -c.min()))[1]) for c in columns])
    some = np.sort([column[:: 1 + count // 256] for column in columns])
    centre = some[:, some.shape[1] // 2] / unit
    roots = None if weights is None else np.sqrt(weights / weights.max())

    def block(rows: slice) -> Array:
        values = np.ones((size, rows.stop - rows.start))
        for index, column in enumerate(columns):
            np.divide(column[rows], unit[index], out=values[1 + index])
        values[1:] -= centre[:, None]
        return values if roots is None else values * roots[rows]

    slices = pieces(count, _BLOCK)
    products = np.zeros((size, size))
    for values in map(block, slices):
        products += values @ values.T
    live = np.ix_(*[products.diagonal() > 0] * 2)
    lengths, root = np.sqrt(products[live].diagonal()), np.zeros((size, size))
    # Products are several times cheaper than QR, but lose digits where columns are nearly alike.
    if np.linalg.eigvalsh(products[live] / lengths / lengths[:, None])[0] > 1e-5:
        root[live] = np.linalg.cholesky(products[live]).T
    else:
        for values in map(block, slices):
            root = triangular_root(np.vstack([root, values.T]))
    root /= root[0, 0]
    return centre + root[0, 1:], root[1:, 1:], unit


def _dependency(root: Array, size: Array, columns: list[int]) -> Array | None:
    """The first combination of `columns` that is constant, with 1 for the last column in it."""
    own = triangular_root(root[:, columns])
    least = np.maximum(_COLLINEAR * np.linalg.norm(own, axis=0), _ROUNDING * size[columns])
    small = np.flatnonzero(abs(own.diagonal()) <= least)
    # Rounding in a column with a large offset passes to the columns that depend on it.
    sound = small[0] if len(small) else len(columns)
    shares = np.linalg.inv(own[:sound, :sound]) * own.diagonal()[:sound]
    noisy = abs(own.diagonal()[:sound]) <= _ROUNDING * size[columns[:sound]] @ abs(shares)
    if (last := noisy.argmax() if noisy.any() else sound) == len(columns):
        return None
    null = np.zeros(len(size))
    null[columns[last]] = 1.0
    if np.linalg.norm(own[:, last]) > _ROUNDING * size[columns[last]]:
        null[columns[:last]] = -np.linalg.solve(own[:last, :last], own[:last, last])
    null[abs(null) * np.linalg.norm(root, axis=0) < 1e-12 * np.linalg.norm(own[:, last])] = 0.0
    return null


def _collinear(names: list[str], last: int, shares: Array) -> str:
    others = [
        repr(names[k]) for k in np.flatnonzero(abs(shares) > 1e-6 * shares[last]) if k != last
    ]
    if not others:
        return f"Term {names[last]!r} is 0 in every row; leave it out."
    if others == ["'Intercept'"]:
        return f"Term {names[last]!r} is constant, so collinear with the intercept; leave it out."
    return f"Term {names[last]!r} is collinear with {_some(others)}; leave one of them out."


def _require_residuals(design: Design, name: str, root: Array, noise: float) -> None:
    """`root` is a response's column of the residuals' root, down to its diagonal."""
    whole = np.linalg.norm(root)
    if root[-1] <= max(noise, _COLLINEAR * whole):
        others = design.responses[: len(root) - 1] if whole > noise else ()
        terms = _some([repr(term) for term in (*others, *design.terms)])
        raise DataError(f"{name!r} is fitted perfectly by {terms}, which leaves no error to model.")


def _some(names: list[str]) -> str:
    return listed(names if len(names) <= 8 else [*names[:6], f"{len(names) - 6} others"])
