"""Applying a kernel or a formula to arrays that broadcast."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skewkit.core.arrays import Array
from skewkit.numerics.threads import in_parallel

_CHUNK = 32768


def elementwise(function: Callable[..., None], *arguments: ArrayLike, results: int = 1) -> Array:
    """Call `function(*arguments, *outs)` on flat, equally long copies, a chunk at a time.

    Several `results` lie along a new first axis.
    """
    shape = np.broadcast(*arguments).shape
    out = np.empty((results, *shape) if results > 1 else shape)
    flat = out.reshape(results, -1)
    if flat.shape[1] <= _CHUNK:
        function(*[np.full(shape, each, float).ravel() for each in arguments], *flat)
        return out
    columns = [np.broadcast_to(each, shape).reshape(-1) for each in arguments]

    def fill(first: int) -> None:
        chunk = slice(first, first + _CHUNK)
        function(*[np.array(column[chunk], float) for column in columns], *flat[:, chunk])

    in_parallel(fill, range(0, flat.shape[1], _CHUNK))
    return out


def patched(values: Array, where: Any, formula: Callable[..., Array], *arguments: Any) -> Array:
    """`np.where(where, formula(*arguments), values)`, with the formula run only where needed."""
    if not where.any():
        return values
    values, where, *spread = np.broadcast_arrays(values, where, *arguments)
    values = values.copy()
    values[where] = formula(*(each[where] for each in spread))
    return values
