"""One column's fitted laws, group by group."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from skewkit.reporting.plots import style
from skewkit.reporting.plots.column import Column
from skewkit.reporting.plots.style import BAR, BLUE, SERIES

_DASHES = ("-", "--", "-.", ":", "-", "--")
_MOST_RANGES = 16


def side_by_side(by: str, columns: Mapping[str, Column], ax: Axes) -> None:
    """The densities of a few groups, or the medians and ranges of many."""
    name = next(iter(columns.values())).name
    if len(columns) > len(SERIES):
        ranges = {group: each.law.ppf([0.05, 0.5, 0.95]) for group, each in columns.items()}
        ordered = sorted(ranges, key=lambda group: -ranges[group][1])
        kept = np.unique(np.linspace(0, len(ordered) - 1, _MOST_RANGES).round().astype(int))
        shown = [ordered[index] for index in kept]
        low, median, high = np.transpose([ranges[group] for group in shown])
        places = style.name_rows(ax, [style.shortened(group, 18) for group in shown])
        ax.hlines(places, low, high, color=BAR, lw=4)
        ax.plot(median, places, "o", color=BLUE, ms=5)
        some = f" ({len(shown)} of {len(ordered)})" if len(shown) < len(ordered) else ""
        style.label(ax, name, by, f"Median and 90% range{some}")
        return
    for (group, each), colour, dashes in zip(columns.items(), SERIES, _DASHES, strict=False):
        x = Column(each.law, name, each.model).grid()
        curve = each.law.pdf(x)
        ax.fill_between(x, curve, color=colour, alpha=0.15, lw=0)
        # Matplotlib hides a label that starts with an underscore.
        ax.plot(x, curve, color=colour, ls=dashes, lw=2, label=f" {style.shortened(group, 24)}")
    ax.set_ylim(bottom=0)
    style.label(ax, name, "Density", f"Fitted models by {by}")
    style.legend(ax)
