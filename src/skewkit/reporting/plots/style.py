"""The colours, labels and axes that every plot shares."""

from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import AutoLocator, FuncFormatter, LogLocator, NullLocator

from skewkit.core.arrays import Array
from skewkit.core.text import counted, printable

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
BLUE, RED = "#0072b2", "#d55e00"
SERIES = ("#e69f00", "#009e73", "#cc79a7", "#56b4e9", RED, BLUE)
MARKERS = "os^Dv<"
INK, GREY, BAR, BAND = "#22303c", "#66737f", "#cdd6de", "#d6e8f4"

#: For figures of our own. A user's axes keep their style.
THEME: Any = {
    "font.size": 9.5,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "axes.formatter.limits": (-4, 7),
    "axes.formatter.offset_threshold": 6,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelsize": 8.5,
    "ytick.labelsize": 8.5,
    "svg.hashsalt": "skewkit",
}
#: Users' names are never read as mathematics.
LITERAL: Any = {"parse_math": False, "usetex": False}


def shortened(name: object, most: int = 48) -> str:
    text = printable(name)
    return text if len(text) <= most else f"{text[: most - 13]}…{text[-12:]}"


def label(ax: Axes, x: str, y: str, title: str) -> None:
    for axis in ax.xaxis, ax.yaxis:
        if isinstance(locator := axis.get_major_locator(), AutoLocator):
            locator.set_params(nbins=6 if axis is ax.xaxis else 5)
    ax.set_xlabel(shortened(x), **LITERAL)
    ax.set_ylabel(shortened(y), **LITERAL)
    ax.set_title(shortened(title, 44), y=1.0, **LITERAL)


def legend(ax: Axes, place: str = "best") -> None:
    box = ax.legend(loc=place, fontsize=8, handlelength=1.4, edgecolor="none", framealpha=0.7)  # type: ignore[call-overload]
    for text in box.get_texts():
        text.set(**LITERAL)


def name_rows(ax: Axes, names: list[str]) -> Array:
    """Put names down the vertical axis, and return their positions."""
    places = np.arange(len(names))
    wrapped = [fill(shortened(name, 60), 30, break_on_hyphens=False) for name in names]
    ax.set_yticks(places, wrapped, color=INK, **LITERAL)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0, pad=6)
    return places


def use_logs(ax: Axes, which: str, low: float, high: float) -> None:
    """Give the axes named in `which` a log scale with ordinary numbers on it."""
    for name in which:
        ax.set(**{f"{name}scale": "log"})
        axis = getattr(ax, f"{name}axis")
        few = np.log10(high) - np.log10(low) < 2.5
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if few else (1,), numticks=7))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axis.set_minor_locator(NullLocator())


def dots(ax: Axes, x: Array, y: Array, colour: str = INK, **style: Any) -> None:
    """Points, which get smaller and fainter as they get more numerous."""
    size, alpha = np.interp(len(x), [100, 3000], [3.6, 1.8]), 0.7 if len(x) < 500 else 0.45
    defaults: Any = {
        "marker": "o",
        "ms": size,
        "alpha": alpha,
        "mew": 0,
        "rasterized": len(x) > 500,
    }
    ax.plot(x, y, ls="", color=colour, **defaults | style)


def some_rows(values: Array, most: int = 4000) -> Array:
    """Positions of a seeded sample of (rows, columns), with the extremes of each column."""
    if len(values) <= most:
        return np.arange(len(values))
    drawn = np.random.default_rng(0).choice(len(values), most, replace=False)
    return np.unique(np.concatenate([drawn, values.argmin(axis=0), values.argmax(axis=0)]))


def off_scale(name: str, count: Any) -> str:
    """An axis's label, which owns up to the gross outliers that are not drawn."""
    return f"{shortened(name, 22)} ({counted(count, 'value')} off the scale)" if count else name


def sampled(title: str, shown: int, rows: int) -> str:
    """A title that says when only some of the rows are drawn."""
    return title if shown == rows else f"{title} ({100 * shown / rows:.2g}% of rows)"
