"""Results are the same on any number of threads, from several at once, and after a fork."""

import json
import multiprocessing
import os
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info

import skewkit as sk
from skewkit.numerics import blas, threads

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(RNG.random((20_000, 2)), columns=["x", "y"])
TABLE["z"] = np.sin(5 * TABLE.x) + sk.SkewT(scale=0.3, shape=3, df=6).rvs(20_000, RNG)
TABLE["seen"] = sk.Censored(TABLE.z.mask(TABLE.z < 0.9, -np.inf), TABLE.z.clip(0.9)).to_series()
SITES = TABLE[:3000]

# Each is large enough to be shared between threads.
CALLS = {
    "fit": lambda: sk.fit(TABLE.z, "skew-t", 2),
    "columns": lambda: sk.fit(SITES[["x", "y", "z"]], "skew-t", 2, starts=16),
    "goodness": lambda: sk.fit(TABLE.z, "t").goodness_of_fit(replicates=19, rows=20_000),
    "ml": lambda: sk.regress("seen ~ x", TABLE, "skew-t"),
    "process": lambda: sk.fit_process(SITES[["x", "y"]], SITES.z, "exponential", "none"),
    "normality": lambda: sk.check_normality(TABLE[["x", "z"]][:500], replicates=199),
}


def answer(name):
    result = sk.regress("z ~ x", TABLE) if name == "bayes" else CALLS[name]()
    return json.dumps(result.to_dict())


def answers():
    return [answer(name) for name in NAMES]


NAMES = [*CALLS, "bayes"]


@pytest.fixture(scope="module")
def use_threads():
    def forget():
        threads.thread_count.cache_clear()
        threads._pool.cache_clear()

    def use(count):
        patch.setenv("SKEWKIT_THREADS", str(count))
        forget()

    with pytest.MonkeyPatch.context() as patch:
        yield use
    forget()


@pytest.fixture(scope="module")
def expected(use_threads):
    use_threads(1)
    found = answers()
    use_threads(3)
    return found


@pytest.mark.parametrize("name", CALLS)
def test_the_number_of_threads_changes_nothing(expected, name):
    threads._pool.cache_clear()
    assert answer(name) == expected[NAMES.index(name)]
    assert threads._pool.cache_info().currsize, "The call was too small to use threads."


def test_calls_from_several_threads_at_once(expected):
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(answer, [name for name in NAMES for _ in range(2)]))
    assert found[::2] == found[1::2] == expected


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_calls_after_a_fork(expected):
    answer("fit")  # The parent's pool has threads, which the child will lack.
    with ThreadPoolExecutor(1) as other:  # As if it were just entering a call.
        other.submit(blas._lock.current.acquire).result()
        pool = multiprocessing.get_context("fork").Pool(1)
        other.submit(blas._lock.current.release).result()
    with pool:
        assert pool.apply_async(answers).get(timeout=300) == expected


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


@pytest.mark.parametrize("first_out", [0, 1])
def test_blas_is_held_until_the_last_of_overlapping_calls_ends(first_out):
    before = blas_threads()
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        calls = [(pool, blas.single_threaded_blas()) for pool in (one, other)]
        for pool, hold in calls:
            pool.submit(hold.__enter__).result()
        for pool, hold in calls[first_out], calls[1 - first_out]:
            assert pool.submit(blas_threads).result() == {1}
            pool.submit(hold.__exit__, None, None, None).result()
        assert blas_threads() == before
        with blas.single_threaded_blas():
            assert blas_threads() == {1}


def test_a_blas_that_is_loaded_after_the_first_call_is_held_too():
    script = """
import numpy, threadpoolctl
from skewkit.numerics.blas import single_threaded_blas
with single_threaded_blas():
    import scipy.linalg
with single_threaded_blas():
    assert {each["num_threads"] for each in threadpoolctl.threadpool_info()} == {1}
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_an_interruption_stops_the_items_that_have_not_begun(use_threads):
    use_threads(3)
    begun, interrupted, caller = [], threading.Event(), threading.current_thread()

    def work(item):
        begun.append(item)
        if threading.current_thread() is caller:
            raise KeyboardInterrupt
        interrupted.wait()

    with pytest.raises(KeyboardInterrupt):
        threads.in_parallel(work, range(100))
    interrupted.set()
    threads._pool().shutdown()
    threads._pool.cache_clear()
    assert len(begun) <= 3


def test_overlapping_calls_leave_the_settings_of_the_process_alone(tmp_path):
    TABLE[["x", "y"]].to_csv(tmp_path / "data.csv")
    report = sk.analyze(TABLE.x[:30])

    def use(number):
        sk.read_table(tmp_path / "data.csv")
        report.to_html(tmp_path / f"{number}.html")
        return (tmp_path / f"{number}.html").read_bytes()

    alone = use(0)
    before = list(warnings.filters), matplotlib.rcParams["font.size"]
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(use, range(8))) == {alone}
    assert (warnings.filters, matplotlib.rcParams["font.size"]) == before
