"""From a `Problem` to its posterior."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skewkit.core.arrays import Array
from skewkit.regression.bayes.hemmed import widened, with_pairs
from skewkit.regression.bayes.marginals import Blend
from skewkit.regression.bayes.nodes import Nodes, place, place_in_modes, standardised
from skewkit.regression.bayes.problem import Problem
from skewkit.regression.bayes.propagation import Propagation, Solution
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
        # The pools must fit best where the likelihood's edge is sharpest.
        skewness, log_precision = place_in_modes(surface)
        sharpest = [abs(skewness).argmax()]
        reference = engine.solve(skewness[sharpest], log_precision[sharpest]).mean[0]
        blur = np.square(reference - engine.reference).sum() / count
        blur *= np.exp(log_precision[sharpest].item())
        if blur * np.cosh(box[0]).max() ** 2 < 3e-4 or attempt == 7:
            engine.calibrate(skewness, log_precision, directions)
            break
    (pairs,) = engine.each_pairs(engine.solve(*_skewed_node(surface), tolerance=1e-3))
    engine.paired = abs(pairs.evidence()) > 4e-4
    if pooled or engine.paired:
        surface = corrected(surface, engine.correction)
    return engine, surface


def _skewed_node(surface: Surface) -> tuple[Array, Array]:
    """The skewness that a sixth of the posterior exceeds in size, at the likeliest precision."""
    skewness = surface.skewness[0]
    order = np.argsort(-abs(skewness))
    chosen = order[surface.masses[order].cumsum().searchsorted([1 / 6])]
    return skewness[chosen], surface.log_precisions[[surface.totals[2].argmax()], None]


class _Rule(NamedTuple):
    """`moments` and `blend` are those of some directions, and then of two predictions."""

    solution: Solution
    nodes: Nodes
    moments: Array
    blend: Blend


def integrate(engine: Propagation, surface: Surface, directions: Array) -> Posterior:
    """Add nodes until the marginals of `directions`, and two predictions, stop changing."""
    (_, columns, counts, _), width = engine.sites, len(directions)
    furthest = np.square(columns[:-1]).sum(axis=0).argmax()
    rows = np.array([*directions, columns[:-1] @ counts / counts.sum(), columns[:-1, furthest]])
    precision = np.array([math.inf] * width + [1.0, 1.0])  # A coefficient has no error added.

    def rule(orders: Sequence[int]) -> _Rule:
        weights, *places = place(surface, orders)
        solution = engine.solve(*places)
        nodes = Nodes.solved(engine, weights, solution)
        moments = standardised(nodes.predictive(rows, precision))
        moments[2, :, :width] += engine.missed(solution.skewness).skewness
        return _Rule(solution, nodes, moments, Blend(weights, moments))

    first, *ladder = _ORDERS[int(counts.sum() < 30_000) + int(counts.sum() < 2000) :]
    rules = [rule(first)]
    for following in ladder:
        orders = np.maximum(following, _to_overlap(rules[-1], width)).tolist()
        full = math.prod(orders) * width**2 > _MOST_CELLS
        rules.append(fine := rule(following if full else orders))
        agreed = _agree(rules[-2].blend, fine.blend)
        if full or agreed.all():
            break
    # The fewest nodes that predict alike. The last comparison has just been made.
    alike = [*(_agree(each.blend, fine.blend) for each in rules[:-2]), agreed]
    fewer = next((each for each, own in zip(rules, alike, strict=False) if own[width:].all()), fine)

    nodes, few, moments = fine.nodes, fewer.nodes, fine.moments[..., :width].copy()
    if engine.paired:
        nodes, moments = with_pairs(engine, fine.solution, nodes, moments, directions)
        few = nodes if fewer is fine else widened(engine, fewer.solution, few)
    return Posterior(nodes.trimmed(), few.trimmed(nodes.centre()), moments)


def _to_overlap(rule: _Rule, width: int) -> Array:
    """The orders at which neighbouring nodes' laws overlap, so that no marginal is bumpy."""
    weights = rule.nodes.weights[..., None]
    means, sds = rule.moments[:2, :, :width].reshape(2, *weights.shape[:2], -1)
    lines = (weights * means).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
    by_precision = (weights * ((means - lines) / sds) ** 2).sum(axis=(0, 1))
    across = (weights * ((lines - rule.blend.mean[:width]) / sds) ** 2).sum(axis=(0, 1))
    by_skewness = across / (1 + by_precision)
    return np.minimum(6 * np.array([by_skewness.max(), by_precision.max()]), [24, 48]).astype(int)


def _agree(rough: Blend, fine: Blend) -> Array:
    """Whether each of their mixtures has the same spread and nearly the same quantiles."""
    points = _CHECKED_AT.repeat(len(fine.mean), axis=1)
    moved = rough.tail((fine.mean - rough.mean + fine.sd * points) / rough.sd) - fine.tail(points)
    shifts = abs(moved) / np.maximum(fine.density(points), 0.02)
    return np.maximum(shifts.max(axis=0), abs(rough.sd / fine.sd - 1)) < _AGREEMENT
