"""Starts near a maximum, each changing one thing that a climb cannot change by small steps."""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.fitting.families.scale_mixture.layout import Components, Layout
from skewkit.fitting.families.scale_mixture.moments import Moments, definite, outer, sds, times
from skewkit.fitting.families.scale_mixture.starts import random_slants, retailed
from skewkit.fitting.samples.sample import Sample
from skewkit.numerics.generators import CONTAMINATED, NORMAL

_STEEP = 15.0
_RUNS = np.array([2, 3, 5, 8, 12, 18, 27, 40, 60])


def _copies(at: Moments, count: int) -> Moments:
    return Moments(*(field.repeat(count, axis=0) for field in at))


def _turned(at: Moments, rng: np.random.Generator) -> Moments:
    """One component's skew reversed or, in several dimensions, swung aside or sharpened."""
    groups, dim = at.slant.shape[1:]
    keep = np.array([-1.0] if dim == 1 else [-1.0, 0.0, 2.0, 6.0]).repeat(groups)[:, None]
    index = np.arange(len(keep))
    turned = _copies(at, len(index))
    own = turned.slant[index, index % groups]
    own /= np.linalg.norm(own, axis=1, keepdims=True) + 1e-300
    noise = rng.normal(size=own.shape) * np.where(keep < 0, 1e-9, dim**-0.5)
    slants = random_slants(rng, keep * own + noise)
    turned.slant[index, index % groups] = slants * np.maximum(1, keep / 2)
    return turned


def _shifted(parts: Components, steep: Array, rng: np.random.Generator) -> Components:
    """One sharp edge moved past a few rows, inwards or outwards."""
    dim = parts.loc.shape[-1]
    ways = np.array([1.0, -1.0] if dim == 1 else [1.0, 1.0, 0.5, -1.0]).repeat(len(steep))[:, None]
    at = np.arange(len(ways)), np.resize(steep, len(ways))
    shifted = Components(*(field.repeat(len(ways), axis=0) for field in parts))
    scatter = shifted.scatter[at]
    tilt = shifted.shape[at] / sds(scatter)
    pull = times(scatter, tilt)
    steepness = np.sqrt(abs((pull * tilt).sum(axis=1, keepdims=True)))
    shifted.loc[at] += ways * rng.uniform(0.03, 0.25, ways.shape) * pull / steepness
    swing = np.linalg.solve(
        np.linalg.cholesky(definite(scatter)).mT, rng.normal(size=(len(ways), dim, 1))
    )
    shifted.shape[at] = (
        (tilt / steepness + 0.1 * swing[..., 0]) * np.minimum(steepness, 40) * sds(scatter)
    )
    return shifted._replace(scatter=definite(shifted.scatter))


def probes(parts: Components, component: int) -> Components:
    """One component given a little skew in several directions, keeping its mean and covariance."""
    dim = parts.loc.shape[-1]
    ways = np.vstack([np.eye(dim)[:3], np.ones(dim) / np.sqrt(dim)])[: 1 if dim == 1 else None]
    slants = np.concatenate([size * ways for size in (0.1, -0.1, 0.5, -0.5)])
    skewed = _copies(Moments.of(parts), len(slants))
    skewed.slant[:, component] = slants
    own, others = skewed.components(), (field.repeat(len(slants), axis=0) for field in parts)
    kept = Components(*others)
    for field, changed in zip(kept, own, strict=True):
        field[:, component] = changed[:, component]
    return kept._replace(scatter=definite(kept.scatter))


def crowded_runs(sample: Sample, density: Array) -> list[tuple[float, float, float]]:
    """The share, middle and width of short and long runs of one column that exceed `density`."""
    values, lengths = sample.values[0], _RUNS[: np.searchsorted(_RUNS, sample.rows / 2), None]
    edges = np.concatenate([values[:1], (values[1:] + values[:-1]) / 2, values[-1:]])
    seen = np.append(0, np.cumsum(sample.row_weights()))
    due = np.append(0, np.cumsum(density * np.diff(edges))) * sample.count
    first = np.arange(sample.rows)
    last = np.minimum(first + lengths, sample.rows)
    count, expected = seen[last] - seen[first], due[last] - due[first] + 1e-9
    gain = count * np.log(count / expected) - (count - expected)
    crowded = count > np.maximum(expected, 5)
    gain[~crowded | (edges[last] - edges[first] < 2 * sample.steps[0])] = 0
    runs = []
    for band in (slice(0, 4), slice(0, 4), slice(4, 7), slice(7, None)):
        if gain[band].max(initial=0) > 1.5:
            length, low = np.unravel_index(gain[band].argmax(), gain[band].shape)
            high = last[band][length, low]
            share, ends = count[band][length, low] / sample.count, (edges[low], edges[high])
            runs.append((share, sum(ends) / 2, ends[1] - ends[0]))
            gain[band][(first < high) & (last[band] > low)] = 0
    return runs


def _moved(at: Moments, runs: list[tuple[float, float, float]]) -> Moments:
    """Two adjacent components merged, and the one thus freed placed on a crowded run."""
    order = np.argsort(at.mean[0, :, 0])
    moves = [(order[k : k + 2], run) for k in range(len(order) - 1) for run in runs]
    moved = _copies(at, len(moves))
    for index, (pair, (share, middle, width)) in enumerate(moves):
        weights, mean, covariance, slant, _ = (field[index] for field in moved)
        free, kept = pair[np.argsort(weights[pair])]
        within = weights[pair] / weights[pair].sum()
        centre = within @ mean[pair]
        covariance[kept] = within @ (covariance[pair] + outer(mean[pair] - centre))[:, 0]
        mean[kept], weights[kept] = centre, weights[pair].sum()
        mean[free], covariance[free], weights[free] = middle, width**2 / 10, 0.7 * share
        slant[free] = np.clip(slant[free], -1, 1)
    return moved


def neighbours(
    layout: Layout,
    parts: Components,
    runs: list[tuple[float, float, float]],
    rng: np.random.Generator,
) -> list[Components]:
    at = Moments.of(parts)
    steepness = np.linalg.norm(at.slant, axis=-1, keepdims=True)
    at.slant[:] *= np.minimum(1, _STEEP / steepness)
    found = [_moved(at, runs).components()] if runs else []
    if layout.skewed:
        found.append(_turned(at, rng).components())
    if (steepness > _STEEP).any():
        found.append(_shifted(parts, np.flatnonzero(steepness > _STEEP), rng))
    if layout.kind != NORMAL:
        copies = _copies(at, 4 if layout.kind == CONTAMINATED else 2)
        found.append(retailed(layout.kind, copies.components(), rng))
    return found
