"""A costly smooth function, replaced by Chebyshev series on panels."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from skewkit.core.arrays import Array

_TERMS = 16
_NODES = chebyshev.chebpts1(_TERMS)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_NODES, _TERMS - 1)).T
_UNDERFLOW = 750.0


class LogTable(NamedTuple):
    """A table of the log of something. It holds the asinh of that, which is tame in any tail."""

    edges: Array
    series: Array  # (terms, panels)
    resolved: Array  # Whether each panel met the tolerance.

    @classmethod
    def of(
        cls, function: Callable[[Array], Array], edges: Array, tolerance: float, halvings: int
    ) -> "LogTable":
        """Halve the panels between `edges`, but not those where exp(function) is out of range."""
        low, size = edges[:-1], np.diff(edges)
        finished = []
        for left in range(halvings, -1, -1):
            logs = function(low[:, None] + size[:, None] * (1 + _NODES) / 2)
            series = np.arcsinh(logs) @ _TO_SERIES
            resolved = abs(series[:, -2:]).sum(axis=1) <= tolerance
            again = ~resolved & (abs(logs).min(axis=1) < _UNDERFLOW) & (left > 0)
            finished.append((low[~again], series[~again], resolved[~again]))
            if not again.any():
                break
            low, size = low[again], size[again] / 2
            low, size = np.append(low, low + size), np.tile(size, 2)
        low, series, resolved = map(np.concatenate, zip(*finished, strict=True))
        order = np.argsort(low)
        return cls(np.append(low[order], edges[-1]), series[order].T.copy(), resolved[order])

    def at(self, u: Array) -> tuple[Array, Array]:
        """The function's values, and whether each is within the table and its tolerance."""
        panel = np.searchsorted(self.edges[1:-1], u)
        x = 2 * (u - self.edges[panel]) / np.diff(self.edges)[panel] - 1
        twice, later, latest = 2 * x, 0.0, 0.0
        for terms in self.series[:0:-1]:  # Clenshaw's recurrence
            later, latest = terms[panel] + twice * later - latest, later
        values = np.sinh(self.series[0][panel] + x * later - latest)
        return values, self.resolved[panel] & (abs(x) <= 1)
