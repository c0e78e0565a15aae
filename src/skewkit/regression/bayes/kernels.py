"""One row's part in expectation propagation.

With u = (y - location) / scale, a row's likelihood is a normal density times Phi(shape u). Its
site, exp(pull u - bend u^2 / 2), stands in for that last factor. The cavity is the posterior of u
without the site. All arrays but `shape` are (nodes, rows).
"""

import math

from skewkit.core.arrays import Array
from skewkit.numerics.elementary import log, log_normal_cdf
from skewkit.numerics.jit import kernel


@kernel
def match_sites(
    shape: Array, mean: Array, variance: Array, blur: Array, bend: Array, pull: Array, out: Array
) -> None:
    """Find the sites that match the first two moments of each cavity times its true factor.

    `out` takes the new bend and pull, the row's term in the log evidence, and the third cumulant
    of u over its variance cubed. `blur` is the variance among the rows that a site pools.
    """
    for k in range(len(shape)):
        a = shape[k]
        means, variances, blurs, bends, pulls = mean[k], variance[k], blur[k], bend[k], pull[k]
        scores, slopes, terms, thirds = out[0, k], out[1, k], out[2, k], out[3, k]
        # The work is cut into short loops, which the compiler can vectorise.
        for i in range(len(means)):
            kept = max(1.0 - bends[i] * variances[i], 1e-12)
            width = variances[i] / kept + min(blurs[i], 0.25 / (1.0 + a * a))
            force = bends[i] * means[i] - pulls[i]
            thirds[i] = width
            scores[i] = a * (means[i] + width * force) / math.sqrt(1.0 + a * a * width)
            squares = means[i] * means[i] + (1.0 + bends[i]) * blurs[i]
            terms[i] = 0.5 * (width * force * force - squares - log(kept))
        for i in range(len(means)):
            value, slopes[i] = log_normal_cdf(scores[i])
            terms[i] += value
        for i in range(len(means)):
            z, mills, width = scores[i], slopes[i], thirds[i]
            reach = a / math.sqrt(1.0 + a * a * width)
            far = z < -300.0
            curvature = reach * reach * (1.0 - 1.0 / (z * z) if far else mills * (z + mills))
            widening = 1.0 / (1.0 - curvature * width)
            centre = means[i] + width * (bends[i] * means[i] - pulls[i] + reach * mills)
            scores[i] = curvature * widening
            slopes[i] = reach * mills + curvature * widening * centre
            third = 0.0 if far else mills * ((z + mills) * (z + 2.0 * mills) - 1.0)
            thirds[i] = third * (reach * widening) ** 3
