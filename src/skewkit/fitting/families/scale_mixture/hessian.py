"""The Hessian in one pass over the rows, where differences would take one for each parameter.

The gradient is the chain rule applied to the sums of `mixture_sums`, whose terms are a row's
whitened values z times its coefficients r, r u and r pull. So the Hessian has two parts: z changes
(`moved_sums`, which needs no rows) and the coefficients change (`coefficient_products`).
Neither covers the tail's coordinates.
"""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from skewkit.core.arrays import Array
from skewkit.fitting.families.scale_mixture.layout import Layout
from skewkit.fitting.families.scale_mixture.moments import outer, times
from skewkit.numerics import mixture_sums as sums
from skewkit.numerics.blocks import pieces
from skewkit.numerics.generators import NORMAL, generator_slopes

_STEP = 1e-7
_NEGLIGIBLE = 1e-11  # A posterior probability.


def moved_sums(layout: Layout, terms: Array, totals: Array) -> Array:
    """The sums at each of `terms`, were every row's coefficients those at the first."""
    dim, (rows, columns) = layout.dim, layout.triangle
    loc, inverse = terms[:, :, sums.LOC, :dim], terms[:, :, sums.FACTOR + dim :, :dim]
    turn = inverse @ terms[0, :, sums.FACTOR : sums.FACTOR + dim, :dim]
    shift = times(inverse, loc[0] - loc)  # The new z is turn z + shift.
    uz, pull_z, uzz = layout.vector_sums(totals)
    turned, u = times(turn, uz), totals[:, sums.SUM_U, None]
    cross = turned[..., None] * shift[..., None, :]
    uzz = turn @ uzz @ turn.mT + cross + cross.mT + u[..., None] * outer(shift)
    pull_z = times(turn, pull_z) + totals[:, sums.SUM_PULL, None] * shift
    scalars = totals[None, :, : sums.VECTORS].repeat(len(terms), axis=0)
    return np.concatenate([scalars, turned + u * shift, pull_z, uzz[..., rows, columns]], axis=-1)


class _Rows(NamedTuple):
    """One component's view of some rows. Its log density depends on -d / 2 and on A."""

    z: Array
    log_density: Array
    #: 1 + d, in units of which -d / 2 is measured, so that nothing overflows.
    size: Array
    #: The slopes (3, rows) in the log of the constant factor, in -d / 2 and in A.
    slopes: Array
    #: Their own slopes in the same three.
    bends: Array


def _rows(layout: Layout, terms: Array, values: Array) -> _Rows:
    dim, tail = layout.dim, terms[0, [sums.FIRST, sums.SECOND]]
    z = terms[sums.FACTOR + dim :, :dim] @ (values - terms[sums.LOC, :dim, None])
    distance, projection = np.square(z).sum(axis=0), terms[sums.SLANT, :dim] @ z
    size, reach = 1 + distance, _STEP * (1 + abs(projection))

    def at(distance: Array, projection: Array) -> Array:
        given = projection if layout.skewed else None
        return generator_slopes(layout.kind, dim, distance, given, *tail)

    log_density, u, pull = at(distance, projection)
    bends = np.zeros((3, 3, len(size)))
    if layout.kind != NORMAL:
        bends[1, 1] = (u - at(distance + 2 * _STEP * size, projection)[1]) * size / _STEP
    if layout.skewed:
        u_rate, bends[2, 2] = (at(distance, projection + reach)[1:] - [u, pull]) / reach
        bends[1, 2] = bends[2, 1] = u_rate * size
    slopes = np.array([np.ones_like(u), u * size, pull * layout.skewed])
    return _Rows(z, log_density + terms[0, sums.LOG_FACTOR], size, slopes, bends)


def _features(layout: Layout, rows: _Rows, some: Array) -> tuple[Array, Array]:
    """What each sum multiplies its coefficient by, for some rows; and which coefficient that is."""
    z, dim = rows.z[:, some], layout.dim
    found, kinds = np.zeros((sums.sum_count(dim), len(some))), np.ones(sums.sum_count(dim), int)
    found[[sums.COUNT, sums.SUM_PULL]], kinds[[sums.COUNT, sums.SUM_PULL]] = 1.0, (0, 2)
    found[sums.VECTORS :][:dim] = scaled = z / rows.size[some]
    found[sums.VECTORS + dim :][:dim], kinds[sums.VECTORS + dim :][:dim] = z, 2
    for k in range(dim):
        first = sums.VECTORS + 2 * dim + k * (k + 1) // 2
        np.multiply(scaled[k], z[: k + 1], out=found[first : first + k + 1])
    return found, kinds


def _symmetric_products(features: Array, kinds: Array, weights: Array) -> Array:
    """The sum over rows of each pair of features times the weight for their two kinds."""
    found = np.zeros((len(kinds), len(kinds)))
    for kind, weight in enumerate(weights):
        own = np.flatnonzero(kinds == kind)
        weighted = weight[kinds[: own[-1] + 1]]
        weighted *= features[: len(weighted)]
        for piece in pieces(len(own), 48):  # In strips, which skip most of the upper triangle.
            end = own[piece][-1] + 1
            found[own[piece], :end] = features[own[piece]] @ weighted[:end].T
    return np.where(np.tri(len(kinds), dtype=bool), found, found.T)


def _shares(parts: list[_Rows]) -> Array:
    logs = np.array([part.log_density for part in parts])
    shares = np.exp(logs - logs.max(axis=0))
    return shares / shares.sum(axis=0)


def posteriors(layout: Layout, terms: Array, values: Array) -> Array:
    return _shares([_rows(layout, own, values) for own in terms])


def coefficient_products(layout: Layout, terms: Array, values: Array, weights: Array) -> Array:
    """The part that the coefficients give, before the chain rule: (components, sums) twice over."""
    parts = [_rows(layout, own, values) for own in terms]
    shares = _shares(parts)
    products = np.zeros((len(parts), sums.sum_count(layout.dim)) * 2)
    curved = layout.skewed or layout.kind != NORMAL
    for j, k in combinations_with_replacement(range(len(parts)), 2):
        covariance = shares[j] * ((j == k) - shares[k])  # Of membership of the two components.
        some = np.flatnonzero((shares[j] if j == k and curved else abs(covariance)) > _NEGLIGIBLE)
        if not len(some):
            continue
        left, kinds = _features(layout, parts[j], some)
        slopes = parts[j].slopes[:, some] * (covariance * weights)[some]
        if j == k:
            bends = parts[j].bends[..., some] * (shares[j] * weights)[some]
            bends += slopes[:, None] * parts[j].slopes[:, some]
            products[j, :, j] = _symmetric_products(left, kinds, bends)
        else:
            right = _features(layout, parts[k], some)[0] * parts[k].slopes[:, some][kinds]
            products[j, :, k] = (left * slopes[kinds]) @ right.T
            products[k, :, j] = products[j, :, k].T
    return products
