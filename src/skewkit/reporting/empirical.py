"""One column as it was observed: its ranks and its histogram, whatever the weights or censoring."""

from functools import cached_property
from typing import Any

import numpy as np

from skewkit.core.arrays import Array, telling_positions
from skewkit.core.observations import Observations
from skewkit.fitting.samples.ties import find_ties

_MOST_INTERVALS = 1000


class Empirical:
    """A column beside its fitted law.

    A censored row is never a value. It is spread between its bounds as the law expects, which
    changes no rank outside those bounds.

    Attributes:
        exact: The values that are not censored, in order.
        total: The weight of all the rows.
    """

    def __init__(self, observations: Observations, index: int, law: Any) -> None:
        self.law, self.total = law, observations.count
        lower, weights = observations.values[:, index], observations.weights
        upper = observations.ceilings[:, index]
        known = lower == upper
        if weights is None:
            self.exact, weights = np.sort(lower[known]), np.ones(len(lower))
            self._running = np.arange(len(self.exact) + 1.0)
        else:
            order = np.argsort(lower[known])
            self.exact = lower[known][order]
            self._running = np.append(0.0, np.cumsum(weights[known][order]))
        # Complex numbers sort as pairs do.
        pairs = np.column_stack([lower[~known], upper[~known]]).view(complex)[:, 0]
        pairs, kinds = np.unique(pairs, return_inverse=True)
        stride = 1 + len(pairs) // _MOST_INTERVALS
        self._masses = np.bincount(kinds // stride, weights[~known])
        self._bounds = np.array([pairs.real[::stride], pairs.imag[::stride]])
        self.censored = bool(len(pairs))

    def _censored_below(self, x: Array) -> Array:
        if not self.censored:
            return np.zeros(len(x))
        low, high = self.law.cdf(self._bounds)
        shares = (self.law.cdf(x)[:, None] - low) / np.maximum(high - low, 1e-300)
        shares = np.where(x[:, None] >= self._bounds[1], 1, shares.clip(0, 1))
        return shares @ self._masses

    @cached_property
    def _limits(self) -> Array:
        return np.unique(self._bounds[np.isfinite(self._bounds)])

    def ranked(self) -> tuple[Array, Array]:
        """Some exact values, and the share of the data below each. Binned data gives its edges."""
        if not len(self.exact):
            shares = self._censored_below(self._limits) / self.total
            inside = (shares > 1e-12) & (shares < 1 - 1e-12)
            return self._limits[inside], shares[inside]
        kept = telling_positions(len(self.exact))
        values, below = self.exact[kept], (self._running[kept] + self._running[kept + 1]) / 2
        return values, (below + self._censored_below(values)) / self.total

    def extent(self, logs: bool = True) -> tuple[float, float, bool]:
        """The range worth showing, which leaves out gross outliers; and whether it needs logs."""
        seen = np.concatenate([self.exact[[0, -1]] if len(self.exact) else [], self._limits])
        low, high = seen.min(), seen.max()
        if self.censored:  # Leave room for the rows beyond the limits.
            ends = self.law.ppf([0.005, 0.995])
            low = min(low, max(ends[0], self._bounds[0].min()))
            high = max(high, min(ends[1], self._bounds[1].max()))
        first, middle, last = self.law.ppf([0.05, 0.5, 0.95])
        lopsided = last - middle > 8 * (middle - first) and last > 30 * first
        if logs and lopsided and low > 0 and first > 0:
            return max(low, first * (first / last)), min(high, last * (last / first)), True
        reach = 2 * (last - first)
        near = self.exact[(self.exact >= first - reach) & (self.exact <= last + reach)]
        if low < first - reach:
            low = near.min(initial=first)
        if high > last + reach:
            high = near.max(initial=last)
        return low, high, False

    def edges(self, bins: int | None = None, logs: bool = True) -> tuple[Array, bool]:
        """Bin edges, and whether they are even in logs. Each holds as many rounded values."""
        low, high, logged = self.extent(logs)
        bins = bins or int(np.clip(1.8 * np.sqrt(self.total), 6, 70))
        if logged:
            return np.geomspace(low, high * (1 + 1e-12), bins + 1), True
        width = (high - low) / bins * (1 + 1e-9)
        if len(self.exact) > 1 and self.exact[0] < self.exact[-1]:
            step = find_ties(self.exact, None).step
            if 0 < step < high - low:
                width = step * max(1, round(width / step))
                anchor = self.exact[len(self.exact) // 2]
                low = anchor - step * (np.ceil((anchor - low) / step - 1e-6) + 0.5)
        return low + width * np.arange(int((high - low) / width) + 2), False

    def shares(self, edges: Array) -> tuple[Array, Array]:
        """The share of all rows in each bin: those that are exact, and those that are censored."""
        exact = np.diff(self._running[np.searchsorted(self.exact, edges)])
        return exact / self.total, np.diff(self._censored_below(edges)) / self.total
