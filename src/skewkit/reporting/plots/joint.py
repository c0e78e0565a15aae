"""Plots of several columns at once."""

from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.special import chdtri

from skewkit.core.arrays import Array, telling_positions
from skewkit.core.observations import Observations
from skewkit.normality.samples import standardised, whitened
from skewkit.reporting.plots import style
from skewkit.reporting.plots.column import quantile_plot
from skewkit.reporting.plots.panels import Panel
from skewkit.reporting.plots.style import BLUE, MARKERS, SERIES
from skewkit.reporting.wording import cluster_name

_HELD = np.array([0.95, 0.8, 0.5])
_DRAWS = 4000


@dataclass(frozen=True)
class Joint:
    """A multivariate law, the names of its columns, and perhaps its data."""

    law: Any
    names: tuple[str, ...]
    data: Observations | None = None

    @cached_property
    def _draws(self) -> Array:
        return self.law.rvs(_DRAWS, 0)

    @cached_property
    def _shown(self) -> Array:
        return self.data.values[style.some_rows(self.data.values)] if self.data else self._draws

    @cached_property
    def _clusters(self) -> Array | None:
        mixed = self.data and 1 < len(getattr(self.law, "components", ())) <= len(SERIES)
        return self.law.posterior(self._shown).argmax(axis=1) if mixed else None

    def pairs(self, chosen: list[int], most: int) -> list[Panel]:
        """Each pair of the chosen columns, or the `most` that are most strongly related."""
        pairs = list(combinations(chosen, 2))
        if len(pairs) > most:
            related = np.abs(np.corrcoef(self._shown.argsort(axis=0).argsort(axis=0).T))
            pairs = sorted(pairs, key=lambda pair: -related[pair])[:most]
        return [partial(self._contours, list(pair)) for pair in pairs]

    def _contours(self, pair: list[int], ax: Axes) -> None:
        law, draws, points = self.law.marginal(pair), self._draws[:, pair], self._shown[:, pair]
        # A contour holds the share of the law's draws that have a higher density.
        logs = law.logpdf(draws)
        levels = np.quantile(logs, 1 - _HELD)
        inside = draws[logs >= levels[0]]
        low, high = inside.min(axis=0), inside.max(axis=0)
        x, y = np.linspace(low - 0.08 * (high - low), high + 0.08 * (high - low), 90).T
        heights = law.logpdf(np.stack(np.meshgrid(x, y), axis=-1))
        heights = np.clip(heights, levels[0] - 50, levels[-1] + 50)
        lines = ax.contour(x, y, heights, levels, colors=BLUE, linewidths=[0.6, 1, 1.5])
        lines.set(linestyle="-", zorder=3)
        ax.use_sticky_edges = False
        beyond = (points < low - 2 * (high - low)) | (points > high + 2 * (high - low))
        kept = ~beyond.any(axis=1)
        if self._clusters is not None:
            for index in np.unique(self._clusters[kept]):
                members, name = points[kept & (self._clusters == index)], cluster_name(index)
                style.dots(ax, *members.T, colour=SERIES[index], marker=MARKERS[index], label=name)  # type: ignore[misc]
            style.legend(ax)
        elif self.data:
            style.dots(ax, points[kept, 0], points[kept, 1], style.GREY)
        title = "50, 80 and 95% contours"
        if self.data:
            title = style.sampled(title, len(points), len(self.data.values))
        lost = beyond.sum(axis=0) * bool(self.data)
        across, up = (style.off_scale(self.names[k], n) for k, n in zip(pair, lost, strict=True))
        style.label(ax, across, up, title)

    def chi_square(self, ax: Axes) -> None:
        """Squared Mahalanobis distances against those of normal data."""
        assert self.data
        values, weights = standardised(self.data.values.T)[0], self.data.weights
        if weights is None:
            squares, weights = np.sum(whitened(values) ** 2, axis=0), np.ones(values.shape[1])
        else:
            values = values - np.average(values, axis=1, weights=weights, keepdims=True)
            scatter = (values * weights) @ values.T / weights.sum()
            squares = np.sum(values * np.linalg.solve(scatter, values), axis=0)
        order, kept = squares.argsort(), telling_positions(len(squares))
        levels = (np.cumsum(weights[order]) - weights[order] / 2) / self.data.count
        chi_square_plot(ax, squares[order[kept]], levels[kept], self.data.count, len(values))


def chi_square_plot(ax: Axes, squares: Array, levels: Array, count: float, dim: int) -> None:
    quantile_plot(ax, squares, levels, count, lambda level: chdtri(dim, 1 - level))
    style.label(ax, "Expected if multivariate normal", "Squared distance", "Chi-square Q-Q plot")
