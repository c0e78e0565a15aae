"""The inner product that compiled loops share."""

from skewkit.core.arrays import Array
from skewkit.numerics.jit import summing


@summing
def dot(left: Array, right: Array, count: int) -> float:
    """That of the first `count` entries."""
    total = 0.0
    for i in range(count):
        total += left[i] * right[i]
    return total
