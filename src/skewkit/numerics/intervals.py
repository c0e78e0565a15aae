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
from skewkit.numerics.cell_sums import MASS, gather, make_room
from skewkit.numerics.elementary import exp, log
from skewkit.numerics.jit import inlined, kernel

#: Each node's case and its offset from that case's centre -> (lanes, nodes). Lane 0 is the log
#: density, and the others are scores or anything linear in them. A case is a point's part.
Density: TypeAlias = Callable[[Array, Array], Array]

_ROUGH_FROM = 1e-6  # A tolerance for which short rules will do.
_KNOTS = np.array([0.8, 1.8, 4.0, 10.0])  # Past the body's own width.
_END = 320.0  # Squares of further offsets would overflow.
_ROUNDS = 40
_CASE, _CELL, _LOW, _SIZE = range(4)  # A panel.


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
    rules, outline = _ROUGH if tolerance >= _ROUGH_FROM else _FINE, np.ascontiguousarray(outline)
    panels, floors = _opening(outline, intervals.bounds, intervals.cells)
    for done in range(1, _ROUNDS + 1):
        cases, offsets, stretches = _nodes(rules, outline, panels)
        lanes = density(cases, offsets)
        if done == 1:
            trees = np.zeros((2 * floors.size * outline.shape[1], 1 + len(lanes)))
        # A density that is all rounding error would go on multiplying its panels.
        allowed = tolerance if done < _ROUNDS and len(panels) < 200 * len(trees) + 400 else np.inf
        if not len(panels := _absorb(rules, panels, lanes, stretches, allowed, floors, trees)):
            break
    return gather(trees, floors.shape, intervals.spans)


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


@inlined
def _set_panel(panels: Array, at: int, case: float, cell: float, low: float, size: float) -> None:
    panels[at, _CASE], panels[at, _CELL] = case, cell
    panels[at, _LOW], panels[at, _SIZE] = low, size


@kernel
def _opening(outline: Array, bounds: Array, cells: Array) -> tuple[Array, Array]:
    """The first panels, which are the cells cut at knots about each centre; and empty floors."""
    points, parts, _ = outline.shape
    side, count = len(_KNOTS) + 1, 0 * len(cells)
    knots = np.zeros(2 * side + 1)
    panels = np.empty((points * parts * (len(cells) + len(knots)), 4))
    for case in range(points * parts):
        own = outline[case // parts, case % parts]
        centre, fine, body = own[0], own[1], math.asinh(own[2] / own[1])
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
                    _set_panel(panels, count, float(case), float(cell), low, knots[passed] - low)
                    count, size, low = count + 1, size - (knots[passed] - low), knots[passed]
                passed += 1
            if 0.0 < size <= 2 * _END:
                _set_panel(panels, count, float(case), float(cell), low, size)
                count += 1
    return panels[:count], np.full((points, len(bounds) - 1), -math.inf)


@kernel
def _nodes(rules: Array, outline: Array, panels: Array) -> tuple[Array, Array, Array]:
    """Each node's case and offset, and the log of the offset's slope across its panel."""
    most, parts, at = len(panels) * len(rules), outline.shape[1], 0
    cases, offsets = np.empty(most, np.intp), np.empty(most)
    stretches, widths = np.empty(most), np.empty(most)
    for panel in range(len(panels)):
        case, low, size = int(panels[panel, _CASE]), panels[panel, _LOW], panels[panel, _SIZE]
        first, order = _rule_for(rules, size)
        fine = outline[case // parts, case % parts, 1]
        for k in range(first, first + order):
            cases[at], offsets[at] = case, low + size * rules[k, 0]
            stretches[at], widths[at] = size, fine
            at += 1
    for i in range(at):
        grown = 0.5 * exp(offsets[i])
        offsets[i] = (grown - 0.25 / grown) * widths[i]
        stretches[i] = log(stretches[i] * (grown + 0.25 / grown) * widths[i])
    return cases[:at], offsets[:at], stretches[:at]


@kernel
def _weigh(
    rules: Array, panels: Array, logs: Array, masses: Array, parts: int, floors: Array
) -> tuple[Array, Array, Array]:
    """Each panel's largest log mass at a node; the log of its whole mass; and its roughness.

    `masses` comes in as the stretches, and is left in units of each panel's largest.
    """
    count, at = len(panels), 0
    peaks, wholes, inners, roughness = np.empty((4, count))
    for i in range(len(masses)):
        masses[i] = masses[i] + logs[i] if logs[i] < math.inf else -math.inf
    for panel in range(count):
        order, peak = _rule_for(rules, panels[panel, _SIZE])[1], -1e300
        for i in range(at, at + order):
            peak = max(peak, masses[i])
        for i in range(at, at + order):
            masses[i] = max(masses[i] - peak, -800.0)
        peaks[panel], at = peak, at + order
    for i in range(at):
        masses[i] = exp(masses[i])
    at = 0
    for panel in range(count):
        first, order = _rule_for(rules, panels[panel, _SIZE])
        total = odd = even = 0.0
        for k in range(order):
            total += rules[first + k, 1] * masses[at + k]
            odd += rules[first + k, 2] * masses[at + k]
            even += rules[first + k, 3] * masses[at + k]
        inners[panel] = total - rules[first, 1] * (masses[at] + masses[at + order - 1])
        wholes[panel], roughness[panel] = total, min(1.0, (abs(odd) + abs(even)) / total)
        at += order
    for panel in range(count):
        wholes[panel] = peaks[panel] + log(wholes[panel])
        inners[panel] = peaks[panel] + log(max(inners[panel], 0.0))
    for panel in range(count):
        point, cell = int(panels[panel, _CASE]) // parts, int(panels[panel, _CELL])
        floors[point, cell] = max(floors[point, cell], inners[panel])
    return peaks, wholes, roughness


@kernel
def _absorb(
    rules: Array,
    panels: Array,
    lanes: Array,
    masses: Array,
    tolerance: float,
    floors: Array,
    trees: Array,
) -> Array:
    """Add the smooth panels to the leaves of `trees`, and return the others cut into pieces.

    `masses` comes in as the stretches. `floors` is the least that each point's cell has been shown
    to hold, beside which a panel's error may be negligible.
    """
    cells, parts = floors.shape[1], len(trees) // (2 * floors.size)
    peaks, wholes, roughnesses = _weigh(rules, panels, lanes[0], masses, parts, floors)
    rest, count, end = np.empty((3 * len(panels), 4)), 0 * cells, 0
    for panel in range(len(panels)):
        case, cell, size = panels[panel, _CASE], panels[panel, _CELL], panels[panel, _SIZE]
        first, order = _rule_for(rules, size)
        own, roughness, at, end = wholes[panel], roughnesses[panel], end, end + order
        behind = max(floors[int(case) // parts, int(cell)] - own, 0.0)
        if not own > -math.inf or behind > 40.0:
            continue
        # The rule integrates twice the degree that it fits. A vast log needs fewer decimals.
        error = roughness * roughness * (0.1 + 30.0 * roughness * roughness)
        allowed = tolerance * (1.0 + abs(own) / 3.0)
        if error < allowed or error * exp(-behind) < allowed or tolerance > 1.0:
            leaf = (2 * int(case) + 1) * cells + int(cell)
            factor = make_room(trees, leaf, peaks[panel])
            for k in range(order):
                mass = factor * rules[first + k, 1] * masses[at + k]
                if mass:
                    trees[leaf, MASS] += mass
                    for lane in range(1, len(lanes)):
                        trees[leaf, MASS + lane] += mass * lanes[lane, at + k]
            continue
        start, stop = 0, order - 1
        while masses[at + start] + masses[at + start + 1] < 1e-22:
            start += 1
        while masses[at + stop] + masses[at + stop - 1] < 1e-22:
            stop -= 1
        begin = rules[first + start, 0] if start else 0.0
        finish = rules[first + stop, 0] if stop < order - 1 else 1.0
        pieces = 3 if roughness > 0.02 else 2
        low, size = panels[panel, _LOW] + size * begin, size * (finish - begin) / pieces
        for piece in range(pieces):
            _set_panel(rest, count, case, cell, low + piece * size, size)
            count += 1
    return rest[:count]
