"""The local maxima of a density."""

from collections.abc import Callable

import numpy as np

from skewkit.core.arrays import Array

# Changes in a log density smaller than this may be rounding.
_NOISE = 1e-11


def find_modes(logpdf: Callable[[Array], Array], grid: Array) -> Array:
    """The peaks that `grid` reveals along its first axis, refined, and padded with NaN."""
    grid = np.sort(np.nan_to_num(grid), axis=0, kind="stable")  # Quick on sorted runs.
    grid, heights = np.broadcast_arrays(grid, logpdf(grid))
    places, exists = _brackets(heights.reshape(len(grid), -1).T)
    ends = (np.take_along_axis(grid.reshape(len(grid), -1), each, 0) for each in places)
    low, high = (np.where(exists, end, np.nan).reshape(len(end), *grid.shape[1:]) for end in ends)

    # Halve each bracket on the sign of a central difference, which outlasts one of bare values.
    reach = 1e-4 * (high - low)
    for _ in range(50):
        middle = low / 2 + high / 2
        step = np.minimum(reach, np.minimum(middle - grid[0], grid[-1] - middle))
        rising = np.greater(*logpdf(np.stack([middle + step, middle - step])))
        low, high = np.where(rising, middle, low), np.where(rising, high, middle)
    return low / 2 + high / 2


def _brackets(heights: Array) -> tuple[Array, Array]:
    """Where each rise begins and the fall after it ends, from the heights of (laws, points).

    Returns:
        Those places as (2, peaks, laws), and which of the peaks exist.
    """
    changes = np.diff(heights, prepend=-np.inf, append=-np.inf)
    real = abs(changes) > _NOISE
    places, rising = np.flatnonzero(real), changes[real] > 0
    peaks = np.flatnonzero(rising[:-1] & ~rising[1:])
    law, start = np.divmod(places[peaks], changes.shape[1])
    end = places[peaks + 1] % changes.shape[1]
    rank = np.arange(len(law)) - np.searchsorted(law, law)
    found = np.zeros((2, rank.max(initial=-1) + 1, len(heights)), int)
    found[:, rank, law] = start - 1, end
    return found.clip(0, heights.shape[1] - 1), found[1] > 0
