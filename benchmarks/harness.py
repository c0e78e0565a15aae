"""Timing skewkit and a peer side by side."""

import json
import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass


@dataclass
class Row:
    """One job, with the answer that each side reached. `theirs` is None if the peer is absent."""

    job: str
    peer: str
    ours: float
    theirs: float | None
    target: float | None = None
    our_answer: str = ""
    their_answer: str = ""


def timed(call, budget=2.0):
    """The median seconds of `call` and its result. The first call, which compiles, is not timed."""
    result = call()
    times = []
    while len(times) < 3 or sum(times) < budget:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times), result


def run_r(packages, setup, call, answer="NA", limit=None):
    """Seconds that R spends on `call`, and the number that `answer` makes of its `result`.

    A call under two seconds is timed three times. Past `limit` seconds it is stopped, and its
    answer is None. Both are None if R or a package is absent.
    """
    if not shutil.which("Rscript"):
        return None, None
    script = f"""
        for (name in c({", ".join(map(json.dumps, packages))}))
          if (!require(name, character.only = TRUE, quietly = TRUE)) quit(status = 3)
        {setup}
        once <- function() {{
          set.seed(1)
          setTimeLimit(elapsed = {limit or "Inf"})
          on.exit(setTimeLimit())
          system.time(result <<- try({{ {call} }}, silent = TRUE))[["elapsed"]]
        }}
        seconds <- once()
        if (seconds < 2) seconds <- median(c(seconds, once(), once()))
        failed <- inherits(result, "try-error")
        if (failed && !grepl("time limit", result)) stop(result)
        cat("\\n", seconds, if (failed) NA else format({answer}, digits = 15))
    """
    done = subprocess.run(["Rscript", "-"], input=script, capture_output=True, text=True)
    if done.returncode == 3:
        return None, None
    if done.returncode:
        raise RuntimeError(done.stderr)
    seconds, value = done.stdout.split()[-2:]
    return float(seconds), None if value == "NA" else float(value)
