"""A lock that is safe across a fork."""

import os
import threading


class ModuleLock:
    """A reentrant lock. A forked child gets a free one, as it lacks the thread that held it."""

    def __init__(self) -> None:
        self._renew()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._renew)

    def _renew(self) -> None:
        self.current = threading.RLock()
