"""The one loop over simulated replicates: on this thread, on several, or on a cluster."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from skewkit.core.cluster import cluster_size, spread
from skewkit.core.progress import task
from skewkit.numerics.blocks import pieces
from skewkit.numerics.threads import in_parallel, thread_count

Outcome = TypeVar("Outcome")


def replicated(
    description: str,
    work: Callable[[int], Outcome],
    firsts: range,
    *,
    per_thread: int,
    per_worker: int,
) -> Iterator[Outcome]:
    """`work(first)` for each batch of replicates, in order. `first` must choose its random numbers.

    Each thread, or each worker of a cluster, gets so many batches at a time, and the caller may
    stop early. With none `per_thread`, the batches run on this thread one by one.
    """
    together = per_worker * cluster_size() or per_thread * thread_count()
    with task(description, len(firsts)) as advance:
        for some in pieces(len(firsts), together):
            yield from spread(work, firsts[some], in_parallel)
            advance(len(firsts[some]))
