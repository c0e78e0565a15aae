"""Plots of the evidence: criteria by model, p-values by test, and profile likelihoods."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.special import ndtri

from skewkit.fitting.result import model_label
from skewkit.normality.diagnosis import LEVEL
from skewkit.normality.result import NormalityResult
from skewkit.reporting.plots import style
from skewkit.reporting.plots.column import quantile_plot
from skewkit.reporting.plots.joint import chi_square_plot
from skewkit.reporting.plots.panels import Panel
from skewkit.reporting.plots.style import BAND, BAR, BLUE, GREY, RED

_MOST_MODELS = 12


def criteria(comparison: Any, ax: Axes) -> None:
    """How far each model lies behind the best."""
    ranked = comparison.table.dropna(subset="difference")
    behind = ranked["difference"].to_numpy()[:_MOST_MODELS]
    places = style.name_rows(ax, list(ranked.index[:_MOST_MODELS]))
    ax.hlines(places, 0, behind, color=BAR, lw=1.5)
    if comparison.criterion == "loo":
        close = np.maximum(1, 2 * ranked["stderr"].to_numpy()[:_MOST_MODELS])
        measure = "Leave-one-out score below the best"
    else:
        close, measure = np.full(len(behind), 2), f"{comparison.criterion.upper()} above the best"
    ax.barh(places, close, 1, color=BAND, lw=0, zorder=0, label="as good as the best")
    ax.scatter(behind, places, 28, np.where(behind < close, BLUE, GREY), zorder=3, clip_on=False)
    some = f"Best {len(behind)} of {len(ranked)} models" if len(ranked) > len(behind) else "Models"
    style.label(ax, measure, "Model", some)
    style.legend(ax, "upper right")


def tests(result: NormalityResult, ax: Axes) -> None:
    """Each test's p-value, and that of the verdict."""
    simulated = not np.isnan(result.p_value)
    column = result.table["p_value" if simulated else "asymptotic_p_value"].dropna()
    found = ({"all together": result.p_value} if simulated else {}) | column.to_dict()
    _p_values(ax, found)
    style.label(ax, "p-value (left of the line: not normal)", "Test", "Tests of normality")


def goodness(result: Any, ax: Axes) -> None:
    _p_values(ax, {model_label(result.family, result.components): result.p_value})
    style.label(ax, "p-value (left of the line: a bad fit)", "Model", "Goodness of fit")


def _p_values(ax: Axes, found: dict[Any, float]) -> None:
    p_values = np.maximum(list(found.values()), 1e-12)
    places = style.name_rows(ax, list(found))
    ax.hlines(places, p_values, 1, color=BAR, lw=1.5)
    ax.axvline(LEVEL, color=RED, lw=1, ls="--")
    ax.scatter(p_values, places, 28, np.where(p_values <= LEVEL, RED, GREY), zorder=3)
    lowest = p_values.min(initial=0.001) / 1.5
    style.use_logs(ax, "x", lowest, 1)
    ax.set_xlim(lowest, 1.3)


def profile(result: Any, ax: Axes) -> None:
    """The fall in log-likelihood as one parameter is held at other values."""
    finite = np.isfinite(result.values)
    x, fall, level = result.values[finite], -result.deviance[finite] / 2, f"{100 * result.level:g}%"
    if len(x) and x[0] > 0 and x[-1] > 30 * x[0]:
        style.use_logs(ax, "x", x[0], x[-1])
    ends = np.clip([result.lower, result.upper], x.min(initial=np.inf), x.max(initial=-np.inf))
    ax.axvspan(*ends, color=BAND, lw=0, label=f"{level} interval")
    ax.axhline(-result.cutoff / 2, color=GREY, lw=0.8, ls="--")
    ax.plot(x, fall, color=BLUE, lw=2)
    ax.plot(result.estimate, 0, "o", color=BLUE, label="estimate")
    style.label(ax, result.name, "Log-likelihood less its maximum", "Profile likelihood")
    style.legend(ax, "lower center")


def kappa_profile(table: Any, ax: Axes) -> None:
    heights = table["loglik"].to_numpy()
    shown = np.flatnonzero(heights >= min(heights[0], heights.max() - 20)).max() + 2
    ax.plot(table.index[:shown], heights[:shown], color=BLUE, lw=2)
    ax.plot(table["loglik"].idxmax(), heights.max(), "o", color=BLUE)
    style.label(ax, "kappa", "Log-likelihood", "Profile likelihood")


def estimates(result: Any) -> list[Panel]:
    """Each quantity with its interval: by model, if it is an average over models."""
    title = f"Estimate and {100 * result.level:g}% interval"
    if not hasattr(result, "models"):
        rows = dict(zip(result.quantities, result.numbers(), strict=True))
        return [partial(_intervals, rows, ("Value", "Quantity", title), len(rows))]
    answers = {"average": result} | {
        f"{name}, {result.weights[name]:.0%}": each
        for name, each in list(result.models.items())[:8]
    }
    return [
        partial(
            _intervals,
            {name: each.numbers()[index] for name, each in answers.items()},
            (quantity, "Model and its weight", title),
            1,
        )
        for index, quantity in enumerate(result.quantities)
    ]


def _intervals(rows: dict[str, Any], labels: tuple[str, str, str], main: int, ax: Axes) -> None:
    estimate, _, lower, upper = np.transpose(list(rows.values()))
    places = style.name_rows(ax, list(rows))
    colours = np.where(places < main, BLUE, GREY)
    ax.scatter(estimate, places, 28, colours, zorder=3)
    known = np.concatenate([estimate, lower, upper])
    low, high = known[np.isfinite(known)].min(), known[np.isfinite(known)].max()
    ax.hlines(places, lower.clip(low, high), upper.clip(low, high), color=colours, lw=1.5)
    for ends, edge, arrow in (lower, low, "<"), (upper, high, ">"):
        unbounded = places[np.isinf(ends)]
        ax.plot(np.full(len(unbounded), edge), unbounded, arrow, color=GREY)
    style.label(ax, *labels)


def normal_qq(result: NormalityResult, index: int, ax: Axes) -> None:
    ranks, values = result.order_statistics[[0, 2 + index]]
    quantile_plot(ax, values, (ranks - 0.5) / ranks[-1], ranks[-1], ndtri)
    title = style.sampled("Normal Q-Q plot", ranks[-1], result.n_obs)
    style.label(ax, "Expected if normal", f"{result.names[index]}, standardised", title)


def normal_distances(result: NormalityResult, ax: Axes) -> None:
    ranks, squares = result.order_statistics[:2]
    chi_square_plot(ax, squares, (ranks - 0.5) / ranks[-1], ranks[-1], len(result.names))
    ax.title.set_text(style.sampled(ax.get_title(), ranks[-1], result.n_obs))
