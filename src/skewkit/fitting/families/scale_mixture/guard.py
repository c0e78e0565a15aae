"""Telling a component from a spike on a few points or on tied values."""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.fitting.families.scale_mixture.layout import Layout
from skewkit.fitting.sample import Sample
from skewkit.numerics import mixture_sums as sums
from skewkit.numerics.generators import CONTAMINATED, NORMAL

_VANISHED = 1e-11  # Of the data's spread: a width that rounding error could account for.


def least_count(dim: int) -> int:
    """The fewest observations that a component of a mixture may rest on."""
    return 2 * dim + 3


def collapsed(layout: Layout, points: Array, sample: Sample, finished: bool) -> Array:
    """Whether any component has too few observations, or is too narrow for how data is recorded.

    In a mixture, a component's scale must exceed half the recording step in every direction, and
    its edge, scale / sqrt(1 + shape**2), a quarter. An unfinished climb gets more room.
    """
    mixed, dim = layout.components > 1, layout.dim
    estimated = (layout.slots[:, layout.factor] >= 0).any(axis=1)
    if not mixed and layout.kind == NORMAL:  # Its likelihood is bounded.
        return np.zeros(len(points), bool)
    terms = layout.terms(points)
    room = 1.0 if finished else 0.25

    counts = sample.count * terms[:, :, 0, sums.WEIGHT]
    if layout.kind == CONTAMINATED:  # Its core can collapse by itself, unless the tail is no wider.
        tail = terms[:, :, 0]
        counts *= np.where(tail[..., sums.SECOND] < 0.99, 1 - tail[..., sums.FIRST], 1.0)
    least = least_count(dim) if mixed else min(least_count(dim), sample.count / 2)
    spike = counts < room * least

    # The precision, in units of the step, must have no large eigenvalue.
    steps = np.array([found.step for found in sample.ties]) / sample.spread
    grain = np.maximum(
        steps * (room if mixed else room / 5), _VANISHED * (1 + abs(terms[:, :, sums.LOC, :dim]))
    )
    root = terms[:, :, sums.FACTOR + dim :, :dim] * grain[:, :, None]
    precision = np.nan_to_num(root.mT @ root, nan=1e100, posinf=1e100, neginf=-1e100)
    spike |= np.linalg.eigvalsh(precision)[..., -1] > 2**2
    if mixed and finished and layout.skewed and steps.any():
        tilt = np.nan_to_num(terms[:, :, sums.TILT, :dim] * steps).clip(-1e50, 1e50)
        spike |= (
            np.linalg.eigvalsh(precision + tilt[..., None] * tilt[..., None, :])[..., -1] > 4**2
        )
    return (spike & estimated).any(axis=1)
