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
from skewkit.numerics.jit import inlined, kernel, summing

_TERMS = 16
_MASS, _ODD, _EVEN = range(_TERMS, _TERMS + 3)  # A panel's series goes on with these.
_WIDTH = 1 / 3  # Of the panels within the body.
_TAIL_WIDTHS = np.array([0.4, 0.5, 0.6, 0.8, 1.2, 2.0, 4.0, 10.0, 40.0, 230.0])
_RULE = lobatto_rule(_TERMS - 1)


@cache
def _to_series() -> Array:
    """From values at a panel's nodes to their integral from its start, in powers of -1 < x < 1."""
    fitted = np.linalg.inv(legendre.legvander(2 * _RULE[:, 0] - 1, _TERMS - 2))
    expanded = np.zeros((_TERMS - 1, _TERMS - 1))
    for degree, unit in enumerate(np.eye(_TERMS - 1)):
        expanded[: degree + 1, degree] = legendre.leg2poly(unit)
    return np.hstack([powers.polyint(expanded @ fitted, lbnd=-1, scl=0.5).T, _RULE[:, 1:]])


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
    _weigh(lanes, stretches, outline)
    series = lanes.reshape(-1, len(_RULE)) @ _to_series()
    out = np.empty((points, len(lanes) + more_lanes, bounds.shape[2]))
    series = series.reshape(len(lanes), points, len(edges) - 1, -1)
    _read(series, edges, outline, bounds, tolerance, out)
    return out


@kernel
def _weigh(lanes: Array, stretches: Array, outline: Array) -> None:
    """Turn lane 0 from the log density to the density in u, and multiply the others by that."""
    for point in range(len(outline)):
        first, fine = point * len(stretches), outline[point, 1]
        mass = lanes[0, first:]
        for i in range(len(stretches)):
            logs = mass[i] + stretches[i]
            mass[i] = exp(logs) * fine if logs > -460.0 else 0.0
        for lane in range(1, len(lanes)):
            own = lanes[lane, first:]
            for i in range(len(stretches)):
                own[i] = own[i] * mass[i] if mass[i] > 0.0 else 0.0


@kernel
def _accumulate(series: Array, point: int, sums: Array, doubts: Array) -> None:
    """Fill the integrals up to each edge, and the error of an integral that ends in each panel.

    `sums` (2, edges, lanes + 1) counts from the left and from the right, so that neither tail
    cancels. Its last lane is the error of the whole panels.
    """
    lanes, _, panels, _ = series.shape
    for step in range(panels):
        for side in range(2):
            panel = panels - 1 - step if side else step
            mass, sign = series[0, point, panel, _MASS], 1 - 2 * side
            rough = abs(series[0, point, panel, _ODD]) + abs(series[0, point, panel, _EVEN])
            doubts[panel] = 0.03 * rough + 1e-13 * mass
            share = rough / (mass + 1e-300)
            error = rough * share * (0.1 + 30.0 * share * share)
            for lane in range(lanes + 1):
                added = series[lane, point, panel, _MASS] if lane < lanes else error
                sums[side, panel + 1 - side, lane] = sums[side, panel + side, lane] + sign * added


@summing
def _read(
    series: Array, edges: Array, outline: Array, bounds: Array, tolerance: float, out: Array
) -> None:
    """`series` is (lanes, points, panels, terms)."""
    lanes, points, panels, _ = series.shape
    sums, doubts = np.zeros((2, panels + 1, lanes + 1)), np.zeros(panels)
    powers, totals = np.zeros(_TERMS), np.zeros(lanes)
    for point in range(points):
        _accumulate(series, point, sums, doubts)
        places, found = bounds[point], out[point]
        _to_places(places.reshape(-1), outline[point, 0], outline[point, 1])
        for i in range(found.shape[1]):
            origin = int(places[0, i] > 0.0)
            first, last = _panel(edges, places[0, i]), _panel(edges, places[1, i])
            for lane in range(lanes):
                totals[lane] = sums[origin, last, lane] - sums[origin, first, lane]
            error = sums[origin, last, lanes] - sums[origin, first, lanes]
            for side in range(2):
                place, panel = places[side, i], last if side else first
                if abs(place) >= edges[panels]:
                    continue
                x = 2.0 * (place - edges[panel]) / (edges[panel + 1] - edges[panel]) - 1.0
                error += doubts[panel] + 1e-15 * abs(sums[origin, panel, 0])
                power, square = 2.0 * side - 1.0, x * x
                for k in range(0, _TERMS, 4):
                    powers[k], powers[k + 1] = power, power * x
                    powers[k + 2], powers[k + 3] = power * square, power * (square * x)
                    power *= square * square
                for lane in range(lanes):
                    part = 0.0
                    for k in range(_TERMS):
                        part += series[lane, point, panel, k] * powers[k]
                    totals[lane] += part
            found[0, i] = totals[0] if error + 1e-100 < tolerance * totals[0] else math.nan
            inverse = 1.0 / totals[0]
            for lane in range(1, lanes):
                found[lane, i] = totals[lane] * inverse
        _to_logs(found[0])


@kernel
def _to_places(bounds: Array, centre: float, fine: float) -> None:
    for i in range(len(bounds)):
        size = abs(bounds[i] - centre) / fine
        bounds[i] = math.copysign(log(size + math.sqrt(1.0 + size * size)), bounds[i] - centre)


@kernel
def _to_logs(values: Array) -> None:
    for i in range(len(values)):
        values[i] = log(values[i])


@inlined
def _panel(edges: Array, place: float) -> int:
    """The panel that holds a place; beyond them all, the nearest edge."""
    panels = len(edges) - 1
    if not abs(place) < edges[panels]:
        return panels if place > 0.0 else 0
    panel = panels // 2 + math.floor(min(max(place / _WIDTH, -8.0), 8.0))
    while place < edges[panel]:
        panel -= 1
    while place > edges[panel + 1]:
        panel += 1
    return panel
