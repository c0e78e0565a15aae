"""Sums over fixed chunks of rows, added in a fixed order, so that threads never change a result."""

import math
from collections.abc import Callable
from itertools import product

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.threads import in_parallel

_CHUNK = 8192
_MOST_CHUNKS = 256
_MOST_CELLS = 4_000_000  # In the sums of all chunks of one case.
_WORTH_A_THREAD = 150_000  # Nanoseconds of work that repay handing it over.


def pieces(rows: int, size: int = 16 * _CHUNK) -> list[slice]:
    """Slices of `size` rows. The default keeps NumPy's temporary arrays small beside the data."""
    size = max(1, size)
    return [slice(first, min(rows, first + size)) for first in range(0, rows, size)]


def sum_chunks(
    add: Callable[[slice, int, int, Array], None], shape: tuple[int, ...], rows: int, cost: float
) -> Array:
    """Total `add(cases, first, last, out)` over the rows, for `shape[0]` independent cases.

    `add` sums rows `first` to `last` into `out`, the part of an array of `shape` that belongs to
    `cases`. `cost` is roughly the nanoseconds that one row of one case takes.
    """
    cases = shape[0]
    if rows <= _CHUNK and cases * rows * cost < 6 * _WORTH_A_THREAD:
        total = np.zeros(shape)
        add(slice(None), 0, rows, total)
        return total
    most = min(_MOST_CHUNKS, 4 + _MOST_CELLS // max(1, math.prod(shape[1:])))
    chunk = _CHUNK * -(-rows // (_CHUNK * most))
    together = max(1, int(_WORTH_A_THREAD / (min(rows, chunk) * cost)))
    parts = np.zeros((-(-rows // chunk), *shape))

    def work(job: tuple[int, int]) -> None:
        part, some = job[0], slice(job[1], job[1] + together)
        add(some, part * chunk, min(rows, (part + 1) * chunk), parts[part, some])

    in_parallel(work, list(product(range(len(parts)), range(0, cases, together))))
    return parts.sum(axis=0)
