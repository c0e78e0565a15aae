"""A few weighted rows whose likelihood stands in for that of many.

Values are (columns, rows), sorted. Empty weights mean that each row counts once.
"""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.blocks import pieces


def binned(values: Array, weights: Array, rows: int) -> tuple[Array, Array]:
    """The means of runs of sorted values."""
    values, first = values[0], _runs(values[0], rows)
    if len(weights):
        values, weights = values * weights, np.add.reduceat(weights, first)
    else:
        weights = np.diff(first, append=len(values)).astype(float)
    return (np.add.reduceat(values, first) / weights)[None], weights


def binned_intervals(
    lower: Array, upper: Array, weights: Array, rows: int
) -> tuple[Array, Array, Array]:
    """The mean bounds of runs of intervals that are open on one side or alike in width."""
    width, below, above = upper - lower, lower == -np.inf, upper == np.inf
    places = np.where(below, upper, np.where(above, lower, lower + width / 2))
    kinds = -1 * below - 2 * above
    if (closed := kinds == 0).any():
        octaves = np.log2(width[closed]).clip(-3, None)  # Narrow ones are all much like points.
        kinds[closed] = (octaves - octaves.min()) / max(1.01, np.ptp(octaves) / 4.99)
    found = []
    for kind in np.unique(kinds):
        members = np.flatnonzero(kinds == kind)
        members = members[np.argsort(places[members], kind="stable")]
        share, first = max(16, rows * len(members) // len(kinds)), np.arange(len(members))
        if len(members) > share:
            first = _runs(places[members], share)
        counts = weights[members]
        totals = np.add.reduceat(
            [lower[members] * counts, upper[members] * counts, counts], first, 1
        )
        totals[:2] /= totals[2]
        found.append(totals)
    low, high, counts = np.hstack(found)
    return low, np.maximum(high, np.nextafter(low, np.inf), where=low > -np.inf, out=high), counts


def _runs(values: Array, rows: int) -> Array:
    """Where each run begins. Runs shorten in the tails and end at wide gaps."""
    count = len(values)
    ends = np.geomspace(1, count / 8, rows // 8).astype(int)
    even = np.linspace(0, count, rows * 11 // 16, endpoint=False).astype(int)
    first = np.sort(np.concatenate([even, ends, count - ends]))
    first = first[np.append(True, first[1:] > first[:-1])]
    last = np.append(first[1:], count) - 1
    # A run that is far wider than its neighbours may straddle two groups.
    width = values[last] - values[first]
    excess = width[1:-1] - 4 * np.maximum(width[:-2], width[2:])
    cuts = [
        first[run] + 1 + np.diff(values[first[run] : last[run] + 1]).argmax()
        for run in 1 + np.flatnonzero(excess > 0)
    ]
    return np.sort(np.append(first, np.array(cuts, int)))


def thinned(values: Array, weights: Array, rows: int) -> tuple[Array, Array]:
    """The outermost rows as they are, and an even spread of the rest."""
    outer, sizes, most = np.empty(0, int), np.empty(0), rows // 16
    for piece in pieces(values.shape[1]):
        size = np.square(values[:, piece]).sum(axis=0)
        outer, sizes = np.append(outer, piece.start + np.arange(len(size))), np.append(sizes, size)
        kept = np.argpartition(sizes, -most)[-most:]
        outer, sizes = outer[kept], sizes[kept]
    # Leaving out those that tie for last keeps the choice the same under a change of units.
    outer = np.sort(outer[sizes > sizes.min() * (1 + 1e-9)])
    count = weights.sum() if len(weights) else values.shape[1]
    ranks = (np.arange(rows - most) + 0.4999) * (count / (rows - most))
    if len(weights):
        picks, own = np.searchsorted(np.cumsum(weights), ranks), weights[outer]
    else:
        picks, own = ranks.astype(int), np.ones(len(outer))
    inner, hits = np.unique(picks[~np.isin(picks, outer)], return_counts=True)
    shares = np.concatenate([hits * (count - own.sum()) / max(1, hits.sum()), own])
    return values.take(np.concatenate([inner, outer]), axis=1), shares
