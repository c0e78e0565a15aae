"""Tests of normality, against pingouin, copent and R's energy."""

import tempfile
import tracemalloc
from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from harness import Row, run_r, timed

import skewkit as sk


def _normal(rows, columns):
    return np.random.default_rng(0).multivariate_normal(
        np.zeros(columns), 0.5 + 0.5 * np.eye(columns), rows
    )


def _against_python(job, test, package, call, target):
    """One statistic of 5,000 by 5. Our side is a whole call, with column tests and outliers."""
    data = _normal(5000, 5)
    data = (data - data.mean(axis=0)) / data.std(axis=0, ddof=1)
    ours, result = timed(lambda: sk.check_normality(data, test, replicates=0))
    row = Row(job, package, ours, None, target, f"{result.table.statistic[test]:.9f}")
    if find_spec(package):
        peer = import_module(package)
        row.theirs, statistic = timed(lambda: call(peer, data))
        row.their_answer = f"{statistic:.9f}"
    return row


def rows() -> Iterator[Row]:
    yield _against_python(
        "Henze-Zirkler statistic, 5,000 by 5",
        "henze-zirkler",
        "pingouin",
        lambda peer, data: peer.multivariate_normality(data).hz,
        15,
    )
    yield _against_python(
        "Copula-entropy statistic, 5,000 by 5",
        "copula-entropy",
        "copent",
        lambda peer, data: peer.mvnt(data),
        10,
    )

    data = _normal(800, 2)
    small, result = timed(lambda: sk.check_normality(data))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.txt")
        np.savetxt(path, data)
        setup = f'x <- as.matrix(read.table("{path.as_posix()}"))'
        theirs, energy = run_r(["energy"], setup, "mvnorm.etest(x, R = 999)", "result$statistic")
    yield Row(
        "Ten tests of normality, 999 replicates, 800 by 2",
        "R energy, one test",
        small,
        theirs,
        3,
        f"energy {result.table.statistic['energy']:.9f}",
        "" if energy is None else f"energy {energy:.9f}",
    )

    data = _normal(1_000_000, 5)
    large, _ = timed(lambda: sk.check_normality(data))
    tracemalloc.start()
    sk.check_normality(data)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    cost = f"{large / small:.1f} times the 800 by 2 call; {peak / 1e6:.0f} MB allocated"
    yield Row("The same, 1,000,000 by 5", "none fits in memory", large, None, our_answer=cost)
