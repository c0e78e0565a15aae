"""The three ways in which skewkit compiles a function.

All cache to disk, release the GIL, and divide by zero as NumPy does. None assumes that values
are finite, so infinities and NaN keep their meaning.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile, keeping the order of floating-point operations."""
    return njit(fastmath={"contract"}, **_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """Compile a small function into its callers, so that their loops can be vectorised."""
    return njit(fastmath={"contract"}, forceinline=True, **_OPTIONS)(function)


def summing(function: Function) -> Function:
    """Compile, letting sums be reordered into vector lanes."""
    return njit(fastmath={"contract", "reassoc", "nsz"}, **_OPTIONS)(function)
