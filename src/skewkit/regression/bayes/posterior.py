"""From a `Problem` to its posterior."""

from typing import NamedTuple

import numpy as np

from skewkit.core.arrays import Array
from skewkit.regression.bayes.marginals import Blend
from skewkit.regression.bayes.nodes import Nodes, place, standardised
from skewkit.regression.bayes.problem import Problem
from skewkit.regression.bayes.propagation import Propagation
from skewkit.regression.bayes.surface import Surface, explore, first_box

#: Numbers of nodes in the skewness and in the precision, tried in turn.
_ORDERS = ((1, 1), (2, 2), (3, 3), (5, 4), (7, 6), (10, 9), (14, 14), (20, 24))
_AGREEMENT = 0.006  # In posterior standard deviations.
_CHECKED_AT = np.array([[-3.0], [-2.0], [0.0], [2.0], [3.0]])


class Posterior(NamedTuple):
    """What `integrate` finds.

    Attributes:
        nodes, fewer: Two rules that agree. The smaller one keeps predictions small.
        moments: The mean, sd and skewness of each direction at `nodes`: (3, nodes, directions).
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
        if not len(engine.sites.scatter):
            return engine, surface
        centre = engine.solve(*place(surface, (1, 1))[1:])
        gap, box = centre.mean[0] - reference, surface.box
        blur = gap @ gap / count * np.exp(centre.log_precision[0]) * np.cosh(box[0]).max() ** 2
        if blur < 3e-4 or not box[0].any() or attempt == 7:
            break
        reference = centre.mean[0]
    if box[0].any():
        engine.calibrate(centre, directions)
        surface = explore(problem, engine.evidence, box)
    return engine, surface


def integrate(engine: Propagation, surface: Surface, directions: Array) -> Posterior:
    """Add nodes until the marginals of `directions` and a typical prediction stop changing."""
    count = len(engine.problem.response)
    before = None
    for orders in _ORDERS[(count < 30_000) + (count < 2000) :]:
        weights, *places = place(surface, orders)
        nodes = Nodes.solved(engine, weights, engine.solve(*places))
        moments = standardised(nodes.cumulants(directions))
        moments[2] += engine.pooled_skewness
        noise = standardised(nodes.predictive(0 * directions[:1]))
        blend = Blend(weights, np.concatenate([moments, noise], axis=2))
        if before and (orders == _ORDERS[-1] or _agree(before[0], blend)):
            break
        before = blend, nodes
    assert before
    return Posterior(nodes.trimmed(), before[1].trimmed(), moments)


def _agree(rough: Blend, fine: Blend) -> bool:
    points = np.tile(_CHECKED_AT, len(fine.mean))
    moved = rough.tail((fine.mean - rough.mean + fine.sd * points) / rough.sd) - fine.tail(points)
    shifts = abs(moved) / np.maximum(fine.density(points), 0.004)
    return bool(max(shifts.max(), abs(rough.sd / fine.sd - 1).max()) < _AGREEMENT)
