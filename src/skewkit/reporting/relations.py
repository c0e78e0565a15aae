"""How the columns of a table go together, judged by ranks so that skew and outliers do no harm."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import fdtrc, ndtri

from skewkit.core.arrays import Array
from skewkit.core.results import Table
from skewkit.normality.diagnosis import LEVEL

_MOST_ROWS, _MOST_COLUMNS = 20_000, 200
#: Of a column's variation. It is the square of a correlation of 0.5.
_NOTABLE = 0.25


def correlations(columns: Mapping[str, Array]) -> Table:
    """The pairs whose rank correlation is strong and beyond chance, the strongest first."""
    rows: list[tuple[str, str, float]] = []
    if 1 < len(columns) <= _MOST_COLUMNS:
        frame = pd.DataFrame(columns)
        if len(frame) > _MOST_ROWS:
            frame = frame.sort_values(list(columns)).sample(_MOST_ROWS, random_state=0)
        present = frame.notna().to_numpy(float)
        found = frame.corr("spearman", min_periods=10).to_numpy()
        first, second = np.triu_indices(len(columns), 1)
        chance = -ndtri(LEVEL / 2 / len(first)) / np.sqrt(np.maximum(present.T @ present - 1, 1))
        for i, j in zip(first.tolist(), second.tolist(), strict=True):
            if abs(found[i, j]) >= max(_NOTABLE**0.5, chance[i, j]):
                rows.append((frame.columns[i], frame.columns[j], float(found[i, j])))
    return Table(("column", "other", "correlation"), tuple(sorted(rows, key=lambda r: -abs(r[2]))))


def splits(columns: Mapping[str, Array], categories: Mapping[str, Array]) -> Table:
    """The categories that account for much of a column's variation, the largest share first."""
    rows = []
    for name, values in columns.items() if categories else ():
        present = ~np.isnan(values)
        ranks = pd.Series(values[present]).rank().to_numpy() - (present.sum() + 1) / 2
        for category, codes in categories.items():
            sizes, sums = np.bincount(codes[present]), np.bincount(codes[present], ranks)
            spare, groups = len(ranks) - np.count_nonzero(sizes), np.count_nonzero(sizes)
            if groups < 2 or spare < 10:
                continue
            between = np.sum(sums**2 / np.maximum(sizes, 1)) / (ranks @ ranks)
            share = 1 - (1 - between) * (len(ranks) - 1) / spare
            ratio = between / (groups - 1) / max(1 - between, 1e-12) * spare
            chance = fdtrc(groups - 1, spare, ratio) * len(columns) * len(categories)
            if share >= _NOTABLE and chance < LEVEL:
                rows.append((name, category, float(share)))
    return Table(("column", "by", "share"), tuple(sorted(rows, key=lambda row: -row[2])))
