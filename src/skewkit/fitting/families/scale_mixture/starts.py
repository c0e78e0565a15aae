"""Where climbs begin: the groups of random partitions, skewed in many directions."""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.fitting.families.scale_mixture.layout import Components, Layout
from skewkit.fitting.families.scale_mixture.moments import Moments, times, weighted_moments
from skewkit.fitting.samples.sample import Sample
from skewkit.numerics.blocks import pieces
from skewkit.numerics.generators import CONTAMINATED, NORMAL, SLASH

_CACHED = 100_000  # Values that the processor's cache holds.


def _partitions(sample: Sample, rng: np.random.Generator, count: int, groups: int) -> Array:
    """Labels (count, rows): around spread-out centres, in slabs, or with one small dense group."""
    values, weights, rows = sample.values, sample.row_weights(), sample.rows
    every, style = np.arange(count), np.arange(count)[:, None] % 4

    def draw(odds: Array) -> Array:
        running = odds.cumsum(axis=1)
        return (running < rng.random((count, 1)) * running[:, -1:]).sum(axis=1)

    def distances(centres: Array) -> Array:
        total = np.zeros((*centres.shape, rows))
        for column in values:
            total += (column - column[centres][..., None]) ** 2
        return total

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
    most = max(least, rows // 5)
    sizes = np.exp(rng.uniform(np.log(least), np.log(most), len(small))).astype(int)
    for start, distance, size in zip(small, around, sizes, strict=True):
        radius = np.partition(distance, size, axis=1)[:, size]
        inside = distance <= radius[:, None]
        density = np.log(inside @ weights) - sample.dim / 2 * np.log(radius)
        best = density.argmax() if start % 8 == 3 else 0
        labels[start] = np.where(inside[best], groups - 1, labels[start] % (groups - 1))
    return labels


def random_slants(rng: np.random.Generator, direction: Array) -> Array:
    """Moderate skew in each direction."""
    size = 1.5 * 4 ** rng.random((*direction.shape[:-1], 1))
    return direction * (size / (np.linalg.norm(direction, axis=-1, keepdims=True) + 1e-300))


def retailed(kind: int, parts: Components, rng: np.random.Generator) -> Components:
    """The mixtures with tails spread from light to heavy, in a random order."""
    count, tail, scatter = len(parts.tail), np.zeros(parts.tail.shape), parts.scatter
    heaviness = ((rng.permutation(count) + rng.random(count)) / count)[:, None]
    if kind == CONTAMINATED:  # The heaviest are a narrow core within a wide majority.
        tail[..., 0] = logit = 7 * heaviness - 4
        tail[..., 1] = log_ratio = rng.uniform(-3.5, -1.0, (count, 1))
        scatter = scatter * np.exp(log_ratio / (1 + np.exp(-logit)))[..., None, None]
    elif kind != NORMAL:
        tail[..., 0] = np.log1p((2 if kind == SLASH else 1) * 8**heaviness / 20)
    return parts._replace(scatter=scatter, tail=tail)


def like_student(kind: int, parts: Components, dfs: Array) -> Components:
    """Slash or contaminated laws whose log mixing variable has about a t's mean and spread."""
    inverse = 1 / dfs.clip(0.5, 50)
    spread, tail = np.sqrt(2 * inverse * (1 + inverse)), np.zeros(parts.tail.shape)
    if kind == SLASH:
        tail[..., 0], mean = np.log1p(spread), -spread
    else:  # A fifth is contamination.
        tail[..., 0], tail[..., 1], mean = -np.log(4), -2.5 * spread, -spread / 2
    return parts._replace(scatter=parts.scatter * np.exp(mean + inverse)[:, None, None], tail=tail)


def _group_moments(values: Array, members: Array, skewed: bool) -> tuple[Array, Array, Array]:
    """Each group's mean and covariance, and its third moments after whitening if `skewed`."""
    mean, covariance, deviations = weighted_moments(values, members)
    if not skewed:
        return mean, covariance, np.zeros(mean.shape)
    z = np.linalg.inv(np.linalg.cholesky(covariance)) @ deviations
    return mean, covariance, times(z, members * ((z * z).sum(axis=-2) - len(values) - 2))


def fresh_starts(
    layout: Layout, sample: Sample, rng: np.random.Generator, count: int
) -> Components:
    """Match the moments of the groups of random partitions."""
    groups, weights, every = layout.components, sample.row_weights(), np.arange(count)
    members = weights * np.ones((count, 1, 1))
    if groups > 1:
        labels = _partitions(sample, rng, count, groups)
        members = (labels[:, None] == np.arange(groups)[:, None]) * weights
        # A group too small to have a covariance borrows a little from every row.
        members += ((members > 0).sum(axis=-1, keepdims=True) <= sample.dim + 1) * weights * 0.1
    shares = members.sum(axis=-1)
    if layout.kind != NORMAL:  # Most heavy-tailed starts disregard outliers.
        remote = np.minimum((sample.values**2).sum(axis=0) / (25 * sample.dim), 1e100)
        members /= 1 + (every % 3 < 2)[:, None, None] * remote**2
    some = pieces(count, _CACHED // (groups * sample.values.size))
    found = (_group_moments(sample.values, members[piece], layout.skewed) for piece in some)
    mean, covariance, third = map(np.concatenate, zip(*found, strict=True))

    slant = third
    if layout.skewed:  # Every other start follows the third moments; the rest point anywhere.
        guided = ((every + every // 4) % 2 == 0)[:, None, None]
        slant = random_slants(rng, np.where(guided, third, rng.normal(size=mean.shape)))
    parts = Moments(shares, mean, covariance, slant, np.zeros((count, groups, 2))).components()
    return retailed(layout.kind, parts, rng)
