"""The list of jobs, and their data, which follows none of skewkit's laws."""

import tempfile
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from skewkit.distributions.registry import family_names, law_for

ALL = (100, 10_000, 1_000_000)
FEWER = (100, 10_000, 100_000)
FEW = (100, 10_000)
WIDE = (2000, 10_000, 1_000_000)  # 100 rows cannot determine a law of 20 columns.
JOINT = [family for family in family_names() if law_for(family, 5)]
MIXING = [
    f"{skew}{tail}"
    for tail in ("normal", "t", "slash", "contaminated-normal")
    for skew in ("", "skew-")
]
FOLDER = tempfile.TemporaryDirectory()


class Job(NamedTuple):
    title: str
    sizes: tuple[int, ...]
    peer: str
    #: The number of rows -> each call's name, with ours and the peer's or None.
    calls: Callable


JOBS = []


def add(title, calls, *arguments, sizes=ALL, peer=""):
    JOBS.append(Job(title, sizes, peer, partial(calls, *arguments)))


def alone(**calls):
    return {name: (call, None) for name, call in calls.items()}


def table(rows, columns=1, groups=1):
    """Positive, skewed, correlated columns, in groups of unequal size."""
    rng = np.random.default_rng(2718)
    values = rng.gamma(5, size=(rows, columns)) + rng.weibull(1.3, (rows, 1))
    values += rng.normal(size=(rows, columns)) ** 2 / 2
    centres = 9 * np.arange(groups)[:, None] * rng.uniform(0.5, 1.5, (groups, columns))
    values += centres[(groups * rng.random(rows) ** 1.4).astype(int)]
    return pd.DataFrame(values, columns=[f"x{k}" for k in range(columns)])


def with_response(rows, columns):
    frame = table(rows, columns)
    errors = np.random.default_rng(1).gumbel(size=rows)
    return frame.assign(y=3 + frame.mean(axis=1) + errors), "y ~ " + " + ".join(frame)


def field(rows, columns):
    rng = np.random.default_rng(3)
    sites = rng.random((rows, columns)) * rows ** (1 / columns)
    waves = sum(np.cos(sites @ way + way[0]) for way in rng.standard_t(3, (12, columns)) / 4)
    return sites, np.exp(waves / 6 + rng.normal(0, 0.15, rows))
