"""Many intervals under one density, each read from a table of its integral.

The line is cut into fixed panels of u = asinh(offset / finest width), as in `intervals`. On each,
the density and its scores are interpolated by polynomials, which are then integrated. An interval
costs two look-ups. The table does not adapt, so it declines the intervals that it cannot resolve:
those far out in a light tail, and very narrow ones.
"""

import math
from functools import cache

import numpy as np
from numpy.polynomial import legendre
from numpy.polynomial import polynomial as powers

from skewkit.core.arrays import Array
from skewkit.numerics.elementary import exp, log
from skewkit.numerics.intervals import Density, lobatto_rule
from skewkit.numerics.jit import kernel

_TERMS = 16
_NODES = _TERMS - 1
_LANES = 12  # More than a density has. A constant lets loops over lanes run as vectors.
_OUTSIDE = 2.0
_WIDTH = 1 / 3  # Of the panels within the body.
_TAIL_WIDTHS = np.array([0.4, 0.5, 0.6, 0.8, 1.2, 2.0, 4.0, 10.0, 40.0, 230.0])
_RULE = lobatto_rule(_NODES)
_MASS, _ODD, _EVEN = _RULE[:, 1:].T.copy()  # Weights for a panel's integral, and its roughness.


@cache
def _to_series() -> Array:
    """From values at a panel's nodes to their integral from its start, in powers of -1 < x < 1."""
    fitted = np.linalg.inv(legendre.legvander(2 * _RULE[:, 0] - 1, _NODES - 1))
    expanded = np.zeros((_NODES, _NODES))
    for degree, unit in enumerate(np.eye(_NODES)):
        expanded[: degree + 1, degree] = legendre.leg2poly(unit)
    return powers.polyint(expanded @ fitted, lbnd=-1, scl=0.5)


@cache
def _grid(inner: int) -> tuple[Array, Array, Array]:
    """The edges of the panels, their nodes' offsets, and the logs of the offsets' slopes."""
    half = np.append(np.full(inner, _WIDTH), _TAIL_WIDTHS).cumsum()
    edges = np.concatenate([-half[::-1], [0.0], half])
    widths = np.diff(edges)[:, None]
    nodes = edges[:-1, None] + widths * _RULE[:, 0]
    return edges, np.sinh(nodes).ravel(), np.log(widths * np.cosh(nodes)).ravel()


def look_up(
    density: Density, outline: Array, bounds: Array, tolerance: float, more_lanes: int
) -> Array:
    """What `intervals.integrate` gives for laws of one part: (points, lanes, intervals).

    Lane 0 is NaN for an interval that is declined.

    Args:
        outline: (points, 3).
        bounds: (points, 2, intervals), which is overwritten.
        more_lanes: How many to leave at the end, for the caller to fill.
    """
    points = len(outline)
    body = max([1.0, *(min(wide / fine, 1e10) for _, fine, wide in outline.tolist() if fine > 0)])
    edges, offsets, stretches = _grid(int((math.asinh(body) + 1.8) / _WIDTH))
    lanes = density(np.arange(points).repeat(len(offsets)), (outline[:, 1:2] * offsets).ravel())
    assert len(lanes) < _LANES
    out = np.empty((points, len(lanes) + more_lanes, bounds.shape[2]))
    _read(lanes, edges, stretches, _to_series(), outline, bounds, tolerance, out)
    return out


@kernel
def _tabulate(
    lanes: Array, first: int, mass: Array, values: Array, sums: Array, doubts: Array
) -> None:
    """Fill each panel's `values` (panels, nodes, lanes), its integrals and their errors.

    `sums` (2, edges, lanes) holds the integrals up to each edge, from the left and from the right,
    so that neither tail cancels. A lane after the others is the error of those whole panels, and
    `doubts` is that of an integral that ends within each.
    """
    count, panels, flat = len(lanes), len(doubts), values.reshape(len(mass), -1)
    for i in range(len(mass)):
        flat[i, 0] = weight = mass[i]
        for lane in range(1, count):
            flat[i, lane] = lanes[lane, np.uint64(first + i)] * weight if weight > 0.0 else 0.0
    for panel in range(panels):
        for lane in range(_LANES):
            total = 0.0
            for node in range(_NODES):
                total += _MASS[node] * values[panel, node, lane]
            sums[1, panel, lane] = total
        odd = even = 0.0
        for node in range(_NODES):
            odd += _ODD[node] * values[panel, node, 0]
            even += _EVEN[node] * values[panel, node, 0]
        rough = abs(odd) + abs(even)
        share = rough / (sums[1, panel, 0] + 1e-300)
        doubts[panel] = 0.03 * rough + 1e-13 * sums[1, panel, 0]
        sums[1, panel, count] = rough * share * (0.1 + 30.0 * share * share)
        for lane in range(_LANES):
            sums[0, panel + 1, lane] = sums[0, panel, lane] + sums[1, panel, lane]
    for panel in range(panels - 1, -1, -1):
        for lane in range(_LANES):
            sums[1, panel, lane] = sums[1, panel + 1, lane] - sums[1, panel, lane]


@kernel
def _read(
    lanes: Array,
    edges: Array,
    stretches: Array,
    to_series: Array,
    outline: Array,
    bounds: Array,
    tolerance: float,
    out: Array,
) -> None:
    """Only the panels that hold a bound are turned into series."""
    count, panels = len(lanes), len(edges) - 1
    values, series = np.zeros((panels, _NODES, _LANES)), np.zeros((panels, _TERMS, _LANES))
    sums, doubts = np.zeros((2, panels + 1, _LANES)), np.zeros(panels)
    mass, totals, intervals = np.zeros(len(stretches)), np.zeros(_LANES), bounds.shape[2]
    homes = np.zeros(2 * intervals, np.uint64)
    for point in range(len(outline)):
        start, fine, used = point * len(mass), outline[point, 1], np.zeros(panels + 1)
        logs, places, found = lanes[0, start:], bounds[point].reshape(-1), out[point]
        for i in range(len(mass)):
            size = logs[i] + stretches[i]
            mass[i] = exp(size) * fine if size > -460.0 else 0.0
        _tabulate(lanes, start, mass, values, sums, doubts)
        _locate(edges, outline[point, 0], fine, places, homes, used)
        _expand(to_series, values, used, series)
        for i in range(intervals):
            first, last, error = homes[i], homes[intervals + i], 0.0
            origin = np.uint64(2 * first >= panels)
            for lane in range(_LANES):
                totals[lane] = sums[origin, last, lane] - sums[origin, first, lane]
            for side in range(2):
                x, panel, sign = places[side * intervals + i], last if side else first, 2 * side - 1
                if x != _OUTSIDE:
                    error += doubts[panel] + 1e-15 * abs(sums[origin, panel, 0])
                    for lane in range(_LANES):
                        even = odd = 0.0
                        for k in range(_TERMS // 2):
                            even = even * (x * x) + series[panel, _TERMS - 2 - 2 * k, lane]
                            odd = odd * (x * x) + series[panel, _TERMS - 1 - 2 * k, lane]
                        totals[lane] += sign * (even + odd * x)
            sound, inverse = error + totals[count] + 1e-100 < tolerance * totals[0], 1.0 / totals[0]
            found[0, i] = totals[0] if sound else math.nan
            for lane in range(1, count):
                found[lane, i] = totals[lane] * inverse
        for i in range(intervals):
            found[0, i] = log(found[0, i])


@kernel
def _locate(
    edges: Array, centre: float, fine: float, bounds: Array, homes: Array, used: Array
) -> None:
    """Find each bound's panel, mark that as `used`, and turn the bound into its x there.

    A bound beyond all the panels gets the nearest edge, and an x of `_OUTSIDE`.
    """
    panels = len(edges) - 1
    inner = panels // 2 - len(_TAIL_WIDTHS)
    for i in range(len(bounds)):
        size = abs(bounds[i] - centre) / fine
        bounds[i] = math.copysign(log(size + math.sqrt(1.0 + size * size)), bounds[i] - centre)
    for i in range(len(bounds)):
        place = bounds[i]
        if not abs(place) < edges[panels]:
            homes[i] = panels if place > 0.0 else 0
            bounds[i] = place if math.isnan(place) else _OUTSIDE
            continue
        panel = panels // 2 + math.floor(min(max(place * (1 / _WIDTH), -inner), inner))
        while place < edges[panel]:
            panel -= 1
        while place > edges[panel + 1]:
            panel += 1
        homes[i], used[panel] = panel, 1.0
        bounds[i] = 2.0 * (place - edges[panel]) / (edges[panel + 1] - edges[panel]) - 1.0


@kernel
def _expand(to_series: Array, values: Array, used: Array, series: Array) -> None:
    for panel in range(len(values)):
        for k in range(_TERMS if used[panel] else 0):
            for lane in range(_LANES):
                total = 0.0
                for node in range(_NODES):
                    total += to_series[k, node] * values[panel, node, lane]
                series[panel, k, lane] = total
