"""Which rows each test sees, when there are too many to simulate."""

from dataclasses import dataclass

import numpy as np

from skewkit.core.arrays import Array
from skewkit.normality.intake import Stream, generator
from skewkit.normality.ranks import canonical_order
from skewkit.normality.rounding import Grid
from skewkit.normality.samples import Conventions, Samples, standardised

#: The fewest rows at which asymptotic laws may stand in for simulation, and the most that any
#: test other than a moment test will take.
SUBSAMPLE_LIMITS = 1000, 30_000


def default_subsample(rows: int, dim: int, replicates: int) -> int:
    """How many rows the tests can take in a few seconds."""
    if not replicates:
        return SUBSAMPLE_LIMITS[1]
    if rows <= (5000 if dim == 1 else 2000):
        return rows
    return 2000 if dim <= 2 else 1000


@dataclass(frozen=True)
class Selection:
    """The rows in use.

    Attributes:
        simulated: The rows that the replicates imitate: all of them, or a subsample.
        grid: Their rounding.
        steps: The same steps in the data's units.
        broad: The rows for the moment tests: `simulated` itself, or more.
        shuffled: Row numbers in a random order that does not depend on the order given.
    """

    simulated: Samples
    grid: Grid
    steps: Array
    broad: Samples
    shuffled: Array


def select(values: Array, size: int, seed: int, conventions: Conventions, fair: bool) -> Selection:
    """Choose at most `size` of (columns, rows) to simulate.

    If `fair`, the moment tests get too few rows to mistake rounding for light tails.
    """
    dim, rows = values.shape
    order = canonical_order(standardised(values)[0])
    shuffled = order[generator(seed, Stream.SUBSAMPLE).permutation(rows)]

    def first(count: int) -> Samples:
        chosen = values if size < count == rows else values.take(shuffled[:count], axis=1)
        return Samples.of(chosen[None], generator(seed, Stream.TIES), conventions, exact=True)

    simulated = first(min(size, rows))
    if size < rows and simulated.shape.flat:
        shuffled = _spanning_first(first(rows).white[0], shuffled)
        simulated = first(size)
    grid = Grid.find(simulated.ordered[0])
    steps = grid.steps * standardised(values[:, shuffled[:size]])[2][:, 0]
    # Third moments cost dim**3 a row.
    count = min(rows, max(50_000, int(2e10 / dim**3)))
    if fair and grid.steps.any():
        # Rounding lowers kurtosis by step**4 / 120. Keep that under 0.15 standard errors.
        coarseness = np.sum((grid.steps**2 * simulated.shape.power(-1)[0].diagonal()) ** 4)
        count = int(min(count, 24 * (0.15 * 120) ** 2 / coarseness))
    broad = first(count) if count > size else simulated
    return Selection(simulated, grid, steps, broad, shuffled)


def _spanning_first(white: Array, shuffled: Array) -> Array:
    """Move to the front a few rows that fill the space, for a column that is almost constant."""
    from scipy.linalg import qr

    design = np.vstack([white[:, shuffled], np.ones(len(shuffled))])
    spanning = qr(design, mode="r", pivoting=True)[1][: len(design)]
    return np.concatenate([shuffled[spanning], np.delete(shuffled, spanning)])
