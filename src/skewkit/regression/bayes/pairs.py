"""What pairs of rows add to expectation propagation, which treats each row's skew by itself.

These are the leading terms of the expansion in the rows' cumulants. They matter when the skewness
is near its limit, where a few rows on the short side hem the coefficients in.
"""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.regression.bayes.kernels import FOURTH, THIRD, VARIANCE

_FEWEST, _MOST = 160, 800
_PER_TERM = 5


class Pairs:
    """The most skewed of the rows that stand alone, at one node."""

    def __init__(self, covariates: Array, covariance: Array, lanes: Array) -> None:
        variance = lanes[VARIANCE, : covariates.shape[1]]
        skewness = -lanes[THIRD, : len(variance)] * variance * np.sqrt(variance)
        count = min(max(_FEWEST, _PER_TERM * len(covariates)), _MOST)
        chosen = np.argsort(-abs(skewness))[:count]
        chosen = chosen[abs(skewness[chosen]) > 1e-3 * abs(skewness).sum() / (1 + len(variance))]
        self.chosen, self.skewness = chosen, skewness[chosen]
        self.kurtosis = lanes[FOURTH, chosen] * variance[chosen] ** 2
        self.root = np.linalg.cholesky(covariance)
        self.axes = self._unit(covariates[:, chosen].T)
        self.correlations = self.axes @ self.axes.T.copy()
        np.fill_diagonal(self.correlations, 0)

    def _unit(self, directions: Array) -> Array:
        """Vectors whose products are correlations."""
        whitened = directions @ self.root
        return whitened / np.sqrt(np.einsum("ij,ij->i", whitened, whitened) + 1e-300)[:, None]

    def evidence(self) -> float:
        """What to add to the log evidence."""
        between = self.correlations
        return self.skewness @ (between * between * between) @ self.skewness / 12

    def _widening(self) -> Array:
        pulls = self.skewness[:, None] * self.axes
        return pulls.T @ self.correlations**2 @ pulls / 2

    def covariance(self) -> Array:
        """The coefficients' covariance, corrected."""
        sizes, axes = np.linalg.eigh(self._widening())
        root = self.root @ axes * np.sqrt(1 + np.clip(sizes, -0.5, 2))
        return root @ root.T

    def from_others(self, covariates: Array) -> Array:
        """What the other rows add to the variance and the skewness of each row's standardised u."""
        axes = self._unit(covariates.T)
        between = axes @ self.axes.T
        between[self.chosen, np.arange(len(self.chosen))] = 0
        skewness = (between * between * between) @ self.skewness
        variance = np.einsum("ij,ij->i", axes @ self._widening(), axes)
        variance[self.chosen] -= self.skewness * skewness[self.chosen]
        return np.array([variance, -skewness])

    def excess_kurtosis(self, directions: Array) -> Array:
        """Of `directions @ coefficients`: what single rows give, and what pairs add."""
        squares = (self.axes @ self._unit(directions).T) ** 2
        pulls = self.skewness[:, None] * squares
        paired = 3 * (pulls * (self.correlations @ pulls)).sum(axis=0)
        return np.array([self.kurtosis @ squares**2, paired])
