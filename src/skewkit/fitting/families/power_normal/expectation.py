"""Weighted rows that stand for a law, so that a sum over them is an expectation."""

from dataclasses import replace

import numpy as np

from skewkit.core.arrays import Array
from skewkit.distributions.power_normal import PowerNormal
from skewkit.fitting.families.power_normal import sums
from skewkit.fitting.families.power_normal.layout import Layout
from skewkit.fitting.families.power_normal.sums import LOC, SCALE, SHAPE
from skewkit.fitting.samples.sample import Sample
from skewkit.numerics import bimodal
from skewkit.numerics.sobol import sobol_points


def _shares(dim: int, split: float) -> tuple[Array, Array]:
    """Points in the unit cube (columns, points), and their weights.

    Up to three columns get a tanh-sinh rule on each side of `split`, and more get Sobol points.
    """
    if dim > 3:
        points = sobol_points(dim)
        points = np.hstack([points, 1 - points])
        return points, np.full(points.shape[1], 1 / points.shape[1])
    line = np.linspace(-2.9, 2.9, (401, 161, 41)[dim - 1])
    nodes = 1 / (1 + np.exp(-np.pi * np.sinh(line)))
    masses = np.cosh(line) * nodes * nodes[::-1]
    nodes = np.concatenate([split * nodes, split + (1 - split) * nodes]).clip(1e-300, 1 - 1e-16)
    masses = np.concatenate([split * masses, (1 - split) * masses]) / masses.sum()
    grid = np.indices((len(nodes),) * dim).reshape(dim, -1)
    return nodes[grid], masses[grid].prod(axis=0)


def expected_sample(layout: Layout, point: Array, sample: Sample) -> Sample:
    """The law at `point` as a sample with the same count."""
    full = layout.expand(point[None])[0]
    powers, shapes = layout.powers(full), np.sinh(full[SHAPE])
    if layout.folded:
        shares, weights = _shares(layout.dim, 0.5)
        z = np.array(list(map(bimodal.quantile, layout.bases, shares, powers)))
    else:
        shares, weights = _shares(1, 2 ** -powers[0])
        z = PowerNormal(power=powers[0], **layout.settings).ppf(shares).clip(-1e100, 1e100)
    argument = shapes[0] * z.prod(axis=0) if layout.form == sums.CONDITIONAL else shapes @ z
    weights *= np.exp(layout.skewing.logcdf(argument))
    values = full[LOC, :, None] + np.exp(full[SCALE, :, None]) * z
    return replace(sample, values=values, weights=weights * (sample.count / weights.sum()))
