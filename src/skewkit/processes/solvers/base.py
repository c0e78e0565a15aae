"""The contract that the three solvers meet. Everything is for a process of unit variance."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

import numpy as np

from skewkit.core.arrays import Array
from skewkit.processes.kernels import Kernel

NO_MOVES = np.empty((0, 2), np.int64)


class Sums(NamedTuple):
    """A likelihood's parts, for columns Z and covariance K. Slopes are by move, then the nugget.

    Attributes:
        gram: Z' K^-1 Z.
        gram_slopes: Its derivatives, for the active columns.
        products: If the solver works row by row, the Gram matrix of the whitened columns, their
            derivatives and those of the log variances, from which the information comes.
    """

    logdet: float
    logdet_slopes: Array
    gram: Array
    gram_slopes: Array
    products: Array | None = None


class Solver(ABC):
    """Linear algebra for the covariance of `points` (rows, axes). Times must be in rising order."""

    def __init__(self, points: Array, shares: Array | None = None) -> None:
        self.points = points
        #: Of the nugget, for points that stand for the mean of several rows.
        self.shares = np.ones(len(points)) if shares is None else shares
        #: The points whose values the likelihood describes. The others are only conditioned on.
        self.described: Array | slice = slice(None)

    @abstractmethod
    def sums(self, kernel: Kernel, columns: Array, moves: Array, active: int) -> Sums:
        """For `columns` (count, rows), with no derivatives if none is `active`."""

    @abstractmethod
    def predict(
        self, kernel: Kernel, columns: Array, targets: Array, known: Array | None = None
    ) -> tuple[Array, Array]:
        """The means (columns, targets) and the variances of the process without its noise.

        With `known`, each target is a forecast from that many of the first points.
        """

    @abstractmethod
    def leave_one_out(self, kernel: Kernel, values: Array) -> tuple[Array, Array]:
        """Each point's mean and variance, noise included, given the other points."""

    @abstractmethod
    def draw(self, kernel: Kernel, normals: Array) -> Array:
        """Realisations at the points, from independent normal values (count, rows)."""

    @abstractmethod
    def covariance(self, kernel: Kernel, targets: Array) -> Array:
        """Between the targets, given the points, without noise."""


def row_sums(whitened: Array) -> tuple[Array, Array, float]:
    """Total some rows that are laid out as in `numerics.vecchia.condition`."""
    return whitened[:-1] @ whitened[:-1].T, whitened[:-1].sum(axis=1), np.log(whitened[-1]).sum()


def gathered(parts: Iterable[tuple[Array, Array, float]], count: int, active: int) -> Sums:
    """The sums of `count` columns, from each chunk's `row_sums`."""
    products, totals, logdet = (reduce(np.add, each) for each in zip(*parts, strict=True))
    slopes = (len(totals) - count) // (active + 1)
    half = products[count : count + slopes * active, :active].reshape(slopes, active, active)
    gram_slopes = half + half.swapaxes(1, 2)
    return Sums(
        logdet, totals[len(totals) - slopes :], products[:count, :count], gram_slopes, products
    )
