"""From a `Problem` to its posterior."""

import math
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from skewkit.core.arrays import Array
from skewkit.regression.bayes.marginals import Blend
from skewkit.regression.bayes.nodes import Nodes, place, standardised
from skewkit.regression.bayes.problem import Problem
from skewkit.regression.bayes.propagation import Propagation
from skewkit.regression.bayes.skewness import from_slant
from skewkit.regression.bayes.surface import Surface, corrected, explore, first_box

#: Numbers of nodes in the skewness and in the precision, tried in turn.
_ORDERS = ((1, 1), (2, 2), (3, 3), (5, 4), (7, 6), (9, 9), (12, 14), (14, 24))
_AGREEMENT = 0.006  # In posterior standard deviations.
_MOST_CELLS = 1e7  # In all the nodes' covariances, past which no more nodes are added.
_CHECKED_AT = np.array([[-3.0], [-2.0], [0.0], [2.0], [3.0]])


class Posterior(NamedTuple):
    """What `integrate` finds.

    Attributes:
        nodes, fewer: Enough for the marginals, and the fewest that predict alike.
        moments: Those of each direction at `nodes`, as a `Blend` takes them.
    """

    nodes: Nodes
    fewer: Nodes
    moments: Array


def locate(problem: Problem, directions: Array) -> tuple[Propagation, Surface]:
    """Map the hyperparameters' posterior, pooling rows afresh until the pools fit it."""
    box, likeliest = first_box(problem)
    reference, count = problem.normal_mean(likeliest), len(problem.response)
    for attempt in range(8):
        engine = Propagation(problem, reference)
        surface = explore(problem, engine.evidence, box)
        box, pooled = surface.box, len(engine.sites.scatter) > 0
        if not box[0].any():  # With normal errors, all is exact.
            return engine, surface
        if not pooled:
            break
        middle = place(surface, (1, 1))[1:]
        reference = engine.solve(*middle).mean[0]
        blur = np.square(reference - engine.reference).sum() / count * np.exp(middle[1].item())
        if blur * np.cosh(box[0]).max() ** 2 < 3e-4 or attempt == 7:
            engine.calibrate(*middle, directions)
            break
    engine.paired = engine.needs_pairs(*_skewed_node(surface))
    if pooled or engine.paired:
        surface = corrected(surface, engine.correction)
    return engine, surface


def _skewed_node(surface: Surface) -> tuple[Array, Array]:
    """The skewness that a sixth of the posterior exceeds in size, at the likeliest precision."""
    skewness, slope = from_slant(surface.slants)
    order, (_, by_skewness, by_precision) = np.argsort(-abs(skewness)), surface.totals
    beyond = (by_skewness * slope)[order].cumsum()
    chosen = order[[np.argmax(beyond > beyond[-1] / 6)]]
    return skewness[chosen], surface.log_precisions[[by_precision.argmax()], None]


class _Rule(NamedTuple):
    nodes: Nodes
    moments: Array
    marginals: Blend
    predictions: Blend


def integrate(engine: Propagation, surface: Surface, directions: Array) -> Posterior:
    """Add nodes until the marginals of `directions`, and two predictions, stop changing."""
    _, columns, counts, _ = engine.sites
    furthest = np.square(columns[:-1]).sum(axis=0).argmax()
    rows = np.array([columns[:-1] @ counts / counts.sum(), columns[:-1, furthest]])

    @cache
    def rule(*orders: int) -> _Rule:
        weights, *places = place(surface, orders)
        solution = engine.solve(*places)
        nodes = Nodes.solved(engine, weights, solution)
        moments = standardised(nodes.cumulants(directions))
        moments[2] += engine.pooled_skewness
        if pairs := solution.pairs:
            nodes = replace(nodes, covariance=np.array([each.covariance() for each in pairs]))
            moments[1] = np.sqrt(nodes.cumulants(directions)[1])
            moments = np.stack([*moments, [each.excess_kurtosis(directions) for each in pairs]])
        predictions = Blend(weights, standardised(nodes.predictive(rows)))
        return _Rule(nodes, moments, Blend(weights, moments[:3]), predictions)

    ladder = _ORDERS[int(counts.sum() < 30_000) + int(counts.sum() < 2000) :]
    orders = ladder[0]
    for following in ladder[1:]:
        rough = rule(*orders)
        orders = np.maximum(following, _to_overlap(rough)).tolist()
        if full := math.prod(orders) * len(directions) ** 2 > _MOST_CELLS:
            orders = following
        fine = rule(*orders)
        agreed = _agree(rough.marginals, fine.marginals)
        if full or (agreed and _agree(rough.predictions, fine.predictions)):
            break
    smaller = (rule(*each) for each in ladder if math.prod(each) < math.prod(orders))
    fewer = next((each for each in smaller if _agree(each.predictions, fine.predictions)), fine)
    centred = fewer.nodes.mean - fewer.nodes.centre() + fine.nodes.centre()
    return Posterior(
        fine.nodes.trimmed(), replace(fewer.nodes, mean=centred).trimmed(), fine.moments
    )


def _to_overlap(rule: _Rule) -> Array:
    """The orders at which neighbouring nodes' laws overlap, so that no marginal is bumpy."""
    weights = rule.nodes.weights[..., None]
    means, sds = rule.moments[:2].reshape(2, *weights.shape[:2], -1)
    lines = (weights * means).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
    by_precision = (weights * ((means - lines) / sds) ** 2).sum(axis=(0, 1))
    across = (weights * ((lines - rule.marginals.mean) / sds) ** 2).sum(axis=(0, 1))
    by_skewness = across / (1 + by_precision)
    return np.minimum(6 * np.array([by_skewness.max(), by_precision.max()]), [24, 48]).astype(int)


def _agree(rough: Blend, fine: Blend) -> bool:
    points = np.tile(_CHECKED_AT, len(fine.mean))
    moved = rough.tail((fine.mean - rough.mean + fine.sd * points) / rough.sd) - fine.tail(points)
    shifts = abs(moved) / np.maximum(fine.density(points), 0.02)
    return bool(max(shifts.max(), abs(rough.sd / fine.sd - 1).max()) < _AGREEMENT)
