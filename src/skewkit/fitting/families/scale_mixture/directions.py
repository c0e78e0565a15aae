"""The directions in which the data is most skewed, near each of which one skewed law has a maximum.

With many columns there are many, too alike in height for a small summary of the rows to rank.
"""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.distributions.scale_mixture import HALF_NORMAL_MEAN
from skewkit.fitting.families.scale_mixture.moments import Moments, times
from skewkit.fitting.samples.sample import Sample
from skewkit.numerics.blocks import pieces

_MOST = 5
_ALIKE = 0.9  # The cosine between two directions.


def _third_moments(z: Array, shares: Array) -> Array:
    """The tensor (dim, dim, dim) of whitened rows, with remote ones drawn in."""
    dim = len(z)
    z *= np.fmin(1, (np.sqrt(dim) + 4) / np.linalg.norm(z, axis=0))
    z -= (z @ shares)[:, None]
    z /= np.sqrt((np.square(z) @ shares).mean())
    tensor = np.zeros((dim, dim, dim))
    for rows in pieces(z.shape[1], 4096):
        some = z[:, rows]
        tensor += [(some * (column * shares[rows])) @ some.T for column in some]
    return tensor


def other_skews(at: Moments, sample: Sample, rng: np.random.Generator) -> Moments:
    """A law of one component, skewed instead in each direction that rivals the most skewed."""
    dim, whitening = sample.dim, np.linalg.inv(np.linalg.cholesky(at.covariance[0, 0]))
    z = whitening @ (sample.values - at.mean[0].T)
    tensor = _third_moments(z, sample.row_weights() / sample.count).reshape(dim, -1)
    ways = np.vstack([whitening.T, -whitening.T, rng.normal(size=(2 * dim, dim))])
    for _ in range(30):  # The power method, with a little inertia.
        ways /= np.linalg.norm(ways, axis=1, keepdims=True)
        pulls = times((ways @ tensor).reshape(-1, dim, dim), ways)
        skewness = (ways * pulls).sum(axis=1)
        ways, last = pulls + 0.3 * abs(skewness)[:, None] * ways, ways

    seen, slants = [at.slant[0, 0] / (np.linalg.norm(at.slant) + 1e-300)], []
    for index in np.argsort(-skewness):
        if skewness[index] > 0.75 * skewness.max() and (seen @ last[index]).max() < _ALIKE:
            seen.append(last[index])
            # The shape of the skew-normal that is as skewed.
            square = (min(skewness[index], 0.9) / (2 - np.pi / 2)) ** (2 / 3)
            share = square / (1 + square) / HALF_NORMAL_MEAN**2
            slants.append(last[index] * np.sqrt(share / (1 - share)))
    chosen = np.reshape(slants[:_MOST], (-1, 1, dim))
    return Moments(*(field.repeat(len(chosen), axis=0) for field in at))._replace(slant=chosen)
