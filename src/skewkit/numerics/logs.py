"""Arithmetic on numbers that are held as logs."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.elementwise import patched


@np.errstate(all="ignore")
def log_complement(x: Any) -> Array:
    """log(1 - exp(x)), accurate for every x <= 0."""
    less = np.expm1(x)
    return patched(np.asarray(np.log(-less)), less < -0.9, lambda x: np.log1p(-np.exp(x)), x)


def log_mean(logs: Sequence[Array], weights: Sequence[Any]) -> Array:
    """log(sum(weight * exp(log)))."""
    return reduce(np.logaddexp, (np.log(w) + each for each, w in zip(logs, weights, strict=True)))


def log_mean_probability(logs: Sequence[Array], weights: Sequence[Any]) -> Array:
    """`log_mean` of probabilities, which also keeps the digits of a mean just short of 1."""
    short = sum(w * np.expm1(each) for each, w in zip(logs, weights, strict=True))
    return np.where(short > -0.5, np.log1p(short), log_mean(logs, weights))
