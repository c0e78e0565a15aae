"""A regression in the coordinates that make it easiest.

The columns are orthonormal, the coefficients' priors are independent, and the response is the
least-squares residual, with mean square 1. The priors are carried along exactly.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.blocks import pieces
from skewkit.numerics.elementary import LOG_2PI

_BLOCK = 2048


def blocks(count: int) -> list[slice]:
    """Slices of the rows that fit in the processor's cache."""
    return pieces(count, _BLOCK)


class Belief(NamedTuple):
    """The prior of the coefficients: exp(constant - |rows @ coefficients - target|^2 / 2)."""

    rows: Array
    target: Array
    constant: float


class Problem(NamedTuple):
    """What `pose` makes.

    Attributes:
        stiffness, target, constant: The prior, as in a `Belief` whose rows are diagonal.
        precision_prior: The log density of the log precision.
        skewness_rate: Of the skewness's prior, or None if the errors are normal.
        origin, basis, unit: The coefficients that were posed are origin + basis @ these, and
            their response is in `unit`s of this one.
    """

    matrix: Array
    response: Array
    stiffness: Array
    target: Array
    constant: float
    precision_prior: Callable[[Array], Array]
    skewness_rate: float | None
    origin: Array
    basis: Array
    unit: float

    def normal_evidence(self, log_precision: Array) -> Array:
        """The log marginal likelihood at each log precision, were the errors normal."""
        count, width = self.matrix.shape
        precision = np.exp(log_precision)
        total = precision + self.stiffness[:, None] ** 2
        conflict = precision * (self.target**2 @ (1 / total))
        volume = count * log_precision - np.log(total).sum(axis=0) - (count - width) * LOG_2PI
        return self.constant + (volume - count * precision - conflict) / 2

    def normal_mean(self, log_precision: float) -> Array:
        """The posterior mean of the coefficients, were the errors normal."""
        return self.stiffness * self.target / (math.exp(log_precision) + self.stiffness**2)

    def without(self, row: int) -> "Problem":
        """The problem of the other rows, under the same priors."""
        belief = Belief(np.diag(self.stiffness), self.target, self.constant)
        matrix, response = np.delete(self.matrix.T, row, axis=1).T, np.delete(self.response, row)
        return pose(matrix, response, belief, self.precision_prior, self.skewness_rate)


def pose(
    matrix: Array,
    response: Array,
    belief: Belief,
    precision_prior: Callable[[Array], Array],
    skewness_rate: float | None,
) -> Problem:
    """Standardise a regression whose columns are of like size. `matrix` is overwritten."""
    count, width = matrix.shape
    sizes, axes = np.linalg.eigh(matrix.T @ matrix)
    whitening = axes / np.sqrt(np.maximum(sizes, 1e-12 * max(sizes[-1], 1)))
    origin = whitening @ (whitening.T @ (response @ matrix))
    residuals = response - matrix @ origin
    unit = max(math.sqrt(residuals @ residuals / count), 1e-15)

    order = np.argsort(-abs(belief.rows).max(axis=1))  # Keeps the weak priors' digits.
    rows, aims = belief.rows[order], belief.target[order]
    left, lengths, right = np.linalg.svd(rows @ whitening * unit)
    stiffness, target = np.zeros((2, width))
    stiffness[: len(rows)], target[: len(rows)] = lengths, (aims - rows @ origin) @ left
    turn = whitening @ right.T
    for block in blocks(count):
        matrix.T[:, block] = turn.T @ matrix[block].T
    constant = belief.constant + np.linalg.slogdet(turn)[1] + (width - count) * math.log(unit)
    return Problem(
        matrix,
        residuals / unit,
        stiffness,
        target,
        constant,
        lambda log_precision: precision_prior(log_precision - 2 * math.log(unit)),
        skewness_rate,
        origin,
        turn * unit,
        unit,
    )
