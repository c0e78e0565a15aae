"""Joint draws from the posterior."""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.distributions.normal import Normal
from skewkit.regression.bayes.basis import Basis
from skewkit.regression.bayes.marginals import Blend, Curve, hyperparameters
from skewkit.regression.bayes.nodes import Nodes
from skewkit.regression.bayes.surface import Surface

_SCORES = np.linspace(-6, 6, 61)


def draw(
    surface: Surface,
    nodes: Nodes,
    moments: Array,
    basis: Basis,
    size: int,
    generator: np.random.Generator,
) -> Array:
    """(size, terms + hyperparameters).

    The hyperparameters come from the fine grid. The coefficients come from the node at the same
    quantiles, with its skewed marginals and a normal copula.
    """
    first, second = generator.random((2, size))
    width, curves = moments.shape[2], hyperparameters(surface, 0.0)
    out, lines = np.empty((size, width + len(curves))), np.zeros(size, int)
    if "skewness" in curves:
        out[:, -1] = curves["skewness"].quantiles(first)
        skewness = surface.skewness[0]
        lines = np.searchsorted((skewness[1:] + skewness[:-1]) / 2, out[:, -1])
    for line, chosen in _groups(lines):
        given = surface.conditional(surface.slants[[line]])[0]
        logs = Curve(surface.log_precisions, given, np.ones(1)).quantiles(second[chosen])
        out[chosen, width] = np.exp(logs + basis.log_precision)

    shares = nodes.weights.sum(axis=1)
    rows = np.searchsorted(shares.cumsum()[:-1], first)
    edges = (nodes.weights.cumsum(axis=1) / shares[:, None])[rows, :-1]
    labels = rows * nodes.weights.shape[1] + (second[:, None] > edges).sum(axis=1)
    directions = basis.terms()[2]
    for node, chosen in _groups(labels):
        root = directions @ np.linalg.cholesky(nodes.covariance[node])
        root /= np.linalg.norm(root, axis=1, keepdims=True)
        scores = generator.standard_normal((len(chosen), width)) @ root.T
        blend = Blend(np.ones(1), moments[:, node, None])
        quantiles = blend.mean + blend.sd * blend.quantiles(Normal().cdf(_SCORES))
        for term in range(width):
            out[chosen, term] = np.interp(scores[:, term], _SCORES, quantiles[:, term])
    return out


def _groups(labels: Array) -> list[tuple[int, Array]]:
    order = np.argsort(labels, kind="stable")
    found, starts = np.unique(labels[order], return_index=True)
    return list(zip(found, np.split(order, starts)[1:], strict=True))
