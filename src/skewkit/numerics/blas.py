"""Keeping BLAS to one thread, so that it neither competes for cores nor reorders sums.

MKL, and OpenBLAS built on OpenMP, have a limit for each calling thread. The others have one for the
process, which overlapping calls must share.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from threadpoolctl import get_cached_controller

from skewkit.core.locks import ModuleLock

_lock = ModuleLock()
_holders = 0
_before: dict[str, tuple[Any, int]] = {}  # The shared limits that the last holder must restore.


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    global _holders
    own, shared = _libraries(get_cached_controller())
    with _lock.current:
        _holders += 1
        if new := [each for each in shared.lib_controllers if each.filepath not in _before]:
            _before.update({each.filepath: (each, each.num_threads) for each in new})
            _set([(each, 1) for each in new], shared)
    try:
        with own.limit(limits=1):
            yield
    finally:
        with _lock.current:
            _holders -= 1
            if not _holders:
                _set(list(_before.values()), shared)
                _before.clear()


def limit_this_thread() -> None:
    """Keep BLAS to one thread for good, where that affects no other caller."""
    _libraries(get_cached_controller())[0].limit(limits=1)


@lru_cache(maxsize=1)
def _libraries(loaded: Any) -> tuple[Any, Any]:
    """Those whose limit is the calling thread's own, and the rest."""
    blas = loaded.select(user_api="blas")
    own = blas.select(internal_api="mkl", threading_layer="openmp")
    rest = [each.filepath for each in blas.lib_controllers if each not in own.lib_controllers]
    return own, blas.select(filepath=rest)


def _set(limits: list[tuple[Any, int]], shared: Any) -> None:
    for library, count in limits:
        library.set_num_threads(count)
    # threadpoolctl now ignores every other thread, until this one leaves a `with` block.
    with shared.select().limit():
        pass
