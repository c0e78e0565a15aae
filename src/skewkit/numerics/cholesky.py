"""Dense factors and inverses in steps, so that no call to LAPACK holds up Ctrl-C for long.

A factor is U in the upper triangle of a Fortran array, with K = U'U.
"""

import numpy as np
from scipy.linalg import blas, lapack

from skewkit.core.arrays import Array
from skewkit.numerics.blocks import pieces

_AT_ONCE, _STEP = 2000, 256


def _steps(size: int) -> list[slice]:
    return pieces(size, size if size <= _AT_ONCE else _STEP)


def factorise(matrix: Array) -> Array:
    """Overwrite an upper triangle with its factor, or with NaN if it has none."""
    for rows in _steps(len(matrix)):
        done, later = rows.start, slice(rows.stop, None)
        if done:
            matrix[rows, done:] -= matrix[:done, rows].T @ matrix[:done, done:]
        corner, failed = lapack.dpotrf(matrix[rows, rows], clean=False, overwrite_a=True)
        if failed:
            matrix.fill(np.nan)
            break
        matrix[rows, rows] = corner
        if rows.stop < len(matrix):
            matrix[rows, later] = whiten(corner, matrix[rows, later])
    return matrix


def invert(factor: Array) -> Array:
    """Overwrite a factor with the upper triangle of the inverse of K, from the last rows up."""
    for rows in reversed(_steps(len(factor))):
        later = slice(rows.stop, None)
        if rows.stop < len(factor):
            weights = blas.dtrsm(1.0, factor[rows, rows], factor[rows, later])
        corner = lapack.dpotri(factor[rows, rows], overwrite_c=True)[0]
        if rows.stop < len(factor):
            factor[rows, later] = side = -weights @ factor[later, later]
            factor[later, rows] = side.T
            corner -= side @ weights.T
        # The steps to come multiply by the whole of this block.
        factor[rows, rows] = np.triu(corner) + np.triu(corner, 1).T if rows.start else corner
    return factor


def whiten(factor: Array, columns: Array) -> Array:
    """The solution of U'X = columns."""
    if columns.size * len(factor) < 10**10:
        return blas.dtrsm(1.0, factor, columns, trans_a=True)
    return np.hstack([whiten(factor, half) for half in np.array_split(columns, 2, axis=1)])
