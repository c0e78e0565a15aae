"""Nearest neighbours among the points that come early enough in an ordering, by a k-d tree."""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.jit import kernel
from skewkit.numerics.threads import in_parallel

_LEAF = 24
_QUERIES_PER_JOB = 1024


class Tree:
    """A tree of `points` (rows, axes), each of which has a rank. Node i has children 2i, 2i + 1."""

    def __init__(self, points: Array, ranks: Array) -> None:
        rows, dim = points.shape
        depth = ((rows - 1) // _LEAF).bit_length()
        # Copies that no search accepts make every leaf the same size.
        order = np.arange(-(-rows >> depth) << depth)
        spare = np.linspace(0, rows - 1, len(order) - rows).astype(int)
        source = np.concatenate([order[:rows], spare])
        columns = np.ascontiguousarray(_snapped(points).T[:, source])
        lows, highs = [np.zeros((dim, 1))], [np.zeros((dim, 1))]
        for level in range(depth + 1):
            nodes = columns.reshape(dim, 1 << level, -1)
            lows.append(nodes.min(axis=2))
            highs.append(nodes.max(axis=2))
            if level < depth:
                keys = nodes[(highs[-1] - lows[-1]).argmax(axis=0), np.arange(1 << level)]
                moved = keys.argpartition(keys.shape[1] // 2, axis=1)
                moved = (moved + np.arange(0, keys.size, keys.shape[1])[:, None]).ravel()
                columns, order = columns.take(moved, axis=1), order[moved]
        own = np.where(order < rows, ranks[source[order]], np.iinfo(np.int64).max)
        least = [own.reshape(1 << depth, -1).min(axis=1)]
        for _ in range(depth):
            least.insert(0, np.minimum(least[0][::2], least[0][1::2]))
        boxes = np.stack([np.hstack(lows).T, np.hstack(highs).T], axis=2).copy()
        self._parts = columns, own, source[order], boxes, np.concatenate([[0], *least])
        #: The rows, with near ones together.
        self.order = order[order < rows]

    def nearest(self, targets: Array, limits: Array, out: Array, count: int) -> None:
        """Each target's `count` nearest rows of a rank below its limit, nearest first, then -1."""
        targets, limits = np.ascontiguousarray(_snapped(targets)), limits.astype(np.int64)

        def search(first: int) -> None:
            some = slice(first, first + _QUERIES_PER_JOB)
            _search(*self._parts, targets[some], limits[some], count, out[some])

        in_parallel(search, range(0, len(targets), _QUERIES_PER_JOB))


def _snapped(points: Array) -> Array:
    """Without the last digits, so that ties on a grid fall the same way in any units."""
    larger = points * (2.0**18 + 1)
    return larger - (larger - points)


@kernel
def _search(
    columns: Array,
    ranks: Array,
    rows: Array,
    boxes: Array,
    least: Array,
    targets: Array,
    limits: Array,
    count: int,
    out: Array,
) -> None:
    dim, leaves = len(columns), len(boxes) // 2
    size = len(ranks) // leaves
    best, squares = np.empty(count), np.empty(size)
    stack, gaps = np.empty(128, np.int64), np.empty(128)
    for query in range(len(targets)):
        limit, found, reach = limits[query], 0, np.inf
        for slot in range(count):
            out[query, slot] = -1
        stack[0], gaps[0], height = 1, 0.0, 1
        while height:
            height -= 1
            node = stack[height]
            if gaps[height] >= reach or least[node] >= limit:
                continue
            if node < leaves:
                left, right = 0.0, 0.0
                for axis in range(dim):
                    x, child = targets[query, axis], 2 * node
                    left += max(boxes[child, axis, 0] - x, x - boxes[child, axis, 1], 0.0) ** 2
                    child += 1
                    right += max(boxes[child, axis, 0] - x, x - boxes[child, axis, 1], 0.0) ** 2
                nearer = 2 * node + (right < left)
                stack[height], stack[height + 1] = nearer ^ 1, nearer
                gaps[height], gaps[height + 1] = max(left, right), min(left, right)
                height += 2
                continue
            first = (node - leaves) * size
            for i in range(size):
                squares[i] = 0.0 if ranks[np.uint64(first + i)] < limit else np.inf
            for axis in range(dim):
                x = targets[query, axis]
                for i in range(size):
                    squares[i] += (columns[axis, np.uint64(first + i)] - x) ** 2
            for i in range(size):
                if squares[i] < reach:
                    square, slot = squares[i], min(found, count - 1)
                    while slot > 0 and best[np.uint64(slot - 1)] > square:
                        here, before = np.uint64(slot), np.uint64(slot - 1)
                        best[here], out[query, here] = best[before], out[query, before]
                        slot -= 1
                    best[slot], out[query, slot] = square, rows[first + i]
                    found += 1
                    reach = best[count - 1] if found >= count else np.inf
