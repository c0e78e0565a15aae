"""Rows that lie too far from the bulk of the data, by a distance that they cannot distort."""

import math

import numpy as np
from scipy.special import chdtr, chdtri, fdtri

from skewkit.core.arrays import Array
from skewkit.numerics.blocks import pieces

#: The chance that normal data has any row called an outlier.
FALSE_ALARMS = 0.05
_CORE_SHARE = 0.75
_MAX_STEPS = 30
_BLOCK_ROWS = 65536


def robust_distances(values: Array, sample: Array) -> tuple[Array, float] | None:
    """Each row's distance from the bulk of `sample`, and the distance that marks an outlier.

    Both arrays are (columns, rows). The bulk starts as the three quarters of the sample whose
    covariance has the least determinant, and takes in the rows that are in keeping with it.
    Returns None if the bulk has no spread in some direction.
    """
    centre = np.median(sample, axis=1, keepdims=True)
    scale = np.quantile(abs(sample / 2 - centre / 2), _CORE_SHARE, axis=1, keepdims=True)
    if not scale.all():
        return None

    def scaled(part: Array) -> Array:
        with np.errstate(over="ignore"):
            return np.clip((part / 2 - centre / 2) / scale, -1e100, 1e100)

    points, (dim, rows) = scaled(sample), values.shape
    try:
        bulk = _grown(points, _core(points))
    except np.linalg.LinAlgError:
        return None
    blocks = (scaled(values[:, some]) for some in pieces(rows, _BLOCK_ROWS))
    squares = np.concatenate([bulk.squares(block) for block in blocks])
    return np.sqrt(squares), math.sqrt(_limit(dim, bulk.size, FALSE_ALARMS / rows))


class _Ellipsoid:
    """The mean and covariance of the `kept` rows, taken as the innermost `share` of a normal."""

    def __init__(self, points: Array, kept: Array, share: float) -> None:
        inside, dim = points[:, kept], len(points)
        self.size, self._mean = inside.shape[1], inside.mean(axis=1, keepdims=True)
        inside -= self._mean
        widening = share / chdtr(dim + 2, chdtri(dim, 1 - share))
        covariance = inside @ inside.T * (widening / (self.size - 1))
        factor = np.linalg.cholesky(covariance)
        if np.any(factor.diagonal() ** 2 < 1e-14 * covariance.diagonal() + 1e-24):
            raise np.linalg.LinAlgError
        self.log_volume, self._inverse = np.log(factor.diagonal()).sum(), np.linalg.inv(factor)

    def squares(self, points: Array) -> Array:
        white = self._inverse @ (points - self._mean)
        return np.einsum("dn,dn->n", white, white)


def _core(points: Array) -> _Ellipsoid:
    """Rousseeuw's concentration steps, from the rows nearest the median in two senses."""
    dim, rows = points.shape
    size = math.ceil(_CORE_SHARE * rows + (1 - _CORE_SHARE) * dim)
    radii = np.linalg.norm(points, axis=0)
    _, axes = np.linalg.eigh(np.atleast_2d(np.cov(points / np.maximum(radii, 1))))
    turned = axes.T @ points
    turned = abs(turned - np.median(turned, axis=1, keepdims=True))
    turned /= np.quantile(turned, _CORE_SHARE, axis=1, keepdims=True) + 1e-12
    cores = []
    for squares in radii, np.linalg.norm(turned, axis=0):
        volume = np.inf
        for _ in range(_MAX_STEPS):
            core = _Ellipsoid(points, squares.argpartition(size - 1)[:size], size / rows)
            if core.log_volume > volume - 1e-3:
                break
            squares, volume = core.squares(points), core.log_volume
        cores.append(core)
    return min(cores, key=lambda core: core.log_volume)


def _grown(points: Array, bulk: _Ellipsoid) -> _Ellipsoid:
    chance = 0.0025
    for _ in range(_MAX_STEPS):
        kept = bulk.squares(points) < _limit(len(points), bulk.size, chance)
        before, bulk = bulk.size, _Ellipsoid(points, kept, 1 - chance)
        if bulk.size == before:
            break
    return bulk


def _limit(dim: int, size: int, chance: float) -> float:
    """The squared distance from `size` normal rows that a new one exceeds with this chance."""
    return dim * (size**2 - 1) / (size * (size - dim)) / fdtri(size - dim, dim, chance)
