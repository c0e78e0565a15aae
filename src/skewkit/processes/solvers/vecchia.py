"""The approximate solver for many sites: each depends on its nearest among those before it."""

from functools import cached_property
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.blocks import pieces
from skewkit.numerics.nearest import Tree
from skewkit.numerics.threads import in_parallel
from skewkit.numerics.vecchia import condition
from skewkit.processes.kernels import Kernel
from skewkit.processes.solvers.base import NO_MOVES, Solver, Sums, gathered, row_sums
from skewkit.processes.solvers.dense import Dense

_FIRST = 200  # These points of the ordering lie far apart, and so say most about long ranges.
_THINNINGS = (12, 100)


class Vecchia(Solver):
    """The ordering is a fixed shuffle. `guide` is the kernel whose metric says what is near."""

    def __init__(
        self, points: Array, guide: Kernel, neighbours: int, shares: Array | None = None
    ) -> None:
        super().__init__(points, shares)
        self.guide, self._neighbours = guide, max(1, min(neighbours, len(points) - 1))
        self._wanted = min(2 * neighbours, len(points))

    @cached_property
    def _ranks(self) -> Array:
        return np.random.default_rng(0).permutation(len(self.points))

    @cached_property
    def _tree(self) -> Tree:
        return Tree(self.guide.scaled(self.points), self._ranks)

    @cached_property
    def _table(self) -> Array:
        return self._earlier(self._tree.order, self._neighbours)

    def _earlier(self, rows: Array, count: int) -> Array:
        """For each of these rows, its neighbours and then itself."""
        table = np.empty((len(rows), count + 1), np.int32)
        table[:, -1] = rows
        self._tree.nearest(self.guide.scaled(self.points[rows]), self._ranks[rows], table, count)
        return table

    def thinned(self, rows: int, neighbours: int) -> tuple["Vecchia", Array]:
        """A solver for the terms of only about so many rows, and the points that it involves."""
        order = self._tree.order
        chosen = (self._ranks[order] < _FIRST) | (
            np.arange(len(order)) % -(-len(order) // rows) == 0
        )
        table = self._earlier(order[chosen], min(neighbours, self._neighbours))
        used = np.unique(table[table >= 0])
        solver = Vecchia(self.points[used], self.guide, neighbours)
        solver._table = np.where(table < 0, -1, used.searchsorted(table)).astype(np.int32)
        solver.described = solver._table[:, -1]
        return solver, used

    def _sites(self, kernel: Kernel) -> Array:
        return np.column_stack([kernel.scaled(self.points), self.shares])

    def sums(self, kernel: Kernel, columns: Array, moves: Array, active: int) -> Sums:
        return gathered(self.parts(kernel, columns, moves, active), len(columns), active)

    def parts(
        self, kernel: Kernel, columns: Array, moves: Array, active: int
    ) -> list[tuple[Array, Array, float]]:
        """The `row_sums` of each chunk of rows."""
        sites, table, model = self._sites(kernel), self._table, kernel.model

        def add(some: slice) -> tuple[Array, Array, float]:
            with np.errstate(all="ignore"):
                return row_sums(
                    condition(sites, table[some], model, kernel.noise, moves, columns, active)
                )

        return in_parallel(add, pieces(len(table), 2048))

    def _weights(self, kernel: Kernel, sites: Array, table: Array) -> tuple[Any, Array]:
        """A sparse matrix that gives each row's mean from the points, and each row's variance."""
        from scipy.sparse import csr_array

        none = np.empty((0, 0))
        found = condition(sites, table, kernel.model, kernel.noise, NO_MOVES, none, 0, weights=True)
        starts = np.arange(len(table) + 1) * (table.shape[1] - 1)
        entries = found[:-1].T.ravel(), np.maximum(table[:, :-1], 0).ravel(), starts
        return csr_array(entries, shape=(len(table), len(self.points))), found[-1]

    def _krige(
        self, kernel: Kernel, columns: Array, targets: Array, neighbours: Any
    ) -> tuple[Array, Array]:
        """As `predict`. `neighbours(some)` gives a table, with a column to spare."""
        sites = np.vstack([self._sites(kernel), np.pad(kernel.scaled(targets), [(0, 0), (0, 1)])])
        means, variances = np.empty((len(targets), len(columns))), np.empty(len(targets))
        values = columns.T.copy()

        def fill(some: slice) -> None:
            table = neighbours(some)
            table[:, -1] = len(self.points) + some.start + np.arange(len(table))
            weights, variances[some] = self._weights(kernel, sites, table)
            means[some] = weights @ values

        in_parallel(fill, pieces(len(targets), 1024))
        return means.T, variances

    def _nearest(self, tree: Tree, targets: Array, count: int, known: Array | None = None) -> Array:
        table = np.empty((len(targets), count + 1), np.int32)
        limits = np.full(len(targets), len(self.points)) if known is None else known
        tree.nearest(self.guide.scaled(targets), limits, table, count)
        return table

    def _near_and_far(self, targets: Array) -> Array:
        """The nearest points, and some from thinner samples, which see past a tight cluster."""
        parts = [self._nearest(self._tree, targets, -(-3 * self._neighbours // 2))]
        for thinning in _THINNINGS:
            limits = np.full(len(targets), len(self.points) // thinning)
            parts.append(self._nearest(self._tree, targets, 1 + self._neighbours // 3, limits))
        table = np.sort(np.hstack([part[:, :-1] for part in parts]), axis=1)
        table[:, 1:][table[:, 1:] == table[:, :-1]] = -1
        return np.pad(table, [(0, 0), (0, 1)])

    def predict(
        self, kernel: Kernel, columns: Array, targets: Array, known: Array | None = None
    ) -> tuple[Array, Array]:
        in_time = np.arange(len(self.points))
        tree = self._tree if known is None else Tree(self.guide.scaled(self.points), in_time)

        def neighbours(some: slice) -> Array:
            if known is None:
                return self._near_and_far(targets[some])
            return self._nearest(tree, targets[some], self._wanted, known[some])

        return self._krige(kernel, columns, targets, neighbours)

    def leave_one_out(self, kernel: Kernel, values: Array) -> tuple[Array, Array]:
        tree = self._tree

        def others(some: slice) -> Array:
            table = self._nearest(tree, self.points[some], self._wanted)
            table[table == some.start + np.arange(len(table))[:, None]] = -1
            return table

        means, variances = self._krige(kernel, values[None], self.points, others)
        return means[0], variances + kernel.noise * self.shares

    def draw(self, kernel: Kernel, normals: Array) -> Array:
        from scipy import sparse
        from scipy.sparse.linalg import spsolve_triangular

        order, sites = self._ranks.argsort(), self._sites(kernel)
        table = self._earlier(order, self._neighbours)

        def rows(some: slice) -> tuple[Any, Array]:
            return self._weights(kernel, sites, table[some])

        weights, variances = zip(*in_parallel(rows, pieces(len(order), 4096)), strict=True)
        system = sparse.eye_array(len(order)) - sparse.vstack(weights)[:, order]
        shocks = np.sqrt(np.maximum(np.concatenate(variances), 0))[:, None] * normals.T
        return spsolve_triangular(system.tocsr(), shocks, unit_diagonal=True)[self._ranks].T

    def covariance(self, kernel: Kernel, targets: Array) -> Array:
        count = min(len(self.points), max(self._wanted, 200))
        table = self._nearest(self._tree, targets, count)[:, :-1].T.ravel()
        near, first = np.unique(table, return_index=True)
        near = near[first.argsort()[:5000]]
        return Dense(self.points[near], self.shares[near]).covariance(kernel, targets)
