"""A Kalman filter and smoother for a state of value and slope, with unit stationary covariance.

Gaps are in units of the correlation length. A damping ratio of 0 stands for the exponential
correlation, whose slope is idle. Every transition has the form [[a, b], [-b, c]].
"""

import math

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.correlations import oscillation
from skewkit.numerics.elementary import exp
from skewkit.numerics.jit import inlined, kernel

#: The columns of `smooth`'s result: the filtered state and its covariance, the smoothed value and
#: its variance, and the leave-one-out error and its variance.
VALUE, SLOPE, P00, P01, P11, MEAN, VARIANCE, ERROR, ERROR_VARIANCE = range(9)


@inlined
def _transition(gap: float, damping: float) -> tuple:
    """(a, b, c), and its derivatives in the log of the gap and of the damping."""
    if damping == 0.0:
        a = exp(-gap)
        return (a, 0.0, 0.0), (-gap * a, 0.0, 0.0), (0.0, 0.0, 0.0)
    even, b, by_even, by_odd = oscillation(gap, damping)
    c, turn = even - damping * b, damping * (b + by_odd)
    stretch = (-gap * b, gap * c, -gap * (b + 2.0 * damping * c))
    return (even + damping * b, b, c), stretch, (by_even + turn, by_odd, by_even - turn)


@inlined
def _sandwich(left: tuple, m00: float, m01: float, m11: float, right: tuple) -> tuple:
    """The symmetric part of left M right', for transitions `left` and `right`."""
    (a, b, c), (d, e, f) = left, right
    u0, u1, v0, v1 = a * m00 + b * m01, a * m01 + b * m11, c * m01 - b * m00, c * m11 - b * m01
    return u0 * d + u1 * e, 0.5 * (u1 * f - u0 * e + v0 * d + v1 * e), v1 * f - v0 * e


def initial_state(columns: int, derivatives: int) -> Array:
    """For `whiten`: the covariance and then each column's mean, above their derivatives."""
    state = np.zeros((derivatives + 1, 3 + 2 * columns))
    state[0, [0, 2]] = 1.0
    return state


@kernel
def whiten(
    gaps: Array,
    damping: float,
    nugget: float,
    columns: Array,
    active: int,
    state: Array,
    out: Array,
) -> None:
    """Carry `state` through some times. `out` is laid out as in `vecchia.condition`.

    The derivatives are none, or the stretch, then the shape if there are three, then the nugget.
    """
    count, derivatives = len(columns), len(state) - 1
    p00, p01, p11, gap = state[0, 0], state[0, 1], state[0, 2], gaps[0]
    step, by_stretch, by_shape = _transition(gap, damping)
    for t in range(len(gaps)):
        if gaps[t] != gap:
            gap = gaps[t]
            step, by_stretch, by_shape = _transition(gap, damping)
        a, b, c = step
        m00, m01, m11 = p00 - 1.0, p01, p11 - 1.0
        p00, p01, p11 = _sandwich(step, m00, m01, m11, step)
        variance = p00 + 1.0 + nugget
        inverse = 1.0 / variance
        gain0, gain1, scale = (p00 + 1.0) * inverse, p01 * inverse, math.sqrt(inverse)
        for move in range(derivatives):
            own, noise = move + 1, 1.0 if move == derivatives - 1 else 0.0
            change = (0.0, 0.0, 0.0) if noise else (by_shape if move else by_stretch)
            d00, d01, d11 = _sandwich(step, state[own, 0], state[own, 1], state[own, 2], step)
            e00, e01, e11 = _sandwich(change, m00, m01, m11, step)
            d00, d01, d11 = d00 + 2.0 * e00, d01 + 2.0 * e01, d11 + 2.0 * e11
            share = (d00 + noise) * inverse
            turn0, turn1 = d00 * inverse - gain0 * share, d01 * inverse - gain1 * share
            state[own, 0] = nugget * turn0 + noise * gain0
            state[own, 1] = nugget * turn1 + noise * gain1
            state[own, 2] = d11 - turn1 * p01 - gain1 * d01
            out[count + derivatives * active + move, t] = share
            for column in range(active):
                i, j = np.uint64(3 + 2 * column), np.uint64(4 + 2 * column)
                x, y, dx, dy = state[0, i], state[0, j], state[own, i], state[own, j]
                error = columns[column, t] - (a * x + b * y)
                value = a * dx + b * dy + change[0] * x + change[1] * y
                slope = c * dy - b * dx + change[2] * y - change[1] * x
                state[own, i] = value + turn0 * error - gain0 * value
                state[own, j] = slope + turn1 * error - gain1 * value
                place = np.uint64(count + move * active + column)
                out[place, t] = -scale * (value + 0.5 * share * error)
        for column in range(count):
            i, j = np.uint64(3 + 2 * column), np.uint64(4 + 2 * column)
            value, slope = a * state[0, i] + b * state[0, j], c * state[0, j] - b * state[0, i]
            error = columns[column, t] - value
            state[0, i], state[0, j] = value + gain0 * error, slope + gain1 * error
            out[column, t] = scale * error
        p00, p01, p11 = nugget * gain0, nugget * gain1, p11 + 1.0 - gain1 * p01
        out[len(out) - 1, t] = variance
    state[0, 0], state[0, 1], state[0, 2] = p00, p01, p11


@kernel
def transitions(gaps: Array, damping: float) -> Array:
    """(a, b, c) for each gap."""
    out = np.empty((len(gaps), 3))
    for t in range(len(gaps)):
        out[t, 0], out[t, 1], out[t, 2] = _transition(gaps[t], damping)[0]
    return out


@kernel
def smooth(steps: Array, nugget: float, values: Array, draw: bool) -> Array:
    """Filter and smooth `values`, of which NaN are unobserved: (times, 9).

    If `draw`, the values are standard normal innovations, and are replaced by the series.
    """
    out = np.empty((len(steps), 9))
    x, y, p00, p01, p11 = 0.0, 0.0, 1.0, 0.0, 1.0
    for t in range(len(steps)):
        a, b, c = step = steps[t, 0], steps[t, 1], steps[t, 2]
        x, y = a * x + b * y, c * y - b * x
        p00, p01, p11 = _sandwich(step, p00 - 1.0, p01, p11 - 1.0, step)
        p00, p11 = p00 + 1.0, p11 + 1.0
        if not math.isnan(values[t]):
            variance = p00 + nugget
            if draw:
                values[t] = x + math.sqrt(variance) * values[t]
            error, gain0, gain1 = values[t] - x, p00 / variance, p01 / variance
            x, y = x + gain0 * error, y + gain1 * error
            p00, p01, p11 = nugget * gain0, nugget * gain1, p11 - gain1 * p01
            out[t, MEAN], out[t, VARIANCE] = gain0, gain1  # Until the way back.
            out[t, ERROR], out[t, ERROR_VARIANCE] = error, variance
        out[t, VALUE], out[t, SLOPE], out[t, P00], out[t, P01], out[t, P11] = x, y, p00, p01, p11
    r0, r1, n00, n01, n11 = 0.0, 0.0, 0.0, 0.0, 0.0
    for t in range(len(steps) - 1, -1, -1):
        gain0, gain1, p00, p01 = out[t, MEAN], out[t, VARIANCE], out[t, P00], out[t, P01]
        out[t, MEAN] = out[t, VALUE] + p00 * r0 + p01 * r1
        out[t, VARIANCE] = p00 - (p00 * (p00 * n00 + 2.0 * p01 * n01) + p01 * p01 * n11)
        if not math.isnan(values[t]):
            inverse = 1.0 / out[t, ERROR_VARIANCE]
            score, rest = out[t, ERROR] * inverse - gain0 * r0 - gain1 * r1, nugget * inverse
            common = inverse + gain1 * gain1 * n11
            precision = common + gain0 * (gain0 * n00 + 2.0 * gain1 * n01)
            out[t, ERROR], out[t, ERROR_VARIANCE] = score / precision, 1.0 / precision
            r0 += score
            n00, n01 = common + rest * (rest * n00 - 2.0 * gain1 * n01), rest * n01 - gain1 * n11
        a, b, c = back = steps[t, 0], -steps[t, 1], steps[t, 2]
        r0, r1 = a * r0 + b * r1, c * r1 - b * r0
        n00, n01, n11 = _sandwich(back, n00, n01, n11, back)
    return out
