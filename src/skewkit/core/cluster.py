"""Independent jobs go to a Dask cluster if the caller has made that joblib's backend."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from skewkit.core.errors import DataError, require_extra

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

#: Whether this is a job on a worker, which then keeps to its own thread.
in_job: ContextVar[bool] = ContextVar("in_job", default=False)


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Use the cluster whose scheduler is at `address` within this block."""
    from joblib import parallel_config

    distributed = require_extra("distributed", "dask", "A cluster")
    try:
        client = distributed.Client(address, timeout=10)
    except (OSError, ValueError):
        raise DataError(f"No Dask scheduler answers at {address!r}.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise DataError(f"The cluster at {address!r} has no workers.") from None
        with parallel_config(backend="dask"):
            yield


def cluster_size() -> int:
    """How many jobs can run on the cluster at once, or 0 if there is none to use."""
    if "joblib._dask" not in sys.modules or in_job.get():
        return 0
    from joblib.parallel import get_active_backend

    backend = get_active_backend()[0]
    return backend.effective_n_jobs(-1) if hasattr(backend, "client") else 0


def spread(
    work: Callable[[Item], Outcome], items: Iterable[Item], locally: Callable[..., Any] = map
) -> Iterable[Outcome]:
    """`work` of each item, in their order: on the cluster, or else by `locally(work, items)`."""
    if not cluster_size():
        return locally(work, items)
    from joblib import Parallel, delayed

    # An argument would be scattered to one worker, and lost if that died. A closure is not.
    return Parallel(n_jobs=-1)(delayed(lambda own=item: _job(work, own))() for item in items)


def _job(work: Callable[[Item], Outcome], item: Item) -> Outcome:
    token = in_job.set(True)
    try:
        return work(item)
    finally:
        in_job.reset(token)
