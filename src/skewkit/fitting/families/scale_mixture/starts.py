"""Where climbs begin: partitions of the rows, skew in many directions, and EM steps."""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.fitting.families.scale_mixture.layout import Components, Layout
from skewkit.fitting.sample import Sample
from skewkit.numerics import mixture_sums as sums
from skewkit.numerics.generators import CONTAMINATED, NORMAL, SLASH

_HALF_NORMAL_MEAN = np.sqrt(2 / np.pi)


def _outer(vectors: Array) -> Array:
    return vectors[..., :, None] * vectors[..., None, :]


def _times(matrices: Array, vectors: Array) -> Array:
    return (matrices @ vectors[..., None])[..., 0]


def _sds(scatter: Array) -> Array:
    return np.sqrt(scatter.diagonal(axis1=-2, axis2=-1))


def _definite(scatter: Array) -> Array:
    """Covariances made safe to factorise."""
    return scatter + np.eye(scatter.shape[-1]) * (1e-11 * scatter + 1e-18)


def moments(values: Array, weights: Array) -> tuple[Array, Array, Array]:
    """The mean, covariance and deviations of `values` (dim, rows) under `weights` (..., rows)."""
    shares = weights / weights.sum(axis=-1, keepdims=True)
    mean = shares @ values.T
    deviations = values - mean[..., None]
    return mean, _definite((deviations * shares[..., None, :]) @ deviations.mT), deviations


def _partitions(sample: Sample, rng: np.random.Generator, count: int, groups: int) -> Array:
    """Labels (count, rows): around spread-out centres, in slabs, or with one small dense group."""
    values, weights, rows = sample.values, sample.row_weights(), sample.rows
    every, style = np.arange(count), np.arange(count)[:, None] % 4

    def draw(odds: Array) -> Array:
        running = odds.cumsum(axis=1)
        return (running < rng.random((count, 1)) * running[:, -1:]).sum(axis=1)

    def distances(centres: Array) -> Array:
        return ((values - values.T[centres][..., None]) ** 2).sum(axis=-2)

    labels = np.zeros((count, rows), int)
    nearest = distances(draw(np.broadcast_to(weights, (count, rows))))
    for group in range(1, groups):
        odds = np.where(style == 0, nearest, np.minimum(nearest, 4.0 * sample.dim))
        distance = distances(draw(weights * odds))
        labels[distance < nearest] = group
        nearest = np.minimum(nearest, distance)

    slabs = every[2::4]
    along = rng.normal(size=(len(slabs), sample.dim)) @ values
    cuts = np.take_along_axis(along, rng.integers(rows, size=(len(slabs), groups - 1)), axis=1)
    labels[slabs] = (along[:, None] > cuts[..., None]).sum(axis=1)

    # Of several candidate centres, take the one whose neighbours lie closest.
    small = every[3::4]
    around = distances(rng.integers(rows, size=(len(small), 6)))
    least = min(rows // 2, max(3 * sample.dim + 2, rows // 32))
    sizes = np.exp(rng.uniform(np.log(least), np.log(max(least, rows // 5)), len(small))).astype(
        int
    )
    for start, distance, size in zip(small, around, sizes, strict=True):
        radius = np.partition(distance, size, axis=1)[:, size]
        inside = distance <= radius[:, None]
        density = np.log(inside @ weights) - sample.dim / 2 * np.log(radius)
        best = density.argmax() if start % 8 == 3 else 0
        labels[start] = np.where(inside[best], groups - 1, labels[start] % (groups - 1))
    return labels


def _skewed(
    weights: Array, mean: Array, covariance: Array, slant: Array, tail: Array
) -> Components:
    """Components with about this mean and covariance, skewed by `slant` in whitened terms."""
    factor = np.linalg.cholesky(covariance)
    square = (slant * slant).sum(axis=-1, keepdims=True)
    kept = 1 + (1 - _HALF_NORMAL_MEAN**2) * square
    shift = _HALF_NORMAL_MEAN * _times(factor, slant) / np.sqrt(kept)
    scatter = _definite(covariance + _outer(shift))
    tilt = np.linalg.solve(factor.mT, slant[..., None])[..., 0] * np.sqrt(kept / (1 + square))
    return Components(weights, mean - shift, scatter, tilt * _sds(scatter), tail)


def _random_slants(rng: np.random.Generator, direction: Array) -> Array:
    size = np.exp(rng.uniform(np.log(1.5), np.log(6), (*direction.shape[:-1], 1)))
    return direction * (size / (np.linalg.norm(direction, axis=-1, keepdims=True) + 1e-300))


def random_tails(kind: int, rng: np.random.Generator, count: int, components: int) -> Array:
    tail = np.zeros((count, components, 2))
    if kind == CONTAMINATED:
        tail += rng.uniform([-3.5, -3.0], [1.0, -0.8], (count, 1, 2))
    elif kind != NORMAL:
        df = np.exp(rng.uniform(np.log(3), np.log(20), (count, 1)))
        tail[..., 0] = np.log1p((2 if kind == SLASH else 1) / df)
    return tail


def fresh_starts(
    layout: Layout, sample: Sample, rng: np.random.Generator, count: int
) -> Components:
    """Match the moments of the groups of random partitions."""
    groups, weights = layout.components, sample.row_weights()
    members = np.broadcast_to(weights, (count, groups, sample.rows))
    if groups > 1:
        labels = _partitions(sample, rng, count, groups)
        members = (labels[:, None] == np.arange(groups)[:, None]) * weights
        # A group too small to have a covariance borrows a little from every row.
        lonely = np.count_nonzero(members, axis=-1, keepdims=True) <= sample.dim + 1
        members += lonely * weights * 0.1
    shares = members.sum(axis=-1)
    if layout.kind != NORMAL:  # Most heavy-tailed starts disregard outliers.
        remote = (sample.values**2).sum(axis=0) / (25 * sample.dim)
        members = members / (
            1 + (np.arange(count) % 3 < 2)[:, None, None] * np.minimum(remote, 1e100) ** 2
        )
    mean, covariance, deviations = moments(sample.values, members)

    slant = np.zeros(mean.shape)
    if layout.skewed:  # Every other start follows the third moments; the rest point anywhere.
        z = np.linalg.inv(np.linalg.cholesky(covariance)) @ deviations
        third = _times(z, members * ((z * z).sum(axis=-2) - sample.dim - 2))
        guided = (np.arange(count) + np.arange(count) // 4) % 2 == 0
        slant = _random_slants(
            rng, np.where(guided[:, None, None], third, rng.normal(size=mean.shape))
        )
    tail = random_tails(layout.kind, rng, count, groups)
    return _skewed(shares / shares.sum(axis=1, keepdims=True), mean, covariance, slant, tail)


def varied_starts(layout: Layout, at: Components, rng: np.random.Generator) -> Components:
    """Keep the means and covariances of one mixture, but turn one component's skew at a time."""
    groups, dim = layout.components, layout.dim
    turns = (1 if dim == 1 else 4) * layout.skewed
    count = groups * turns + 2 * (layout.kind != NORMAL)
    tilt = at.shape / _sds(at.scatter)
    pull = _times(at.scatter, tilt)
    square = (pull * tilt).sum(axis=-1, keepdims=True)
    shift = _HALF_NORMAL_MEAN * pull / np.sqrt(1 + square)
    covariance = _definite(at.scatter - _outer(shift))
    slant = _times(np.linalg.cholesky(covariance).mT, tilt)
    slant *= np.sqrt((1 + square) / (1 + (1 - _HALF_NORMAL_MEAN**2) * square))
    slant = (slant * np.minimum(1, 15 / np.sqrt(square + 1e-300))).repeat(count, axis=0)

    index = np.arange(groups * turns)
    direction = rng.normal(size=(len(index), dim))
    direction[:groups] = -slant[:1].reshape(-1, dim)[: len(index)] + 1e-9 * direction[:groups]
    slant[index, index % groups] = _random_slants(rng, direction)
    tail = at.tail.repeat(count, axis=0)
    tail[len(index) :] = random_tails(layout.kind, rng, count - len(index), groups)
    return _skewed(at.weights.repeat(count, axis=0), at.loc + shift, covariance, slant, tail)


def em_step(layout: Layout, terms: Array, totals: Array, tail: Array) -> Components:
    """Maximise the expected complete log-likelihood in all but the tail, from the E-step's sums."""
    dim = layout.dim
    count, u, tau = (totals[..., [index]] for index in (sums.COUNT, sums.SUM_U, sums.SUM_TAU))
    uz, tau_z, products = np.split(totals[..., sums.VECTORS :], [dim, 2 * dim], axis=-1)
    uzz = np.empty((*uz.shape, dim))
    uzz[(..., *layout.triangle)] = uzz[(..., *layout.triangle[::-1])] = products
    slant, factor = (
        terms[:, :, sums.SLANT, :dim],
        terms[:, :, sums.FACTOR : sums.FACTOR + dim, :dim],
    )

    def along(vectors: Array) -> Array:
        return (slant * vectors).sum(axis=-1, keepdims=True)

    # Sums of u t, u t z and u t^2, where t is the latent half-normal.
    shrink = 1 / np.sqrt(1 + along(slant))
    ut, utz = shrink * (along(uz) + tau), shrink * (_times(uzz, slant) + tau_z)
    utt = shrink * (along(utz) + shrink * count)
    determinant = u * utt - ut * ut
    move, skew = (utt * uz - ut * utz) / determinant, (u * utz - ut * uz) / determinant
    rest = uzz - move[..., None] * uz[..., None, :] - skew[..., None] * utz[..., None, :]
    rest = (rest + rest.mT) / (2 * count[..., None])

    broken = ~(abs(rest).sum(axis=(-2, -1)) < 1e100)
    rest[broken] = 0.0
    broken |= np.linalg.eigvalsh(rest)[..., 0] <= 1e-10 * rest.trace(axis1=-2, axis2=-1)
    rest[broken], move[broken], skew[broken] = np.eye(dim), 0.0, 0.0
    tilt = np.linalg.solve(rest, skew[..., None])[..., 0]
    tilt /= np.sqrt(1 + (tilt * skew).sum(axis=-1, keepdims=True))
    tilt = _times(terms[:, :, sums.FACTOR + dim :, :dim].mT, tilt)
    scatter = _definite(factor @ (rest + _outer(skew)) @ factor.mT)
    loc = terms[:, :, sums.LOC, :dim] + _times(factor, move)
    return Components(count[..., 0] + 1e-3, loc, scatter, tilt * _sds(scatter), tail)
