"""The directions in which the data is most skewed, near each of which one skewed law has a maximum.

With many columns there are many, too alike in height for a small summary of the rows to rank.
"""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.distributions.scale_mixture import HALF_NORMAL_MEAN
from skewkit.fitting.families.scale_mixture.moments import Moments, times
from skewkit.numerics.blocks import pieces

_MOST = 6  # Starts, shared among the components.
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


def other_skews(at: Moments, values: Array, members: Array, rng: np.random.Generator) -> Moments:
    """Copies of a law, each with one component skewed in a direction that rivals its own.

    `members` (components, rows) is the weight of each row in each component.
    """
    found = []
    for j, weights in enumerate(members):
        some = weights > 1e-3 * weights.max()
        whitening = np.linalg.inv(np.linalg.cholesky(at.covariance[0, j]))
        z = whitening @ (values[:, some] - at.mean[0, j, :, None])
        tensor = _third_moments(z, weights[some] / weights[some].sum())
        slants = _rival_slants(tensor, whitening, at.slant[0, j], rng)
        found += [(j, slant) for slant in slants[: max(2, _MOST // len(members))]]
    copies = Moments(*(field.repeat(len(found), axis=0) for field in at))
    for index, (j, slant) in enumerate(found):
        copies.slant[index, j] = slant
    return copies


def _rival_slants(
    tensor: Array, whitening: Array, own: Array, rng: np.random.Generator
) -> list[Array]:
    """Towards each peak of skewness that is nearly the highest and not `own`, the highest first."""
    dim, tensor = len(own), tensor.reshape(len(own), -1)
    ways = np.vstack([whitening.T, -whitening.T, rng.normal(size=(2 * dim, dim))])
    for _ in range(30):  # The power method, with a little inertia.
        ways /= np.linalg.norm(ways, axis=1, keepdims=True)
        pulls = times((ways @ tensor).reshape(-1, dim, dim), ways)
        skewness = (ways * pulls).sum(axis=1)
        ways, last = pulls + 0.3 * abs(skewness)[:, None] * ways, ways

    seen, slants = [own / (np.linalg.norm(own) + 1e-300)], []
    for index in np.argsort(-skewness):
        if skewness[index] > 0.75 * skewness.max() and (seen @ last[index]).max() < _ALIKE:
            seen.append(last[index])
            # The shape of the skew-normal that is as skewed.
            square = (min(skewness[index], 0.9) / (2 - np.pi / 2)) ** (2 / 3)
            share = square / (1 + square) / HALF_NORMAL_MEAN**2
            slants.append(last[index] * np.sqrt(share / (1 - share)))
    return slants
