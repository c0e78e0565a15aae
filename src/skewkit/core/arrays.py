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


def telling_positions(count: int, most: int = 200) -> Array:
    """Up to `most` positions in a sorted column that show its shape: ever closer at the ends."""
    if count <= most:
        return np.arange(count)
    reach = np.log(2 * count)
    odds = np.exp(reach * np.sinh(np.linspace(-2, 2, most)) / np.sinh(2))
    return np.unique((count * odds / (1 + odds)).astype(int))
