"""One step of EM, from the same sums that give the gradient."""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.fitting.families.scale_mixture.layout import Components, Layout
from skewkit.fitting.families.scale_mixture.moments import definite, outer, sds, times
from skewkit.numerics import mixture_sums as sums


def em_step(layout: Layout, terms: Array, totals: Array, tail: Array) -> Components:
    """Maximise the expected complete log-likelihood in all but the tail, from the E-step's sums."""
    dim = layout.dim
    count, u, pull = (totals[..., index, None] for index in (sums.COUNT, sums.SUM_U, sums.SUM_PULL))
    uz, pull_z, uzz = layout.vector_sums(totals)
    slant = terms[:, :, sums.SLANT, :dim]
    factor = terms[:, :, sums.FACTOR : sums.FACTOR + dim, :dim]

    def along(vectors: Array) -> Array:
        return (slant * vectors).sum(axis=-1, keepdims=True)

    # Sums of u t, u t z and u t^2, where t is the latent half-normal.
    shrink = 1 / np.sqrt(1 + along(slant))
    ut, utz = shrink * (along(uz) + pull), shrink * (times(uzz, slant) + pull_z)
    utt = shrink * (along(utz) + shrink * count)
    determinant = u * utt - ut * ut
    move, skew = (utt * uz - ut * utz) / determinant, (u * utz - ut * uz) / determinant
    rest = uzz - move[..., None] * uz[..., None, :] - skew[..., None] * utz[..., None, :]
    rest = (rest + rest.mT) / (2 * count[..., None])

    broken = ~(abs(rest).sum(axis=(-2, -1)) < 1e100)
    rest[broken] = 0.0
    broken |= np.linalg.eigvalsh(rest)[..., 0] <= 1e-10 * rest.trace(axis1=-2, axis2=-1)
    rest[broken], move[broken], skew[broken] = np.eye(dim), 0.0, 0.0
    tilt = np.linalg.solve(rest, skew[..., None])[..., 0]
    tilt /= np.sqrt(1 + (tilt * skew).sum(axis=-1, keepdims=True))
    tilt = times(terms[:, :, sums.FACTOR + dim :, :dim].mT, tilt)
    scatter = definite(factor @ (rest + outer(skew)) @ factor.mT)
    loc = terms[:, :, sums.LOC, :dim] + times(factor, move)
    return Components(count[..., 0] + 1e-3, loc, scatter, tilt * sds(scatter), tail)
