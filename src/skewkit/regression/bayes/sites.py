"""The rows as expectation propagation sees them.

In a large sample, most rows have so little leverage that they matter only through their residual.
Those with nearly the same residual are pooled into one site, which keeps their count, their mean
and their scatter. After one pass over the data, no further cost depends on the number of rows.
"""

from itertools import compress
from typing import NamedTuple

import numpy as np

from skewkit.core.arrays import Array
from skewkit.regression.bayes.problem import Problem

POOLED_FROM = 3000  # Rows. Below this, each is a site of its own.
_LOW_LEVERAGE = 0.003
_ALONE_PER_TERM = 40
_EXTREME = 200
_BIN = 0.016  # In asinh(residual / 1.5), with residuals of mean square 1.
_BINS = 400
_AT_ONCE = 8192


class Sites(NamedTuple):
    """The rows that stand `alone`, and then the pools.

    Attributes:
        columns: (terms + 1, sites). The mean covariates, with the mean response last.
        scatter: (pools, terms + 1, terms + 1). Their covariance within each pool.
    """

    alone: Array
    columns: Array
    counts: Array
    scatter: Array


def gather(problem: Problem, coefficients: Array) -> Sites:
    """Pool the rows by their residuals from `coefficients`."""
    matrix, response = problem.matrix, problem.response
    width = matrix.shape[1]
    alone, pools = _divide(problem, coefficients)
    means, scatter = np.empty((len(pools), width + 1)), np.empty((len(pools), width + 1, width + 1))
    for index, rows in enumerate(pools):
        total, products = np.zeros(width + 1), np.zeros((width + 1, width + 1))
        for first in range(0, len(rows), _AT_ONCE):
            part = rows[first : first + _AT_ONCE]
            values = np.empty((width + 1, len(part)))
            matrix.T.take(part, axis=1, out=values[:-1], mode="clip")
            values[-1] = response[part]
            total += values.sum(axis=1)
            products += values @ values.T
        means[index] = mean = total / len(rows)
        scatter[index] = products / len(rows) - np.outer(mean, mean)
    columns = np.vstack([np.column_stack([matrix[alone], response[alone]]), means]).T.copy()
    return Sites(alone, columns, np.append(np.ones(len(alone)), [*map(len, pools)]), scatter)


def _divide(problem: Problem, coefficients: Array) -> tuple[Array, list[Array]]:
    """The rows that stand alone, and those of each pool."""
    matrix, (count, width) = problem.matrix, problem.matrix.shape
    leverage = np.einsum("ij,ij->i", matrix, matrix)
    alone = np.flatnonzero(leverage > _LOW_LEVERAGE)
    most = max(POOLED_FROM, _ALONE_PER_TERM * width)
    alone = alone[np.argsort(-leverage[alone], kind="stable")[:most]]
    if count < max(POOLED_FROM, 3 * len(alone)):
        return np.arange(count), []
    pools = _pools(problem.response - matrix @ coefficients, alone)
    # The most extreme residuals may be the few that press on the likelihood's sharp edge.
    sizes = np.array([*map(len, pools)])
    inner = np.minimum(sizes.cumsum(), sizes[::-1].cumsum()[::-1]) > _EXTREME
    return np.concatenate([alone, *compress(pools, ~inner)]), [*compress(pools, inner)]


def _pools(residuals: Array, alone: Array) -> list[Array]:
    """Bins of residuals, finer than the sharpest edge that the likelihood can have."""
    size = 1.5 * np.sqrt(residuals @ residuals / len(residuals))
    places = np.arcsinh(residuals / size) / _BIN + _BINS / 2
    bins = np.clip(places, 0, _BINS - 1).astype(np.int16)
    bins[alone] = _BINS
    ends = np.cumsum(np.bincount(bins, minlength=_BINS)[:_BINS])
    return [rows for rows in np.split(np.argsort(bins, kind="stable"), ends)[:-1] if len(rows)]
