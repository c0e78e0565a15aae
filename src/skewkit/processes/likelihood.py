"""The likelihood of a warped process, with its mean and variance profiled out."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from skewkit.core.arrays import Array
from skewkit.fitting.search.optimiser import Box
from skewkit.numerics.elementary import LOG_2PI
from skewkit.processes.latent import Jacobian, Latent
from skewkit.processes.layout import Layout
from skewkit.processes.solvers.base import Solver, Sums

_ONE = np.ones(1)


class Evaluation(NamedTuple):
    """`coefficients` and `variance` are in the units of the latent columns."""

    point: Array
    loglik: float
    gradient: Array
    coefficients: Array
    variance: float
    sums: Sums
    jacobian: Jacobian


class ProcessLikelihood:
    """A point is the layout's coordinates and then the warp's.

    `design` (terms, rows) begins with the constant. A fixed `nugget` above 0 leaves no variance
    to profile, as its ratio to the variance is a coordinate. `guide` lends its information to a
    solver that has none.
    """

    def __init__(
        self,
        solver: Solver,
        layout: Layout,
        latent: Latent,
        design: Array,
        nugget: float | None,
        guide: "ProcessLikelihood | None" = None,
    ) -> None:
        self.solver, self.layout, self.latent, self._guide = solver, layout, latent, guide
        self._design, self.terms = design, len(design)
        self._identity = np.eye(self.terms)
        self._ridge = 1 + 1e-13 * self._identity  # A subsample may lack some category.
        self.nugget = (nugget or 0.0) / latent.unit / latent.unit
        self.rows = len(design[0, solver.described])
        lower, upper = np.append(layout.lower, latent.lower), np.append(layout.upper, latent.upper)
        self.box = Box(lower, upper, np.append(np.full(layout.size, 2.0), np.ones(latent.size)))

    def evaluate(self, point: Array) -> Evaluation:
        layout, terms = self.layout, self.terms
        columns = np.empty((terms + 1 + self.latent.size, self._design.shape[1]))
        columns[:terms] = self._design
        jacobian = self.latent.fill(point[layout.size :], columns[terms:], self.solver.described)
        kernel = layout.kernel(point)
        sums = self.solver.sums(kernel, columns, layout.moves, terms + 1)
        gram = sums.gram
        if not np.isfinite(gram).all():
            return Evaluation(point, -np.inf, 0 * point, np.zeros(terms), 1.0, sums, jacobian)
        normal = gram[:terms, :terms] * self._ridge + 1e-300 * self._identity
        coefficients = lapack.dposv(normal, gram[:terms, terms])[1]
        residual = np.concatenate([-coefficients, _ONE])
        variance = residual @ gram[: terms + 1, : terms + 1] @ residual / self.rows
        variance = self.nugget / kernel.nugget if self.nugget else variance
        rest = coefficients, variance, sums, jacobian
        loglik, gradient = self.unprofiled(Evaluation(point, np.nan, point, *rest), *rest[:2])
        return Evaluation(point, loglik, gradient[terms + 1 :], *rest)

    def unprofiled(
        self, at: Evaluation, coefficients: Array, variance: float
    ) -> tuple[float, Array]:
        """The log-likelihood, and its gradient in the coefficients, log variance and point."""
        sums, terms, residual = at.sums, self.terms, np.concatenate([-coefficients, _ONE])
        variance = at.variance if self.nugget else variance
        pulls = sums.gram[:, : terms + 1] @ residual / variance
        squares = residual @ pulls[: terms + 1]
        spent = self.rows * (LOG_2PI + np.log(variance)) + sums.logdet + squares
        by_variance = (squares - self.rows) / 2
        slopes = -(sums.logdet_slopes + sums.gram_slopes @ residual @ residual / variance) / 2
        if self.nugget:
            slopes[-1] -= by_variance * variance / self.nugget
        by_kernel = slopes @ self.layout.chain(at.point)
        by_warp = at.jacobian.slopes - pulls[terms + 1 :]
        gradient = np.concatenate([pulls[:terms], [by_variance], by_kernel, by_warp])
        loglik = at.jacobian.total - spent / 2 if np.isfinite(spent + gradient.sum()) else -np.inf
        return float(loglik), gradient

    def gain_from_correlation(self, at: Evaluation) -> float:
        """In log-likelihood, over independent values with the same warp and terms."""
        values = np.empty((1 + self.latent.size, self._design.shape[1]))
        self.latent.fill(at.point[self.layout.size :], values, described := self.solver.described)
        design, values = self._design[:, described], values[0, described]
        residuals = values - np.linalg.lstsq(design @ design.T, design @ values)[0] @ design
        independent = -self.rows * (LOG_2PI + np.log(np.mean(residuals**2)) + 1) / 2
        return float(at.loglik - at.jacobian.total - independent)

    def information(self, at: Evaluation) -> Array:
        """In the coefficients, the log variance and the point.

        A row's log density is -z**2 / 2 + k, with z its whitened residual and k the log of z's
        slope in its value. The information is the sum of the squared gradients of z and of k
        (the double-length regression of Davidson and MacKinnon).
        """
        if self._guide:
            return self._guide.information(self._guide.evaluate(at.point))
        terms, warps, chain = self.terms, self.latent.size, self.layout.chain(at.point)
        moves, count, size = len(chain), terms + 1 + warps, terms + 1 + len(at.point)
        products, residual = at.sums.products, np.concatenate([-at.coefficients, _ONE])
        assert products is not None
        kernel, warp = slice(terms + 1, size - warps), slice(size - warps, size)
        by_z = np.zeros((len(products) - moves, size))
        by_z[:terms, :terms] = -np.eye(terms)
        by_z[: terms + 1, terms] = -residual / 2
        by_z[terms + 1 : count, warp] = np.eye(warps)
        by_z[count:, kernel] = (chain[:, None] * residual[:, None]).reshape(-1, chain.shape[1])
        by_z /= np.sqrt(at.variance)
        information = by_z.T @ products[:-moves, :-moves] @ by_z
        # The slopes of k in the kernel depend on the sites alone, and those in the warp on values.
        means = np.concatenate(
            [[-self.rows / 2], -at.sums.logdet_slopes @ chain / 2, at.jacobian.slopes]
        )
        by_k = np.zeros((size, size))
        by_k[terms:, terms:] = np.outer(means, means) / self.rows
        by_k[kernel, kernel] = chain.T @ products[-moves:, -moves:] @ chain / 4
        by_k[warp, warp] = at.jacobian.products
        information += by_k
        if self.nugget:
            tie, ratio = np.eye(size), terms + self.layout.size
            tie[terms, terms], tie[terms, ratio] = 0.0, -1 / at.point[self.layout.size - 1]
            information = tie.T @ information @ tie
        return np.nan_to_num(information, posinf=0.0, neginf=0.0)
