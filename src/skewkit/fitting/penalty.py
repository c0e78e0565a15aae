"""The penalty that keeps skewness finite."""

import math

from skewkit.numerics.jit import kernel


@kernel
def skew_penalty(square: float, inverse_df: float, sharpness: float) -> tuple[float, float, float]:
    """Azzalini and Arellano-Valle's penalty, and its slopes in slant**2 and in 1 / df."""
    r = inverse_df
    e1 = (1 + 2 * r) * (1 + 3 * r) / (3 * (1 + r) * (1 + r))
    e2 = 0.2854166 * (1 + 4.57721 * r) / (1 + 0.57721 * r)
    e1_rate = 2 / (1 + 2 * r) + 3 / (1 + 3 * r) - 2 / (1 + r)
    e2_rate = 4.57721 / (1 + 4.57721 * r) - 0.57721 / (1 + 0.57721 * r)
    c1, c2 = 0.25 / e2, sharpness * e2 / e1
    value = c1 * math.log1p(c2 * square)
    slope = c1 * c2 / (1 + c2 * square)
    return value, slope, slope * square * (e2_rate - e1_rate) - value * e2_rate
