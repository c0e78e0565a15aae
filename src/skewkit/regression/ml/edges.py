"""Intervals for coefficients where skewness ran to infinity.

The penalised law still has a sharp edge, which rests on as many rows as there are terms. The
curvature there says that they pin the coefficients far better than they do.
"""

from dataclasses import replace

import numpy as np

from skewkit.core.results import Table
from skewkit.fitting.likelihood import PENALIZED, Penalty
from skewkit.fitting.search.ascent import Ascent, Peak
from skewkit.fitting.search.information import normal_score, parameter_table

_CUTOFF = normal_score(0.95) ** 2
_STRENGTHS = 1.5 ** np.arange(1, 9)


def widened(ascent: Ascent, peak: Peak, table: Table, count: int) -> Table:
    """The table with its first `count` intervals reaching over fits with blunter edges.

    This approximates their profile likelihood. Stronger penalties lead to those fits, and each
    adds the interval that its own curvature gives for the deviance that it leaves. Each standard
    error becomes the one that gives an interval so wide.
    """
    limits, milder = np.array([row[3:] for row in table.rows[:count]]), peak
    for strength in _STRENGTHS:
        ends = ascent.finite_ends([milder], Penalty(strength))
        if not ends:
            break
        milder = ends[0]
        value = milder.loglik - ascent.likelihood.penalties(milder.point[None], PENALIZED)[0]
        if (left := _CUTOFF - 2 * (peak.value - value)) <= 0:
            break
        curvature = ascent.measure(milder)[0].curvature
        assert curvature
        rows = parameter_table(ascent.likelihood, milder.point, curvature)[0].rows[:count]
        estimate, stderr = np.array([row[1:3] for row in rows]).T
        reach = np.sqrt(min(left, _CUTOFF)) * np.nan_to_num(stderr)
        low, high = limits.T
        np.copyto(low, estimate - reach, where=estimate - reach < low)
        np.copyto(high, estimate + reach, where=estimate + reach > high)
    stderr = np.diff(limits) / (2 * np.sqrt(_CUTOFF))
    cells = np.hstack([stderr, limits]).tolist()
    wider = ((*row[:2], *own) for row, own in zip(table.rows, cells, strict=False))
    return replace(table, rows=(*wider, *table.rows[count:]))
