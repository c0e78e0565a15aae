"""Normal samples with the data's own mean, covariance and rounding, and their statistics."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from skewkit.core.arrays import Array
from skewkit.normality.intake import Stream, generator
from skewkit.normality.rounding import Grid
from skewkit.normality.samples import Samples, transformed, whitened
from skewkit.numerics.replicates import replicated

#: A batch is large enough to hide Python's overhead and small enough to stay in cache.
_BATCH_VALUES = 60_000


def simulate(
    data: Samples,
    grid: Grid,
    statistics: Mapping[str, Callable[[Samples], Array]],
    replicates: int,
    seed: int,
) -> dict[str, Array]:
    """Each statistic for the data, in row 0, and for the replicates, all computed the same way.

    The mean and covariance are sufficient for a normal law. Given them, normal data is whitened
    noise recoloured, whatever the true parameters are.
    """
    size = max(1, _BATCH_VALUES // data.standard.size)
    root = data.shape.power(0.5)

    def measure(samples: Samples) -> list[Array]:
        return [samples.shared(statistic) for statistic in statistics.values()]

    def run(first: int) -> list[Array]:
        random = generator(seed, Stream.REPLICATES, first)
        count = min(size, replicates - first)
        white = whitened(random.standard_normal((count, data.dim, data.rows)))
        if grid.steps.any():
            rounded = grid.replicates(white, data.shape)
            return measure(Samples.of(rounded, random, data.conventions, exact=False))
        standard = transformed(root, white)
        return measure(Samples(standard, data.shape, white, random, data.conventions, exact=False))

    batches = [measure(replace(data, exact=False, random=generator(seed, Stream.TIES)))]
    firsts = range(0, replicates, size)
    batches += replicated("Simulating normal samples", run, firsts, per_thread=8, per_worker=8)
    return dict(zip(statistics, map(np.concatenate, zip(*batches, strict=True)), strict=True))
