"""The standard skew-t's log cdf, as a kernel for `elementwise`.

With h = |z| and b = |shape|, the tail on the short side is the wedge probability of a spherical
bivariate t, whose squared radius exceeds r with probability S(r) = (1 + r / df) ** (-df / 2):

    W(h, b) = (1 / pi) integral from b to inf of S(h^2 (1 + x^2)) / (1 + x^2)

The tail on the long side is 2 W(h, 0) - W(h, b), which loses at most one bit.
"""

import math

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.elementary import LOG_2, NORMAL_PEAK, exp, log1p
from skewkit.numerics.jit import kernel, summing
from skewkit.numerics.student import log_gamma_ratio

# The trapezoid rule after x = exp(t - exp(-t)), which suits power and normal decay alike.
_STEP = 0.14
_TIMES = -3.5 + _STEP * np.arange(272)
_NODES = np.exp(_TIMES - np.exp(-_TIMES))
_WEIGHTS = _STEP * (1 + np.exp(-_TIMES)) * _NODES / math.pi


@summing
def _integral(cosine: float, width: float, share: float, df: float, count: int) -> float:
    total = 0.0
    for node in range(count):
        v = width * _NODES[node]
        growth = v * (2.0 * cosine + v)
        total += _WEIGHTS[node] * exp(-0.5 * df * log1p(share * growth)) / (1.0 + growth)
    return width * total


@kernel
def _log_wedge(h: float, b: float, df: float) -> float:
    """log W, by x = b + v sqrt(1 + b^2), with v measured in the integrand's own width."""
    length = math.hypot(1.0, b)
    radius = h * length / math.sqrt(df)
    if radius < 1e100:
        log_growth, share = math.log1p(radius * radius), radius * radius / (1.0 + radius * radius)
    else:
        log_growth, share = 2.0 * (math.log(h) + math.log(length)) - math.log(df), 1.0
    cosine, rate = b / length, share * df
    width = 1.0 / (1.0 + cosine * rate + math.sqrt(rate))
    # Skip the nodes beyond which the integrand has less than 1e-15 left to give.
    reach = min(35.0, 4.0 + 35.0 / (1.0 + df) + 0.5 * math.log1p(1.0 / rate))
    count = min(len(_NODES), 16 * int((reach - _TIMES[0]) / (16 * _STEP) + 1.0))
    return math.log(_integral(cosine, width, share, df, count) / length) - 0.5 * df * log_growth


@kernel
def _central(h: float, df: float) -> float:
    """P(|T| < h) by its hypergeometric series, for h^2 below both df and 1."""
    ratio = h * h / (df + h * h)
    total = term = 1.0
    n = 0
    while term > 1e-17:
        term *= ratio * (df + 1.0 + 2 * n) / (3.0 + 2 * n)
        total += term
        n += 1
    log_height = log_gamma_ratio(df / 2, 0.5)[0] - 0.5 * (df + 1.0) * math.log1p(h * h / df)
    return 2.0 * NORMAL_PEAK * h * math.exp(log_height) * total


@kernel
def logcdf(z: Array, shape: Array, df: Array, out: Array) -> None:
    """`df` must be finite."""
    for i in range(len(out)):
        h, b = abs(z[i]), abs(shape[i])
        if not h < math.inf:
            out[i] = 0.0 if z[i] > 0.0 else z[i]
            continue
        close = h * h < min(df[i], 1.0)
        central = _central(h, df[i]) if close else math.nan
        long = b == 0.0 or (z[i] > 0.0) == (shape[i] > 0.0)
        beyond = wedge = _log_wedge(h, b, df[i]) if b > 0.0 else math.nan
        if long:
            both = math.log1p(-central) if close else LOG_2 + _log_wedge(h, 0.0, df[i])
            wedge = min(wedge, both - LOG_2) if b > 0.0 else both - LOG_2
            beyond = both + math.log1p(-math.exp(wedge - both)) if both > -1e15 else both
        if long and close and beyond > -LOG_2:
            within = central + math.exp(wedge)
            out[i] = math.log(within) if z[i] > 0.0 else math.log1p(-within)
        else:
            out[i] = math.log1p(-math.exp(beyond)) if z[i] > 0.0 else beyond
