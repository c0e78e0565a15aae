"""Censored responses, whose bounds on the error move with the slopes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skewkit.core.arrays import Array
from skewkit.fitting.samples.censoring import Censoring
from skewkit.numerics.cumulative import look_up
from skewkit.numerics.intervals import Density, Intervals, integrate
from skewkit.numerics.mixture_sums import SUM_PULL, VECTORS
from skewkit.regression.least_squares import triangular_root

_BLOCK = 4120  # Lanes as long as a power of two would share cache sets.
_TABLE_ERROR = 1e-8  # Only the outermost rows come near this, so their errors do not add up.


@dataclass(frozen=True, eq=False, kw_only=True)
class MovingCensoring(Censoring):
    """Each interval has `covariates`. A point's outline goes on with its slant and its slopes."""

    covariates: Array

    def by_interval(
        self, density: Density, outline: Array, first: int = 0, last: int | None = None
    ) -> Iterator[tuple[Array, Array]]:
        """The lanes end with the covariates' sums, as in `regression_sums`."""
        last, own = last or len(self.counts), outline[:, 0]
        for start in range(first, last, _BLOCK):
            rows = slice(start, min(start + _BLOCK, last))
            covariates, sides = self.covariates[:, rows], self._sides[:, rows]
            shifts = own[:, 4:] @ covariates
            tolerance, count = max(self.tolerance, _TABLE_ERROR), len(covariates)
            lanes = look_up(density, own[:, :3].copy(), sides - shifts[:, None], tolerance, count)
            declined, end = np.isnan(lanes[:, 0]), lanes.shape[1] - count
            for point in np.flatnonzero(declined.any(axis=1)).tolist() if declined.any() else ():
                some = declined[point]
                bounds = sides[:, some] - np.nan_to_num(shifts[point, some])
                lanes[point][:end, some] = self._integrated(density, outline, point, bounds)
            scores = lanes[:, VECTORS] - own[:, 3:4] * lanes[:, SUM_PULL]
            np.multiply(scores[:, None], covariates, out=lanes[:, end:])
            yield self.counts[rows], lanes[:, None]

    @cached_property
    def _sides(self) -> Array:
        return np.array([self.lower, self.upper])

    def _integrated(self, density: Density, outline: Array, point: int, bounds: Array) -> Array:
        return integrate(
            lambda cases, offsets: density(cases + point, offsets),
            outline[point, None, :, :3],
            Intervals.between(*bounds),
            self.tolerance,
        )[0, 0]


def unbounded_terms(terms: Sequence[str], matrix: Array, lower: Array, upper: Array) -> list[str]:
    """The terms whose coefficients can run to infinity and only ever raise the likelihood.

    That takes a direction which moves no row with two bounds, and the others only to their open
    sides, as when every row of one group is below a detection limit.
    """
    open_side = np.isinf(upper).astype(float) - np.isinf(lower)
    closed = np.isfinite(lower) & np.isfinite(upper)
    size = np.maximum(matrix.max(axis=0), -matrix.min(axis=0))
    rows = np.flatnonzero(closed)
    for some in rows[:: 1 + len(rows) // (50 * len(size))], rows:  # A few usually pin all down.
        _, lengths, axes = np.linalg.svd(
            triangular_root(np.vstack([matrix[some] / size, 0 * size]))
        )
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
