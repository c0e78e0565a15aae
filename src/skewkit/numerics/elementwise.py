"""Applying a compiled kernel to arrays that broadcast."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from skewkit.core.arrays import Array
from skewkit.numerics.threads import in_parallel

_CHUNK = 32768


def elementwise(function: Callable[..., None], *arguments: ArrayLike) -> Array:
    """Call `function(*arguments, out)` on flat, equally long copies, a chunk at a time."""
    out = np.empty(np.broadcast(*arguments).shape)
    flat = out.reshape(-1)
    if out.size <= _CHUNK:
        function(*[np.full(out.shape, each, float).ravel() for each in arguments], flat)
        return out
    columns = [np.broadcast_to(each, out.shape).reshape(-1) for each in arguments]

    def fill(first: int) -> None:
        chunk = slice(first, first + _CHUNK)
        function(*[np.array(column[chunk], float) for column in columns], flat[chunk])

    in_parallel(fill, range(0, out.size, _CHUNK))
    return out
