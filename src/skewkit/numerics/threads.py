"""One pool of threads for compiled kernels, which release the GIL."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from skewkit.core.cluster import in_job
from skewkit.core.errors import DataError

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
    return ThreadPoolExecutor(max(1, thread_count() - 1), thread_name_prefix="skewkit")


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


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


_holding = threading.Lock()
_holds: list[Any] = []


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Keep BLAS to one thread, so that it neither competes for cores nor reorders sums."""
    with _holding:
        _holds.append(None if _holds else _blas().limit(limits=1))
    try:
        yield
    finally:
        with _holding:
            if first := _holds.pop():
                first.restore_original_limits()


def _after_fork() -> None:
    """A child has none of its parent's other threads, which may have held the lock."""
    global _holding
    _holding = threading.Lock()
    _pool.cache_clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
