"""The censored rows of a sample, and their part in any family's likelihood.

A censored row adds the log of its interval's probability. The score of that is the mean of an
exact row's score over the interval, so both come from the family's own density by quadrature.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.core.text import counted
from skewkit.fitting.samples.summaries import binned_intervals
from skewkit.numerics.blocks import sum_chunks
from skewkit.numerics.intervals import Density, Intervals, integrate

_BLOCK = 512  # Intervals that share their cells. It divides the chunks of `sum_chunks`.
_STAND_INS = 48  # For a sample's whole weight, if few intervals hold it.
_REACH = 1.5  # How far into a long interval its stand-ins go.


@dataclass(frozen=True, eq=False)
class Censoring:
    """A standardised column, as its exact rows and its distinct intervals."""

    values: Array  # (1, rows), as in a sample.
    weights: Array  # As in a sample.
    lower: Array
    upper: Array
    counts: Array
    least_error: float = 0.0  # In a summary, below which precision would be wasted.

    @cached_property
    def tolerance(self) -> float:
        """An error in an interval's probability counts once for each of its rows."""
        return max(self.least_error, float(np.clip(1e-5 / self.counts.sum(), 1e-11, 1e-7)))

    @cached_property
    def _blocks(self) -> list[Intervals]:
        return [
            Intervals.between(self.lower[at : at + _BLOCK], self.upper[at : at + _BLOCK])
            for at in range(0, len(self.counts), _BLOCK)
        ]

    def by_interval(
        self, density: Density, outline: Array, first: int = 0, last: int | None = None
    ) -> Iterator[tuple[Array, Array]]:
        """Blocks of intervals: their counts, and what `intervals.integrate` gives for them."""
        for at in range(first, last or len(self.counts), _BLOCK):
            found = integrate(density, outline, self._blocks[at // _BLOCK], self.tolerance)
            yield self.counts[at : at + _BLOCK], found

    def totals(self, density: Density, outline: Array, lanes: int) -> Array:
        """The weighted sum of each lane over the intervals: (points, parts, lanes)."""
        if len(outline) * (len(self.counts) + 8) <= _BLOCK:  # The usual case, in the fewest calls.
            ((counts, found),) = self.by_interval(density, outline)
            return found @ counts
        return self._sum(density, outline, (outline.shape[1], lanes), products=False)

    def products(self, density: Density, outline: Array, lanes: int) -> Array:
        """Likewise of the products of lanes: (points, parts * lanes, parts * lanes)."""
        return self._sum(density, outline, (outline.shape[1] * lanes,) * 2, products=True)

    def _sum(
        self, density: Density, outline: Array, shape: tuple[int, int], products: bool
    ) -> Array:
        parts, rows = outline.shape[1], len(self.counts)

        def add(points: slice, first: int, last: int, out: Array) -> None:
            skipped = (points.start or 0) * parts
            own = (lambda cases, offsets: density(cases + skipped, offsets)) if skipped else density
            for counts, found in self.by_interval(own, outline[points], first, last):
                if products:
                    found = found.reshape(len(found), -1, len(counts))
                    out += found * counts @ found.mT
                else:
                    out += found @ counts

        return sum_chunks(add, (len(outline), *shape), rows, parts * (60 + 600 / rows))

    def require_room_for(self, parameters: int) -> None:
        """Each distinct bound tells one point of the cdf at most, whatever the number of rows."""
        if self.values.size >= parameters:
            return
        bounds = np.concatenate([self.lower, self.upper])
        count = len(np.unique(bounds[np.isfinite(bounds)])) + self.values.size
        if parameters > count:
            raise DataError(
                f"Censored data with {counted(count, 'distinct value')}, bounds included, cannot "
                f"determine {counted(parameters, 'parameter')}."
            )
        below, above = self.lower == -np.inf, self.upper == np.inf
        if (
            parameters > 1
            and not self.values.size
            and (below ^ above).all()
            and 0 < below.mean() < 1
        ):
            limits = np.where(below, self.upper, self.lower).clip(-1e100, 1e100)
            under, over = (
                np.average(limits[side], weights=self.counts[side]) for side in (below, above)
            )
            if under <= over + 1e-12:
                raise DataError(
                    "Every value is known only to be below or above a limit, and higher limits "
                    "have no more below them, so a wider law always fits better."
                )

    def summary(self, values: Array, weights: Array, rows: int) -> "Censoring":
        """About `rows` intervals, integrated more roughly, beside these exact rows."""
        intervals = self.lower, self.upper, self.counts
        if len(self.counts) >= 1.5 * rows:
            intervals = binned_intervals(*intervals, rows)
        return Censoring(
            values, weights, *intervals, least_error=min(1e-3, 40 / (rows + values.size) ** 2)
        )

    def filled(self, count: float) -> tuple[Array, Array]:
        """Sorted values and weights in which rows strewn over each interval stand in for it.

        They only choose where a search starts.
        """
        near = np.clip(0.0, self.lower, self.upper)
        low, high = np.maximum(self.lower, near - _REACH), np.minimum(self.upper, near + _REACH)
        many = np.ceil(self.counts * min(1, _STAND_INS / count) * (1 - 1e-9)).astype(int)
        owners = np.arange(len(many)).repeat(many)
        places = (many.cumsum()[owners] - np.arange(len(owners)) - 0.5) / many[owners]
        strewn = low[owners] + (high - low)[owners] * places
        order = np.argsort(strewn)
        at = self.values[0].searchsorted(strewn[order])
        weights = self.weights if len(self.weights) else np.ones(self.values.shape[1])
        shares = (self.counts / many)[owners[order]]
        return np.insert(self.values[0], at, strewn[order])[None], np.insert(weights, at, shares)


def distinct_intervals(
    lower: Array, upper: Array, weights: Array | None
) -> tuple[Array, Array, Array]:
    """The bounds and total weight of each distinct interval, in order."""
    if weights is None and (lower == -np.inf).all():  # Detection limits alone need one sort.
        limits, counts = np.unique(upper, return_counts=True)
        return lower[: len(limits)], limits, counts.astype(float)
    lows, highs = _distinct(lower), _distinct(upper)
    codes = lows.searchsorted(lower) * len(highs) + highs.searchsorted(upper)
    if len(lows) * len(highs) <= 4 * len(codes):
        counts = np.bincount(codes, weights)
        kept = np.flatnonzero(counts)
        counts = counts[kept]
    else:
        kept, which = np.unique(codes, return_inverse=True)
        counts = np.bincount(which, weights)
    return lows[kept // len(highs)], highs[kept % len(highs)], counts.astype(float)


def _distinct(values: Array) -> Array:
    ordered = np.sort(values)
    return ordered[np.append(True, ordered[1:] > ordered[:-1])]
