"""The law of each point given its neighbours: sixteen small Cholesky factors at a time."""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.correlations import correlate
from skewkit.numerics.jit import inlined, kernel
from skewkit.numerics.lanes import WIDTH, empty, load, root, store

_NOWHERE = 1e30  # Missing neighbours are put this far away, where they have no weight.


def condition(
    points: Array,
    table: Array,
    model: tuple,
    nugget: float,
    moves: Array,
    columns: Array,
    active: int,
    *,
    weights: bool = False,
) -> Array:
    """Condition the last point of each row of `table` on the others; -1 is no point.

    `points` has each one's coordinates and then its share of the `nugget`.

    Returns, one to a row: each of `columns` whitened; for each move and then the nugget, the
    derivatives of the first `active` of those; the same derivatives of the log variance; the
    neighbours' `weights`, if asked; and the variance. With none active, there are no derivatives.
    """
    rows, size = table.shape
    slopes = (len(moves) + 1) * (active + 1) if active else 0
    out = np.empty((len(columns) + slopes + weights * (size - 1) + 1, -(-rows // WIDTH) * WIDTH))

    def room(parts: int, each: int) -> Array:
        return empty(parts * each, float).reshape(parts, each * WIDTH)

    dim = points.shape[1] - 1
    work = room(len(moves) + 1, size * (size - 1) // 2), room(dim + 1, size), room(dim, size)
    more = room(3, size), room(len(columns), size), room(3, size)
    _condition(points, table, model, nugget, moves, columns, active, weights, *work, *more, out)
    return out[:, :rows]


@kernel
def substitute(table: Array, weights: Array, draws: Array) -> None:
    """Turn the normal values in `draws` (points, count) into realisations, row by row of `table`.

    `weights` is what `condition` returns: the neighbours' weights, and then the variance.
    """
    for row in range(len(table)):
        point, sd = table[row, -1], np.sqrt(max(weights[-1, row], 0.0))
        for draw in range(draws.shape[1]):
            draws[point, draw] *= sd
        for k in range(table.shape[1] - 1):
            weight, neighbour = weights[k, row], table[row, k]
            for draw in range(draws.shape[1] if neighbour >= 0 else 0):
                draws[point, draw] += weight * draws[neighbour, draw]


@inlined
def _row(i: int) -> int:
    """Where row i of a strict lower triangle begins."""
    return (i * (i - 1) >> 1) * WIDTH


@inlined
def _less_products(total: float, left: Array, a: int, right: Array, b: int, count: int) -> float:
    for k in range(count):
        total = total - load(left, a + k * WIDTH) * load(right, b + k * WIDTH)
    return total


@inlined
def _solve_transposed(factor: Array, inverse: Array, vector: Array, count: int) -> None:
    for i in range(count - 1, -1, -1):
        total = load(vector, i * WIDTH)
        for k in range(i + 1, count):
            total = total - load(factor, _row(k) + i * WIDTH) * load(vector, k * WIDTH)
        store(vector, i * WIDTH, total * load(inverse, i * WIDTH))


@kernel
def _condition(
    points: Array,
    table: Array,
    model: tuple,
    nugget: float,
    moves: Array,
    columns: Array,
    active: int,
    keep_weights: bool,
    matrices: Array,
    sites: Array,
    lags: Array,
    scratch: Array,
    values: Array,
    vectors: Array,
    out: Array,
) -> None:
    rows, size = table.shape
    last, stride, count, dim = size - 1, out.shape[1], len(columns), len(lags)
    span, derivatives = size * WIDTH, len(moves) + 1 if active else 0
    factor, inverse, weights, push = matrices[0], vectors[0], vectors[1], vectors[2]
    for first in range(0, rows, WIDTH):
        for lane in range(WIDTH):
            row = min(first + lane, rows - 1)
            for i in range(size):
                point, at = table[row, i], np.uint64(i * WIDTH + lane)
                sites[dim, at] = points[point, dim]
                for axis in range(dim):
                    sites[axis, at] = points[point, axis] if point >= 0 else _NOWHERE * (i + 1)
                for column in range(count):
                    values[column, at] = columns[column, point]
        zero = load(sites, 0) * 0.0
        variance = zero
        for i in range(size):
            for axis in range(dim):
                here = load(sites, axis * span + i * WIDTH)
                for k in range(i):
                    place = axis * span + k * WIDTH
                    store(lags, place, load(sites, place) - here)
            own = _row(i)
            correlate(lags, i * WIDTH, model, moves, scratch, matrices, own)
            for k in range(i):
                place = own + k * WIDTH
                total = _less_products(load(factor, place), factor, own, factor, _row(k), k)
                store(factor, place, total * load(inverse, k * WIDTH))
            variance = 1.0 + nugget * load(sites, dim * span + i * WIDTH)
            variance = _less_products(variance, factor, own, factor, own, i)
            store(inverse, i * WIDTH, 1.0 / root(variance))
        for k in range(last):
            store(weights, k * WIDTH, load(factor, _row(last) + k * WIDTH))
        _solve_transposed(factor, inverse, weights, last)
        store(weights, last * WIDTH, zero - 1.0)
        scale = load(inverse, last * WIDTH)
        for column in range(count):
            innovation = _less_products(zero, weights, 0, values, column * span, size)
            store(out, column * stride + first, innovation * scale)

        for move in range(derivatives):
            # `push` is the derivative of the matrix, times the weights; then that of the weights.
            start = (move + 1) * matrices.shape[1]
            for i in range(size):
                weight = load(weights, i * WIDTH)
                portion = load(sites, dim * span + i * WIDTH)
                total = zero if move < len(moves) else zero - weight * portion
                for k in range(i if move < len(moves) else 0):
                    entry = load(matrices, start + _row(i) + k * WIDTH)
                    total = total - entry * load(weights, k * WIDTH)
                    store(push, k * WIDTH, load(push, k * WIDTH) - entry * weight)
                store(push, i * WIDTH, total)
            share = _less_products(zero, weights, 0, push, 0, size) * scale * scale
            store(out, (count + derivatives * active + move) * stride + first, share)
            for i in range(last):
                total = _less_products(load(push, i * WIDTH), factor, _row(i), push, 0, i)
                store(push, i * WIDTH, total * load(inverse, i * WIDTH))
            _solve_transposed(factor, inverse, push, last)
            for column in range(active):
                change = _less_products(zero, push, 0, values, column * span, last) * scale
                change = change - load(out, column * stride + first) * share * 0.5
                store(out, (count + move * active + column) * stride + first, change)
        for k in range(last if keep_weights else 0):
            store(out, (len(out) - size + k) * stride + first, load(weights, k * WIDTH))
        store(out, (len(out) - 1) * stride + first, variance)
