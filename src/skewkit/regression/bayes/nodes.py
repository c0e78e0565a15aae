"""The posterior as a small mixture: Gauss nodes in the skewness and the log precision."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.core.plain import Plain
from skewkit.regression.bayes.propagation import Frame, Propagation, Solution, times
from skewkit.regression.bayes.skewness import FAMILY_LIMIT, direct, from_slant
from skewkit.regression.bayes.surface import Surface, trapezoid

_INFLUENTIAL = 0.02  # The leverage from which a row can skew a prediction.
_MOST_ANCHORS = 256


def gauss_rule(points: Array, masses: Array, order: int) -> tuple[Array, Array]:
    """Nodes and weights with the same first 2 order - 1 moments as each row of `masses`."""
    current, previous = np.sqrt(masses / masses.sum(axis=1, keepdims=True)), 0.0
    jacobi = np.zeros((len(masses), order + 1, order))
    for k in range(order):
        following = points * current
        jacobi[:, k, k] = (following * current).sum(axis=1)
        following -= jacobi[:, k, k, None] * current + previous
        jacobi[:, k + 1, k] = length = np.sqrt((following * following).sum(axis=1))
        previous, current = length[:, None] * current, following / (length[:, None] + 1e-300)
    nodes, vectors = np.linalg.eigh(jacobi[:, :order])
    return np.clip(nodes, points[0], points[-1]), vectors[:, 0] ** 2


def place(surface: Surface, orders: Sequence[int]) -> tuple[Array, Array, Array]:
    """The weights (skewnesses, precisions), the skewnesses, and the log precisions of each.

    Nothing is smooth in the skewness at 0, so each side that matters has a rule of its own.
    """
    skewness, slope = from_slant(surface.slants)
    chosen, weights = np.zeros(1), np.ones(1)
    if len(skewness) > 1:
        # Like the skewness near 0 and like the slant near the limit.
        stretched = np.arctanh(skewness / FAMILY_LIMIT)
        masses = surface.totals[1] * slope * trapezoid(len(slope))
        masses /= masses.sum()
        sides = [skewness < 0, skewness >= 0]
        if orders[0] < 3 or min(masses @ side for side in sides) < 1e-4:
            sides = [np.full(len(masses), True)]
        rules = []
        for side in sides:
            share = masses @ side
            order = max(1, round(orders[0] * (0.4 + 0.6 * share)))
            nodes, parts = gauss_rule(stretched[side], masses[None, side], min(order, side.sum()))
            rules.append((FAMILY_LIMIT * np.tanh(nodes[0]), share * parts[0]))
        chosen, weights = map(np.concatenate, zip(*rules, strict=True))
    given = surface.conditional(np.arcsinh(direct(chosen)[2]))
    log_precisions, shares = gauss_rule(surface.log_precisions, given, orders[1])
    return weights[:, None] * shares, chosen, log_precisions


@dataclass(frozen=True, eq=False, repr=False)
class Nodes(Plain):
    """The coefficients' law at each node, in a `Problem`'s coordinates.

    Attributes:
        weights: (skewnesses, precisions). The other arrays run through these nodes in order.
        anchors, third: The covariates of the most influential rows, (terms, rows), and what each
            adds to a third cumulant at each node.
    """

    weights: Array
    skewness: Array
    log_precision: Array
    mean: Array
    covariance: Array
    anchors: Array
    third: Array

    def __post_init__(self) -> None:
        super().__post_init__()
        count, (width, rows) = self.weights.size, self.anchors.shape
        own = [(count,), (count,), (count, width), (count, width, width), (width, rows)]
        shapes = [each.shape for each in self.state().values()]
        if self.weights.ndim != 2 or shapes[1:] != [*own, (count, rows)]:
            raise DataError("The parts of the posterior do not match in size.")

    @staticmethod
    def solved(engine: Propagation, weights: Array, solution: Solution) -> "Nodes":
        """With every row that stands alone as an anchor."""
        alone = slice(len(engine.sites.alone))
        scale = Frame.at(solution.skewness, solution.log_precision).scale
        anchors, third = engine.sites.columns[:-1, alone], -solution.lanes[:, 2] / scale**3
        return Nodes(weights, *solution[:4], anchors, third)

    def centre(self) -> Array:
        """The posterior mean of the coefficients."""
        return self.weights.ravel() @ self.mean

    def trimmed(self) -> "Nodes":
        """With only the anchors that matter to a prediction."""
        leverage = (self.anchors**2).sum(axis=0)
        kept = np.argsort(-leverage, kind="stable")[:_MOST_ANCHORS]
        kept = kept[(leverage[kept] > _INFLUENTIAL) & self.third[:, kept].any(axis=0)]
        return replace(self, anchors=self.anchors[:, kept], third=self.third[:, kept])

    def cumulants(self, directions: Array) -> Array:
        """The first three cumulants of `directions @ coefficients`: (3, nodes, directions)."""
        out = np.empty((3, len(self.mean), len(directions)))
        out[0] = self.mean @ directions.T
        for nodes, loadings in times(self.covariance, directions.T):
            np.einsum("kji,ij->ki", loadings, directions, out=out[1, nodes])
            third = self.third[nodes, :, None]
            for some, shares in times(loadings.swapaxes(1, 2), self.anchors):
                out[2, nodes][some] = (shares * shares * shares @ third[some])[..., 0]
        return out

    def predictive(self, covariates: Array, precision: Array | float = 1.0) -> Array:
        """The same of a new measurement for each row. Without anchors, it is a skew-normal's."""
        out = self.cumulants(covariates)
        noise = np.exp(-self.log_precision)[:, None] / precision
        out[1] += noise
        out[2] += self.skewness[:, None] * noise**1.5
        return out


def standardised(cumulants: Array) -> Array:
    """The mean, standard deviation and skewness."""
    mean, variance, third = cumulants
    sd = np.sqrt(variance)
    return np.stack([mean, sd, third / variance / sd])
