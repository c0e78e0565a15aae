"""Components described by mean, covariance and skew, which is how starts are chosen."""

from typing import NamedTuple

import numpy as np

from skewkit.core.arrays import Array
from skewkit.distributions.scale_mixture import HALF_NORMAL_MEAN
from skewkit.fitting.families.scale_mixture.layout import Components


def outer(vectors: Array) -> Array:
    return vectors[..., :, None] * vectors[..., None, :]


def times(matrices: Array, vectors: Array) -> Array:
    return (matrices @ vectors[..., None])[..., 0]


def sds(scatter: Array) -> Array:
    return np.sqrt(scatter.diagonal(axis1=-2, axis2=-1))


def definite(scatter: Array) -> Array:
    """Covariances made safe to factorise."""
    return scatter + np.eye(scatter.shape[-1]) * (1e-11 * scatter + 1e-18)


def weighted_moments(values: Array, weights: Array) -> tuple[Array, Array, Array]:
    """The mean, covariance and deviations of `values` (dim, rows) under `weights` (..., rows)."""
    shares = weights / weights.sum(axis=-1, keepdims=True)
    mean = shares @ values.T
    deviations = values - mean[..., None]
    return mean, definite((deviations * shares[..., None, :]) @ deviations.mT), deviations


class Moments(NamedTuple):
    """Mean and covariance are those with normal tails. `slant` is the shape after whitening."""

    weights: Array
    mean: Array
    covariance: Array
    slant: Array
    tail: Array

    @classmethod
    def of(cls, parts: Components) -> "Moments":
        tilt = parts.shape / sds(parts.scatter)
        pull = times(parts.scatter, tilt)
        square = abs((pull * tilt).sum(axis=-1, keepdims=True))
        shift = HALF_NORMAL_MEAN * pull / np.sqrt(1 + square)
        covariance = definite(parts.scatter - outer(shift))
        slant = times(np.linalg.cholesky(covariance).mT, tilt)
        slant *= np.sqrt((1 + square) / (1 + (1 - HALF_NORMAL_MEAN**2) * square))
        return cls(parts.weights, parts.loc + shift, covariance, slant, parts.tail)

    def components(self) -> Components:
        factor = np.linalg.cholesky(self.covariance)
        square = (self.slant**2).sum(axis=-1, keepdims=True)
        kept = 1 + (1 - HALF_NORMAL_MEAN**2) * square
        shift = HALF_NORMAL_MEAN * times(factor, self.slant) / np.sqrt(kept)
        scatter = definite(self.covariance + outer(shift))
        tilt = np.linalg.solve(factor.mT, self.slant[..., None])[..., 0]
        tilt *= np.sqrt(kept / (1 + square))
        return Components(self.weights, self.mean - shift, scatter, tilt * sds(scatter), self.tail)
