"""Three weighted values that have the same normal, lognormal or gamma likelihood as a whole column.

Each of those likelihoods depends on the data through two sums, so no rows need sorting.
"""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.fitting.samples.log_scale import log_ratios
from skewkit.fitting.samples.ties import Ties, pile_in, scattered
from skewkit.numerics.blocks import pieces
from skewkit.numerics.elementary import log
from skewkit.numerics.jit import inlined, summing

FAMILIES = ("normal", "lognormal", "gamma")
_NORMAL, _LOGNORMAL, _GAMMA = range(3)
_PLACES, _SHARES = np.array([-1.0, 0.0, 1.0]), np.array([1, 4, 1]) / 6


def condensed(
    column: Array, weights: Array | None, unit: float | None, family: str
) -> tuple[Array, Array, Ties] | None:
    """The three values, their weights and the column's pile; None if digits would be lost.

    If there is a `unit`, the values are logs of the data over it.
    """
    some, kind = scattered(column), FAMILIES.index(family)
    middle, sums = some[len(some) // 2], np.zeros(2)
    column, counts = column.view(), np.empty(0) if weights is None else weights.view()
    column.flags.writeable = counts.flags.writeable = False  # So the kernel has one type.
    for rows in pieces(len(column)):
        sums += _two_sums(kind, column[rows], counts[rows], middle)
    count = len(column) if weights is None else weights.sum()
    mean, other = sums / count
    if kind == _GAMMA:  # Matching the mean ratio: (2 + cosh(reach)) / 3 = ratio / exp(mean).
        reach = 2 * np.arcsinh(np.sqrt(1.5 * np.expm1(np.log1p(other) - mean)))
    else:
        reach = np.sqrt(3 * (other - mean**2))
    centre = mean + (middle if unit is None else np.log(middle / unit))
    size, most = (abs(centre), 1e90) if unit is None else (1 + abs(centre), 100.0)
    if not max(1e-90, 1e-4 * size, abs(mean) / 10) < reach < most:
        return None
    if pile := pile_in(column, weights):
        pile = pile._replace(value=log_ratios(np.array([pile.value]), unit)[0])
    return centre + reach * _PLACES, count * _SHARES, Ties(centre, reach, 0.0, pile, 0.0)


@summing
def _two_sums(kind: int, values: Array, weights: Array, middle: float) -> tuple[float, float]:
    """Of deviations or log ratios; and of their squares, or for the gamma the ratios less 1."""
    first = second = 0.0
    for i in range(len(values)):
        weight = weights[i] if len(weights) else 1.0
        term, other = _terms(kind, values[i], middle)
        first += weight * term
        second += weight * other
    return first, second


@inlined
def _terms(kind: int, value: float, middle: float) -> tuple[float, float]:
    term = log(value / middle) if kind != _NORMAL else value - middle
    return term, value / middle - 1.0 if kind == _GAMMA else term * term
