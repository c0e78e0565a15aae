"""What both entry points do first: read the data, and turn the seed into random streams."""

from enum import IntEnum
from typing import Any

import numpy as np

from skewkit.core.errors import DataError
from skewkit.core.observations import Observations, observe

MAX_COLUMNS = 100


class Stream(IntEnum):
    TIES = 101
    SUBSAMPLE = 102
    REPLICATES = 103


def generator(seed: int, stream: Stream, part: int = 0) -> np.random.Generator:
    """Random numbers unrelated to the other streams, or to data that was drawn with `seed`."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(int(stream), part)))


def read_rows(data: Any, method: str) -> Observations:
    """The complete rows of the data, which must be exact and unweighted."""
    observed = observe(data)
    observed.require_exact(method)
    if observed.weights is not None:
        raise DataError(f"The rows have weights, which {method} cannot use.")
    if observed.dim > MAX_COLUMNS:
        if observed.dim >= len(observed.values):
            observed.require_spread()
        raise DataError(
            f"The data has {observed.dim:,} columns, and {method} takes at most {MAX_COLUMNS}; "
            "choose some, or check that rows are observations."
        )
    return observed
