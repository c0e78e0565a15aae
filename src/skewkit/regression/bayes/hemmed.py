"""Coefficients that a few rows on the short side of very skewed errors hem in.

Their marginals are far from normal. `Pairs` gives the leading corrections, and where those are
large the marginal is integrated outright.
"""

from dataclasses import replace

import numpy as np

from skewkit.core.arrays import Array
from skewkit.regression.bayes.nodes import Nodes
from skewkit.regression.bayes.propagation import Propagation, Solution

_SCORES = np.linspace(-6, 6, 21)  # Where a marginal is evaluated, in its standard deviations.
_DOUBTFUL = 0.01  # A skewness's probability times the size of its corrections.
_MOST_WORK = 1e9  # As a `Propagation` counts it.


def widened(engine: Propagation, solution: Solution, nodes: Nodes) -> Nodes:
    """The nodes with their covariances corrected."""
    covariance = np.array([pairs.covariance() for pairs in engine.each_pairs(solution)])
    return replace(nodes, covariance=covariance)


def with_pairs(
    engine: Propagation, solution: Solution, nodes: Nodes, moments: Array, directions: Array
) -> tuple[Nodes, Array]:
    """`widened` nodes, and the directions' corrected moments, now with their excess kurtosis."""
    found = [(p.covariance(), p.excess_kurtosis(directions)) for p in engine.each_pairs(solution)]
    covariance, kurtosis = map(np.array, zip(*found, strict=True))
    sds = np.sqrt((directions @ covariance * directions).sum(axis=-1))
    doubts = abs(kurtosis[:, 1]) + 4 * abs(sds / moments[1] - 1)
    moments = np.array([moments[0], sds, moments[2], kurtosis.sum(axis=1)])

    # The likeliest precision stands for all those of one skewness.
    lines, length = nodes.weights.shape
    likeliest = np.arange(lines) * length + nodes.weights.argmax(axis=1)
    doubts = nodes.weights.sum(axis=1)[:, None] * doubts[likeliest]
    within = np.broadcast_to(engine.missed(nodes.skewness[likeliest]).within, doubts.shape)
    affordable = int(_MOST_WORK / (len(_SCORES) * engine.node_work))
    worst = np.argsort(-doubts, axis=None, kind="stable")[:affordable]
    estimates: list[dict[int, Array]] = [{} for _ in likeliest]
    for place in worst[doubts.flat[worst] > _DOUBTFUL]:
        line, term = divmod(place, len(directions))
        node, own = likeliest[line], moments[:, line * length : (line + 1) * length, term]
        mean, sd, *shape = moments[:, node, term]
        at = nodes.skewness[node], nodes.log_precision[node]
        logs, means = engine.marginal(*at, directions[term], mean + sd * _SCORES)
        masses = np.exp(logs - np.logaddexp.reduce(logs))
        stretch, *exact = _spread(masses)
        own[1] *= stretch
        own[2:] += np.subtract(exact, shape)[:, None]
        own[2] += within[line, term]
        estimates[line][term] = masses @ means - nodes.mean[node]
    moves = np.array(
        [
            _joint_move(own, directions, covariance[node])
            for own, node in zip(estimates, likeliest, strict=True)
        ]
    ).repeat(length, axis=0)
    moments[0] += moves @ directions.T
    return replace(nodes, mean=nodes.mean + moves, covariance=covariance), moments


def _joint_move(estimates: dict[int, Array], directions: Array, covariance: Array) -> Array:
    """One move of all the coefficients, so that fitted values agree with their means.

    Each term's marginal gave an estimate of it, which is best along that term's own direction.
    """
    if not estimates:
        return np.zeros(len(covariance))
    moves, own = np.array([*estimates.values()]), directions[[*estimates]]
    mean, products = moves.mean(axis=0), own @ covariance @ own.T
    products += np.diag(0.05 * products.diagonal())  # Nearly collinear terms may disagree.
    return mean + covariance @ own.T @ np.linalg.solve(products, (own * (moves - mean)).sum(axis=1))


def _spread(masses: Array) -> tuple[Array, Array, Array]:
    """The sd, skewness and excess kurtosis of probabilities at `_SCORES`."""
    offsets = _SCORES - masses @ _SCORES
    sd = np.sqrt(masses @ offsets**2)
    return sd, masses @ (offsets / sd) ** 3, masses @ (offsets / sd) ** 4 - 3
