"""The local maxima of a density."""

from collections.abc import Callable

import numpy as np

from skewkit.core.arrays import Array

# Changes in a log density smaller than this may be rounding.
_NOISE = 1e-11
_JUMP = 1e-6


def find_modes(logpdf: Callable[[Array], Array], grid: Array) -> Array:
    """The peaks that `grid` reveals along its first axis, refined, and padded with NaN."""
    grid = np.sort(np.nan_to_num(grid), axis=0, kind="stable")  # Quick on sorted runs.
    grid, heights = np.broadcast_arrays(grid, logpdf(grid))
    places, exists = _brackets(heights.reshape(len(grid), -1).T)
    ends = (np.take_along_axis(grid.reshape(len(grid), -1), each, 0) for each in places)
    low, top, high = (np.where(exists, at, np.nan).reshape(len(at), *grid.shape[1:]) for at in ends)

    # Halve each bracket on the sign of a central difference, which outlasts one of bare values.
    reach = 1e-4 * (high - low)
    for _ in range(50):
        middle = low / 2 + high / 2
        step = np.minimum(reach, np.minimum(middle - grid[0], grid[-1] - middle))
        rising = np.greater(*logpdf(np.stack([middle + step, middle - step])))
        low, high = np.where(rising, middle, low), np.where(rising, high, middle)
    # A difference misleads beside a jump, as where a part of a mixture begins with a spike.
    found = low / 2 + high / 2
    at_top, at_found = logpdf(np.stack([top, found]))
    return np.where(at_top > at_found + _JUMP, top, found)


def _brackets(heights: Array) -> tuple[Array, Array]:
    """The places before, at and after each top, from the heights of (laws, points).

    Returns:
        Those places as (3, peaks, laws), and which of the peaks exist.
    """
    changes = np.diff(heights, prepend=-np.inf, append=-np.inf)
    real = abs(changes) > _NOISE
    places, rising = np.flatnonzero(real), changes[real] > 0
    peaks = np.flatnonzero(rising[:-1] & ~rising[1:])
    law, start = np.divmod(places[peaks], changes.shape[1])
    end = places[peaks + 1] % changes.shape[1]
    rank = np.arange(len(law)) - np.searchsorted(law, law)
    found = np.zeros((3, rank.max(initial=-1) + 1, len(heights)), int)
    found[:, rank, law] = start - 1, start, end
    return found.clip(0, heights.shape[1] - 1), found[2] > 0
