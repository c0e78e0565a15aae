"""Expectation propagation at one skewness and precision.

With u = (y - location) / scale, a row's likelihood is a normal density times Phi(shape u). Its
site, exp(pull u - bend u^2 / 2), stands in for that last factor. The cavity is the posterior of u
without the site.

Coefficients carry a last element of -1, with no variance, to go with the response in the last row
of `columns`. So u = lead - coefficients @ columns / scale. A `law` is their covariance, with their
mean as its last row.
"""

import math

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.elementary import LOG_2PI, log, log_normal_cdf
from skewkit.numerics.jit import kernel, summing

#: The rows of `lanes`, which has a column for each site. MEAN and VARIANCE are those of its u.
BEND, PULL, VARIANCE, THIRD, FOURTH, MEAN, BLUR, NEW_BEND, NEW_PULL, TERM, LANES = range(11)
#: The rows of `prior`, which has a column for each coefficient. Its log density is
#: TILT @ coefficients - |STIFFNESS * coefficients - TARGET|^2 / 2.
STIFFNESS, TARGET, TILT, HELD = range(4)
#: The elements of a `node`. CONSTANT is that of the log evidence. Unless VALUE is NaN, it is the
#: value at which HELD @ coefficients is held.
SCALE, LEAD, SHAPE, CONSTANT, VALUE = range(5)


@kernel
def match_sites(shape: float, lanes: Array) -> None:
    """Find the sites that match the first two moments of each cavity times its true factor.

    BLUR is the variance among the rows that a site pools. TERM becomes the site's share of the log
    evidence, and THIRD and FOURTH those cumulants of u over the like powers of its variance.
    """
    bend, pull, mean, variance = lanes[BEND], lanes[PULL], lanes[MEAN], lanes[VARIANCE]
    blur, term, fourth = lanes[BLUR], lanes[TERM], lanes[FOURTH]
    # Until the last loop, these and `fourth` are scratch space.
    scores, slopes, widths = lanes[NEW_BEND], lanes[NEW_PULL], lanes[THIRD]
    square, widest = shape * shape, 0.25 / (1.0 + shape * shape)
    for i in range(len(mean)):
        kept = max(1.0 - bend[i] * variance[i], 1e-4)
        widths[i] = width = variance[i] / kept + min(blur[i], widest)
        force = bend[i] * mean[i] - pull[i]
        fourth[i] = reach = shape / math.sqrt(1.0 + square * width)
        scores[i] = reach * (mean[i] + width * force)
        squares = mean[i] * mean[i] + blur[i] + bend[i] * max(blur[i] - widest, 0.0)
        term[i] = 0.5 * (width * force * force - squares - log(kept))
    for i in range(len(mean)):
        value, slopes[i] = log_normal_cdf(scores[i])
        term[i] += value
    for i in range(len(mean)):
        z, mills, width, reach = scores[i], slopes[i], widths[i], fourth[i]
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
def _find_means(columns: Array, scatter: Array, node: Array, law: Array, lanes: Array) -> None:
    """Fill MEAN and BLUR."""
    size, count = columns.shape
    mean, inverse, coefficients = lanes[MEAN], 1.0 / node[SCALE], law[size - 1]
    for i in range(count):
        mean[i] = node[LEAD]
    for j in range(size):
        slope = coefficients[j] * inverse
        for i in range(count):
            mean[i] -= slope * columns[j, i]
    for pool in range(len(scatter)):
        blur = 0.0
        for j in range(size):
            for k in range(size):
                blur += scatter[pool, j, k] * coefficients[k] * coefficients[j]
        lanes[BLUR, count - len(scatter) + pool] = max(blur, 0.0) * inverse * inverse


@summing
def _find_variances(
    columns: Array, scatter: Array, node: Array, law: Array, lanes: Array, work: Array
) -> None:
    """Fill VARIANCE."""
    size, count = columns.shape
    variance, inverse = lanes[VARIANCE], 1.0 / (node[SCALE] * node[SCALE])
    np.dot(law, columns, work)
    for i in range(count):
        variance[i] = 0.0
    for j in range(size - 1):
        for i in range(count):
            variance[i] += work[j, i] * columns[j, i] * inverse
    for pool in range(len(scatter)):
        spread = 0.0
        for j in range(size - 1):
            for k in range(size):
                spread += scatter[pool, j, k] * law[j, k]
        variance[count - len(scatter) + pool] += spread * inverse


@summing
def _find_gradient(
    columns: Array,
    counts: Array,
    scatter: Array,
    prior: Array,
    node: Array,
    law: Array,
    lanes: Array,
    out: Array,
) -> float:
    """The slope, at the mean, of the log density that the sites imply. Returns the log prior.

    NEW_PULL serves as scratch space.
    """
    size, count = columns.shape
    forces, inverse, coefficients, total = lanes[NEW_PULL], 1.0 / node[SCALE], law[size - 1], 0.0
    for i in range(count):
        forces[i] = ((1.0 + lanes[BEND, i]) * lanes[MEAN, i] - lanes[PULL, i]) * counts[i] * inverse
    for j in range(size - 1):
        gap = prior[TARGET, j] - prior[STIFFNESS, j] * coefficients[j]
        # Rounding alone keeps a mean from the centre of a very tight prior.
        gap = gap if abs(gap) > 1e-14 * abs(prior[TARGET, j]) else 0.0
        total += prior[TILT, j] * coefficients[j] - 0.5 * gap * gap
        slope = prior[TILT, j] + prior[STIFFNESS, j] * gap
        for i in range(count):
            slope += forces[i] * columns[j, i]
        out[j] = slope
    for pool in range(len(scatter)):
        site = count - len(scatter) + pool
        weight = (1.0 + lanes[BEND, site]) * counts[site] * inverse * inverse
        for j in range(size - 1):
            slope = 0.0
            for k in range(size):
                slope += scatter[pool, j, k] * coefficients[k]
            out[j] -= weight * slope
    return total


@summing
def _find_precision(
    columns: Array,
    counts: Array,
    scatter: Array,
    prior: Array,
    node: Array,
    lanes: Array,
    work: Array,
    out: Array,
) -> None:
    """The precision that the sites and the prior imply, with its product with the mean last."""
    size, count = columns.shape
    bend, pull, scale, lead, last = lanes[BEND], lanes[PULL], node[SCALE], node[LEAD], size - 1
    inverse = 1.0 / (scale * scale)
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
        out[j, j] += prior[STIFFNESS, j] * prior[STIFFNESS, j]
        out[last, j] += prior[STIFFNESS, j] * prior[TARGET, j] + prior[TILT, j]


@kernel
def _invert(law: Array, row: Array) -> float:
    """Turn `_find_precision`'s result into a law by Gauss-Jordan; return the log determinant."""
    last, volume = len(law) - 1, 0.0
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
        law[last, k], law[k, last] = -law[last, k], 0.0
    law[last, last] = -1.0
    return volume


@summing
def _times(law: Array, vector: Array, out: Array) -> float:
    """The covariance times `vector`. Returns the product of that with `vector`."""
    length = 0.0
    for j in range(len(vector)):
        total = 0.0
        for k in range(len(vector)):
            total += law[j, k] * vector[k]
        out[j] = total
        length += total * vector[j]
    return length


@kernel
def _hold(law: Array, direction: Array, value: float, loadings: Array) -> float:
    """Condition on direction @ coefficients = value; return what the log determinant gains."""
    last, variance = len(direction), _times(law, direction, loadings)
    for j in range(last):
        value -= direction[j] * law[last, j]
    for j in range(last):
        law[last, j] += loadings[j] * value / variance
        for k in range(last):
            law[j, k] -= loadings[j] * loadings[k] / variance
    return math.log(variance) + LOG_2PI


@summing
def propagate(
    columns: Array,
    counts: Array,
    scatter: Array,
    prior: Array,
    law: Array,
    lanes: Array,
    trail: Array,
    work: Array,
    tolerance: float,
    steps: int,
    node: Array,
    previous: Array,
    floor: float,
    pace: float,
) -> tuple[float, float]:
    """Take `law` and `lanes` from the `previous` node to this one, in at most `steps`.

    `trail` (5, terms) starts with the mean's last trend in the log scale; the rest is scratch.
    Far below `floor`, the log evidence is found only roughly. Returns it and the pace to go on
    with, which slows if the steps swing to and fro, and is 0 once they settle.
    """
    last, growth = len(law) - 1, node[SCALE] / previous[SCALE]
    stride = math.log(growth) if node[SHAPE] == previous[SHAPE] else 0.0
    trend, start, gradient, move, earlier = trail[0], trail[1], trail[2], trail[3], trail[4]
    for j in range(last):
        start[j], earlier[j] = law[last, j], 0.0
        law[last, j] += trend[j] * stride if abs(stride) < 1.0 else 0.0
    for i in range(len(counts)):
        lanes[VARIANCE, i] /= max(growth * growth, 1.0)
    evidence = volume = 0.0
    for step in range(steps + 1):
        if step:
            _find_precision(columns, counts, scatter, prior, node, lanes, work, law)
            volume = _invert(law, move)
            if not math.isnan(node[VALUE]):
                volume += _hold(law, prior[HELD], node[VALUE], move)
            _find_variances(columns, scatter, node, law, lanes, work)
        _find_means(columns, scatter, node, law, lanes)
        match_sites(node[SHAPE], lanes)
        evidence, stiffening, squares = node[CONSTANT] - 0.5 * volume, 0.0, 0.0
        for i in range(len(counts)):
            evidence += counts[i] * lanes[TERM, i]
            rise = lanes[NEW_BEND, i] - lanes[BEND, i]
            stiffening += counts[i] * rise * lanes[VARIANCE, i]
            squares += counts[i] * (rise * lanes[VARIANCE, i]) ** 2
            lanes[BEND, i] += pace * rise
            lanes[PULL, i] += pace * (lanes[NEW_PULL, i] - lanes[PULL, i])
        if not step:
            continue
        # What another step would change is known without the cost of taking it.
        evidence += _find_gradient(columns, counts, scatter, prior, node, law, lanes, gradient)
        length = _times(law, gradient, move)
        # That is the mean's move, in standard deviations, and the variances' relative change.
        change = length / (pace * pace) + squares + stiffening**2 / last
        if not change > max(tolerance, 0.02 * (floor - evidence - change)):
            for j in range(last):
                law[last, j] += move[j] / pace
                if abs(stride) > 1e-3:
                    trend[j] = (law[last, j] - start[j]) / stride
            return evidence + 0.5 * length / (pace * pace), 0.0
        back = 0.0
        for j in range(last):
            back -= earlier[j] * gradient[j]
            earlier[j] = move[j]
        if back > 0.0 and length > 0.4 * back:
            pace = max(0.7 * pace, 0.1)
    return evidence, pace
