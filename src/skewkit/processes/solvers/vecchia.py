"""The approximate solver for many sites: each depends on its nearest among those before it."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.blocks import pieces
from skewkit.numerics.nearest import Tree, near_order
from skewkit.numerics.threads import in_parallel
from skewkit.numerics.vecchia import condition, substitute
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
    def _tree(self) -> Tree:
        ranks = np.random.default_rng(0).permutation(len(self.points))
        return Tree(self.guide.scaled(self.points), ranks)

    @cached_property
    def _table(self) -> Array:
        return self._earlier(self._tree, self._tree.order, self._neighbours)

    def _nearest(self, tree: Tree, targets: Array, count: int, known: Array | None = None) -> Array:
        """A table of neighbours, of ranks below `known`, with a column to spare."""
        table = np.empty((len(targets), count + 1), np.int32)
        limits = np.full(len(targets), len(self.points)) if known is None else known
        tree.nearest(self.guide.scaled(targets), limits, table, count)
        return table

    def _earlier(self, tree: Tree, rows: Array, count: int) -> Array:
        """For each of these rows, its neighbours and then itself."""
        table = self._nearest(tree, self.points[rows], count, tree.ranks[rows])
        table[:, -1] = rows
        return table

    def thinned(self, rows: int, neighbours: int) -> tuple["Vecchia", Array]:
        """A solver for the terms of only about so many rows, and the points that it involves."""
        order = self._tree.order
        runs = np.arange(len(order)) // (1 + rows // 1000)  # Rows in a run share neighbours.
        chosen = (self._tree.ranks[order] < _FIRST) | (runs % -(-len(order) // rows) == 0)
        table = self._earlier(self._tree, order[chosen], min(neighbours, self._neighbours))
        involved = np.bincount(table[table >= 0]) > 0
        used, places = np.flatnonzero(involved), np.append(involved.cumsum() - 1, -1)
        solver = Vecchia(self.points[used], self.guide, neighbours)
        solver._table = places[table].astype(np.int32)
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

    def _krige(
        self, kernel: Kernel, columns: Array, targets: Array, neighbours: Callable[[Array], Array]
    ) -> tuple[Array, Array]:
        """As `predict`. `neighbours(rows)` gives the table of `_nearest` for some targets."""
        from scipy.sparse import csr_array

        sites = np.vstack([self._sites(kernel), np.pad(kernel.scaled(targets), [(0, 0), (0, 1)])])
        means, variances = np.empty((len(targets), len(columns))), np.empty(len(targets))
        values, order = columns.T.copy(), near_order(self.guide.scaled(targets))

        def fill(some: slice) -> None:
            table = neighbours(rows := order[some])
            table[:, -1] = len(self.points) + rows
            found = _weights(kernel, sites, table)
            starts = np.arange(len(table) + 1) * (table.shape[1] - 1)
            entries = found[:-1].T.ravel(), np.maximum(table[:, :-1], 0).ravel(), starts
            means[rows] = csr_array(entries, shape=(len(table), len(values))) @ values
            variances[rows] = found[-1]

        in_parallel(fill, pieces(len(targets), _chunk(len(columns))))
        return means.T, variances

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

        def neighbours(rows: Array) -> Array:
            if known is None:
                return self._near_and_far(targets[rows])
            return self._nearest(tree, targets[rows], self._wanted, known[rows])

        return self._krige(kernel, columns, targets, neighbours)

    def leave_one_out(self, kernel: Kernel, values: Array) -> tuple[Array, Array]:
        tree = self._tree

        def others(rows: Array) -> Array:
            table = self._nearest(tree, self.points[rows], self._wanted)
            table[table == rows[:, None]] = -1
            return table

        means, variances = self._krige(kernel, values[None], self.points, others)
        return means[0], variances + kernel.noise * self.shares

    def draw(self, kernel: Kernel, normals: Array) -> Array:
        """In sweeps over the points, each a fifth of those so far, which keeps to the cache."""
        order, sites, draws = self._tree.order, self._sites(kernel), normals.T.copy()
        sweeps = (5 * np.log1p(self._tree.ranks[order])).astype(np.int8)
        order, ranks = order[sweeps.argsort(kind="stable")], np.empty_like(order)
        ranks[order] = np.arange(len(order))
        tree = Tree(self.guide.scaled(self.points), ranks)

        def weigh(some: slice) -> tuple[Array, Array]:
            table = self._earlier(tree, order[some], self._neighbours)
            return table, _weights(kernel, sites, table)

        chunks = pieces(len(order), _chunk(len(normals)))
        for some in pieces(len(chunks), 32):
            for table, weights in in_parallel(weigh, chunks[some]):
                substitute(table, np.ascontiguousarray(weights), draws)
        return draws.T

    def covariance(self, kernel: Kernel, targets: Array) -> Array:
        count = min(len(self.points), max(self._wanted, 200))
        table = self._nearest(self._tree, targets, count)[:, :-1].T.ravel()
        near, first = np.unique(table, return_index=True)
        near = near[first.argsort()[:5000]]
        return Dense(self.points[near], self.shares[near]).covariance(kernel, targets)


def _weights(kernel: Kernel, sites: Array, table: Array) -> Array:
    """The weights of each row's neighbours, and last its variance: (neighbours + 1, rows)."""
    none = np.empty((0, 0))
    return condition(sites, table, kernel.model, kernel.noise, NO_MOVES, none, 0, weights=True)


def _chunk(columns: int) -> int:
    """How many rows to weigh at a time."""
    return min(1024, 2**21 // columns)
