"""Quantiles of any continuous law, from its log tails and log density."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from skewkit.core.arrays import Array

#: (points, their flat positions in the batch, upper) -> (log tail, log density).
Evaluate: TypeAlias = Callable[[Array, Array, bool], tuple[Array, Array]]

_LARGEST = np.finfo(float).max
_SIGNLESS = np.iinfo(np.int64).max


def invert_tail(
    evaluate: Evaluate, q: Array, upper: bool, support: tuple[Any, Any], anchor: tuple[Any, Any]
) -> Array:
    """The points with probability `q` below them, or above them if `upper`.

    The search sets out from `anchor`, a central point and a rough width. Both it and `support`
    broadcast to the shape of `q`. A quantile beyond the largest float is infinite.
    """
    out = np.full(q.size, np.nan)
    flat = q.ravel()
    smaller = np.minimum(flat, 1 - flat)
    for side in (False, True):
        chosen = np.flatnonzero(((flat > 0.5) == (side != upper)) & (smaller >= 0))
        low, high, centre, width = (
            np.broadcast_to(np.asarray(each, float), q.shape).flat[chosen]
            for each in (*support, *anchor)
        )
        # An upper tail is the lower tail of the mirror image.
        low, high, centre = (-high, -low, -centre) if side else (low, high, centre)
        root = _solve(evaluate, side, chosen, np.log(smaller[chosen]), low, high, centre, width)
        out[chosen] = 0.0 - root if side else root
    return out.reshape(q.shape)


def _solve(
    evaluate: Evaluate,
    mirrored: bool,
    chosen: Array,
    target: Array,
    low: Array,
    high: Array,
    centre: Array,
    width: Array,
) -> Array:
    """Newton's method within a bracket, which is halved whenever a step disappoints.

    The steps are for log(-log cdf) against asinh((x - centre) / width). That curve is nearly
    straight for normal tails and gentle for power tails, so few are needed at any depth.
    """
    root = low.copy()
    active = np.arange(len(root))
    x = np.where((low < centre) & (centre < high), centre, _halfway(low, high))
    previous = earlier = np.full(len(root), np.inf)
    going = target > -np.inf
    while going.any():
        active, x, target, low, high, centre, width, previous, earlier = (
            each[going] for each in (active, x, target, low, high, centre, width, previous, earlier)
        )
        tail, density = evaluate(-x if mirrored else x, chosen[active], mirrored)
        below = tail < target
        low, high = np.where(below, x, low), np.where(below, high, x)

        offset = x - centre
        radius = np.hypot(offset, width)
        step = np.log1p((target - tail) / tail) * tail * np.exp(tail - density - np.log(radius))
        cosine = offset / radius
        move = radius * ((1 + cosine) * np.expm1(step) - (1 - cosine) * np.expm1(-step)) / 2
        proposal = np.clip(x + move, -_LARGEST, _LARGEST)

        error = abs(tail - target)
        inside = (low < proposal) & (proposal < high)
        slight = inside & (abs(step) < 1e-3)  # Between far humps, a tiny error asks for a leap.
        settled = slight & (error < 1e-8) & (error < 1e-3 * previous) & (previous < 1)
        exact = (error < 2e-14) | ((x + move == x) & (error < 1e-3))
        halfway = _halfway(low, high)
        closed = (halfway == low) | (halfway == high)
        end = np.where(low == -np.inf, low, high)
        polished = np.where(slight & (error > 5e-16), proposal, x)
        root[active] = np.where(settled | exact, polished, end)
        going = ~(settled | exact | closed)

        progressing = inside & (error < 0.9 * earlier)
        x = np.where(progressing, proposal, halfway)
        previous, earlier = error, np.where(progressing, np.minimum(previous, earlier), np.inf)
    return root


def _halfway(low: Array, high: Array) -> Array:
    """The float with as many floats below it as above it, so 64 halvings close any bracket."""

    def ordered(bits: Array) -> Array:
        return np.where(bits < 0, -(bits & _SIGNLESS), bits)

    first, last = ordered(low.view(np.int64)), ordered(high.view(np.int64))
    middle = (first >> 1) + (last >> 1) + (first & last & 1)
    return np.copysign(abs(middle).view(float), middle)
