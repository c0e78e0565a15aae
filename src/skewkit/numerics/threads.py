"""One pool of threads for compiled kernels, which release the GIL."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from skewkit.core.cluster import in_job
from skewkit.core.errors import DataError
from skewkit.numerics.blas import limit_this_thread

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_local = threading.local()


@cache
def thread_count() -> int:
    """The cores that this process may use, or `SKEWKIT_THREADS` if that is set."""
    if chosen := os.environ.get("SKEWKIT_THREADS"):
        try:
            return max(1, int(chosen))
        except ValueError:
            raise DataError(f"SKEWKIT_THREADS must be a whole number, not {chosen!r}.") from None
    from joblib import cpu_count

    return cpu_count()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(1, thread_count() - 1), "skewkit", limit_this_thread)


def in_parallel(work: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    """`[work(item) for item in items]`, shared between the calling thread and the pool.

    A call made from within `work` runs on its own thread alone. An error or Ctrl-C stops the
    items that have not begun.
    """
    if len(items) < 2 or getattr(_local, "busy", False) or in_job.get() or thread_count() == 1:
        return [work(item) for item in items]
    outcomes: list[Any] = [None] * len(items)
    waiting = iter(range(len(items)))

    def drain() -> None:
        _local.busy = True
        try:
            for index in waiting:
                outcomes[index] = work(items[index])
        finally:
            _local.busy = False
            for _ in waiting:
                pass

    helpers = [_pool().submit(drain) for _ in range(min(thread_count(), len(items)) - 1)]
    drain()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return outcomes


if hasattr(os, "register_at_fork"):  # A child has none of its parent's other threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)
