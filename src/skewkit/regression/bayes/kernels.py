"""Expectation propagation at one skewness and precision.

With u = (y - location) / scale, a row's likelihood is a normal density times Phi(shape u). Its
site, exp(pull u - bend u^2 / 2), stands in for that last factor. The cavity is the posterior of u
without the site.

Coefficients carry a last element of -1, with no variance, to go with the response in the last row
of `columns`. So u = lead - coefficients @ columns / scale.
"""

import math

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.elementary import log, log_normal_cdf
from skewkit.numerics.jit import kernel, summing

#: The rows of `lanes`, which has a column for each site.
BEND, PULL, MEAN, VARIANCE, BLUR, NEW_BEND, NEW_PULL, TERM, THIRD, FOURTH, LANES = range(11)


@kernel
def match_sites(shape: float, lanes: Array) -> None:
    """Find the sites that match the first two moments of each cavity times its true factor.

    BLUR is the variance among the rows that a site pools. TERM becomes the site's share of the log
    evidence, and THIRD and FOURTH those cumulants of u over the like powers of its variance.
    """
    bend, pull, mean, variance = lanes[BEND], lanes[PULL], lanes[MEAN], lanes[VARIANCE]
    blur, term, fourth = lanes[BLUR], lanes[TERM], lanes[FOURTH]
    scores, slopes, widths = lanes[NEW_BEND], lanes[NEW_PULL], lanes[THIRD]  # Until the last loop.
    square, widest = shape * shape, 0.25 / (1.0 + shape * shape)
    for i in range(len(mean)):
        kept = max(1.0 - bend[i] * variance[i], 1e-4)
        widths[i] = width = variance[i] / kept + min(blur[i], widest)
        force = bend[i] * mean[i] - pull[i]
        scores[i] = shape * (mean[i] + width * force) / math.sqrt(1.0 + square * width)
        squares = mean[i] * mean[i] + blur[i] + bend[i] * max(blur[i] - widest, 0.0)
        term[i] = 0.5 * (width * force * force - squares - log(kept))
    for i in range(len(mean)):
        value, slopes[i] = log_normal_cdf(scores[i])
        term[i] += value
    for i in range(len(mean)):
        z, mills, width = scores[i], slopes[i], widths[i]
        reach = shape / math.sqrt(1.0 + square * width)
        far = z < -1000.0  # Where z + mills has lost its digits.
        curvature = reach * reach * (1.0 if far else mills * (z + mills))
        widening = 1.0 / (1.0 - curvature * width)
        centre = mean[i] + width * (bend[i] * mean[i] - pull[i] + reach * mills)
        scores[i] = curvature * widening
        slopes[i] = reach * mills + curvature * widening * centre
        second, gain = mills * (z + mills), 0.0 if z < -60.0 else reach * widening
        third = second * (z + 2.0 * mills) - mills
        widths[i] = third * gain**3
        fourth[i] = (2.0 * second * (1.0 - second) - third * (z + 2.0 * mills)) * gain**4


@summing
def _project(
    columns: Array, scatter: Array, scale: float, lead: float, law: Array, lanes: Array, work: Array
) -> None:
    """Fill MEAN, VARIANCE and BLUR from `law`: the covariance, with the mean as its last row."""
    size, count = columns.shape
    np.dot(law, columns, work)
    mean, variance, inverse = lanes[MEAN], lanes[VARIANCE], 1.0 / scale
    for i in range(count):
        mean[i], variance[i] = lead - work[size - 1, i] * inverse, 0.0
    for j in range(size - 1):
        for i in range(count):
            variance[i] += work[j, i] * columns[j, i] * (inverse * inverse)
    for pool in range(len(scatter)):
        spread = blur = 0.0
        for j in range(size):
            with_covariance = with_mean = 0.0
            for k in range(size):
                with_covariance += scatter[pool, j, k] * law[j, k]
                with_mean += scatter[pool, j, k] * law[size - 1, k]
            spread += with_covariance if j < size - 1 else 0.0
            blur += with_mean * law[size - 1, j]
        variance[count - len(scatter) + pool] += spread * inverse * inverse
        lanes[BLUR, count - len(scatter) + pool] = max(blur, 0.0) * inverse * inverse


@summing
def _accumulate(
    columns: Array,
    counts: Array,
    scatter: Array,
    prior: Array,
    scale: float,
    lead: float,
    lanes: Array,
    work: Array,
    out: Array,
) -> None:
    """The precision that the sites and the prior imply, with its product with the mean last."""
    size, count = columns.shape
    bend, pull, inverse, last = lanes[BEND], lanes[PULL], 1.0 / (scale * scale), size - 1
    for j in range(size):
        for i in range(count):
            work[j, i] = (1.0 + bend[i]) * columns[j, i] * counts[i] * inverse
    for i in range(count):
        work[last, i] += ((1.0 + bend[i]) * lead - pull[i]) * counts[i] * (scale * inverse)
    np.dot(work, columns.T, out)
    for pool in range(len(scatter)):
        site = count - len(scatter) + pool
        weight = (1.0 + bend[site]) * counts[site] * inverse
        for j in range(size):
            for k in range(size):
                out[j, k] += weight * scatter[pool, j, k]
    for j in range(last):
        out[j, j] += prior[0, j] * prior[0, j]
        out[last, j] += prior[0, j] * prior[1, j] + prior[2, j]


@kernel
def _invert(source: Array, law: Array) -> float:
    """Turn `_accumulate`'s result into a `law` by Gauss-Jordan; return the log determinant."""
    last, volume = len(law) - 1, 0.0
    for j in range(last + 1):
        for k in range(last + 1):
            law[j, k] = source[j, k] if k < last else 0.0
    row = np.empty(last)
    for j in range(last):
        pivot, law[j, j] = law[j, j], 1.0
        volume += math.log(pivot)
        for k in range(last):
            law[j, k] = row[k] = law[j, k] / pivot
        for other in range(last + 1):
            if other != j:
                factor, law[other, j] = law[other, j], 0.0
                for k in range(last):
                    law[other, k] -= factor * row[k]
    for k in range(last):
        law[last, k] = -law[last, k]
    law[last, last] = -1.0
    return volume


@summing
def propagate(
    columns: Array,
    counts: Array,
    scatter: Array,
    prior: Array,
    node: Array,
    tolerance: float,
    floor: float,
    steps: int,
    pace: float,
    law: Array,
    lanes: Array,
    work: Array,
) -> tuple[float, float]:
    """Update `law` and all the sites, from those of a nearby node, until they settle.

    `prior` has the rows stiffness, target and tilt, and `node` is the scale, lead, shape and the
    log evidence's constant. Far below `floor`, the evidence is found only roughly. Returns it and
    the pace to go on with, which slows if the steps swing to and fro, and is 0 once they settle.
    """
    scale, lead, last = node[0], node[1], len(law) - 1
    precision, moves = np.empty(law.shape), np.zeros((2, last))
    evidence = volume = 0.0
    for step in range(steps):
        _project(columns, scatter, scale, lead, law, lanes, work)
        match_sites(node[2], lanes)
        evidence = node[3] - 0.5 * volume
        for i in range(len(counts)):
            evidence += counts[i] * lanes[TERM, i]
            lanes[BEND, i] += pace * (lanes[NEW_BEND, i] - lanes[BEND, i])
            lanes[PULL, i] += pace * (lanes[NEW_PULL, i] - lanes[PULL, i])
        for j in range(last):
            moves[1, j], moves[0, j] = moves[0, j], law[last, j]
            # Rounding alone keeps a mean from the centre of a very tight prior.
            gap = max(abs(prior[0, j] * law[last, j] - prior[1, j]) - 1e-14 * abs(prior[1, j]), 0.0)
            evidence += prior[2, j] * law[last, j] - 0.5 * gap * gap
        _accumulate(columns, counts, scatter, prior, scale, lead, lanes, work, precision)
        before, volume = volume, _invert(precision, law)

        length = back = 0.0
        for j in range(last):
            move = law[last, j] - moves[0, j]
            moves[0, j] = move if abs(move) > 1e-14 * abs(law[last, j]) else 0.0
        for j in range(last):
            for k in range(last):
                length += moves[0, j] * precision[j, k] * moves[0, k]
                back -= moves[1, j] * precision[j, k] * moves[0, k]
        if step:
            change = (length + (volume - before) ** 2 / last) / (pace * pace)
            if not change > max(tolerance, 0.02 * (floor - evidence - change)):
                return evidence + 0.5 * length / (pace * pace), 0.0
            if back > 0.0 and length > 0.4 * back:
                pace = max(0.7 * pace, 0.1)
    return evidence, pace
