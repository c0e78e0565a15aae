"""Sums over the cells of `intervals`, and over runs of them, which neither overflow nor cancel.

A row of sums holds the log of their unit, a mass, and the integral of each further lane. Each case
has a binary tree of rows, whose leaves are its cells and whose node k holds nodes 2k and 2k + 1.
"""

import math

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.elementary import exp, log
from skewkit.numerics.jit import inlined, kernel

UNIT, MASS = range(2)


@inlined
def make_room(sums: Array, row: int, log_unit: float) -> float:
    """The factor by which to add sums in that unit to a row, whose own unit may grow for it."""
    gap = log_unit - sums[row, UNIT] if sums[row, MASS] else math.inf
    odds = exp(-abs(gap))
    if gap <= 0.0:
        return odds
    sums[row, UNIT] = log_unit
    for lane in range(MASS, sums.shape[1]):
        sums[row, lane] *= odds
    return 1.0


@inlined
def _merge(sums: Array, row: int, trees: Array, other: int) -> None:
    if trees[other, MASS]:
        factor = make_room(sums, row, trees[other, UNIT])
        for lane in range(MASS, sums.shape[1]):
            sums[row, lane] += factor * trees[other, lane]


@kernel
def gather(trees: Array, shape: tuple[int, int], spans: Array) -> Array:
    """What `intervals.integrate` returns, from the leaves of the trees of (points, cells)."""
    points, cells = shape
    parts, width = len(trees) // (2 * cells * points), trees.shape[1]
    out, sums = np.zeros((points, parts, width - 1, spans.shape[1])), np.zeros((parts, width))
    for root in range(0, len(trees), 2 * cells):
        for node in range(2 * cells - 1, 1, -1):
            _merge(trees, root + node // 2, trees, root + node)
    for point in range(points):
        for index in range(spans.shape[1]):
            peak, total = -1e300, 0.0
            for part in range(parts):
                root = 2 * cells * (point * parts + part)
                for lane in range(width):
                    sums[part, lane] = 0.0 if lane else -math.inf
                low, high = spans[0, index] + cells, spans[1, index] + cells
                while low < high:
                    if low % 2:
                        _merge(sums, part, trees, root + low)
                    if high % 2:
                        _merge(sums, part, trees, root + high - 1)
                    low, high = (low + 1) // 2, high // 2
                peak = max(peak, sums[part, UNIT])
            for part in range(parts):
                sums[part, UNIT] = exp(max(sums[part, UNIT] - peak, -800.0))
                total += sums[part, UNIT] * sums[part, MASS]
            out[point, 0, 0, index] = peak + log(total)
            for part in range(parts):
                share = sums[part, UNIT] / total
                for lane in range(1, width - 1):
                    out[point, part, lane, index] = share * sums[part, MASS + lane]
    return out
