"""The sums of `mixture_sums` for one component whose location moves with covariates.

Its terms carry the slopes as further columns, in the rows of L. Its sums end with those of
(u z - pull slant) x' for covariates x, by rows, which L^-T turns into the slopes' gradient.
"""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.generators import BLOCK, PRECISION, PULL, WORK_SIZE, generate
from skewkit.numerics.jit import kernel
from skewkit.numerics.mixture_sums import (
    FACTOR,
    FIRST,
    LOGLIK,
    SECOND,
    SLANT,
    accumulate,
    posterior,
    tally,
    whiten,
)


@kernel
def regression_sums(
    kind: int,
    skewed: bool,
    table: Array,
    terms: Array,
    values: Array,
    covariates: Array,
    weights: Array,
    first: int,
    last: int,
    sums: Array,
    by_row: Array,
) -> None:
    """As `mixture_sums`, with `covariates` (slopes, rows). `by_row` gets no log-likelihood."""
    dim, count = len(values), len(covariates)
    slopes, extra = terms.shape[3] - count, sums.shape[2] - dim * count
    work, residuals = np.zeros((1, WORK_SIZE)), np.zeros((dim, BLOCK + 8))
    z, lanes, block = np.zeros((dim, BLOCK + 8)), np.ones((4, BLOCK + 8)), work[0]
    for point in range(len(terms)):
        own, total, each = terms[point, 0], sums[point, 0], by_row[point, 0]
        for start in range(first, last, BLOCK):
            rows = min(BLOCK, last - start)
            counts = weights[start:] if len(weights) else lanes[3]
            for k in range(dim):
                residual, column = residuals[k], values[k, start:]
                for i in range(rows):
                    residual[i] = column[i]
                for j in range(count):
                    slope, column = own[FACTOR + k, slopes + j], covariates[j, start:]
                    for i in range(rows):
                        residual[i] -= slope * column[i]
            whiten(own, residuals, 0 * start, rows, z, block)
            generate(kind, dim, skewed, own[0, FIRST], own[0, SECOND], table, block, rows)
            total[LOGLIK] += posterior(terms[point], work, rows, counts, lanes)
            accumulate(kind, skewed, block, z, rows, lanes, total, each)
            for k in range(dim):
                score, white, slant = lanes[2], z[k], own[SLANT, k]
                for i in range(rows):
                    pull = slant * block[PULL + i] if skewed else 0.0
                    score[i] = counts[i] * (block[PRECISION + i] * white[i] - pull)
                for j in range(count):
                    tally(score, covariates[j, start:], rows, total, extra + k * count + j, each)
