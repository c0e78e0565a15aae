"""The local maxima of a density."""

from collections.abc import Callable

import numpy as np

from skewkit.core.arrays import Array

# Changes in a log density smaller than this may be rounding.
_NOISE = 1e-11


def find_modes(logpdf: Callable[[Array], Array], grid: Array) -> Array:
    """The peaks that `grid` reveals along its first axis, refined, and padded with NaN."""
    grid = np.sort(np.nan_to_num(grid), axis=0)
    columns = grid.reshape(len(grid), -1).T
    found = list(map(_brackets, columns, logpdf(grid).reshape(len(grid), -1).T))
    ends = np.full((2, max((each.shape[1] for each in found), default=0), len(found)), np.nan)
    for column, each in enumerate(found):
        ends[:, : each.shape[1], column] = each
    low, high = ends.reshape(*ends.shape[:2], *grid.shape[1:])

    # Halve each bracket on the sign of a central difference, which outlasts one of bare values.
    reach = 1e-4 * (high - low)
    for _ in range(50):
        middle = low / 2 + high / 2
        step = np.minimum(reach, np.minimum(middle - grid[0], grid[-1] - middle))
        rising = logpdf(middle + step) > logpdf(middle - step)
        low, high = np.where(rising, middle, low), np.where(rising, high, middle)
    return low / 2 + high / 2


def _brackets(points: Array, heights: Array) -> Array:
    """(2, peaks): where each rise begins, and where the fall that follows it ends."""
    changes = np.diff(heights, prepend=-np.inf, append=-np.inf)
    real = np.flatnonzero(abs(changes) > _NOISE)
    peaks = np.flatnonzero((changes[real[:-1]] > 0) & (changes[real[1:]] < 0))
    return points.take([real[peaks] - 1, real[peaks + 1]], mode="clip")
