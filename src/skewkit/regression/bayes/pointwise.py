"""Each row's likelihood, averaged over the posterior with the row and without it."""

import math

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from skewkit.core.arrays import Array
from skewkit.numerics import skew_normal
from skewkit.numerics.elementwise import elementwise
from skewkit.regression.bayes.kernels import BEND, MEAN, PULL, VARIANCE
from skewkit.regression.bayes.propagation import Frame, Propagation, Solution


def _even_rule(count: int) -> tuple[Array, Array]:
    points = np.linspace(-8, 8, count)
    return points, np.exp(-(points**2) / 2)


#: Rules for a standard normal, by the highest sharpness of the likelihood that each resolves.
_RULES = {
    0.004: hermegauss(3),
    0.1: hermegauss(7),
    3.0: _even_rule(41),
    60.0: _even_rule(161),
    math.inf: _even_rule(641),
}


def score_rows(engine: Propagation, weights: Array, solution: Solution) -> Array:
    """(6, rows): E l, Var l and log E exp(l) of the log density l; log CPO; PIT; and a risk.

    Where the risk is above 1, the CPO and PIT need a fit to the other rows.
    """
    frame, shares = Frame.at(solution.skewness, solution.log_precision), weights.ravel()
    log_shares, log_scale = np.log(shares)[:, None], np.log(frame.scale)
    shape = frame.shape[:, None]
    sides = [side for side in (solution.skewness < 0, solution.skewness >= 0) if side.any()]
    alone, out = engine.sites.alone, np.empty((6, len(engine.problem.response)))
    others = np.zeros((2, len(shares), len(alone)))
    for node, pairs in enumerate(engine.each_pairs(solution) if engine.paired else ()):
        others[:, node] = pairs.from_others(engine.sites.columns[:-1, : len(alone)])
    for block, lanes in engine.by_row(solution):
        bend, pull, mean, variance = lanes[BEND], lanes[PULL], lanes[MEAN], lanes[VARIANCE]
        added, inside = np.zeros((2, *mean.shape)), (block.start <= alone) & (alone < block.stop)
        added[..., alone[inside] - block.start] = others[..., inside]
        first, second, density, mass = _expectations(shape, mean, variance, bend, pull, *added)
        expected = shares @ (first - log_scale)
        spread = shares @ (second + (first - log_scale - expected) ** 2)
        log_density = _normalised(log_shares + density - log_scale)[0]

        # Taking away the site and the normal factor leaves the row's law given the others.
        kept = np.maximum(1 - (1 + bend) * variance, 1e-15)
        width, force = variance / kept, (1 + bend) * mean - pull
        z = (mean + width * force) / np.sqrt(1 + width)
        blurred = shape / np.sqrt(1 + width * (1 + shape**2))
        logs = elementwise(skew_normal.logpdf, z, blurred) - np.log1p(width) / 2 - log_scale
        if engine.paired:
            factor = _edgeworth(force * np.sqrt(variance) / kept, 1 / kept - 1, *added)
            logs += mass - np.log(np.clip(factor, 0.8, 1.25))
        total, without = _normalised(log_shares - logs)
        pit = (without * np.exp(elementwise(skew_normal.logcdf, z, blurred))).sum(axis=0)

        # That fails if the row moves the hyperparameters beyond the nodes, or moves its own
        # linear predictor far through a law that is not normal.
        moved = (without * (-logs - total)).sum(axis=0)
        for side in sides:  # Each has nodes of its own, so moving between them does no harm.
            share = without[side].sum(axis=0)
            moved -= share * np.log(share / shares[side].sum() + 1e-300)
        shift = abs(force) * np.sqrt(width)
        skewed = abs(solution.skewness)[:, None] * shift * (shift**2 + 1 - kept)
        skewed = ((without + shares[:, None]) * skewed).sum(axis=0)
        risk = np.maximum(moved / (0.08 * weights.shape[1]), skewed / 0.8)
        out[:, block] = expected, spread, log_density, -total, pit, risk
    return out


def _normalised(logs: Array) -> tuple[Array, Array]:
    """The log of each column's total, and the shares of it."""
    top = logs.max(axis=0)
    terms = np.exp(logs - top)
    return top + np.log(terms.sum(axis=0)), terms / terms.sum(axis=0)


def _edgeworth(x: Array, extra: Array | float, wider: Array, skewness: Array) -> Array:
    """The factor that widens and skews a standard normal, averaged over N(x, 1 + extra)."""
    return 1 + wider * (x * x + extra) / 2 + skewness * x * (x * x + 3 * extra) / 6


def _expectations(*parts: Array) -> Array:
    """The mean and variance of u's log density, the log of its mean density, and of its mass.

    The law of u is the cavity, times the row's true factor, times `_edgeworth`'s.
    """
    shape, mean, variance, bend, pull, *_ = flat = [*map(np.ravel, np.broadcast_arrays(*parts))]
    sharpness = variance * (1 + shape**2 + 0.05 * ((1 + bend) * mean - pull) ** 2)
    levels, out = np.searchsorted(list(_RULES)[:-1], sharpness), np.empty((4, len(mean)))
    for level, (points, weights) in enumerate(_RULES.values()):
        found, x = np.flatnonzero(levels == level), points[:, None]
        for chosen in np.array_split(found, 1 + len(found) * len(points) // 32768):
            shape, mean, variance, bend, pull, *added = (each[chosen] for each in flat)
            u = mean + np.sqrt(variance) * x
            logs = elementwise(skew_normal.logpdf, u, shape)
            tilted = np.log(weights)[:, None] + logs + ((1 + bend) * u / 2 - pull) * u
            shares = _normalised(tilted)[1] * np.maximum(_edgeworth(x, -1.0, *added), 0.1)
            mass, top = shares.sum(axis=0), logs.max(axis=0)
            shares /= mass
            first = (shares * logs).sum(axis=0)
            second = (shares * (logs - first) ** 2).sum(axis=0)
            density = top + np.log((shares * np.exp(logs - top)).sum(axis=0))
            out[:, chosen] = first, second, density, np.log(mass)
    return out.reshape(4, *parts[1].shape)
