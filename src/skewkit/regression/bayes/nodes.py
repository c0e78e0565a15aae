"""The posterior as a small mixture: Gauss nodes in the skewness and the log precision."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.core.plain import Plain
from skewkit.numerics.jit import summing
from skewkit.regression.bayes.kernels import THIRD
from skewkit.regression.bayes.propagation import Frame, Propagation, Solution, times
from skewkit.regression.bayes.skewness import FAMILY_LIMIT, to_slant
from skewkit.regression.bayes.surface import Surface

_INFLUENTIAL = 0.02  # The leverage from which a row can skew a prediction.
_MOST_ANCHORS = 256
_VALLEY = 1e-6  # Of the highest density of the skewness.


@summing
def _recurrence(points: Array, masses: Array, jacobi: Array) -> None:
    """Fill the lower half of the Jacobi matrix of the polynomials orthogonal under `masses`."""
    current, previous, length = np.zeros(len(points)), np.zeros(len(points)), 0.0
    for i in range(len(points)):
        current[i] = math.sqrt(masses[i])
    for k in range(len(jacobi)):
        centre = squares = 0.0
        for i in range(len(points)):
            centre += points[i] * current[i] * current[i]
        for i in range(len(points)):
            previous[i] = (points[i] - centre) * current[i] - length * previous[i]
            squares += previous[i] * previous[i]
        jacobi[k, max(k - 1, 0)] = length
        jacobi[k, k], length = centre, math.sqrt(squares)
        for i in range(len(points)):
            current[i], previous[i] = previous[i] / (length + 1e-300), current[i]


def gauss_rule(points: Array, masses: Array, order: int) -> tuple[Array, Array]:
    """Nodes and weights with the same first 2 order - 1 moments as each row of probabilities."""
    jacobi = np.zeros((len(masses), order, order))
    for row, out in zip(masses, jacobi, strict=True):
        _recurrence(points, row, out)
    nodes, vectors = np.linalg.eigh(jacobi)
    return nodes.clip(points[0], points[-1]), vectors[:, 0] ** 2


def place(surface: Surface, orders: Sequence[int]) -> tuple[Array, Array, Array]:
    """The weights (skewnesses, precisions), the skewnesses, and the log precisions of each."""
    weights, skewness = np.ones(1), np.zeros(1)
    if len(surface.slants) > 1:
        # Nothing is smooth in the skewness at 0, so each side that matters has a rule of its own.
        zero = surface.slants.searchsorted(0)
        split = orders[0] > 2 and 1e-4 < surface.masses[:zero].sum() < 1 - 1e-4
        sides = [slice(zero), slice(zero, None)] if split else [slice(None)]
        weights, skewness = _skewness_rules(surface, sides, orders[0])
    log_precisions, shares = _precision_rules(surface, skewness, orders[1])
    return weights[:, None] * shares, skewness, log_precisions


def place_in_modes(surface: Surface) -> tuple[Array, Array]:
    """The mean skewness and log precision in each part of the posterior between deep valleys."""
    live = np.flatnonzero(surface.totals[1] > _VALLEY * surface.totals[1].max())
    runs = np.split(live, np.flatnonzero(np.diff(live) > 1) + 1)
    skewness = _skewness_rules(surface, [slice(run[0], run[-1] + 1) for run in runs], 1)[1]
    return skewness, _precision_rules(surface, skewness, 1)[0]


def _skewness_rules(surface: Surface, parts: list[slice], order: int) -> tuple[Array, Array]:
    """The weights and nodes of a rule on each part of the slants, which share out the `order`."""
    weights, nodes = [], []
    for part in parts:
        masses = surface.masses[part]
        share = masses.sum()
        own = min(max(1, round(order * (0.4 + 0.6 * share))), len(masses))
        # Like the skewness near 0 and like the slant near the limit.
        stretched = np.arctanh(surface.skewness[0][part] / FAMILY_LIMIT)
        points, shares = gauss_rule(stretched, masses[None] / share, own)
        weights.append(share * shares[0])
        nodes.append(points[0])
    return np.concatenate(weights), FAMILY_LIMIT * np.tanh(np.concatenate(nodes))


def _precision_rules(surface: Surface, skewness: Array, order: int) -> tuple[Array, Array]:
    return gauss_rule(surface.log_precisions, surface.conditional(to_slant(skewness)), order)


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
        anchors, third = engine.sites.columns[:-1, alone], -solution.lanes[:, THIRD] / scale**3
        return Nodes(weights, *solution[:4], anchors, third)

    def centre(self) -> Array:
        """The posterior mean of the coefficients."""
        return self.weights.ravel() @ self.mean

    def trimmed(self, centre: Array | None = None) -> "Nodes":
        """With only the anchors that matter to a prediction, and moved to any new `centre`."""
        mean = self.mean if centre is None else self.mean + (centre - self.centre())
        leverage = (self.anchors**2).sum(axis=0)
        kept = (-leverage).argsort(kind="stable")[
            : min((leverage > _INFLUENTIAL).sum(), _MOST_ANCHORS)
        ]
        kept = kept[self.third[:, kept].any(axis=0)]
        return replace(self, mean=mean, anchors=self.anchors[:, kept], third=self.third[:, kept])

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
    return np.array([mean, sd, third / variance / sd])
