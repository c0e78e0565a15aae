"""Rounding normal replicates as the data was rounded, without changing their covariance."""

from dataclasses import dataclass

import numpy as np

from skewkit.core.arrays import Array
from skewkit.fitting.samples.ties import find_grid
from skewkit.normality.samples import Shape, transformed

#: In standard deviations. No test can see a finer step, and a coarser one leaves no shape to test.
_FINEST, _COARSEST = 0.002, 2.5
_MATCHING_ROUNDS = 3


@dataclass(frozen=True)
class Grid:
    """Each standardised column's step, or 0 if it has none, and a point of its grid."""

    steps: Array
    origins: Array

    @classmethod
    def find(cls, ordered: Array) -> "Grid":
        """From sorted, standardised (columns, rows)."""
        steps, origins = np.transpose([find_step(column) for column in ordered])
        return cls(steps, origins)

    def snap(self, values: Array) -> Array:
        """A copy of (samples, columns, rows) with each value at its nearest grid point."""
        snapped = values.copy()
        for index in np.flatnonzero(self.steps):
            step, origin = self.steps[index], self.origins[index]
            snapped[:, index] = np.rint((values[:, index] - origin) / step) * step + origin
        return snapped

    def replicates(self, white: Array, shape: Shape) -> Array:
        """Rounded normal samples whose mean and covariance are close to 0 and `shape`.

        Rounding adds about step**2 / 12 to a variance, and some noise. So each sample of whitened
        noise is given the covariance less that, and then corrected by what its rounded form misses.
        """
        root, inverse = shape.power(0.5), shape.power(-0.5)
        rounding, identity = inverse * self.steps, np.eye(len(self.steps))
        # The covariance before rounding, in coordinates where the one sought is the identity.
        latent = np.tile(identity - rounding @ rounding.mT / 12, (len(white), 1, 1))
        centre = np.zeros((*white.shape[:2], 1))
        closest, least_miss = transformed(root, white), np.full(len(white), np.inf)
        for _ in range(_MATCHING_ROUNDS):
            variances, axes = np.linalg.eigh(latent)
            colour = root @ (axes * np.sqrt(np.maximum(variances, 0.01))[:, None] @ axes.mT)
            rounded = self.snap(transformed(colour, white) + centre)
            mean = rounded.mean(-1, keepdims=True)
            centred = transformed(inverse, rounded - mean)
            covariance = centred @ centred.mT / white.shape[-1]
            miss = np.sum((covariance - identity) ** 2, (1, 2)) / 2
            miss += np.sum((inverse @ mean) ** 2, (1, 2))
            # A small sample can round to a constant or collinear one, which no test accepts.
            better = (miss < least_miss) & (np.linalg.eigvalsh(covariance)[:, 0] > 1e-9)
            closest[better], least_miss[better] = rounded[better], miss[better]
            latent += identity - covariance
            centre -= mean
        return closest


def find_step(ordered: Array) -> tuple[float, float]:
    """The step of a sorted, standardised column and a point of its grid, or zeros."""
    return find_grid(ordered, None, _FINEST, _COARSEST)
