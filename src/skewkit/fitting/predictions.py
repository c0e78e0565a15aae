"""A batch of predictive laws as columns of numbers."""

import math
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError, require_level
from skewkit.distributions.base import Univariate


def highest_mode(law: Univariate) -> Array:
    modes = law.modes()
    if len(modes) == 1:
        return modes[0]
    heights = law.logpdf(np.where(np.isnan(modes), modes[0], modes))
    return np.take_along_axis(modes, np.argmax(heights, axis=0)[None], axis=0)[0]


def summarised(
    law: Univariate, level: float = 0.95, limit: float | None = None, *, mode: bool = False
) -> dict[str, Any]:
    """`median`, `mean`, perhaps `mode`, `sd`, `lower`, `upper`, and a limit's `exceedance`."""
    if limit is not None and math.isnan(limit):
        raise DataError("The limit to exceed must be a number, not nan.")
    lower, upper = law.interval(require_level(level))
    columns = {"median": law.median(), "mean": law.mean()}
    columns |= {"mode": highest_mode(law)} if mode else {}
    columns |= {"sd": law.std(), "lower": lower, "upper": upper}
    return columns | ({} if limit is None else {"exceedance": law.sf(limit)})
