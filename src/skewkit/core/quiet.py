"""Silencing another library's warnings for a while."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from skewkit.core.locks import ModuleLock

_turn = ModuleLock()


@contextmanager
def without_warnings(message: str = "", category: type[Warning] = Warning) -> Iterator[None]:
    """Ignore the warnings that match, in one thread at a time.

    Filters belong to the whole process. If two threads overlapped, the last to leave would restore
    the other's filter for good. Other settings of that kind are safe to change inside this block.
    """
    with _turn.current, warnings.catch_warnings():
        warnings.filterwarnings("ignore", message, category)
        yield
