"""The one optimiser: BFGS within bounds, climbing from many starts side by side.

Only the step is compiled: value and gradient in, next point out. The loop is Python's, so the
objective can be any function, and Ctrl-C is seen between steps.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.jit import summing

#: Points (starts, size) -> values (starts,) and gradients (starts, size).
Objective: TypeAlias = Callable[[Array], tuple[Array, Array]]

_WATCH_EVERY = 10
_POINT, _GRADIENT, _TRIAL, _SCRATCH, _CHANGE = range(5)


class Box(NamedTuple):
    """The bounds of each coordinate, and the furthest that it may move in one step.

    For `climb`, all three may also be (starts, size), which gives each start a box of its own.
    """

    lower: Array
    upper: Array
    stride: Array

    def pinned(self, point: Array, which: Array) -> "Box":
        """The box with the coordinates `which` held where they are in `point`."""
        lower, upper = np.where(which, point, self.lower), np.where(which, point, self.upper)
        return Box(lower, upper, self.stride)


def climb(
    objective: Objective,
    starts: Array,
    metrics: Array,
    box: Box,
    *,
    tolerance: float,
    steps: int,
    abandon: Callable[[Array, Array, Array], Array] | None = None,
) -> tuple[Array, Array, Array]:
    """Maximise from each start, until the predicted further gain is below `tolerance`.

    `metrics` (starts, size, size) are first guesses at minus the inverse Hessian. Now and then
    `abandon(points, values, recent gains)` is asked which of the unfinished starts to stop.
    Returns the points, values and metrics at the end.
    """
    count, size = starts.shape
    trials = np.ascontiguousarray(np.clip(starts, box.lower, box.upper))
    state = np.zeros((count, 5, size))
    state[:, _POINT] = state[:, _TRIAL] = trials
    metrics, reduced = np.array(metrics, order="C"), np.empty((size, size))
    values = np.full(count, -np.inf)
    limits = np.array(box).reshape(3, -1, size).swapaxes(0, 1).copy()
    active, before = np.arange(count), values.copy()
    for step in range(1, steps + 1):
        if not len(active):
            break
        found, slopes = objective(trials)
        going = _advance(
            active, found, slopes, trials, state, values, metrics, reduced, limits, tolerance
        )
        active, trials = active[:going], trials[:going]
        if step == _WATCH_EVERY // 2:
            before = values.copy()
        if abandon and going and step % _WATCH_EVERY == 0:
            keep = ~abandon(state[active, _POINT], values[active], (values - before)[active])
            before = values.copy()
            active, trials = active[keep], trials[keep]
    return state[:, _POINT].copy(), values, metrics


@summing
def _advance(
    active: Array,
    found: Array,
    slopes: Array,
    trials: Array,
    state: Array,
    values: Array,
    metrics: Array,
    reduced: Array,
    limits: Array,
    tolerance: float,
) -> int:
    """Take one step for each active start. Those that go on move to the front; count them."""
    size, going = state.shape[2], 0
    for position in range(len(active)):
        start = active[position]
        own, metric, box = state[start], metrics[start], limits[start % len(limits)]
        predicted, check = _linear_gain(own, own[_GRADIENT]), found[position]
        for k in range(size):
            check += 0.0 * slopes[position, k]
        gain = found[position] - values[start] if math.isfinite(check) else -math.inf

        if gain >= 1e-4 * predicted - 4e-15 * abs(values[start]) and gain > -math.inf:
            if values[start] > -math.inf:
                _learn(own, slopes[position], metric, predicted)
            values[start] = found[position]
            for k in range(size):
                own[_POINT, k], own[_GRADIENT, k] = own[_TRIAL, k], slopes[position, k]
            if not _propose(own, metric, reduced, box) > 2.0 * tolerance:
                continue
        elif predicted > 0.01 * tolerance:
            shrink = max(0.1, 0.5 * predicted / (predicted - gain))  # To the top of a parabola.
            if gain > -10.0 * predicted and _linear_gain(own, slopes[position]) < 0.0:
                # A mild overshoot shows the curvature, and so a better direction.
                _learn(own, slopes[position], metric, predicted)
                _propose(own, metric, reduced, box)
                shrink = min(1.0, 0.6 * predicted / abs(_linear_gain(own, own[_GRADIENT])))
            for k in range(size):
                own[_TRIAL, k] = own[_POINT, k] + shrink * (own[_TRIAL, k] - own[_POINT, k])
        else:
            continue
        active[going] = start
        for k in range(size):
            trials[going, k] = own[_TRIAL, k]
        going += 1
    return going


@summing
def _linear_gain(own: Array, slope: Array) -> float:
    """What a gradient promises for the step to the trial point."""
    gain = 0.0
    for k in range(own.shape[1]):
        gain += slope[k] * (own[_TRIAL, k] - own[_POINT, k])
    return gain


@summing
def _learn(own: Array, slope: Array, metric: Array, predicted: float) -> None:
    """Update the metric from the step just taken."""
    size, curvature, stretch = len(slope), predicted - _linear_gain(own, slope), 0.0
    for k in range(size):
        own[_CHANGE, k], total = own[_TRIAL, k] - own[_POINT, k], 0.0
        for m in range(size):
            total += metric[k, m] * (own[_GRADIENT, m] - slope[m])
        own[_SCRATCH, k] = total
        stretch += total * (own[_GRADIENT, k] - slope[k])
    if not predicted > 0.0:
        return
    if curvature > 0.02 * predicted:
        along, across = (1.0 + stretch / curvature) / curvature, 1.0 / curvature
    else:  # Flat or convex this way: go further next time.
        along, across = 2.0 / predicted, 0.0
    for k in range(size):
        by_change = along * own[_CHANGE, k] - across * own[_SCRATCH, k]
        by_scratch = across * own[_CHANGE, k]
        for m in range(size):
            metric[k, m] += by_change * own[_CHANGE, m] - by_scratch * own[_SCRATCH, m]


@summing
def _propose(own: Array, metric: Array, reduced: Array, limits: Array) -> float:
    """Set the next trial point, and return twice the gain that a full step predicts."""
    size, current = own.shape[1], metric
    for k in range(size):
        own[_SCRATCH, k] = 1.0  # 1 while the coordinate is free to move.
    while True:
        blocked, pressed, rise, length = -1, False, 0.0, 1.0
        for k in range(size):
            move, slope = 0.0, own[_GRADIENT, k]
            for m in range(size):
                move += current[k, m] * own[_GRADIENT, m]
            own[_CHANGE, k] = move = move * own[_SCRATCH, k]
            rise += move * slope
            below, above = own[_POINT, k] - limits[0, k], limits[1, k] - own[_POINT, k]
            room = above if move > 0.0 else below
            if own[_SCRATCH, k] and (above if slope > 0.0 else below) <= 0.0:
                blocked, pressed = k, True
            elif own[_SCRATCH, k] and move != 0.0 and room <= 0.0 and not pressed:
                blocked = k
            elif move != 0.0:
                length = min(length, min(room, limits[2, k]) / abs(move))
        if blocked < 0:
            break
        # Holding a coordinate at its bound leaves the Schur complement of the metric.
        for m in range(size):
            own[_CHANGE, m] = current[blocked, m]
        for k in range(size):
            share = own[_CHANGE, k] / own[_CHANGE, blocked] if own[_CHANGE, blocked] > 0 else 0.0
            for m in range(size):
                reduced[k, m] = current[k, m] - share * own[_CHANGE, m]
        current = reduced
        own[_SCRATCH, blocked] = 0.0
    for k in range(size):  # The excess makes a step to a bound land on it exactly.
        trial = own[_POINT, k] + length * (1.0 + 1e-9) * own[_CHANGE, k]
        own[_TRIAL, k] = min(max(trial, limits[0, k]), limits[1, k])
    return rise
