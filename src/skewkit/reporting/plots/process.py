"""Plots of a process: its variogram, forecasts, maps and validation."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.distributions.parameters import as_numbers
from skewkit.reporting.plots import style
from skewkit.reporting.plots.panels import Kinds, Panel
from skewkit.reporting.plots.style import BAR, BLUE, INK

_FAN = (0.95, 0.8, 0.5)
_LAYERS = ("median", "uncertainty", "exceedance")
_MOST_TIMES = 2000


def kinds(process: Any) -> Kinds:
    """The plots of a process. Those of its predictions go by default over a grid or the future."""

    def rows(new: Any, default: Any) -> Any:
        if new is None and process.covariates:
            raise DataError("This process has covariates, so give the rows to predict as `new`.")
        inputs = process.field.data.inputs
        return inputs.frame(inputs.read(default() if new is None else new, None))

    def forecast(steps: int | None = None, new: Any = None) -> list[Panel]:
        table = rows(new, lambda: process.future(steps))
        law = process.predict(table)
        bands = {level: law.interval(level) for level in _FAN}
        return [partial(_fan, process, table, law.median(), bands)]

    def maps(shown: tuple[str, ...], limit: Any = None, new: Any = None, size: int = 100) -> Any:
        if limit is None and shown == ("exceedance",):
            raise DataError("A map of exceedance needs a limit, as in limit=50.")
        table = rows(new, lambda: process.grid(size))
        law = process.predict(table)
        table["lower"], table["upper"] = law.interval(0.95)
        table["median"] = law.median()
        if limit is not None:
            if np.ndim(limit := as_numbers(limit, "limit")) or np.isnan(limit):
                raise DataError("limit must be one number.")
            table["exceedance"] = law.sf(limit)
        return _maps(process, table, 0.95, limit, shown)

    variogram: Kinds = {"variogram": lambda bins=15: [partial(_variogram, process, bins)]}
    layers = {"maps": _LAYERS} | {name: (name,) for name in _LAYERS}
    own: dict[int, Kinds] = {
        1: {"forecast": forecast},
        2: {kind: partial(maps, shown) for kind, shown in layers.items()},
    }
    predicted = own.get(len(process.coordinates), {})
    return variogram | predicted if process.covariates else predicted | variogram


def prediction_kinds(result: Any) -> Kinds:
    """The plots of the table that a command predicted."""
    process, table = result.model, result.table
    band = {result.level: (table["lower"], table["upper"])}
    own: dict[int, Kinds] = {
        1: {"forecast": lambda: [partial(_fan, process, table, table["median"], band)]},
        2: {"maps": lambda: _maps(process, table, result.level, result.limit, _LAYERS)},
    }
    return own.get(len(process.coordinates), {}) | {"variogram": kinds(process)["variogram"]}


def _variogram(process: Any, bins: int, ax: Axes) -> None:
    table = process.variogram(bins)
    sizes = 10 + 50 * table["pairs"] / table["pairs"].max()
    ax.scatter(table["distance"], table["empirical"], sizes, INK, alpha=0.7, lw=0, label="data")
    ax.plot(table["distance"], table["fitted"], color=BLUE, lw=2, label=process.kernel)
    ax.set(xlim=(0, None), ylim=(0, None))
    dated = process.data[process.coordinates[0]].dtype.kind == "M"
    warped = "" if process.warp == "none" else f", {process.warp} warp"
    title = f"Variogram of {process.response}"
    height = "Share of the variance" if "sd" in process.params.index else "Semivariance"
    style.label(ax, "Days apart" if dated else "Distance", height + warped, title)
    style.legend(ax, "lower right")


def _fan(process: Any, table: Any, median: Any, bands: dict[float, Any], ax: Axes) -> None:
    (name,) = process.coordinates
    order = np.argsort(table[name].to_numpy())
    order = order[np.unique(np.linspace(0, len(order) - 1, _MOST_TIMES).round().astype(int))]
    times, past = table[name].iloc[order], process.data.sort_values(name)
    # The data from a while before the forecast is enough to set it in its place.
    start = past[name].searchsorted(times.iloc[0])
    past = past.iloc[max(0, start - max(60, 3 * len(table))) :]
    shown = past.iloc[np.sort(style.some_rows(past[[process.response]].to_numpy()))]
    for level, (low, high) in bands.items():
        ends = np.asarray(low)[order], np.asarray(high)[order]
        shade: Any = {"color": BLUE, "alpha": 0.55 - 0.4 * level, "label": f"{level:.0%}"}
        if len(times) > 1:
            ax.fill_between(times, *ends, lw=0, **shade)
        else:
            ax.vlines(times, *ends, lw=8, **shade)
    ax.plot(shown[name], shown[process.response], color=BAR, lw=0.8, zorder=1)
    style.dots(ax, shown[name], shown[process.response], label="data")
    marker = "o" if len(times) == 1 else ""
    ax.plot(times, np.asarray(median)[order], color=BLUE, lw=2, marker=marker, label="median")
    if times.dtype.kind == "M":
        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
    style.label(ax, name, process.response, style.sampled("Forecast", len(shown), len(past)))
    style.legend(ax, "upper left")


def _maps(
    process: Any, table: Any, level: float, limit: Any, shown: tuple[str, ...]
) -> list[Panel]:
    name, width = process.response, table["upper"] - table["lower"]
    layers = {
        "median": (table["median"], f"Median of {name}", {"cmap": "viridis"}),
        "uncertainty": (width, f"Width of the {level:.0%} interval", {"cmap": "cividis"}),
    }
    if "exceedance" in table:
        scale: Any = {"cmap": "magma_r", "vmin": 0, "vmax": 1}
        layers["exceedance"] = table["exceedance"], f"Chance of {name} above {limit:.10g}", scale
    return [partial(_map, process, table, *layers[key]) for key in shown if key in layers]


def _map(process: Any, table: Any, values: Any, title: str, scale: Any, ax: Axes) -> None:
    """Cells, if the rows lie on a grid; otherwise a point for each."""
    names, values = list(process.coordinates), values.to_numpy()
    x, across = np.unique(table[names[0]], return_inverse=True)
    y, up = np.unique(table[names[1]], return_inverse=True)
    near = _near(process.coords, process.field.data.inputs.read(table, None)[:, :2])
    # Extrapolation is paler, and does not set the scale of colours.
    scale = {"vmin": values[near].min(), "vmax": values[near].max()} | scale
    if min(len(x), len(y)) > 3 and len(x) * len(y) <= 6 * len(table):
        cells, pale = np.full((2, len(y), len(x)), np.nan)
        cells[up, across], pale[up[~near], across[~near]] = values, 0
        drawn: Any = ax.pcolormesh(x, y, cells, rasterized=True, **scale)
        ax.pcolormesh(x, y, pale, cmap="gray_r", vmin=0, vmax=1, alpha=0.6, rasterized=True)
        if process.n_obs <= 1000:
            sites = process.data
            ax.plot(sites[names[0]], sites[names[1]], "o", ms=2, mfc="white", mec=INK, mew=0.3)
    else:
        rows = style.some_rows(values[:, None], 20_000)
        size = np.interp(len(rows), [100, 20_000], [30, 3])
        places = x[across[rows]], y[up[rows]]
        drawn = ax.scatter(*places, size, values[rows], lw=0, rasterized=True, **scale)
        title, near = style.sampled(title, len(rows), len(table)), np.array(True)
    spans = np.ptp(process.coords, axis=0)
    if x.dtype.kind == y.dtype.kind == "f" and spans.max() < 8 * spans.min():
        ax.set_aspect("equal")
    beyond = "max" if values.max() > scale["vmax"] else "neither"
    bar: Any = ax.figure.colorbar(drawn, ax.inset_axes((1.03, 0, 0.04, 1)), extend=beyond)
    bar.outline.set_visible(False)
    bar.set_label("" if near.all() else "pale: far from any site", fontsize=8)
    style.label(ax, names[0], names[1], title)
    if x.dtype.kind == "f" and abs(x).max() >= 1e4:
        ax.locator_params(axis="x", nbins=3)


def _near(sites: Array, places: Array) -> Array:
    """Whether each place is about as near to a site as the sites are to one another."""
    from scipy.spatial import KDTree

    sites = np.unique(sites[style.some_rows(sites, 20_000)], axis=0)
    spans = np.maximum(np.ptp(sites, axis=0), 1e-300)
    tree = KDTree(sites / spans)
    reach = max(0.08, 2 * np.quantile(tree.query(tree.data, 2)[0][:, 1], 0.9))
    near = tree.query(places / spans, distance_upper_bound=reach)[0] < np.inf
    return near if near.any() else ~near


def validation(result: Any, ax: Axes) -> None:
    """Each value against its prediction, with those outside their intervals marked."""
    table = result.predictions
    table = table.iloc[style.some_rows(table[["median", "observed"]].to_numpy())]
    held = table["observed"].between(table["lower"], table["upper"])
    ends = [table["median"].min(), table["median"].max()]
    ax.plot(ends, ends, color=BLUE, lw=1.4, label="perfect prediction")
    inside, outside = table[held], table[~held]
    within = f"within its {result.level:.0%} interval"
    style.dots(ax, inside["median"], inside["observed"], label=within)
    style.dots(ax, outside["median"], outside["observed"], style.RED, marker="^", label="outside")
    title = style.sampled(f"{result.method.capitalize()} validation", len(table), result.n_obs)
    style.label(ax, "Predicted median", result.response, title)
    style.legend(ax, "upper left")
