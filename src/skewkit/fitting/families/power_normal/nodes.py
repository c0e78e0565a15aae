"""One column's density and scores node by node, from which those of an interval follow."""

import math

import numpy as np

from skewkit.core.arrays import Array
from skewkit.fitting.families.power_normal.sums import LOC, POWER, SCALE, SHAPE, fill_block
from skewkit.numerics.intervals import run_length
from skewkit.numerics.jit import kernel
from skewkit.numerics.symmetric import BLOCK, WORK_SIZE


@kernel
def centre(drifts: bool, points: Array, outline: Array) -> None:
    """Fill the outline, and measure the locations in `points` from its centres.

    If it `drifts`, the law is that of the largest of `power` normal draws, and lies far from loc.
    """
    for case in range(len(points)):
        point, shift = points[case], 0.0
        scale = width = math.exp(point[SCALE, 0])
        if drifts and point[POWER, 0] > 2.0:
            z = math.sqrt(2.0 * point[POWER, 0] - math.log(1.0 + 4.0 * math.pi * point[POWER, 0]))
            shift, width = scale * z, scale / math.sqrt(1.0 + z * z)
        outline[case, 0, 0], outline[case, 0, 2] = point[LOC, 0] + shift, width
        outline[case, 0, 1] = width / min(math.cosh(point[SHAPE, 0]), 1e10)
        point[LOC, 0] = -shift


@kernel
def fill(
    form: int, laws: Array, kinks: Array, points: Array, cases: Array, values: Array, out: Array
) -> None:
    """The log density and then the four scores of each of `values`, at its case's point."""
    work, lanes, start = np.zeros(WORK_SIZE), np.zeros((7, BLOCK + 8)), 0 * len(cases)
    while start < len(cases):
        rows = run_length(cases, start, BLOCK)
        fill_block(form, laws, kinks, points[cases[start]], values, start, rows, work, lanes)
        for lane in range(5):
            for i in range(rows):
                out[(lane + 1) % 5, start + i] = lanes[lane, i]
        start += rows
