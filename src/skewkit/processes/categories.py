"""A covariate's categories as codes."""

from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.dates import kind_of
from skewkit.core.errors import DataError
from skewkit.core.text import listed


def levels_of(column: Any) -> tuple[str, ...]:
    """The categories of a column of text or truth values, or of a categorical one."""
    if kind_of(column) not in ("string", "categorical", "boolean"):
        return ()
    labels, missing = _labels(column)
    return tuple(np.unique(labels[~missing]).tolist())


def _labels(column: Any) -> tuple[Array, Array]:
    import pandas as pd

    cells = pd.Series(np.asarray(column, object))
    labels = cells.map(lambda cell: f"{cell:.15g}" if isinstance(cell, float) else str(cell))
    return labels.to_numpy(str), cells.isna().to_numpy()


def as_codes(column: Any, name: str, levels: tuple[str, ...]) -> Array:
    labels, missing = _labels(column)
    if (unknown := ~np.isin(labels, levels) & ~missing).any():
        raise DataError(
            f"Column {name!r} holds {str(labels[unknown][0])[:40]!r}, which the fit did not see; "
            f"it knows {listed(map(repr, levels))}."
        )
    return np.where(missing, np.nan, np.searchsorted(levels, labels))
