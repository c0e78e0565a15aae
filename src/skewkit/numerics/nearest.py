"""Nearest neighbours among the points that come early enough in an ordering, by a k-d tree."""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.jit import inlined, kernel
from skewkit.numerics.threads import in_parallel

_LEAF = 32
_ROW, _FAR = 2**32 - 1, 2047 << 52  # The bits of a key that hold the row; those of infinity.
_QUERIES_PER_JOB = 1024


class Tree:
    """A tree of `points` (rows, axes), each of which has a rank. Node i has children 2i, 2i + 1."""

    def __init__(self, points: Array, ranks: Array) -> None:
        self.ranks, (rows, dim) = ranks, points.shape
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
                moved = _across(keys.argpartition(keys.shape[1] // 2, axis=1))
                columns, order = columns.take(moved, axis=1), order[moved]
        own = np.where(order < rows, ranks[source[order]], np.iinfo(np.int64).max)
        #: The rows, with near ones together.
        self.order = order[order < rows]
        moved = _across(own.reshape(1 << depth, -1).argsort(axis=1))  # Each leaf by rank.
        columns, order, own = columns.take(moved, axis=1), order[moved], own[moved]
        least = [own[:: len(own) >> depth]]
        for _ in range(depth):
            least.insert(0, np.minimum(least[0][::2], least[0][1::2]))
        boxes = np.stack([np.hstack(lows).T, np.hstack(highs).T], axis=2).copy()
        self._parts = columns, own, source[order], boxes, np.concatenate([[0], *least])

    def nearest(self, targets: Array, limits: Array, out: Array, count: int) -> None:
        """Each target's `count` nearest rows of a rank below its limit, nearest first, then -1.

        It is quickest if each target lies near the one before.
        """
        targets, limits = np.ascontiguousarray(_snapped(targets)), limits.astype(np.int64)

        def search(first: int) -> None:
            some = slice(first, first + _QUERIES_PER_JOB)
            _search(*self._parts, targets[some], limits[some], count, out[some])

        in_parallel(search, range(0, len(targets), _QUERIES_PER_JOB))


def near_order(points: Array) -> Array:
    """The rows, with near ones together."""
    return Tree(points, np.arange(len(points))).order


def _across(places: Array) -> Array:
    """From places within each row of a matrix to places in the whole of it."""
    return (places + np.arange(0, places.size, places.shape[1])[:, None]).ravel()


def _snapped(points: Array) -> Array:
    """Without the last digits, so that ties on a grid fall the same way in any units."""
    larger = points * (2.0**18 + 1)
    return larger - (larger - points)


@inlined
def _key(square: float) -> np.int64:
    """A squared distance to six digits, as an integer whose low half is free for a row."""
    return np.float64(square).view(np.int64) & ~_ROW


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
    """Gather the rows within a reach that is guessed from the query before, and then sort them.

    That spares most of the branches that a processor cannot predict. A short guess is retried.
    """
    dim, leaves = len(columns), len(boxes) // 2
    size = len(ranks) // leaves
    keys, ordered = np.empty(3 * count + size, np.int64), np.empty(3 * count + size, np.int64)
    squares, stack, gaps = np.empty(size), np.empty(128, np.int64), np.empty(128)
    last, last_limit = np.inf, 1
    for query in range(len(targets)):
        limit, found = max(limits[query], 0), 0
        guess = last * (1.5 * last_limit / (limit + 1)) ** (2 / dim)
        for attempt in range(3):
            reach = _key(guess * (1 + 2 * attempt)) | _ROW if attempt < 2 else _FAR
            reach, found = min(reach, _FAR), 0
            stack[0], gaps[0], height = 1, 0.0, 1
            while height:
                height -= 1
                node = stack[height]
                wanted = _key(gaps[height]) < reach and least[node] < limit
                if wanted and node < leaves:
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
                elif wanted:
                    first, early = (node - leaves) * size, 0
                    while early < size and ranks[np.uint64(first + early)] < limit:
                        squares[early] = 0.0
                        early += 1
                    for axis in range(dim):
                        x = targets[query, axis]
                        for i in range(early):
                            squares[i] += (columns[axis, np.uint64(first + i)] - x) ** 2
                    for i in range(early):
                        key = keys[np.uint64(found)] = _key(squares[i]) | rows[np.uint64(first + i)]
                        found += key < reach
                if not height or found >= (count if reach == _FAR else 3 * count):
                    for i in range(found):
                        key, place = keys[i], 0
                        for k in range(found):
                            place += keys[k] < key
                        ordered[np.uint64(place)] = key
                    found = min(found, count)
                    for i in range(found):
                        keys[i] = ordered[i]
                    reach = keys[count - 1] if found == count else reach
            if found == count or reach == _FAR:
                break
        for slot in range(count):
            out[query, slot] = keys[slot] & _ROW if slot < found else -1
        last = np.int64(reach).view(np.float64) if found == count else np.inf
        last_limit = limit + 1
