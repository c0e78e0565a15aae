"""The array type used throughout, and how arrays are kept immutable."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def frozen(values: Any, dtype: Any = float) -> Array:
    """A read-only copy."""
    array = np.array(values, dtype=dtype)
    array.flags.writeable = False
    return array
