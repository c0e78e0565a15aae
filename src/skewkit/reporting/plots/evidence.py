"""Plots of the evidence: criteria by model, p-values by test, and profile likelihoods."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.special import ndtri

from skewkit.normality.diagnosis import LEVEL
from skewkit.normality.result import NormalityResult
from skewkit.reporting.plots import style
from skewkit.reporting.plots.column import quantile_plot
from skewkit.reporting.plots.joint import chi_square_plot
from skewkit.reporting.plots.style import BAND, BAR, BLUE, GREY, RED

_MOST_MODELS = 12


def criteria(comparison: Any, ax: Axes) -> None:
    """How far each model lies behind the best."""
    ranked = comparison.table.dropna(subset="difference")
    behind = ranked["difference"].to_numpy()[:_MOST_MODELS]
    places = style.name_rows(ax, list(ranked.index[:_MOST_MODELS]))
    ax.axvspan(0, 2, color=BAND, lw=0, label="as good as the best")
    ax.hlines(places, 0, behind, color=BAR, lw=1.5)
    ax.scatter(behind, places, 28, np.where(behind < 2, BLUE, GREY), zorder=3)
    some = f"Best {len(behind)} of {len(ranked)} models" if len(ranked) > len(behind) else "Models"
    style.label(ax, f"{comparison.criterion.upper()} above the best", "Model", some)
    style.legend(ax, "upper right")


def tests(result: NormalityResult, ax: Axes) -> None:
    """Each test's p-value, and that of the verdict."""
    simulated = not np.isnan(result.p_value)
    column = result.table["p_value" if simulated else "asymptotic_p_value"].dropna()
    found = ({"all together": result.p_value} if simulated else {}) | column.to_dict()
    p_values = np.maximum(list(found.values()), 1e-12)
    places = style.name_rows(ax, list(found))
    ax.hlines(places, p_values, 1, color=BAR, lw=1.5)
    ax.axvline(LEVEL, color=RED, lw=1, ls="--")
    ax.scatter(p_values, places, 28, np.where(p_values <= LEVEL, RED, GREY), zorder=3)
    lowest = p_values.min(initial=0.001) / 1.5
    style.use_logs(ax, "x", lowest, 1)
    ax.set_xlim(lowest, 1.3)
    style.label(ax, "p-value (left of the line: not normal)", "Test", "Tests of normality")


def normal_qq(result: NormalityResult, index: int, ax: Axes) -> None:
    ranks, values = result.order_statistics[[0, 2 + index]]
    quantile_plot(ax, values, (ranks - 0.5) / ranks[-1], ranks[-1], ndtri)
    title = style.sampled("Normal Q-Q plot", ranks[-1], result.n_obs)
    style.label(ax, "Expected if normal", f"{result.names[index]}, standardised", title)


def normal_distances(result: NormalityResult, ax: Axes) -> None:
    ranks, squares = result.order_statistics[:2]
    chi_square_plot(ax, squares, (ranks - 0.5) / ranks[-1], ranks[-1], len(result.names))
    ax.title.set_text(style.sampled(ax.get_title(), ranks[-1], result.n_obs))
