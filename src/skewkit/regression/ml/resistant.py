"""Rough fits that outliers cannot move, from which climbs with heavy tails set out.

Values are (responses, rows) and a design is (columns, rows).
"""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.blocks import pieces


def typical_size(residuals: Array, columns: int) -> Array:
    """About the median size along the last axis, leaving out as many as a fit could make 0."""
    rank = min((residuals.shape[-1] + columns) // 2, residuals.shape[-1] - 1)
    return np.partition(abs(residuals), rank, axis=-1)[..., rank]


def _step(design: Array, residuals: Array, weights: Array) -> Array:
    """Weighted least squares, for weights (..., rows): (..., responses, columns)."""
    products, pulls = 0.0, 0.0
    for piece in pieces(design.shape[1]):
        weighted = design[:, piece] * weights[..., None, piece]
        products = products + weighted @ design[:, piece].T
        pulls = pulls + weighted @ residuals[..., piece].mT
    ridge = 1e-12 * weights.sum(axis=-1)[..., None, None] * np.eye(len(design))
    return np.linalg.solve(products + ridge, pulls).mT


def _closeness(residuals: Array, size: Array) -> Array:
    return 1 / (1 + np.square(residuals / (3 * size[..., None] + 1e-300)).sum(axis=-2)) + 1e-300


def reweighted(design: Array, values: Array, start: Array, judged: Array | slice) -> Array:
    """Coefficients that discount outliers, for as long as that shrinks the `judged` residuals."""
    residuals = values - start @ design
    size = typical_size(residuals[:, judged], len(design))
    for _ in range(100):
        moved = start + _step(design, residuals, _closeness(residuals, size))
        residuals = values - moved @ design
        before, size = size, typical_size(residuals[:, judged], len(design))
        if not np.prod(size / before) < 0.9:
            break
        start = moved
    return start


def subset_fits(
    design: Array, values: Array, rng: np.random.Generator, most: int
) -> tuple[Array, Array]:
    """The tightest few fits that grow from small random subsets, and their residuals' sizes.

    They find the majority's plane even where outlying covariates have tilted every other fit.
    """
    columns, rows = design.shape
    count = int(np.clip(2e7 / (rows * columns**2), 2, 24))
    weights = np.full((count, rows), 1e-9)
    np.put_along_axis(weights, rng.integers(rows, size=(count, columns + 1)), 1.0, axis=1)
    weights[0] = np.square(design).sum(axis=0).clip(columns) ** -3.0
    found, residuals = np.zeros((count, len(values), columns)), values
    for _ in range(4):
        found += _step(design, residuals, weights)
        residuals = values - found @ design
        size = typical_size(residuals, columns)
        weights = _closeness(residuals, size) ** 2 + 1e-300
    best = np.argsort(np.log(size).sum(axis=-1))[:most]
    return found[best], size[best]
