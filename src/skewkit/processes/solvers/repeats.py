"""Vecchia's solver where sites repeat, and a site's own rows would crowd out its neighbours.

Each site stands as the mean of its rows, whose noise is that much smaller. What is left of the
rows is pure noise. Neither step is an approximation.
"""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.processes.kernels import Kernel
from skewkit.processes.solvers.base import Solver, Sums, gathered
from skewkit.processes.solvers.vecchia import Vecchia


def approximate(points: Array, guide: Kernel, neighbours: int) -> "Vecchia | Repeats":
    """The solver for sorted points, which may repeat."""
    starts = np.flatnonzero(np.append(True, (points[1:] != points[:-1]).any(axis=1)))
    if len(starts) == len(points):
        return Vecchia(points, guide, neighbours)
    return Repeats(points, starts, guide, neighbours)


class Repeats(Solver):
    def __init__(self, points: Array, starts: Array, guide: Kernel, neighbours: int) -> None:
        super().__init__(points)
        self.guide, self._starts, self._counts = guide, starts, np.diff(starts, append=len(points))
        self._sites = Vecchia(points[starts], guide, neighbours, 1 / self._counts)
        self.thinned = Vecchia(points, guide, neighbours).thinned

    def _means(self, columns: Array) -> Array:
        return np.add.reduceat(columns, self._starts, axis=-1) / self._counts

    def _spread(self, by_site: Array) -> Array:
        return np.repeat(by_site, self._counts, axis=-1)

    def sums(self, kernel: Kernel, columns: Array, moves: Array, active: int) -> Sums:
        means, count = self._means(columns), len(columns)
        parts = self._sites.parts(kernel, means, moves, active)
        within, spare = columns - self._spread(means), len(self.points) - len(self._starts)
        # The whitened remainders, and their derivatives in the nugget, are multiples of `within`.
        multiples = np.eye(len(parts[0][1]), count)
        totals, first = np.zeros(len(multiples)), count + len(moves) * active
        multiples[first : first + active] = -np.eye(active, count) / (2 * kernel.noise)
        products = multiples @ (within @ within.T / kernel.noise) @ multiples.T
        if active:
            totals[-1], products[-1, -1] = spare / kernel.noise, spare / kernel.noise**2
        logdet = spare * np.log(kernel.noise) + np.log(self._counts).sum()
        return gathered([*parts, (products, totals, logdet)], count, active)

    def predict(
        self, kernel: Kernel, columns: Array, targets: Array, known: Array | None = None
    ) -> tuple[Array, Array]:
        known = None if known is None else self._starts.searchsorted(known)
        return self._sites.predict(kernel, self._means(columns), targets, known)

    def leave_one_out(self, kernel: Kernel, values: Array) -> tuple[Array, Array]:
        """Each site's prediction from the others, updated by its remaining rows."""
        means, counts = self._means(values), self._counts
        prior, variances = self._sites.leave_one_out(kernel, means)
        variances = np.maximum(variances - kernel.noise / counts, 0)
        gains = variances / (kernel.noise + (counts - 1) * variances)
        surprise = self._spread(counts * (means - prior) + prior) - values
        predicted = self._spread(prior) + self._spread(gains) * surprise
        return predicted, self._spread(kernel.noise * (1 + gains))

    def draw(self, kernel: Kernel, normals: Array) -> Array:
        means = self._means(normals)
        sites = self._sites.draw(kernel, means * np.sqrt(self._counts))
        return self._spread(sites) + np.sqrt(kernel.noise) * (normals - self._spread(means))

    def covariance(self, kernel: Kernel, targets: Array) -> Array:
        return self._sites.covariance(kernel, targets)
