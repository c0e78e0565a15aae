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
from skewkit.numerics.elementary import log, polynomial
from skewkit.numerics.intervals import Density, lobatto_rule
from skewkit.numerics.jit import kernel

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
    points, fine = len(outline), outline[:, 1:2]
    body = np.fmin(np.fmax.reduce(outline[:, 2] / outline[:, 1], initial=1.0), 1e10)
    edges, offsets, stretches = _grid(int((math.asinh(body) + 1.8) / _WIDTH))
    lanes = density(np.arange(points).repeat(len(offsets)), (fine * offsets).ravel())
    mass = (np.exp(lanes[0].reshape(points, -1) + stretches) * fine).ravel()
    lanes *= mass
    lanes[0] = mass
    lanes[:, ~(mass > 1e-200)] = 0.0
    series = lanes.reshape(-1, len(_RULE)) @ _to_series()
    bounds -= outline[:, :1, None]
    bounds /= fine[:, None]
    out = np.empty((points, len(lanes) + more_lanes, bounds.shape[2]))
    _read(series.reshape(len(lanes), points, len(edges) - 1, -1), edges, bounds, tolerance, out)
    return out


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
            own, sign = series[0, point, panel], 1 - 2 * side
            rough = abs(own[_ODD]) + abs(own[_EVEN])
            doubts[panel] = 0.03 * rough + 1e-13 * own[_MASS]
            share = rough / (own[_MASS] + 1e-300)
            error = rough * share * (0.1 + 30.0 * share * share)
            for lane in range(lanes + 1):
                added = series[lane, point, panel, _MASS] if lane < lanes else error
                sums[side, panel + 1 - side, lane] = sums[side, panel + side, lane] + sign * added


@kernel
def _read(series: Array, edges: Array, bounds: Array, tolerance: float, out: Array) -> None:
    """`series` is (lanes, points, panels, terms), and `bounds` are in finest widths."""
    lanes, points, panels, _ = series.shape
    sums, doubts = np.zeros((2, panels + 1, lanes + 1)), np.zeros(panels)
    for point in range(points):
        _accumulate(series, point, sums, doubts)
        places, found = bounds[point], out[point]
        for side in range(2):
            for i in range(found.shape[1]):
                size = abs(places[side, i])
                size = log(size + math.sqrt(1.0 + size * size))
                places[side, i] = math.copysign(size, places[side, i])
        for i in range(found.shape[1]):
            origin, error, between = int(places[0, i] > 0.0), 0.0, 0.0
            for side in range(2):
                place, x = places[side, i], 0.0
                panel = panels if place > 0.0 else 0
                inside = abs(place) < edges[panels]
                if inside:
                    panel = panels // 2 + math.floor(min(max(place / _WIDTH, -8.0), 8.0))
                    while place < edges[panel]:
                        panel -= 1
                    while place > edges[panel + 1]:
                        panel += 1
                    x = 2.0 * (place - edges[panel]) / (edges[panel + 1] - edges[panel]) - 1.0
                    error += doubts[panel] + 1e-15 * abs(sums[origin, panel, 0])
                between = sums[origin, panel, lanes] - between if place == place else math.nan
                for lane in range(lanes):
                    value = sums[origin, panel, lane]
                    if inside:
                        value += polynomial(series[lane, point, panel], 0, _TERMS, x)
                    found[lane, i] = value - found[lane, i] if side else value
            if not error + between + 1e-100 < tolerance * found[0, i]:
                found[0, i] = math.nan
        for lane in range(1, lanes):
            for i in range(found.shape[1]):
                found[lane, i] /= found[0, i]
        for i in range(found.shape[1]):
            found[0, i] = log(found[0, i])
