"""Plots of a regression, whether Bayesian or by maximum likelihood."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.special import bdtrik, ndtri

from skewkit.core.arrays import Array, telling_positions
from skewkit.reporting.plots import style
from skewkit.reporting.plots.column import quantile_plot
from skewkit.reporting.plots.panels import Kinds, Names, Panel, chosen
from skewkit.reporting.plots.style import BAND, BAR, BLUE, GREY


def kinds(result: Any) -> Kinds:
    def each(*plots: Any) -> Any:
        def panels(columns: Names = None) -> list[Panel]:
            indices = chosen(columns, result.design.outcomes)
            return [partial(plot, result, index) for index in indices for plot in plots]

        return panels

    def marginals(terms: Names = None) -> list[Panel]:
        curves = result.marginals_fixed | result.marginals_hyperpar
        summaries = [result.summary_fixed, result.summary_hyperpar]
        ends = np.vstack([table[["0.025quant", "0.975quant"]] for table in summaries])
        names = list(curves)
        picked = chosen(terms, names, "term")
        return [partial(_marginal, names[k], curves[names[k]], ends[k]) for k in picked]

    found = {
        "diagnostics": each(_residuals, _pit),
        "residuals": each(_residuals),
        "pit": each(_pit),
        "qq": each(_qq),
    }
    return found | {"marginals": marginals} if result.method == "bayes" else found


def _known(values: Array, index: int) -> Array:
    return values.reshape(len(values), -1)[:, index]


def _residuals(result: Any, index: int, ax: Axes) -> None:
    points = np.column_stack([_known(result.fitted, index), _known(result.residuals, index)])
    exact = points[~np.isnan(points[:, 1])]
    shown = exact[style.some_rows(exact)]
    ax.axhline(0, color=BLUE, lw=1.4)
    style.dots(ax, shown[:, 0], shown[:, 1])
    title = _title(style.sampled("Residuals", len(shown), len(exact)), len(exact) < len(points))
    style.label(ax, f"Fitted {result.design.responses[index]}", "Residual", title)


def _title(title: str, censored: bool) -> str:
    return f"{title} (censored rows not drawn)" if censored else title


def _levels(result: Any, index: int) -> tuple[Array, bool]:
    """Each row's PIT, and whether any is censored. Such a row's is drawn between its bounds."""
    levels, rows = _known(result.pit, index), result.observed
    if rows.upper is None:
        return levels, False
    law = result.predict()
    low, high = law.cdf(rows.values[:, 0]), law.cdf(rows.upper[:, 0])
    return low + (high - low) * np.random.default_rng(0).random(len(low)), True


def _pit(result: Any, index: int, ax: Axes) -> None:
    levels, censored = _levels(result, index)
    bins = int(np.clip(np.sqrt(len(levels)) / 1.5, 4, 20))
    counts, edges = np.histogram(levels, bins, (0, 1))
    low, high = np.ceil(bdtrik([0.025, 0.975], len(levels), 1 / bins))
    ax.stairs(counts, edges, fill=True, color=BAR, label="data")
    ax.vlines(edges, 0, counts.max(), color="white", lw=0.6)
    ax.axhline(len(levels) / bins, color=BLUE, lw=1.4, label="perfect fit")
    ax.hlines([low, high], 0, 1, color=BLUE, lw=0.8, ls="--", label="95% range of chance")
    ax.set(xlim=(0, 1), ylim=(0, 1.4 * max(high, counts.max())))
    title = "PIT, randomised where censored" if censored else "Calibration (PIT)"
    style.label(ax, f"Chance of a lower {result.design.outcomes[index]}", "Rows", title)
    style.legend(ax, "upper right")


def _qq(result: Any, index: int, ax: Axes) -> None:
    levels, censored = _levels(result, index)
    kept = telling_positions(len(levels))
    scores = ndtri(np.sort(levels)[kept].clip(1e-300, 1 - 1e-16))
    quantile_plot(ax, scores, (kept + 0.5) / len(levels), len(levels), ndtri)
    title = "Q-Q plot, randomised where censored" if censored else "Q-Q plot"
    name = result.design.outcomes[index]
    style.label(ax, "Expected if the model is right", f"Normal score of {name}", title)


def _marginal(name: str, curve: Any, ends: Array, ax: Axes) -> None:
    x, density = curve["x"].to_numpy(), curve["density"].to_numpy()
    inside = np.linspace(ends[0], ends[1], 120)
    ax.fill_between(inside, np.interp(inside, x, density), color=BAND, lw=0, label="95% interval")
    ax.plot(x, density, color=BLUE, lw=2)
    reach = 0.6 * (ends[1] - ends[0])
    low, high = max(x.min(), ends[0] - reach), min(x.max(), ends[1] + reach)
    if low < 0 < high:
        ax.axvline(0, color=GREY, lw=0.8, ls=":")
    ax.set(xlim=(low, high), ylim=(0, 1.2 * density.max()))
    style.label(ax, name, "Posterior density", name)
    style.legend(ax)
