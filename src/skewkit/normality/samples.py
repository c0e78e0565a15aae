"""A stack of samples of one shape, and the forms of them that the tests share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from skewkit.core.arrays import Array

Value = TypeVar("Value")


def standardised(values: Array) -> tuple[Array, Array, Array]:
    """Values with mean 0 and variance 1 along the last axis; the means; the standard deviations."""
    # A power of two keeps the squares in range and loses no digit.
    _, power = np.frexp(np.maximum(values.max(-1, keepdims=True), -values.min(-1, keepdims=True)))
    standard = np.ldexp(values, -power)
    mean = standard.mean(-1, keepdims=True)
    standard -= mean
    standard -= standard.mean(-1, keepdims=True)  # What rounding left of a large offset.
    spread = np.sqrt(np.vecdot(standard, standard) / values.shape[-1])[..., None]
    standard /= np.where(spread > 0, spread, 1)
    return standard, np.ldexp(mean, power), np.ldexp(spread, power)


class Shape:
    """The covariance of centred (..., columns, rows) data, found without squaring the data."""

    def __init__(self, centred: Array) -> None:
        if centred.shape[-2] == 1:
            factor = np.sqrt(np.vecdot(centred, centred))[..., None]
        else:
            factor = np.linalg.qr(centred.mT, mode="r")
        _, spreads, self._axes = np.linalg.svd(factor / np.sqrt(centred.shape[-1]))
        #: The standard deviations along the principal axes, largest first.
        self.spreads = np.maximum(spreads, 1e-16 * spreads[..., :1] + 1e-100)

    def power(self, exponent: float) -> Array:
        """The symmetric power of the covariance matrix."""
        return self._axes.mT * self.spreads[..., None, :] ** (2 * exponent) @ self._axes

    @property
    def flat(self) -> Array:
        """Whether the data lies in a subspace, to within rounding error."""
        return self.spreads[..., -1] < 1e-12


def transformed(matrix: Array, values: Array) -> Array:
    """`matrix @ values`, which NumPy is slow to do for one column."""
    return matrix * values if values.shape[-2] == 1 else matrix @ values


def whitened(values: Array) -> Array:
    """Values moved and turned to have mean 0 and the identity as their covariance."""
    centred = values - values.mean(-1, keepdims=True)
    return transformed(Shape(centred).power(-0.5), centred)


@dataclass(frozen=True)
class Conventions:
    """Departures from the defaults, for comparing with published figures.

    Attributes:
        ddof: Mardia's covariance has divisor rows - ddof.
        units: The columns' standard deviations, if Villasenor-Gonzalez is to see raw columns.
    """

    ddof: int = 0
    units: Array | None = None


@dataclass
class Samples:
    """Every statistic takes one of these and returns a value for each sample in it.

    Attributes:
        standard: (samples, columns, rows), each column with mean 0 and variance 1.
        shape: Their correlation, for each sample or shared by all.
        white: `standard` times the symmetric inverse root of its correlation matrix.
        random: Breaks ties.
        exact: If false, statistics may trade digits that Monte Carlo cannot see for speed.
    """

    standard: Array
    shape: Shape
    white: Array
    random: np.random.Generator
    conventions: Conventions
    exact: bool
    _shared: dict[Any, Any] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls, values: Array, random: np.random.Generator, conventions: Conventions, *, exact: bool
    ) -> "Samples":
        standard, _, _ = standardised(values)
        shape = Shape(standard)
        white = transformed(shape.power(-0.5), standard)
        return cls(standard, shape, white, random, conventions, exact)

    @property
    def dim(self) -> int:
        return self.standard.shape[1]

    @property
    def rows(self) -> int:
        return self.standard.shape[2]

    @cached_property
    def ordered(self) -> Array:
        """Each standardised column, sorted."""
        return np.sort(self.standard)

    @cached_property
    def squared_radii(self) -> Array:
        """(samples, rows): squared Mahalanobis distances from the mean."""
        return np.einsum("sdn,sdn->sn", self.white, self.white)

    def shared(self, compute: Callable[["Samples"], Value]) -> Value:
        """`compute(self)`, worked out once however many tests ask for it."""
        if compute not in self._shared:
            self._shared[compute] = compute(self)
        return self._shared[compute]
