"""The tests built on third and fourth moments: Mardia's two, and Doornik-Hansen."""

import math

import numpy as np
from scipy.special import chdtrc, ndtr

from skewkit.core.arrays import Array
from skewkit.normality.samples import Samples
from skewkit.numerics.blocks import pieces

_BLOCK_ROWS = 8192


def two_sided(score: Array) -> Array:
    """The p-value of a standard normal score."""
    return 2 * ndtr(-abs(score))


def skewness_and_kurtosis(standard: Array) -> tuple[Array, Array]:
    """The third and fourth moments of standardised values, along the last axis."""
    squares, rows = standard * standard, standard.shape[-1]
    return np.vecdot(squares, standard) / rows, np.vecdot(squares, squares) / rows


def moment_scores(skewness: Array, kurtosis: Array, n: float) -> tuple[Array, Array]:
    """Doornik and Hansen's nearly independent standard normal scores, for 8 rows or more."""
    quadratic = n**2 + 27 * n - 70
    peak = 3 * quadratic * (n + 1) * (n + 3) / ((n - 2) * (n + 5) * (n + 7) * (n + 9))
    stretch = math.sqrt(2 * (peak - 1)) - 1
    scaled = skewness * math.sqrt((stretch - 1) * (n + 1) * (n + 3) / (12 * (n - 2)))
    common = (n + 5) * (n + 7) / (6 * (n - 3) * (n + 1) * (n**2 + 15 * n - 4))
    shape = common * ((n - 2) * quadratic + (n - 7) * (n**2 + 2 * n - 5) * skewness**2)
    excess = common * (n**3 + 37 * n**2 + 11 * n - 313) * (kurtosis - 1 - skewness**2)
    return (
        np.arcsinh(scaled) / math.sqrt(math.log(stretch) / 2),
        3 * np.sqrt(shape) * (np.cbrt(np.maximum(excess, 0) / (2 * shape)) - 1 + 1 / (9 * shape)),
    )


def doornik_hansen(samples: Samples) -> Array:
    skew, tails = moment_scores(*skewness_and_kurtosis(samples.white), samples.rows)
    return (skew**2 + tails**2).sum(-1)


def doornik_hansen_p(statistic: Array, samples: Samples) -> Array:
    return chdtrc(2 * samples.dim, statistic)


def multivariate_skewness(samples: Samples) -> Array:
    """Mardia's b1: the mean cube of the inner products of all pairs of whitened rows."""
    white, dim, rows = samples.white, samples.dim, samples.rows
    if dim**2 > 3 * rows:
        products = white.mT @ white
        total = np.vecdot(products * products, products).sum(-1)
    else:
        # The same sum, as the squares of the third moments whose smallest index is `first`.
        total = np.zeros(len(white))
        for first in range(dim):
            blocks = (white[:, first:, some] for some in pieces(rows, _BLOCK_ROWS))
            squares = np.square(sum((block * block[:, :1]) @ block.mT for block in blocks))
            total += 3 * squares.sum((1, 2)) - 3 * squares[:, 0].sum(1) + squares[:, 0, 0]
    return total / rows**2 * _shrinkage(samples) ** 3


def multivariate_kurtosis(samples: Samples) -> Array:
    """Mardia's b2: the mean fourth power of the Mahalanobis distances."""
    squares = samples.squared_radii
    return np.vecdot(squares, squares) / samples.rows * _shrinkage(samples) ** 2


def _shrinkage(samples: Samples) -> float:
    return 1 - samples.conventions.ddof / samples.rows


def mardia_skewness(samples: Samples) -> Array:
    return samples.rows * samples.shared(multivariate_skewness) / 6


def mardia_skewness_p(statistic: Array, samples: Samples) -> Array:
    return chdtrc(math.comb(samples.dim + 2, 3), statistic)


def mardia_skewness_refined_p(statistic: Array, samples: Samples) -> Array:
    """The p-value after scaling the statistic to its exact mean."""
    n, d = samples.rows, samples.dim
    factor = (d + 1) * (n + 1) * (n + 3) / (n * ((n + 1) * (d + 1) - 6))
    return mardia_skewness_p(factor * statistic / _shrinkage(samples) ** 3, samples)


def mardia_kurtosis(samples: Samples) -> Array:
    limit = samples.dim * (samples.dim + 2)
    return (samples.shared(multivariate_kurtosis) - limit) / math.sqrt(8 * limit / samples.rows)


def mardia_kurtosis_p(statistic: Array, samples: Samples) -> Array:
    return two_sided(statistic)


def mardia_kurtosis_refined_p(statistic: Array, samples: Samples) -> Array:
    """The p-value from the exact mean and variance."""
    n, d = samples.rows, samples.dim
    mean = d * (d + 2) * (n - 1) / (n + 1)
    variance = 8.0 * d * (d + 2) * (n - 3) * (n - d - 1) * (n - d + 1)
    variance /= (n + 1) ** 2 * (n + 3) * (n + 5)
    kurtosis = samples.shared(multivariate_kurtosis) / _shrinkage(samples) ** 2
    return two_sided((kurtosis - mean) / math.sqrt(variance))
