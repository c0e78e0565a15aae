"""Pairs of sites at every scale, and half their mean squared differences by distance."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.nearest import near_order
from skewkit.processes.kernels import Kernel


class Pairs(NamedTuple):
    first: Array
    second: Array
    distances: Array

    def binned(self, quantities: Array, edges: Array) -> tuple[Array, Array]:
        """The number of pairs in each bin that has any, and there the mean of each quantity."""
        bins = np.searchsorted(edges, self.distances)
        sums = np.array([np.bincount(bins, each, len(edges) + 1) for each in quantities])
        counts = np.bincount(bins, minlength=len(edges) + 1)
        kept = np.flatnonzero(counts[: len(edges)])
        return counts[kept], sums[:, kept] / counts[kept]

    def halved_squares(self, values: Array) -> Array:
        return (values[self.first] - values[self.second]) ** 2 / 2


def sample_pairs(points: Array, most: int) -> Pairs:
    """All pairs of sorted points, or `most` of them, spread evenly over the scales of distance."""
    rows = len(points)
    if rows * (rows - 1) // 2 <= most:
        first, second = np.triu_indices(rows, 1)
    else:
        rng = np.random.default_rng(0)
        apart = (rows ** rng.random(most)).astype(int)
        first = rng.integers(rows - apart)
        second = first + apart
        if points.shape[1] > 1:
            order = near_order(points)
            first, second = order[first], order[second]
    return Pairs(first, second, np.linalg.norm(points[first] - points[second], axis=1))


def variogram(kernel: Kernel, points: Array, residuals: Array, sd: float, bins: int) -> Any:
    """Out to half the largest distance, or sooner if the correlation has long died away."""
    import pandas as pd

    pairs = sample_pairs(kernel.scaled(points), 1_000_000)
    unit = replace(kernel, metric=np.eye(1))
    fitted = 1 + kernel.nugget - unit.between(np.zeros((1, 1)), pairs.distances[:, None])[0]
    felt = pairs.distances[abs(1 + kernel.nugget - fitted) > 0.05].max(initial=0)
    reach = min(pairs.distances.max() / 2, 2 * felt, 60 if kernel.name == "oscillator" else np.inf)
    nearest = np.quantile(pairs.distances, 0.02)
    reach = max(reach, min(bins * nearest, pairs.distances.max() / 2), nearest)
    edges = np.linspace(0, reach, bins + 1)[1:]
    quantities = np.array([pairs.distances, pairs.halved_squares(residuals), fitted])
    counts, (lags, *heights) = pairs.binned(quantities, edges)
    empirical, fitted = np.array(heights) * sd * sd
    distance = lags / np.linalg.svd(kernel.metric, compute_uv=False).min()
    return pd.DataFrame(
        {"distance": distance, "pairs": counts, "empirical": empirical, "fitted": fitted}
    )
