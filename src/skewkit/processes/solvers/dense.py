"""The exact solver for any kernel: one Cholesky factor of the whole covariance."""

import numpy as np
from scipy.linalg import blas, lapack

from skewkit.core.arrays import Array
from skewkit.numerics import correlations
from skewkit.numerics.blocks import pieces
from skewkit.numerics.cholesky import factorise, invert, whiten
from skewkit.numerics.threads import in_parallel
from skewkit.processes.kernels import Kernel
from skewkit.processes.solvers.base import Solver, Sums


class Dense(Solver):
    def _factor(self, kernel: Kernel) -> Array:
        """U, in the upper triangle of a Fortran array, with K = U'U. NaN if there is none."""
        sites, matrix = kernel.by_axis(self.points), np.zeros((len(self.points),) * 2)
        correlations.fill(sites, sites, kernel.model, True, matrix)
        matrix.ravel()[:: len(matrix) + 1] = 1 + kernel.noise * self.shares
        return factorise(matrix.T)

    def sums(self, kernel: Kernel, columns: Array, moves: Array, active: int) -> Sums:
        factor = self._factor(kernel)
        logdet = 2 * np.log(factor.diagonal()).sum()
        whitened = whiten(factor, columns.T)
        gram = whitened.T @ whitened
        if not active:
            return Sums(logdet, np.empty(0), gram, np.empty((0, 0, 0)))
        solved = blas.dtrsm(1.0, factor, whitened[:, :active]).T
        inverse = invert(factor).T
        sites = kernel.by_axis(self.points)
        parts = np.empty((len(moves), active + 1, len(factor)))
        for rows in pieces(len(factor), 10**9 // parts.size):
            correlations.contract(
                sites, kernel.model, moves, inverse, solved, rows.start, rows.stop, parts
            )
        half = parts[:, :-1] @ solved.T
        gram_slopes = -np.concatenate(
            [half + half.swapaxes(1, 2), [solved * self.shares @ solved.T]]
        )
        traces = np.append(2 * parts[:, -1].sum(axis=1), inverse.diagonal() @ self.shares)
        return Sums(logdet, traces, gram, gram_slopes)

    def predict(
        self, kernel: Kernel, columns: Array, targets: Array, known: Array | None = None
    ) -> tuple[Array, Array]:
        factor = self._factor(kernel)
        whitened = whiten(factor, columns.T).T
        means, variances = np.empty((len(columns), len(targets))), np.empty(len(targets))

        def fill(some: slice) -> None:
            cross = whiten(factor, kernel.between(targets[some], self.points).T)
            if known is not None:
                cross *= np.arange(len(factor))[:, None] < known[some]
            means[:, some] = whitened @ cross
            variances[some] = 1 - np.einsum("ij,ij->j", cross, cross)

        step = min(max(256, 2**17 // len(factor)), 10**10 // whitened.size)
        in_parallel(fill, pieces(len(targets), step))
        return means, variances

    def leave_one_out(self, kernel: Kernel, values: Array) -> tuple[Array, Array]:
        factor = self._factor(kernel)
        solved = lapack.dpotrs(factor, values)[0]
        variances = 1 / invert(factor).diagonal()
        return values - solved * variances, variances

    def draw(self, kernel: Kernel, normals: Array) -> Array:
        factor, draws = self._factor(kernel), np.empty_like(normals)
        for some in pieces(len(normals), 10**10 // factor.size):
            draws[some] = blas.dtrmm(1.0, factor, normals[some].T, trans_a=True).T
        return draws

    def covariance(self, kernel: Kernel, targets: Array) -> Array:
        cross = whiten(self._factor(kernel), kernel.between(targets, self.points).T)
        found = kernel.between(targets, targets)
        for some in pieces(len(cross), 1000):
            found -= cross[some].T @ cross[some]
        return found
