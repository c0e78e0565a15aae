"""Time and memory of every public call at three sizes: `python benchmarks/wide.py [WORD ...]`.

With words, only the jobs whose titles hold one of them run. `--each` gives every call of a job a
line of its own. It reads memory from /proc, and so needs Linux.
"""

import argparse
import ctypes
import math
import re
import signal
import statistics
import time
import warnings
from pathlib import Path
from typing import NamedTuple

from jobs import JOBS
from numba.core import event
from run import duration

GROWTH = 12  # The most that ten times the rows may cost.
LEAST_MEGABYTES = 2  # Below this, the allocator hides what a call takes.
PEER_SECONDS = 3  # A peer is not run where its time so far predicts more.
DEAF_SECONDS = 1.5  # The longest that a call may leave Ctrl-C unanswered.


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    deaf: float  # The longest wait for Python to handle a signal.


def resident(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1000


def once(call):
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the high-water mark.
    before, ticks = resident("VmRSS"), []
    signal.signal(signal.SIGALRM, lambda *_: ticks.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
    start = time.perf_counter()
    try:
        call()
    finally:
        end = time.perf_counter()
        signal.setitimer(signal.ITIMER_REAL, 0)
    deaf = max(b - a for a, b in zip([start, *ticks], [*ticks, end], strict=True))
    return Cost(end - start, resident("VmHWM") - before, deaf)


def measure(call, *, cold):
    """A long call is run once. A short one is repeated, as is any that imports or compiles."""
    with event.install_recorder("numba:compiler_lock") as loading:
        cost = once(call)
    if cold or loading.buffer:
        cost = once(call)
    times = []
    while cost.seconds + sum(times) < (0.3 if not times else 0.03):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return cost._replace(seconds=statistics.median(times or [cost.seconds]))


def expected(seconds, rows):
    """The time for `rows`, on the line through the times so far."""
    if len(seconds) < 2:
        return 0
    (few, short), (many, long) = list(seconds.items())[-2:]
    return long + (long - short) * (rows - many) / (many - few)


def run(job):
    """For each call: our costs, and the peer's seconds, by number of rows."""
    found = {}
    for rows in job.sizes:
        for name, (call, peer) in job.calls(rows).items():
            ours, theirs = found.setdefault(name, ({}, {}))
            ours[rows] = measure(call, cold=not ours)
            if peer and expected(theirs, rows) < PEER_SECONDS:
                with warnings.catch_warnings(action="ignore"):
                    theirs[rows] = measure(peer, cold=not theirs).seconds
    return found


def flags(ours, theirs):
    if slower := [f"{rows:,}" for rows in theirs if theirs[rows] < ours[rows].seconds]:
        yield f"slower at {' and '.join(slower)}"
    (few, small), (many, large) = list(ours.items())[-2:]
    allowed = GROWTH ** math.log10(many / few) if many >= 100 else math.inf  # Fewer are columns.
    if large.seconds > allowed * small.seconds:
        yield f"time grows {(large.seconds / small.seconds) ** (1 / math.log10(many / few)):.0f}x"
    if large.megabytes > allowed * max(small.megabytes, LEAST_MEGABYTES):
        yield "memory grows"
    if large.deaf > DEAF_SECONDS:
        yield f"deaf for {large.deaf:.1f} s"


def line(title, job, found):
    """The slowest of the calls at each size, and their least lead over the peer."""
    cells, flagged = [], {}
    for rows, usual in zip(job.sizes, (100, 10_000, 1_000_000), strict=False):
        seconds = max(ours[rows].seconds for ours, _ in found.values())
        cells.append(duration(seconds) + f" ({rows:,})" * (rows != usual))
    cells += [""] * (3 - len(cells))
    memory = max(ours[job.sizes[-1]].megabytes for ours, _ in found.values())
    leads = [t[rows] / ours[rows].seconds for ours, t in found.values() for rows in t]
    lead = f"{job.peer}: {min(leads):.2g} to {max(leads):,.{max(leads) < 10:d}f}" if leads else ""
    for name, costs in found.items():
        for flag in flags(*costs):
            flagged.setdefault(flag, []).append(name)
    remarks = "; ".join(
        f"{', '.join(names)}: " * (len(found) > 1) + flag for flag, names in flagged.items()
    )
    return "| " + " | ".join([title, *cells, f"{memory:.0f}", lead, remarks]) + " |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--each", action="store_true")
    options = parser.parse_args()
    print("| Job | 100 rows | 10,000 | 1,000,000 | Peak MB | Peer's time over ours | Flags |")
    print("|---" * 7 + "|")
    for job in JOBS:
        if any(word in job.title for word in options.words or [""]):
            found = run(job)
            parts = {f"{job.title}: {name}": {name: costs} for name, costs in found.items()}
            for title, part in (parts if options.each else {job.title: found}).items():
                print(line(title, job, part), flush=True)


if __name__ == "__main__":
    main()
