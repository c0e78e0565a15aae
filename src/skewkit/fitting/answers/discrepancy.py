"""How far observations lie from a law: Anderson and Darling's statistic, for any kind of data."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.observations import Observations
from skewkit.fitting.answers.recording import Recording

_EDGE = 1e-12  # No probability is taken nearer than this to 0 or 1.
_NARROW = 1e-7  # An interval with less probability is as good as a point.
_KNOTS = 160
_LEAST_DRAWS = 3000  # From a law of several columns, to stand for it.


def anderson_darling(low: Array, high: Array) -> float:
    """The statistic of rows that are each spread evenly over an interval within [0, 1].

    Their empirical cdf is linear between the ends, so the integral has a closed form.
    """
    count = len(low)
    low, high = low.clip(_EDGE, 1 - _EDGE), high.clip(_EDGE, 1 - _EDGE)
    wide = high - low > _NARROW
    rates = 1 / (high - low)[wide]
    knots = np.concatenate([low, high[wide], [_EDGE / 2, 1 - _EDGE / 2]])
    jumps, bends = np.zeros((2, len(knots)))
    jumps[:count], bends[:count][wide], bends[count:-2] = ~wide, rates, -rates
    order = knots.argsort()
    knots, density = knots[order], bends[order].cumsum()[:-1] / count
    gaps = np.diff(knots)
    reached = jumps[order].cumsum()[:-1] / count + (density * gaps).cumsum() - density * gaps
    # On each piece the empirical cdf less the uniform is a line, with these values at 0 and 1.
    first = reached - density * knots[:-1]
    last = first + density - 1
    pieces = (
        first**2 * np.log1p(gaps / knots[:-1])
        + last**2 * np.log1p(gaps / (1 - knots[1:]))
        - (density - 1) ** 2 * gaps
    )
    return count * float(pieces.sum())


def _cdf(law: Any, points: Array) -> Array:
    """The cdf: exact at `_KNOTS` of the points, the outermost included, and smooth in between."""
    ordered = np.unique(points[np.isfinite(points)])
    if len(ordered) < 2 * _KNOTS:
        return np.append(law.cdf(ordered), [1.0, 0.0])[
            np.where(points == -np.inf, -1, ordered.searchsorted(points))
        ]
    shares = np.sin(np.linspace(0, np.pi / 2, _KNOTS)) ** 2
    knots = ordered[np.unique(np.rint(shares * (len(ordered) - 1)).astype(int))]
    return np.where(np.isinf(points), points > 0, np.interp(points, knots, law.cdf(knots)))


def discrepancy(
    law: Any, data: Observations, recording: Recording, generator: np.random.Generator
) -> float:
    """The statistic of unweighted rows. A rounded value stands for all that would round to it."""
    if data.dim > 1:
        return _joint(law, data.values, recording, generator)
    data = recording.as_intervals(data)
    if data.upper is None:
        chances = _cdf(law, data.values[:, 0])
        return anderson_darling(chances, chances)
    return anderson_darling(*_cdf(law, np.hstack([data.values, data.upper]).T))


def _joint(law: Any, values: Array, recording: Recording, generator: np.random.Generator) -> float:
    """The largest of the statistics of several views, against draws from the law.

    The views are the density, which sees tails and gaps in any direction; each column; the sum
    and difference of each column and the next; and the direction of most skew. A law fitted to
    rounded values has taken up their rounding error, so its draws are not rounded. The same noise
    on both breaks the ties.
    """
    count = len(values)
    draws = law.rvs(max(_LEAST_DRAWS, 4 * count), generator)
    columns = np.empty((values.shape[1], count + len(draws)))
    columns[:, :count], columns[:, count:] = values.T, draws.T
    for column, rounding in zip(columns, recording.roundings, strict=True):
        if rounding.step:
            column += rounding.steps(column) * (generator.random(len(column)) - 0.5)
    odd, largest = np.arange(1.0, 2 * count, 2), -np.inf
    for view in _views(law, columns, count):
        own, drawn = view[:count], view[count:]
        own.sort()
        drawn.sort()
        chances = (drawn.searchsorted(own) + 0.5) / (len(drawn) + 1)
        statistic = -count - (np.log(chances) @ odd + np.log1p(-chances) @ odd[::-1]) / count
        largest = max(largest, float(statistic))
    return largest


def _views(law: Any, columns: Array, count: int) -> Iterator[Array]:
    """One view at a time, which keeps the work in the processor's cache. Overwrites `columns`."""
    yield law.logpdf(columns.T)
    low, middle, high = np.sort(columns[:, count : count + 1000]).T[[250, 500, 750], :, None]
    columns -= middle
    columns /= high - low
    yield _most_skewed(columns, count) @ columns
    dim = len(columns)
    for index in range(dim if dim > 2 else 1):
        yield columns[index] + columns[(index + 1) % dim]
        yield columns[index] - columns[(index + 1) % dim]
    yield from columns


def _most_skewed(columns: Array, count: int) -> Array:
    """The direction in which the first `count` rows are most skewed beside the others."""
    near = columns * np.fmin(1, 4 / abs(columns).max(axis=0))  # Heavy tails must not decide it.
    drawn = near[:, count:]
    near -= drawn.mean(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(drawn @ drawn.T / (drawn.shape[1] - 1))
    whitener = (axes / np.sqrt(variances.clip(1e-15))).T
    white = whitener @ near
    excess = np.einsum("ij,ij->j", white, white) - (len(white) + 2)
    excess[:count] /= count
    excess[count:] /= -drawn.shape[1]
    return white @ excess @ whitener
