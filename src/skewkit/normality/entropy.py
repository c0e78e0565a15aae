"""Copula entropy, and the two tests of normality that are built on it."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import digamma, ndtri

from skewkit.core.arrays import Array, frozen
from skewkit.core.errors import DataError, require_integer
from skewkit.normality.intake import Stream, generator, read_rows
from skewkit.normality.neighbours import neighbour_distances
from skewkit.normality.ranks import canonical_order, mid_ranks, untied
from skewkit.normality.samples import Samples, standardised, whitened

MAX_NEIGHBOURS = 1000


def copula_entropy(data: Any, k: int = 3, seed: int = 0) -> float:
    """The entropy of the data's copula, in nats: minus the mutual information of its columns.

    This is Ma and Sun's estimator. Each column is replaced by its ranks over the number of rows,
    and the entropy is estimated from each row's maximum-norm distance to its `k`-th neighbour.
    It is biased upwards, so it can be positive, which the true value never is.

    Tied values share their mid-rank. If more than `k` rows are identical, which would make the
    estimate infinite, all ties are broken at random instead, by `seed`. Rows with a missing value
    are dropped.

    >>> round(copula_entropy([[1, 2], [2, 1], [3, 5], [4, 4], [5, 3]], k=1), 4)
    0.2508
    """
    observed = read_rows(data, "copula entropy")
    rows = len(observed.values)
    if observed.dim < 2:
        raise DataError("Copula entropy needs at least two columns.")
    # Single precision holds mid-ranks exactly up to 2**23, and a tree slows as columns are added.
    if rows > (most := max(100_000, 32_000_000 // observed.dim**2)):
        raise DataError(
            f"Copula entropy takes at most {most:,} rows of {observed.dim} columns, not {rows:,}; "
            "give it a random sample of them."
        )
    k = require_integer("k", k, 1, min(rows - 1, MAX_NEIGHBOURS))
    random = generator(require_integer("seed", seed, 0), Stream.TIES)
    columns = observed.values.T
    ranks, tied = mid_ranks(columns, np.sort(columns))
    for name, column in zip(observed.names, ranks, strict=True):
        if np.ptp(column) == 0:
            raise DataError(f"Column {name!r} is constant, so it has no copula.")
    if tied:
        ranks = ranks[:, canonical_order(standardised(ranks)[0])]
    return float(_entropy_of_ranks(ranks[None], k, random)[0])


def _entropy_of_ranks(ranks: Array, k: int, random: np.random.Generator) -> Array:
    _, dim, rows = ranks.shape
    distances = neighbour_distances(ranks, k, euclidean=False)
    if (stacked := distances.min(-1) == 0).any():
        distances[stacked] = neighbour_distances(untied(ranks[stacked], random), k, euclidean=False)
    return digamma(rows) - digamma(k) + dim * np.log(distances * (2 / rows)).mean(-1)


def _ranks(samples: Samples) -> tuple[Array, bool]:
    return mid_ranks(samples.standard, samples.ordered)


def entropy_gap(samples: Samples) -> Array:
    """Ma's statistic, free of units: the copula's entropy less that of the matching normal."""
    entropy = _entropy_of_ranks(samples.shared(_ranks)[0], 3, samples.random)
    return entropy - np.log(samples.shape.spreads).sum(-1)


def score_negentropy(samples: Samples) -> Array:
    """How far the entropy of the whitened normal scores falls short of the standard normal's."""
    rows, half = samples.rows, samples.dim / 2
    ranks, tied = samples.shared(_ranks)
    if tied:
        ranks = untied(ranks, samples.random)
    k = min(15, rows // 4)
    scores = whitened(_normal_scores(rows)[ranks.astype(np.intp) - 1])
    reach = np.log(neighbour_distances(scores, k, euclidean=True)).mean(-1)
    log_ball = half * math.log(math.pi) - math.lgamma(half + 1)
    entropy = digamma(rows) - digamma(k) + log_ball + samples.dim * reach
    return half * math.log(2 * math.pi * math.e) - entropy


@lru_cache(maxsize=8)
def _normal_scores(rows: int) -> Array:
    return frozen(ndtri(np.arange(1, rows + 1) / (rows + 1)))
