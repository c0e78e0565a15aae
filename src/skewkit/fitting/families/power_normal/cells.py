"""Which cells between data values the locations should try, by a model of the likelihood.

Near a point, with the other parameters at their best, the log-likelihood is a quadratic in the
locations plus a multiple of sum |x - loc| in each column. That sum is linear within a cell.
"""

from typing import NamedTuple

import numpy as np

from skewkit.core.arrays import Array
from skewkit.fitting.search.information import Curvature, principal_axes
from skewkit.fitting.search.optimiser import Box
from skewkit.numerics.jit import kernel

_NEAR, _FAR = 12, 12  # Cells on each side: every one at first, and then ever fewer.
_SWEEPS = 3
_LOW, _HIGH, _INTERCEPT, _SLOPE = range(4)


class Column(NamedTuple):
    """A column's distinct values in order, between -inf and inf, and their weights."""

    edges: Array
    weights: Array
    #: Which cells to look at, counted from the one that holds the location.
    offsets: Array

    @classmethod
    def of(cls, values: Array, weights: Array) -> "Column":
        distinct, which = np.unique(values, return_inverse=True)
        edges = np.concatenate([[-np.inf], distinct, [np.inf]])
        ratio = max(6 * len(edges) ** 0.5 / _NEAR, 2.0) ** (1 / _FAR)
        side = np.append(np.arange(_NEAR), _NEAR * ratio ** np.arange(1, _FAR + 1)).astype(int)
        return cls(
            edges, np.bincount(which + 1, weights, len(edges)), np.append(-1 - side[::-1], side)
        )

    def cells_near(self, loc: float, reach: float, cusp: float) -> tuple[Array, Array]:
        """Cells within reach, by their lower edges, and the table that `_scan` reads of them.

        It holds their ends as moves from `loc`, and how far the kinks depart from their tangent.
        """
        lowest, here, highest = (
            self.edges.searchsorted([loc - reach, loc, loc + reach], "right") - 1
        )
        cells = np.minimum(np.maximum(here + self.offsets, lowest), highest)
        first, last = max(cells[0], 1), cells[-1] + 1
        gaps, weights = self.edges[first:last] - loc, self.weights[first:last]
        # Totals over the values up to each lower edge, whose signs are negative within that cell.
        terms = np.array([weights * gaps, -weights])
        below = np.concatenate([np.zeros((2, 1)), terms.cumsum(axis=1)], axis=1)
        line = (terms @ (1 - np.sign(gaps)))[:, None] - 2 * below[:, cells - first + 1]
        ends = (self.edges[np.array([cells, cells + 1])] - loc).clip(-reach, reach)
        return cells, np.concatenate([ends, cusp * line])


@kernel
def _scan(
    bend: Array, slope: Array, tables: Array, moves: Array, picks: Array, gains: Array
) -> None:
    """Hold each column in each of its cells in turn, and let the other columns find their best."""
    columns, _, cells = tables.shape
    for case in range(columns * cells):
        held, move, pick = case // cells, moves[case], picks[case]
        for step in range(1 + (_SWEEPS * columns if columns > 1 else 0)):
            j = (held + step) % columns
            table, pull, best = tables[j], slope[j], -np.inf
            for m in range(columns):
                pull -= bend[j, m] * move[m] if m != j else 0.0
            for cell in range(
                case % cells if j == held else 0, case % cells + 1 if j == held else cells
            ):
                low, high, rise = table[_LOW, cell], table[_HIGH, cell], pull + table[_SLOPE, cell]
                if bend[j, j] > 0.0:
                    at = min(max(rise / bend[j, j], low), high)
                else:
                    at = high if rise > 0.5 * bend[j, j] * (low + high) else low
                gain = table[_INTERCEPT, cell] + at * (rise - 0.5 * bend[j, j] * at)
                if gain > best:
                    best, move[j], pick[j] = gain, at, cell
        for j in range(columns):
            rise = slope[j] + tables[j, _SLOPE, pick[j]]
            for m in range(columns):
                rise -= 0.5 * bend[j, m] * move[m]
            gains[case] += tables[j, _INTERCEPT, pick[j]] + rise * move[j]


def promising_cells(
    point: Array,
    box: Box,
    curvature: Curvature,
    gradient: Array,
    kinked: dict[int, tuple[Column, float, float]],
    rows: int,
) -> list[tuple[Array, Box]]:
    """Starts, with bounds that keep each location in one cell. The model's best comes first.

    `kinked` maps each location's place in `point` to its column, scale and multiple of |z|.
    The fewer the `rows`, the rougher the model and the cheaper a climb, so the more are offered.
    """
    information, free, _ = curvature
    kinked = {place: own for place, own in kinked.items() if free[place]}
    if not kinked:
        return []
    places = np.array(list(kinked))
    is_loc = np.zeros(len(point), bool)
    is_loc[places] = True
    locs, rest = is_loc[free], ~is_loc[free]
    curvatures, axes = principal_axes(information[rest][:, rest])
    inverse = (axes / np.maximum(abs(curvatures), 1e-6)) @ axes.T
    cross = information[locs][:, rest]
    bend = np.ascontiguousarray(information[locs][:, locs] - cross @ inverse @ cross.T)
    slope = gradient[locs] - cross @ inverse @ gradient[rest]

    near = [
        column.cells_near(point[place], scale / 2, cusp / scale)
        for place, (column, scale, cusp) in kinked.items()
    ]
    cells, tables = map(np.array, zip(*near, strict=True))
    moves, gains = np.zeros((cells.size, len(places))), np.zeros(cells.size)
    picks = np.zeros(moves.shape, int)
    _scan(bend, slope, tables, moves, picks, gains)
    chosen = cells[np.arange(len(places)), picks]

    most, least = min(2 + 4000 // rows, 4 + 2 * len(places)), min(gains.max(), 0.0) - 50 / rows
    order = np.argsort(-gains)
    distinct: dict[bytes, int] = {}
    for case in order[gains[order] >= least].tolist():
        distinct.setdefault(chosen[case].tobytes(), case)
    cases = list(distinct.values())[:most]

    starts, lower, upper = np.array([point, box.lower, box.upper])[:, None].repeat(len(cases), 1)
    response = (gradient[rest] - moves[cases] @ cross) @ inverse
    response /= abs(response / box.stride[free & ~is_loc]).max(axis=1, initial=1.0)[:, None]
    starts[:, places] += moves[cases]
    starts[:, free & ~is_loc] += response
    for (place, (column, *_)), cell in zip(kinked.items(), chosen[cases].T, strict=True):
        # Stopping just short of the data values gives the slopes that hold within the cell.
        lower[:, place] = np.nextafter(column.edges[cell], np.inf)
        upper[:, place] = np.nextafter(column.edges[cell + 1], -np.inf)
    limits = zip(starts, lower, np.maximum(lower, upper), strict=True)
    return [(start, Box(low, high, box.stride)) for start, low, high in limits]
