"""The probability of intervals, and the mean of scores over them, from a density alone.

The intervals' bounds cut the line into cells. Each cell is integrated once, in logs, and an
interval is a sum of cells, so nothing cancels however far out or narrow it is. The variable is
u = asinh(offset / finest width), in which sharp edges and power tails are both tame. Panels are
cut until their last Legendre coefficients no longer matter. Their rule is Lobatto's, whose end
nodes notice a density that falls steeply from a bound.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.polynomial import legendre

from skewkit.core.arrays import Array
from skewkit.numerics.elementary import exp, log
from skewkit.numerics.jit import inlined, kernel

#: Each node's case and its offset from that case's centre -> (lanes, nodes). Lane 0 is the log
#: density, and the others are scores or anything linear in them. A case is a point's part.
Density: TypeAlias = Callable[[Array, Array], Array]

_ROUGH_FROM = 1e-6  # A tolerance for which short rules will do.
_KNOTS = np.array([0.8, 1.8, 4.0, 10.0])  # Past the body's own width.
_END = 320.0  # Squares of further offsets would overflow.
_ROUNDS = 40
_CASE, _CELL, _LOW, _SIZE = range(4)


def lobatto_rule(order: int) -> Array:
    """Nodes on (0, 1), their weights, and the weights that give the last two coefficients."""
    roots = np.concatenate([[-1], legendre.Legendre.basis(order - 1).deriv().roots().real, [1]])
    rows = np.linalg.inv(legendre.legvander(roots, order - 1))[[0, -2, -1]]
    # Just inside the ends, a density with a kink there has the slopes of the panel's own side.
    return np.vstack([0.5 + (0.5 - 1e-12) * roots, rows]).T


# A short rule and then a long one.
_FINE = np.ascontiguousarray(np.vstack([lobatto_rule(5), lobatto_rule(13)]))
_ROUGH = np.ascontiguousarray(np.vstack([lobatto_rule(4), lobatto_rule(8)]))


class Intervals(NamedTuple):
    """Intervals as runs of the cells between their bounds."""

    bounds: Array  # Distinct and in order.
    spans: Array  # (2, intervals): where each one's lower and upper bound lie in `bounds`.
    cells: Array  # Those that are part of any interval.

    @classmethod
    def between(cls, lower: Array, upper: Array) -> "Intervals":
        bounds, places = np.unique(np.concatenate([lower, upper]), return_inverse=True)
        spans = places.reshape(2, -1)
        opened, closed = (np.bincount(side, minlength=len(bounds)) for side in spans)
        return cls(bounds, spans, np.flatnonzero((opened - closed).cumsum()))


def integrate(
    density: Density, outline: Array, intervals: Intervals, tolerance: float = 1e-9
) -> Array:
    """Lanes as `density` gives them, but of each interval: (points, parts, lanes, intervals).

    A point's density is the sum of its parts. Lane 0 of its first part gets the log of the whole
    probability, and any other lane its integral over that probability.

    Args:
        outline: (points, parts, 3): the centre of each part, the width of its finest detail there,
            and the width of its body. They may be rough, except that a kink must be the centre.
        tolerance: Of a cell's probability, relatively. The true error is far smaller as a rule.
    """
    points, parts, _ = outline.shape
    outline, cells = np.ascontiguousarray(outline).reshape(-1, 3), len(intervals.bounds) - 1
    rules, floors = _ROUGH if tolerance >= _ROUGH_FROM else _FINE, np.empty((points, cells))
    floors.fill(-np.inf)
    panels = np.empty((len(outline) * (cells + 2 * len(_KNOTS) + 3), 4))
    count = _opening(outline, intervals.bounds, intervals.cells, panels)
    for done in range(_ROUNDS):
        most = count * len(rules)
        cases, offsets, stretches = np.empty(most, np.intp), np.empty(most), np.empty(most)
        nodes = _nodes(rules, outline, panels, count, cases, offsets, stretches)
        lanes = density(cases[:nodes], offsets[:nodes])
        if not done:
            trees = np.zeros((2 * cells * points * parts + parts + 1, len(lanes)))
            trees[:, 0] = -np.inf
        # A density that is all rounding error would go on multiplying its panels.
        allowed = tolerance if done < _ROUNDS - 1 and count < 200 * len(trees) else np.inf
        old, panels = panels[:count], np.empty((3 * count, 4))
        if not (
            count := _absorb(rules, old, lanes, stretches, parts, allowed, floors, trees, panels)
        ):
            break
    out = np.zeros((points, parts, trees.shape[1], intervals.spans.shape[1]))
    _gather(trees, cells, intervals.spans, out)
    return out


@kernel
def run_length(cases: Array, start: int, most: int) -> int:
    """How many nodes from `start` on share its case, for a density that works in blocks."""
    rows = 1
    while rows < min(most, len(cases) - start) and cases[start + rows] == cases[start]:
        rows += 1
    return rows


@inlined
def _rule_for(rules: Array, size: float) -> tuple[int, int]:
    """A panel's first row in `rules`, and its number of nodes.

    The short rule serves panels that are nearly flat, and vast ones, which are probably empty.
    """
    short = 4 if len(rules) == len(_ROUGH) else 5
    return (short, len(rules) - short) if 0.1 < size < 290.0 else (0, short)


@kernel
def _add_panel(
    panels: Array, count: int, case: float, cell: float, low: float, size: float
) -> None:
    panels[count, _CASE], panels[count, _CELL] = case, cell
    panels[count, _LOW], panels[count, _SIZE] = low, size


@kernel
def _opening(outline: Array, bounds: Array, cells: Array, panels: Array) -> int:
    """Fill and count the first panels: the cells, cut at knots about each centre."""
    side, count = len(_KNOTS) + 1, 0 * len(cells)
    knots = np.zeros(2 * side + 1)
    for case in range(len(outline)):
        centre, fine = outline[case, 0], outline[case, 1]
        body = math.asinh(outline[case, 2] / fine)
        for k in range(side):
            knot = body + _KNOTS[k - 1] if k else 0.6 * body * (body > 1.5)
            knots[side + 1 + k], knots[side - 1 - k] = knot, -knot
        passed, high, previous = 0, 0.0, -2
        for cell in cells:
            first, last = (bounds[cell] - centre) / fine, (bounds[cell + 1] - centre) / fine
            low = high if cell == previous + 1 else max(math.asinh(first), -_END)
            high, previous = min(max(math.asinh(last), -_END), _END), cell
            size = high - low
            if size < 1e-5:  # That difference has lost its digits.
                size = (bounds[cell + 1] - bounds[cell]) / fine / math.cosh((low + high) / 2)
            while passed < len(knots) and knots[passed] < high:
                if knots[passed] > low:
                    _add_panel(panels, count, float(case), float(cell), low, knots[passed] - low)
                    count, size, low = count + 1, size - (knots[passed] - low), knots[passed]
                passed += 1
            if 0.0 < size <= 2 * _END:
                _add_panel(panels, count, float(case), float(cell), low, size)
                count += 1
    return count


@kernel
def _nodes(
    rules: Array,
    outline: Array,
    panels: Array,
    count: int,
    cases: Array,
    offsets: Array,
    stretches: Array,
) -> int:
    """Fill each node's case and offset, and the log of the offset's slope across its panel."""
    at = 0
    for panel in range(count):
        case, low, size = int(panels[panel, _CASE]), panels[panel, _LOW], panels[panel, _SIZE]
        first, order = _rule_for(rules, size)
        for k in range(order):
            cases[at], offsets[at], stretches[at] = case, low + size * rules[first + k, 0], size
            at += 1
    for i in range(at):
        grown = 0.5 * exp(offsets[i])
        offsets[i], stretches[i] = grown - 0.25 / grown, stretches[i] * (grown + 0.25 / grown)
    for i in range(at):
        offsets[i] *= outline[cases[i], 1]
        stretches[i] *= outline[cases[i], 1]
    for i in range(at):
        stretches[i] = log(stretches[i])
    return at


@inlined
def _merge(trees: Array, into: int, other: int) -> None:
    """Rows hold the log of a mass, and the means of lanes over it."""
    own, added = trees[into, 0], trees[other, 0]
    if added > -math.inf:
        odds = exp(-abs(own - added)) if own > -math.inf else 0.0
        larger = 1.0 / (1.0 + odds)
        kept, taken = (larger, odds * larger) if own > added else (odds * larger, larger)
        trees[into, 0] = max(own, added) - log(larger)
        for lane in range(1, trees.shape[1]):
            trees[into, lane] = kept * trees[into, lane] + taken * trees[other, lane]


@kernel
def _absorb(
    rules: Array,
    panels: Array,
    lanes: Array,
    masses: Array,
    parts: int,
    tolerance: float,
    floors: Array,
    trees: Array,
    rest: Array,
) -> int:
    """Add the smooth panels to the leaves of `trees`. Cut the others into `rest`, and count those.

    `masses` comes in as the stretches. `floors` is the least that each point's cell has been shown
    to hold, beside which a panel's error may be negligible.
    """
    cells, spare = floors.shape[1], len(trees) - 1
    found, at = np.empty((len(panels), 3)), 0
    for panel in range(len(panels)):
        order, peak = _rule_for(rules, panels[panel, _SIZE])[1], -1e300
        for i in range(at, at + order):
            masses[i] = masses[i] + lanes[0, i] if lanes[0, i] < math.inf else -math.inf
            peak = max(peak, masses[i])
        for i in range(at, at + order):
            masses[i] = max(masses[i] - peak, -800.0)
        found[panel, 0], at = peak, at + order
    for i in range(at):
        masses[i] = exp(masses[i])
    at = 0
    for panel in range(len(panels)):
        first, order = _rule_for(rules, panels[panel, _SIZE])
        total = odd = even = 0.0
        for k in range(order):
            total += rules[first + k, 1] * masses[at + k]
            odd += rules[first + k, 2] * masses[at + k]
            even += rules[first + k, 3] * masses[at + k]
        point, cell = int(panels[panel, _CASE]) // parts, int(panels[panel, _CELL])
        inner = total - rules[first, 1] * (masses[at] + masses[at + order - 1])
        floors[point, cell] = max(floors[point, cell], found[panel, 0] + log(max(inner, 0.0)))
        found[panel, 1], found[panel, 2] = total, min(1.0, (abs(odd) + abs(even)) / total)
        at += order

    count = at = 0 * cells
    for panel in range(len(panels)):
        case, cell, size = panels[panel, _CASE], panels[panel, _CELL], panels[panel, _SIZE]
        first, order = _rule_for(rules, size)
        total, roughness, at = found[panel, 1], found[panel, 2], at + order
        if not total > 0.0:
            continue
        own = found[panel, 0] + log(total)
        behind = max(floors[int(case) // parts, int(cell)] - own, 0.0)
        if behind > 40.0:
            continue
        # The rule integrates twice the degree that it fits. A vast log needs fewer decimals.
        error = roughness * roughness * (0.1 + 30.0 * roughness * roughness) * exp(-behind)
        if error < tolerance * (1.0 + abs(own) / 3.0) or tolerance > 1.0:
            trees[spare, 0] = own
            for lane in range(1, len(lanes)):
                mean = 0.0
                for k in range(order):
                    mass = masses[at - order + k]
                    mean += (
                        rules[first + k, 1] * mass * lanes[lane, at - order + k] if mass else 0.0
                    )
                trees[spare, lane] = mean / total
            _merge(trees, (2 * int(case) + 1) * cells + int(cell), spare)
            continue
        start, stop = 0, order - 1
        while masses[at - order + start] + masses[at - order + start + 1] < 1e-22:
            start += 1
        while masses[at - order + stop] + masses[at - order + stop - 1] < 1e-22:
            stop -= 1
        begin = rules[first + start, 0] if start else 0.0
        end = rules[first + stop, 0] if stop < order - 1 else 1.0
        pieces = 3 if roughness > 0.02 else 2
        low, size = panels[panel, _LOW] + size * begin, size * (end - begin) / pieces
        for piece in range(pieces):
            _add_panel(rest, count, case, cell, low + piece * size, size)
            count += 1
    return count


@kernel
def _gather(trees: Array, cells: int, spans: Array, out: Array) -> None:
    """Sum each interval's cells through a binary tree, whose node k holds nodes 2k and 2k + 1."""
    points, parts, lanes, count = out.shape
    sums = 2 * cells * points * parts
    for case in range(points * parts):
        root = 2 * cells * case
        for node in range(2 * cells - 1, 1, -1):
            _merge(trees, root + node // 2, root + node)
    for point in range(points):
        for index in range(count):
            peak, total = -1e300, 0.0
            for part in range(parts):
                root, into = 2 * cells * (point * parts + part), sums + part
                for lane in range(lanes):
                    trees[into, lane] = 0.0 if lane else -math.inf
                low, high = spans[0, index] + cells, spans[1, index] + cells
                while low < high:
                    if low % 2:
                        _merge(trees, into, root + low)
                    if high % 2:
                        _merge(trees, into, root + high - 1)
                    low, high = (low + 1) // 2, high // 2
                peak = max(peak, trees[into, 0])
            for part in range(parts):
                trees[sums + part, 0] = exp(max(trees[sums + part, 0] - peak, -800.0))
                total += trees[sums + part, 0]
            out[point, 0, 0, index] = peak + log(total)
            for part in range(parts):
                share = trees[sums + part, 0] / total
                for lane in range(1, lanes):
                    out[point, part, lane, index] = share * trees[sums + part, lane]
