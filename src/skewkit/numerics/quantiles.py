"""Quantiles of any continuous law, from its log tails and log density."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from skewkit.core.arrays import Array

#: (points, their flat positions in the batch, upper) -> (log tail, log density).
Evaluate: TypeAlias = Callable[[Array, Array, bool], tuple[Array, Array]]

_LARGEST = np.finfo(float).max
_SIGNLESS = np.iinfo(np.int64).max

_REACH, _STEP = 12, 1 / 32  # Of a table, in the log of the odds.
TABLE_SHARES = 1 / (1 + np.exp(-np.arange(-_REACH, _REACH + _STEP / 2, _STEP)))


def interpolate_quantiles(points: Array, log_densities: Array, q: Array, upper: bool) -> Array:
    """Guesses, by cubics through the quantiles of `TABLE_SHARES`; NaN beyond those."""
    slopes = _STEP * TABLE_SHARES * (1 - TABLE_SHARES) * np.exp(-log_densities)
    rise, first, last = np.diff(points), slopes[:-1], slopes[1:]
    place = (_REACH + np.log(q / (1 - q)) * (-1 if upper else 1)) / _STEP
    cell = np.fmin(np.fmax(place, 0), len(rise) - 1).astype(int)
    t, guess = place - cell, (first + last - 2 * rise)[cell]
    for term in 3 * rise - 2 * first - last, first, points:
        guess = guess * t + term[cell]
    return np.where((t >= 0) & (t <= 1), guess, np.nan)


def invert_tail(
    evaluate: Evaluate,
    q: Array,
    upper: bool,
    support: tuple[Any, Any],
    anchor: tuple[Any, Any],
    guess: Any = np.nan,
) -> Array:
    """The points with probability `q` below them, or above them if `upper`.

    The search sets out from any usable `guess`, or from `anchor`, a central point and a rough
    width. All broadcast to the shape of `q`. A quantile beyond the largest float is infinite.
    """
    out = np.full(q.size, np.nan)
    smaller, above = np.minimum(q, 1 - q).ravel(), (q.ravel() > 0.5) != upper
    sides = [np.flatnonzero((above == side) & (smaller >= 0)) for side in (False, True)]

    def at(values: Any, chosen: Array) -> Any:
        return np.broadcast_to(values, q.shape).ravel()[chosen] if np.ndim(values) else values

    guessed = not np.isnan(guess).all()
    for side, chosen in enumerate(sides):
        if guessed and len(chosen):  # One step of Newton's method perfects a good guess.
            x, low, high, centre, width = (at(v, chosen) for v in (guess, *support, *anchor))
            tail, density = evaluate(x + np.zeros(len(chosen)), chosen, bool(side))
            error = np.log(smaller[chosen]) - tail
            move = error * np.exp(tail - density)
            out[chosen] = x = x - move if side else x + move
            room = np.minimum(abs(x - centre) + width, np.minimum(x - low, high - x))
            sides[side] = chosen[~((abs(error) < 1e-7) & (abs(move) < 1e-7 * room))]
    if not len(chosen := np.concatenate(sides)):
        return out.reshape(q.shape)

    # An upper tail is the lower tail of the mirror image.
    sign = np.where(above[chosen], -1.0, 1.0)
    low, high, centre, width, x = (sign * at(each, chosen) for each in (*support, *anchor, guess))

    def mirrored(x: Array, active: Array) -> Array:
        logs, split = np.empty((2, len(x))), np.searchsorted(active, len(sides[0]))
        for side, part in (False, slice(split)), (True, slice(split, None)):
            if len(points := -x[part] if side else x[part]):
                logs[0, part], logs[1, part] = evaluate(points, chosen[active[part]], side)
        return logs

    bracket = np.minimum(low, high), np.maximum(low, high)
    out[chosen] = sign * _solve(mirrored, np.log(smaller[chosen]), *bracket, centre, abs(width), x)
    return out.reshape(q.shape) + 0.0  # The mirror image of 0 is not -0.


def _solve(
    evaluate: Callable[[Array, Array], Array],
    target: Array,
    low: Array,
    high: Array,
    centre: Array,
    width: Array,
    x: Array,
) -> Array:
    """Newton's method within a bracket, which is halved whenever a step disappoints.

    The steps are for log(-log cdf) against asinh((x - centre) / width). That curve is nearly
    straight for normal tails and gentle for power tails, so few are needed at any depth.
    """
    root = low.copy()
    active = np.arange(len(root))
    guessed = (low < x) & (x < high)
    if not guessed.all():
        own = np.where((low < centre) & (centre < high), centre, _halfway(low, high))
        x = np.where(guessed, x, own)
    previous = earlier = np.full(len(root), np.inf)
    going = target > -np.inf
    while going.any():
        if not going.all():
            state = active, x, target, low, high, centre, width, previous, earlier
            active, x, target, low, high, centre, width, previous, earlier = (
                each[going] for each in state
            )
        tail, density = evaluate(x, active)
        below = tail < target
        low, high = np.where(below, x, low), np.where(below, high, x)

        offset = x - centre
        radius = np.hypot(offset, width)
        shortfall = np.log1p((target - tail) / tail) * tail
        step = shortfall * np.exp(tail - density - np.log(radius))
        cosine = offset / radius
        move = radius * ((1 + cosine) * np.expm1(step) - (1 - cosine) * np.expm1(-step)) / 2
        move = np.where(abs(step) < 1e-200, shortfall * np.exp(tail - density), move)  # Underflow.
        proposal = np.clip(x + move, -_LARGEST, _LARGEST)

        error = abs(tail - target)
        inside = (low < proposal) & (proposal < high)
        slight = inside & (abs(step) < 1e-3)  # Between far humps, a tiny error asks for a leap.
        converging = (error < 1e-8) & (error < 1e-3 * previous) & (previous < 1)
        settled = inside & converging & (abs(step) < 1e-7)
        exact = (error < 2e-14) | ((x + move == x) & (error < 1e-3))
        polished, done = np.where(slight & (error > 5e-16), proposal, x), settled | exact
        root[active] = np.where(done, polished, np.where(low == -np.inf, low, high))
        if done.all():
            break
        halfway = _halfway(low, high)
        going = ~(done | (halfway == low) | (halfway == high))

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
