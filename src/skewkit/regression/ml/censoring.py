"""Censored responses, whose bounds on the error move with the slopes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from skewkit.core.arrays import Array
from skewkit.fitting.censoring import Censoring
from skewkit.numerics.intervals import Density, Intervals, integrate
from skewkit.numerics.mixture_sums import SUM_TAU, VECTORS
from skewkit.regression.least_squares import triangular_root

_BLOCK = 2048


@dataclass(frozen=True, eq=False, kw_only=True)
class MovingCensoring(Censoring):
    """Each interval has `covariates`. A point's outline goes on with its slant and its slopes."""

    covariates: Array

    def by_interval(
        self, density: Density, outline: Array, first: int = 0, last: int | None = None
    ) -> Iterator[tuple[Array, Array]]:
        """The lanes end with the covariates' sums, as in `regression_sums`."""
        last = last or len(self.counts)
        for start in range(first, last, _BLOCK):
            rows = slice(start, min(start + _BLOCK, last))
            found = [self._lanes(density, outline, point, rows) for point in range(len(outline))]
            yield self.counts[rows], np.array(found)[:, None]

    def _lanes(self, density: Density, outline: Array, point: int, rows: slice) -> Array:
        covariates, own = self.covariates[:, rows], outline[point, 0]
        shift = np.nan_to_num(own[4:] @ covariates)
        lanes = integrate(
            lambda cases, offsets: density(cases + point, offsets),
            own[None, None, :3],
            Intervals.between(self.lower[rows] - shift, self.upper[rows] - shift),
            self.tolerance,
        )[0, 0]
        return np.vstack([lanes, (lanes[VECTORS] - own[3] * lanes[SUM_TAU]) * covariates])


def unbounded_terms(terms: Sequence[str], matrix: Array, lower: Array, upper: Array) -> list[str]:
    """The terms whose coefficients can run to infinity and only ever raise the likelihood.

    That takes a direction which moves no row with two bounds, and the others only to their open
    sides, as when every row of one group is below a detection limit.
    """
    open_side = np.isinf(upper).astype(float) - np.isinf(lower)
    closed = np.isfinite(lower) & np.isfinite(upper)
    size = np.maximum(matrix.max(axis=0), -matrix.min(axis=0))
    root = triangular_root(np.vstack([matrix[closed] / size, 0 * size]))
    _, lengths, axes = np.linalg.svd(root)
    free = axes[np.count_nonzero(lengths > 1e-12 * lengths[0]) :].T
    if not free.size:
        return []
    from scipy.optimize import linprog

    gains = open_side[~closed, None] * (matrix[~closed] / size @ free)
    gains = np.unique(gains.round(10), axis=0)
    best = linprog(-gains.sum(axis=0), -gains, np.zeros(len(gains)), bounds=(-1, 1))
    if not best.success or best.fun > -1e-6:
        return []
    way = abs(free @ best.x)
    return [term for term, moved in zip(terms, way > 1e-6 * way.max(), strict=True) if moved]
