"""Distances to k-th nearest neighbours, by a k-d tree whose leaves each search as one vector."""

from functools import lru_cache
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.jit import inlined, kernel
from skewkit.numerics.lanes import (
    WIDTH,
    any_below,
    empty,
    filled,
    greater,
    lesser,
    load,
    magnitude,
    repeated,
    store,
)
from skewkit.numerics.threads import in_parallel

_LEAVES_PER_JOB = 512


def neighbour_distances(samples: Array, k: int, *, euclidean: bool) -> Array:
    """For (samples, columns, rows), each row's distance to its k-th neighbour in its sample.

    The norm is Euclidean or the maximum norm, in single precision. The rows come in no set order.
    """
    count, dim, rows = samples.shape
    leaves = -(-rows // WIDTH)
    spans, leaf_nodes = _layout(leaves)
    spans = np.minimum(spans * WIDTH, rows)
    points = empty(count * dim * leaves).reshape(count, dim, -1)
    points[..., :rows], points[..., rows:] = samples, np.inf  # Spare lanes are near nothing.
    boxes = np.empty((count, len(spans), dim, 2), np.float32)
    _build(points, spans, boxes, np.empty(rows, np.int64), np.empty(rows, np.float32))
    squares = np.empty((count, leaves * WIDTH), np.float32)

    def search(first: int) -> None:
        best, queue, stack = empty(k + 1), empty(WIDTH + 1), np.empty(128, np.int64)
        nodes = leaf_nodes[first : first + _LEAVES_PER_JOB]
        _search(points, spans, boxes, nodes, euclidean, best, queue, stack, squares)

    in_parallel(search, range(0, leaves, _LEAVES_PER_JOB))
    distances = squares[:, :rows].astype(float)
    return np.sqrt(distances) if euclidean else distances


@lru_cache(maxsize=4)
def _layout(leaves: int) -> tuple[Array, Array]:
    """The leaves from and to which each node runs, and the nodes that are leaves.

    Node 1 is the root, and node i has children 2i and 2i + 1. Unused nodes are empty.
    """
    levels = [np.array([[0, 0]]), np.array([[0, leaves]])]
    for _ in range((leaves - 1).bit_length()):
        low, high = (levels[-1] * (np.diff(levels[-1]) > 1)).T
        middle = (low + high) // 2
        levels.append(np.stack([low, middle, middle, high], axis=1).reshape(-1, 2))
    spans = np.concatenate(levels)
    return spans, np.flatnonzero(np.diff(spans) == 1)


@kernel
def _build(points: Array, spans: Array, boxes: Array, order: Array, keys: Array) -> None:
    """Put each sample's rows in tree order, splitting along the widest side, and fill `boxes`."""
    for sample in range(len(points)):
        for node in range(1, len(spans)):
            start, stop = spans[node, 0], spans[node, 1]
            if start == stop:
                continue
            widest, width = 0, -1.0
            for axis in range(points.shape[1]):
                low = high = points[sample, axis, start]
                for row in range(start, stop):
                    value = points[sample, axis, np.uint64(row)]
                    low = value if value < low else low
                    high = value if value > high else high
                boxes[sample, node, axis, 0], boxes[sample, node, axis, 1] = low, high
                if high - low > width:
                    widest, width = axis, high - low
            if stop - start <= WIDTH:
                continue
            for row in range(np.uint64(start), np.uint64(stop)):
                order[row], keys[row] = row, points[sample, widest, row]
            _select(keys, order, start, stop, spans[2 * node, 1])
            for axis in range(points.shape[1]):
                for row in range(np.uint64(start), np.uint64(stop)):
                    keys[row] = points[sample, axis, np.uint64(order[row])]
                for row in range(np.uint64(start), np.uint64(stop)):
                    points[sample, axis, row] = keys[row]


@inlined
def _select(keys: Array, order: Array, start: int, stop: int, split: int) -> None:
    """Quickselect without branches on the data: no key before `split` exceeds one after it."""
    state = stop
    while start < split < stop:
        state = (state * 1103515245 + 12345) & 0x7FFFFFFF
        pivot = keys[start + (state * (stop - start) >> 31)]
        edge = start
        for or_equal in range(2):
            for row in range(np.uint64(start), np.uint64(stop)):
                at = np.uint64(edge)
                key, index = keys[row], order[row]
                keys[row], order[row] = keys[at], order[at]
                keys[at], order[at] = key, index
                edge += key <= pivot if or_equal else key < pivot
            if edge > start:
                break
        if edge <= split:
            start = edge
        elif or_equal:  # The split falls among equal keys.
            return
        else:
            stop = edge


@kernel
def _search(
    points: Array,
    spans: Array,
    boxes: Array,
    leaves: Array,
    euclidean: bool,
    best: Array,
    queue: Array,
    stack: Array,
    found: Array,
) -> None:
    """Fill `found` for the rows of `leaves`. Euclidean distances are left squared.

    Each lane of `best` holds one row's nearest distances so far in rising order, its own included.
    """
    count, dim, padded = points.shape
    last = len(best) - WIDTH
    for sample in range(count):
        for leaf in leaves:
            queries = sample * dim * padded + spans[leaf, 0]
            bound = filled(np.inf)
            for level in range(0, len(best), WIDTH):
                store(best, level, bound)
            # Search the leaf itself, then the siblings of its ancestors from the nearest up.
            ancestor, stack[0], waiting = leaf, leaf, 1
            while waiting or ancestor > 1:
                if waiting:
                    waiting -= 1
                    node = stack[waiting]
                else:
                    node, ancestor = ancestor ^ 1, ancestor >> 1
                reach = filled(0)
                for axis in range(dim):
                    query = load(points, queries + axis * padded)
                    low, high = boxes[sample, node, axis, 0], boxes[sample, node, axis, 1]
                    gap = greater(query - high, greater(filled(low) - query, 0))
                    reach = _widened(reach, gap, euclidean)
                if not any_below(reach, bound):
                    continue
                if spans[node, 1] - spans[node, 0] > WIDTH:
                    near = 2 * node + (spans[node, 0] < spans[leaf, 0])
                    stack[waiting], stack[waiting + 1] = near ^ 1, near
                    waiting += 2
                    continue
                first = sample * dim * padded + spans[node, 0]
                _merge(best, queue, _queue_nearer(points, queries, first, euclidean, bound, queue))
                bound = load(best, last)
            store(found, sample * padded + spans[leaf, 0], bound)


@inlined
def _widened(reach: Any, gap: Any, euclidean: bool) -> Any:
    return reach + gap * gap if euclidean else greater(reach, magnitude(gap))


@inlined
def _queue_nearer(
    points: Array, queries: int, first: int, euclidean: bool, bound: Any, queue: Array
) -> int:
    """Queue the distances to each row of a leaf that beats `bound` in some lane.

    Rows go four at a time, so that their arithmetic overlaps. Returns the queue's length.
    """
    _, dim, padded = points.shape
    end = 0
    for row in range(first, first + WIDTH, 4):
        a = b = c = d = filled(0)
        for offset in range(0, dim * padded, padded):
            query = load(points, queries + offset)
            a = _widened(a, query - repeated(points, row + offset), euclidean)
            b = _widened(b, query - repeated(points, row + offset + 1), euclidean)
            c = _widened(c, query - repeated(points, row + offset + 2), euclidean)
            d = _widened(d, query - repeated(points, row + offset + 3), euclidean)
        for reach in a, b, c, d:
            store(queue, end, reach)
            end += WIDTH * any_below(reach, bound)
    return end


@inlined
def _merge(best: Array, queue: Array, end: int) -> None:
    """Sink the queued distances, two at a time, into each lane's sorted list."""
    store(queue, end, filled(np.inf))
    for at in range(0, end, 2 * WIDTH):
        a, b = load(queue, at), load(queue, at + WIDTH)
        a, b = lesser(a, b), greater(a, b)
        above = two_above = filled(0)
        for level in range(0, len(best), WIDTH):
            held = load(best, level)
            store(best, level, lesser(held, lesser(greater(above, a), greater(two_above, b))))
            above, two_above = held, above
