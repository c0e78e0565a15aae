"""Ranks from 1, along the last axis of a stack of samples."""

import numpy as np

from skewkit.core.arrays import Array


def _placed(order: Array, ranks: Array) -> Array:
    """`ranks`, which are in sorted order, moved to the rows that they belong to."""
    rows = order.shape[-1]
    placed = np.empty(order.shape)
    starts = np.arange(0, order.size, rows).reshape(*order.shape[:-1], 1)
    placed.ravel()[order + starts] = ranks
    return placed


def mid_ranks(values: Array, ordered: Array) -> tuple[Array, bool]:
    """Ranks that tied values share, and whether there are any. `ordered` is `values` sorted."""
    rows = values.shape[-1]
    opens = np.ones(values.shape, bool)
    opens[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    if opens.all():
        return _placed(values.argsort(), np.arange(1.0, rows + 1)), False
    starts = np.flatnonzero(opens)
    sizes = np.diff(starts, append=values.size)
    shared = np.repeat(starts % rows + (sizes + 1) / 2, sizes)
    return _placed(values.argsort(), shared.reshape(values.shape)), True


def untied(ranks: Array, random: np.random.Generator) -> Array:
    """Whole ranks, with the ties among `ranks` broken at random."""
    order = (ranks + random.random(ranks.shape)).argsort()
    return _placed(order, np.arange(1.0, ranks.shape[-1] + 1))


def canonical_order(standard: Array) -> Array:
    """An order for the rows of (columns, rows) that depends on neither their order nor units."""
    mixture = np.zeros(standard.shape[1])
    for index, column in enumerate(standard):
        mixture += column * np.exp(np.sin(index))  # Weights that leave only equal rows tied.
    return mixture.argsort()
