"""Large fits and replicates on two threads, against the same on one."""

import os
import subprocess
import sys
from pathlib import Path

from harness import Row

SETUP = """
import numpy as np, skewkit as sk
from harness import timed
def draw(*shape):
    rng = np.random.default_rng(0)
    return sk.SkewT(shape=3, df=6).rvs(shape, rng) + 5 * rng.integers(2, size=shape[:1] + (1,))
"""
#: Each job's data, and a call that returns its answer.
JOBS = {
    "1,000,000 rows, 2 skew-t": ("draw(1_000_000, 1)", "sk.fit(x, 'skew-t', 2).loglik"),
    "200,000 by 5, 2 skew-t": ("draw(200_000, 5)", "sk.fit(x, 'skew-t', 2).loglik"),
    "1,000,000 by 5, 2 skew-t": ("draw(1_000_000, 5)", "sk.fit(x, 'skew-t', 2).loglik"),
    "Normality, 999 replicates, 2,000 by 3": (
        "np.random.default_rng(0).normal(size=(2000, 3))",
        "sk.check_normality(x).p_value",
    ),
    "Goodness of fit, 20,000 by 3": (
        "sk.fit(sk.MultivariateSkewT(shape=[3, 0, 1], df=6).rvs(20_000, 0), 'skew-t')",
        "x.goodness_of_fit(replicates=39, rows=20_000).p_value",
    ),
}


def on_threads(count, data, call):
    code = f"{SETUP}x = {data}\nprint(*timed(lambda: {call}))"
    environment = os.environ | {"SKEWKIT_THREADS": str(count)}
    printed = subprocess.check_output(
        [sys.executable, "-c", code], cwd=Path(__file__).parent, env=environment, text=True
    )
    seconds, answer = printed.split()
    return float(seconds), answer


def rows():
    for job, parts in JOBS.items():
        (two, answer), (one, alone) = (on_threads(count, *parts) for count in (2, 1))
        yield Row(f"{job}, two threads", "skewkit, one thread", two, one, 1.7, answer, alone)
