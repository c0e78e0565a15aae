"""Three weighted values that have the same normal, lognormal or gamma likelihood as a whole column.

Each of those likelihoods depends on the data through two sums, so no rows need sorting.
"""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.observations import Observations
from skewkit.fitting.samples.sample import UNIT_WEIGHTS, Sample
from skewkit.fitting.samples.ties import pile_in, scattered
from skewkit.numerics.blocks import pieces
from skewkit.numerics.elementary import log
from skewkit.numerics.jit import inlined, summing

FAMILIES = ("normal", "lognormal", "gamma")
_NORMAL, _LOGNORMAL, _GAMMA = range(3)
_SHARES = np.array([1, 4, 1]) / 6


def sufficient_sample(observations: Observations, family: str) -> Sample | None:
    """The sample of one exact column; None if it is out of range, or its sums would lose digits."""
    column, weights, count = observations.values[:, 0], observations.weights, observations.count
    some, kind, logs = scattered(column), FAMILIES.index(family), family != "normal"
    middle, sums = some[len(some) // 2], np.zeros(2)
    for rows in pieces(len(column)):
        counts = UNIT_WEIGHTS if weights is None else weights[rows].copy()
        sums += _two_sums(kind, column[rows], counts, middle)
    mean, other = sums / count
    if family == "gamma":  # Matching the mean ratio: (2 + cosh(reach)) / 3 = ratio / exp(mean).
        reach = 2 * np.arcsinh(np.sqrt(1.5 * np.expm1(np.log1p(other) - mean)))
    else:
        reach = np.sqrt(3 * (other - mean**2))
    centre = mean + (np.log(middle) if logs else middle)
    least, most = (1e-4, 100.0) if logs else (1e-90, 1e90)
    if not (max(least, abs(mean) / 10) < reach < most and np.isfinite(centre)):
        return None
    pile = pile_in(column, weights)
    lost = 0.0 if logs else middle - centre + mean  # Digits of a mean far from 0.
    return Sample(
        values=np.array([[-1.0, 0.0, 1.0]]) + lost / reach,
        weights=count * _SHARES,
        count=count,
        whole_rows=len(_SHARES),
        names=observations.names,
        centre=np.array([centre]),
        spread=np.array([reach]),
        steps=np.zeros(1),
        piles=(pile.describe(observations.names[0]),) if pile else (),
        pile_gaps=np.zeros(1),
        log_total=count * centre if logs else 0.0,
    )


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
