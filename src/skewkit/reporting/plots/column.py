"""Plots of one column: its law, and any data that the law was fitted to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.special import betaincinv

from skewkit.core.arrays import Array
from skewkit.reporting.empirical import Empirical
from skewkit.reporting.plots import style
from skewkit.reporting.plots.style import BAND, BAR, BLUE, GREY, SERIES
from skewkit.reporting.wording import cluster_name


@dataclass(frozen=True)
class Column:
    """A univariate law, the name of its variable and of the model, and perhaps its data."""

    law: Any
    name: str
    model: str
    data: Empirical | None = None

    def grid(self, edges: Array | None = None, logged: bool = False) -> Array:
        """Points for a curve, close enough to follow the narrowest component."""
        low, high = self._extent() if edges is None else edges[[0, -1]]
        points = [(np.geomspace if logged else np.linspace)(low, high, 240)]
        for part in getattr(self.law, "components", [self.law])[:6]:
            first, last = part.ppf([0.005, 0.995])
            points.append(np.linspace(first, last, 60))
        found = np.unique(np.concatenate(points))
        return found[(found >= low) & (found <= high)]

    def _extent(self) -> tuple[float, float]:
        if self.data:
            return self.data.extent()[:2]
        low, first, last, high = self.law.ppf([0.001, 0.1, 0.9, 0.999])
        return max(low, first - 3 * (last - first)), min(high, last + 3 * (last - first))

    def density(self, ax: Axes) -> None:
        """The histogram, the density and its components."""
        edges, logged = self.data.edges() if self.data else (None, False)
        x = self.grid(edges, logged)
        stretch = x * np.log(10) if logged else 1.0
        curve, name = self.law.pdf(x) * stretch, self.name
        if edges is not None and self.data:
            exact, censored = self.data.shares(edges)
            widths = np.diff(np.log10(edges) if logged else edges)
            tops = (exact + censored) / widths
            ax.stairs(exact / widths, edges, fill=True, color=BAR, label="data")
            if self.data.censored:
                hatched: Any = {"hatch": "////", "fc": "white", "ec": GREY, "lw": 0}
                text = "censored, spread as the model expects"
                ax.stairs(tops, edges, baseline=exact / widths, fill=True, label=text, **hatched)
            ax.vlines(edges[1:-1], 0, np.maximum(tops[1:], tops[:-1]), color="white", lw=0.6)
            outside = np.sum((self.data.exact < edges[0]) | (self.data.exact > edges[-1]))
            name = style.off_scale(name, outside)
            highest = np.clip(curve.max(), tops.max(), 2 * tops.max())
            ax.set_ylim(0, 1.3 * highest)
        else:
            ax.fill_between(x, curve, color=BAND, lw=0)
            ax.set_ylim(bottom=0)
        ax.plot(x, curve, color=BLUE, lw=2, label=self.model)
        if 1 < len(parts := getattr(self.law, "components", ())) <= len(SERIES):
            for index, (part, weight) in enumerate(zip(parts, self.law.weights, strict=True)):
                shown = weight * part.pdf(x) * stretch
                text = f"{cluster_name(index)}, {weight:.0%}"
                ax.fill_between(x, shown, color=SERIES[index], alpha=0.16, lw=0)
                ax.plot(x, shown, color=SERIES[index], lw=1.3, ls="--", zorder=1.9, label=text)
        if logged:
            style.use_logs(ax, "x", x[0], x[-1])
        height = "Density per tenfold step" if logged else "Density"
        style.label(ax, name, height, "Data and fitted model" if self.data else "Density")
        style.legend(ax)

    def qq(self, ax: Axes) -> None:
        """The data's quantiles against the law's."""
        assert self.data
        values, levels = self.data.ranked()
        quantile_plot(ax, values, levels, self.data.total, self.law.ppf)
        if self.data.extent()[2] and len(levels) and self.law.ppf(levels[0] / 50) > 0:
            style.use_logs(ax, "xy", values[0], values[-1])
        left_out = " (censored rows not drawn)" * (self.data.censored and len(self.data.exact) > 0)
        style.label(ax, f"Expected under {self.model}", self.name, f"Q-Q plot{left_out}")

    def tail(self, ax: Axes) -> None:
        """The chance of exceeding each value, on a log scale."""
        rarest = 0.2 / self.data.total if self.data else 1e-4
        x = self.law.isf(np.append(np.linspace(0.99, 0.2, 40), np.geomspace(0.19, rarest, 60)))
        if self.data:
            values, levels = self.data.ranked()
            style.dots(ax, values, 1 - levels, label="data")
        ax.plot(x, self.law.sf(x), color=BLUE, lw=2, label=self.model)
        if self.data and self.data.extent()[2] and x[0] > 0:
            style.use_logs(ax, "x", x[0], x[-1])
        style.use_logs(ax, "y", rarest, 1)
        style.label(ax, self.name, "Chance of a higher value", "Upper tail")
        style.legend(ax, "upper right")

    def hazard(self, ax: Axes) -> None:
        """The density among the values that have come this far."""
        x = self.grid()
        ax.plot(x, self.law.hazard(x), color=BLUE, lw=2, label=self.model)
        ax.set_ylim(bottom=0)
        style.label(ax, self.name, "Hazard rate", "Hazard")
        style.legend(ax)


def quantile_plot(
    ax: Axes, values: Array, levels: Array, count: float, quantile: Callable[[Array], Array]
) -> None:
    """Values against `quantile(levels)`, in the band that holds each 95% of the time."""
    if not len(levels):
        return
    expected = quantile(levels)
    few = np.unique(np.round((len(levels) - 1) * np.sin(np.linspace(0, np.pi / 2, 70)) ** 2))
    line, ranks = expected[few.astype(int)], levels[few.astype(int)] * count + 0.5
    band = quantile(betaincinv(ranks, count + 1 - ranks, [[0.025], [0.975]]))
    ax.plot(line, line, color=BLUE, lw=1.4, label="perfect fit")
    style.dots(ax, expected, values, label="data")
    # The band of a heavy tail is vast, and must not set the scale.
    seen = ax.dataLim.frozen()
    ax.fill_between(line, *band, color=BAND, lw=0, zorder=0, label="95% range of chance")
    ax.dataLim.set(seen)
    style.legend(ax, "upper left")
