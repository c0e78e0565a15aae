"""Stationary correlations of lags that are already divided by the correlation length.

A derivative is named by a *move*, a pair of integers. For axes (a, b) it is the derivative as the
squared lag q grows by 2 h[a] h[b]; `STRETCH` is that in the log of a factor on the whole lag, and
`SHAPE` that in the log of the smoothness or damping ratio.
"""

import math
from functools import cache, lru_cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from skewkit.core.arrays import Array
from skewkit.numerics.elementary import exp, polynomial
from skewkit.numerics.jit import inlined, kernel
from skewkit.numerics.products import dot

EXPONENTIAL, MATERN, SQUARED_EXPONENTIAL, OSCILLATOR = range(4)
STRETCH, SHAPE = -1, -2
NO_TABLE = np.empty(0)

# The Matern table is read by the bits of q: eight pieces to an octave, of eight terms each.
_LOWEST, _HIGHEST, _PIECES, _TERMS = -80, 14, 8, 8
# It comes from a series on each octave, and a sum over steps of log t that pass it by a margin.
_SERIES, _STEPS_PER_OCTAVE, _MARGIN = 20, 4, 8
_STEP = math.log(2) / _STEPS_PER_OCTAVE
_LOG_T = np.arange(_LOWEST - _MARGIN, 2 * _HIGHEST - _LOWEST + _MARGIN, 1 / _STEPS_PER_OCTAVE)
_LOG_T = np.minimum(math.log(2) * _LOG_T, 6.0)
_FUSED = ["contract"]

# In powers of x = (damping**2 - 1) lag**2: cosh(r), sinh(r) / r and its slope, for r**2 = x.
_EVEN = np.array([1 / math.factorial(2 * k) for k in range(12)])
_ODD = np.array([1 / math.factorial(2 * k + 1) for k in range(12)])
_ODD_SLOPE = np.array([(k + 1) / math.factorial(2 * k + 3) for k in range(12)])


def _chebyshev_nodes(count: int) -> Array:
    return np.cos(np.pi * (np.arange(count) + 0.5) / count)


@cache
def _bells() -> tuple[Array, Array]:
    """exp(-q / 4t) at each step of log t, as a Chebyshev series on the octave 1 < q < 2.

    Also the matrix from two such series, a correlation and its `SHAPE` derivative, to a table.
    """
    from numpy.polynomial.chebyshev import chebder, chebfit, chebval

    steps = np.arange((_HIGHEST - _LOWEST + 2 * _MARGIN) * _STEPS_PER_OCTAVE)
    nodes, rates = _chebyshev_nodes(_SERIES), 2.0 ** (_MARGIN - steps / _STEPS_PER_OCTAVE) / 4
    bells = chebfit(nodes, np.expm1(-np.outer(1.5 + nodes / 2, rates)), _SERIES - 1)
    bells[0] += 1
    within = _chebyshev_nodes(_TERMS) / (2 * _PIECES)
    q = 1 + (np.arange(_PIECES)[:, None] + 0.5) / _PIECES + within
    basis, to_table = np.eye(_SERIES), np.zeros((2, _SERIES, _PIECES, _TERMS, 4))
    to_table[0, ..., 0] = to_table[1, ..., 2] = chebval(2 * q - 3, basis)
    to_table[0, ..., 1] = 4 * q * chebval(2 * q - 3, chebder(basis))
    in_powers = np.linalg.solve(np.vander(within, increasing=True), to_table)
    return bells.T.copy(), in_powers.reshape(2 * _SERIES, -1)


@lru_cache(maxsize=4)
def matern_table(smoothness: float) -> Array:
    """Piecewise polynomials in q for the Matern correlation, its two derivatives, and 0.

    The correlation is the mean of exp(-q / 4t) over a gamma law of t, which the trapezoid rule in
    log t finds to about 1e-13 for a smoothness up to 20.
    """
    from scipy.special import digamma

    bells, to_table = _bells()
    logs = smoothness * _LOG_T - np.exp(_LOG_T) - math.lgamma(smoothness)
    weights = np.where(logs > -200, _STEP * np.exp(np.maximum(logs, -200)), 0.0)
    both = np.array([weights, weights * smoothness * (_LOG_T - digamma(smoothness))])
    # Each octave's steps are the first octave's, moved along.
    shape, size = (_HIGHEST - _LOWEST, 2, len(bells)), both.itemsize
    windows = np.ndarray(shape, float, both, 0, (_STEPS_PER_OCTAVE * size, both.strides[0], size))
    series = windows.reshape(-1, len(bells)) @ bells
    return (series.reshape(len(windows), -1) @ to_table).ravel()


@intrinsic
def _polynomials(_: Any, table: Any, piece: Any, x: Any) -> Any:
    """A piece's polynomials at x, side by side in one vector: twice as fast as one by one."""
    triple, vector = types.UniTuple(types.float64, 3), ir.VectorType(ir.DoubleType(), 4)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        data, index = context.make_array(table)(context, builder, values[0]).data, ir.IntType(32)
        terms = builder.bitcast(data, ir.ArrayType(vector, _TERMS).as_pointer())
        at = builder.insert_element(vector(None), values[2], index(0))
        at = builder.shuffle_vector(at, at, ir.VectorType(index, 4)(None))
        total = None
        for term in reversed(range(_TERMS)):
            own = builder.load(builder.gep(terms, [values[1], index(term)]), align=8)
            if total is not None:
                own = builder.fadd(builder.fmul(total, at, flags=_FUSED), own, flags=_FUSED)
            total = own
        parts = [builder.extract_element(total, index(part)) for part in range(3)]
        return context.make_tuple(builder, triple, parts)

    return triple(table, piece, x), emit


@inlined
def _matern(q: float, table: Array) -> tuple[float, float, float]:
    bits = np.float64(q).view(np.int64)
    piece = (bits >> 49) - (1023 + _LOWEST) * _PIECES
    if not 0 <= piece < (_HIGHEST - _LOWEST) * _PIECES:
        return 1.0 if q < 1.0 else 0.0, 0.0, 0.0
    x = np.int64((bits & ((1 << 49) - 1)) | (1023 << 52)).view(np.float64) - (1 + 0.5 / _PIECES)
    return _polynomials(table, piece, x)


@kernel
def oscillation(lag: float, damping: float) -> tuple[float, float, float, float]:
    """A damped oscillator's C and S, times exp(-damping lag), and their `SHAPE` derivatives.

    C and S are cos(w lag) and sin(w lag) / w with w**2 = 1 - damping**2, continued through
    critical damping. The correlation is C + damping S.
    """
    excess = (damping - 1.0) * (damping + 1.0)
    x, rate = excess * lag * lag, math.sqrt(abs(excess))
    if abs(x) < 4.0:
        decay = exp(-damping * lag)
        even, odd = decay * polynomial(_EVEN, 0, 12, x), decay * lag * polynomial(_ODD, 0, 12, x)
        bend = decay * lag * lag * lag * polynomial(_ODD_SLOPE, 0, 12, x)
    else:
        if excess < 0.0:
            decay = exp(-damping * lag)
            if decay == 0.0:
                return 0.0, 0.0, 0.0, 0.0
            even, odd = decay * math.cos(rate * lag), decay * math.sin(rate * lag) / rate
        else:
            slow, fast = exp(-lag / (damping + rate)), exp(-lag * (damping + rate))
            even, odd = 0.5 * (slow + fast), 0.5 * (slow - fast) / rate
        bend = (lag * even - odd) / (2.0 * excess)
    return (
        even,
        odd,
        damping * lag * (damping * odd - even),
        damping * (2 * damping * bend - lag * odd),
    )


@kernel
def correlate(
    lags: Array, count: int, model: tuple, moves: Array, scratch: Array, out: Array, at: int
) -> None:
    """For the first `count` of `lags` (axes, room), the correlation and then each move.

    They go to the rows of `out`, from position `at`. `model` is (kind, shape, table), and
    `scratch` is (3, room).
    """
    kind, shape, table = model
    q, stretch, by_shape, value = scratch[0], scratch[1], scratch[2], out[0, at:]
    for i in range(count):
        q[i] = lags[0, i] * lags[0, i]
    for axis in range(1, len(lags)):
        for i in range(count):
            q[i] += lags[axis, i] * lags[axis, i]
    if kind == EXPONENTIAL:
        for i in range(count):
            lag = math.sqrt(q[i])
            value[i] = found = exp(-lag)
            stretch[i] = -lag * found
    elif kind == SQUARED_EXPONENTIAL:
        for i in range(count):
            value[i] = found = exp(-0.5 * q[i])
            stretch[i] = -q[i] * found
    elif kind == MATERN:
        for i in range(count):
            value[i], stretch[i], by_shape[i] = _matern(q[i], table)
    else:
        for i in range(count):
            lag = math.sqrt(q[i])
            even, odd, by_even, by_odd = oscillation(lag, shape)
            value[i], stretch[i] = even + shape * odd, -lag * odd
            by_shape[i] = by_even + shape * (odd + by_odd)
    for move in range(len(moves)):
        first, second, slope = moves[move, 0], moves[move, 1], out[move + 1, at:]
        if first < 0:
            source = stretch if first == STRETCH else by_shape
            for i in range(count):
                slope[i] = source[i]
        else:
            left, right = lags[first], lags[second]
            for i in range(count):
                slope[i] = stretch[i] * left[i] * right[i] / (q[i] + 1e-300)


@inlined
def _lags_from(sites: Array, row: int, points: Array, count: int, lags: Array) -> None:
    for axis in range(len(points)):
        site = sites[axis, row]
        for i in range(count):
            lags[axis, i] = points[axis, i] - site


@kernel
def fill(sites: Array, points: Array, model: tuple, lower: bool, out: Array) -> None:
    """The correlations of `sites` with `points`, both (axes, rows); only a triangle if `lower`."""
    room = points.shape[1]
    lags, scratch, flat = np.empty((len(points), room)), np.empty((3, room)), out.reshape(1, -1)
    moves = np.empty((0, 2), np.int64)
    for row in range(sites.shape[1]):
        count = row + 1 if lower else room
        _lags_from(sites, row, points, count, lags)
        correlate(lags, count, model, moves, scratch, flat, row * room)


@kernel
def contract(
    points: Array,
    model: tuple,
    moves: Array,
    matrix: Array,
    vectors: Array,
    first: int,
    last: int,
    out: Array,
) -> None:
    """Some rows of each move's strict lower triangle times `vectors`, and then times `matrix`.

    `out` is (moves, vectors + 1, rows).
    """
    room = points.shape[1]
    lags, scratch = np.empty((len(points), room)), np.empty((3, room))
    slopes = np.empty((len(moves) + 1, room))
    start = 0 * room  # A literal 0 would compile `correlate` a second time.
    for row in range(first, last):
        _lags_from(points, row, points, row, lags)
        correlate(lags, row, model, moves, scratch, slopes, start)
        for move in range(len(moves)):
            for vector in range(len(vectors)):
                out[move, vector, row] = dot(slopes[move + 1], vectors[vector], row)
            out[move, -1, row] = dot(slopes[move + 1], matrix[row], row)
