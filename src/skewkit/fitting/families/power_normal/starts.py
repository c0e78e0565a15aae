"""Starts. Given the locations, the rest follows: distances from them ignore the skewing."""

from functools import cache

import numpy as np

from skewkit.core.arrays import Array
from skewkit.fitting.families.power_normal import sums
from skewkit.fitting.families.power_normal.layout import Layout
from skewkit.fitting.families.power_normal.sums import LOC, POWER, SCALE, SHAPE
from skewkit.fitting.samples.sample import Sample
from skewkit.numerics.symmetric import Symmetric

_ROWS = 128
_SHARES = np.array([0.2, 0.5, 0.8])
_POWERS = np.geomspace(0.3, 1e4, 24)
_MOST_NEIGHBOURS = 48


@cache
def _landmarks(base: Symmetric, folded: bool) -> Array:
    """The quantiles at `_SHARES` of z, or of |z| if folded, for each of `_POWERS`: (3, powers)."""
    line = np.linspace(-12, 12, 961)
    floor = 2**-_POWERS * folded
    log_cdf = np.log(floor + np.outer(_SHARES, 1 - floor)) / _POWERS
    return np.sinh(np.interp(log_cdf, base.logcdf(np.sinh(line)), line))


def _even_rows(sample: Sample) -> Array:
    """Rows of equal weight that stand for the sample: (columns, _ROWS)."""
    running = sample.row_weights().cumsum()
    return sample.values[:, running.searchsorted((np.arange(_ROWS) + 0.4999) * running[-1] / _ROWS)]


def _quantiles(ordered: Array) -> Array:
    """At `_SHARES`, along a new first axis."""
    return np.moveaxis(ordered[..., (_SHARES * _ROWS).astype(int)], -1, 0)


def _widened(layout: Layout, sample: Sample, full: Array) -> Array:
    """Raise scales that would leave an outlier out of a normal base's reach."""
    extent = abs(sample.values).max(axis=1) / (3 * sample.count**0.5 + 10)
    full[:, SCALE] = np.maximum(full[:, SCALE], np.where(layout.normal, np.log(extent), -np.inf))
    return full


def _around(layout: Layout, sample: Sample, rows: Array, locs: Array) -> Array:
    """Full matrices at these locations (starts, columns), by matching quantiles and means."""
    held = layout.expand(np.zeros((1, len(layout.slots))))[0]
    full = np.zeros((len(locs), 4, layout.dim))
    full[:, LOC] = np.where(layout.free[LOC], locs, held[LOC])
    gaps = rows - full[:, LOC, :, None]
    low, middle, high = _quantiles(np.sort(abs(gaps))) + 0.01
    coordinates = np.log1p(_POWERS)
    for j, base in enumerate(layout.bases):
        own = _landmarks(base, True)
        ratios = np.maximum.accumulate(own[0] / own[2])
        matched = np.interp(low[:, j] / high[:, j], ratios, coordinates)
        full[:, POWER, j] = matched if layout.free[POWER, j] else held[POWER, j]
        size = np.interp(full[:, POWER, j], coordinates, own[1] + own[2])
        full[:, SCALE, j] = np.log((middle[:, j] + high[:, j]) / size)
    z = (gaps / np.exp(full[:, SCALE, :, None])).clip(-4, 4)
    if layout.form == sums.CONDITIONAL:
        z = z.prod(axis=1, keepdims=True)
    lean = z.mean(axis=-1) / (abs(z).mean(axis=-1) + 1e-300)
    size = np.minimum((lean**2).sum(axis=1, keepdims=True), 0.98)
    full[:, SHAPE] = np.arcsinh(lean / np.sqrt((1 - size) * ((z**2).mean(axis=-1) + 0.01)))
    return _widened(layout, sample, full)


def _one_sided(layout: Layout, sample: Sample, rows: Array, powers: Array) -> Array:
    """Full matrices of power-normal laws with these powers, by matching quantiles."""
    own = [np.interp(powers, _POWERS, each) for each in _landmarks(layout.bases[0], False)]
    low, middle, high = _quantiles(np.sort(rows[0]))
    scale = (high - low + 0.1) / (own[2] - own[0])
    full = np.array([middle - scale * own[1], np.log(scale), np.log(powers), 0 * powers])
    return _widened(layout, sample, full.T[..., None])


def _places(layout: Layout, rows: Array, shares: Array) -> Array:
    """Locations these shares (starts, columns) of the way across the bulk of each column."""
    ordered = np.sort(rows)
    low, high = ordered[:, 2], ordered[:, -3]
    # Only skewing can put a location near the edge.
    span = 1.2 if layout.form == sums.SKEW_BIMODAL else 0.5
    return low + (0.5 + span * (shares - 0.5)) * (high - low)


def fresh_starts(layout: Layout, sample: Sample, rng: np.random.Generator, count: int) -> Array:
    """The first is central. The others spread evenly over each column, in independent orders."""
    rows = _even_rows(sample)
    shares = (rng.random((count, layout.dim)).argsort(axis=0) + rng.random(layout.dim)) / count
    if not layout.folded:
        powers = 0.3 * 300 ** shares[:, 0]
        powers[0] = 1.0
        return layout.contract(_one_sided(layout, sample, rows, powers))
    locs = _places(layout, rows, shares)
    centre = np.sort(rows)[:, _ROWS // 8 : -_ROWS // 8].mean(axis=1)
    if layout.dim > 2:  # Skewing can move few columns far from their centres.
        locs = np.where(rng.random(locs.shape) < 2 / layout.dim, locs, (locs + 3 * centre) / 4)
    locs[0] = centre
    return layout.contract(_around(layout, sample, rows, locs))


def neighbours(layout: Layout, point: Array, sample: Sample, rng: np.random.Generator) -> Array:
    """The point itself, and the point with one column at a time started afresh elsewhere."""
    columns = np.flatnonzero(layout.free[LOC])
    if not layout.folded or not len(columns):
        return point[None]
    each = 6 if layout.form == sums.SKEW_BIMODAL else 3
    shares = (np.arange(each)[:, None] + rng.random(layout.dim)) / each
    rows, here = _even_rows(sample), layout.expand(point[None])[0]
    places = _places(layout, rows, shares)
    cases = rng.permutation(each * len(columns))[:_MOST_NEIGHBOURS]
    moved = columns[cases // each, None] == np.arange(layout.dim)
    full = _around(layout, sample, rows, np.where(moved, places[cases % each], here[LOC]))
    full[:, :SHAPE] = np.where(moved[:, None], full[:, :SHAPE], here[:SHAPE])
    return np.concatenate([point[None], layout.contract(full)])
