"""A batch of predictive laws as columns of numbers."""

import math
from typing import Any

from skewkit.core.errors import DataError, require_level
from skewkit.distributions.base import Univariate


def summarised(
    law: Univariate, level: float = 0.95, limit: float | None = None, *, mode: bool = False
) -> dict[str, Any]:
    """`median`, `mean`, perhaps `mode`, `sd`, `lower`, `upper`, and a limit's `exceedance`."""
    if limit is not None and math.isnan(limit):
        raise DataError("The limit to exceed must be a number, not nan.")
    lower, upper = law.interval(require_level(level))
    columns = {"median": law.median(), "mean": law.mean()}
    columns |= {"mode": law.mode()} if mode else {}
    columns |= {"sd": law.std(), "lower": lower, "upper": upper}
    return columns | ({} if limit is None else {"exceedance": law.sf(limit)})
