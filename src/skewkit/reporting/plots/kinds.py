"""Which plots each result has. The first kind of each is its default."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from skewkit.core.errors import DataError, require_integer
from skewkit.core.groups import Groups
from skewkit.core.observations import Observations
from skewkit.distributions.base import Distribution, Multivariate, elements_of
from skewkit.fitting.comparison import Comparison
from skewkit.fitting.result import Fit, model_label
from skewkit.normality.result import NormalityResult
from skewkit.reporting.analysis import Analysis
from skewkit.reporting.empirical import Empirical
from skewkit.reporting.plots import evidence, process, regression, style
from skewkit.reporting.plots.column import Column
from skewkit.reporting.plots.groups import side_by_side
from skewkit.reporting.plots.joint import Joint
from skewkit.reporting.plots.panels import Kinds, Names, Panel, chosen, panels_of
from skewkit.reporting.report import GroupedReport, Report


def kinds_of(result: Any) -> Kinds:
    match result:
        case Distribution() if result.batch_shape:
            return {"intervals": lambda: [partial(_intervals, result)]}
        case Distribution():
            names = ("x",) if result.dim == 1 else tuple(f"x{k}" for k in range(result.dim))
            return _law(result, names, getattr(result, "family", "mixture"), None)
        case Fit():
            return _fit(result)
        case Comparison():
            return _ranking(result)
        case NormalityResult():
            return _normality(result)
        case Analysis():
            tested = kinds_of(result.normality) if result.normality else {}
            tests = {"tests": tested["tests"]} if tested else {}
            return kinds_of(result.best) | kinds_of(result.comparison) | tests
        case Report():
            return _report(result)
        case Groups():
            return _groups(result)
    # These go by name, so that drawing a fit does not load every other model.
    match type(result).__name__:
        case "Profile":
            return {"profile": lambda: [partial(evidence.profile, result)]}
        case "Estimate" | "AveragedEstimate":
            return {"intervals": lambda: evidence.estimates(result)}
        case "Goodness":
            return {"test": lambda: [partial(evidence.goodness, result)]}
        case "LikelihoodRatio":
            return _rivals(result.smaller, result.larger)
        case "BayesianRegression" | "MLRegression":
            return regression.kinds(result)
        case "Ranking":
            return _ranking(result)
        case "Process":
            return process.kinds(result)
        case "Prediction" if type(result.model).__name__ == "Process":
            return process.prediction_kinds(result)
        case "Prediction" if "median" in result.table:
            return {"intervals": lambda: [partial(_predicted, result)]}
        case "Prediction":
            return kinds_of(result.model)
        case "Validation":
            return {"validation": lambda: [partial(process.validation, result)]}
        case "DataFrame" if "loglik" in result and result.index.name == "kappa":
            return {"profile": lambda: [partial(evidence.kappa_profile, result)]}
    raise DataError(f"There is no plot of a {type(result).__name__}; pass a result or a law.")


def _column(law: Any, names: tuple[str, ...], model: str, data: Any, index: int) -> Column:
    margin = law.marginal(index) if isinstance(law, Multivariate) else law
    return Column(margin, names[index], model, data and Empirical(data, index, margin))


def _law(law: Any, names: tuple[str, ...], model: str, data: Observations | None) -> Kinds:
    def each(*methods: str) -> Callable[..., list[Panel]]:
        def panels(columns: Names = None) -> list[Panel]:
            picked = (_column(law, names, model, data, k) for k in chosen(columns, names))
            return [getattr(column, method) for column in picked for method in methods]

        return panels

    def contours(columns: Names = None, pairs: int = 15) -> list[Panel]:
        if len(picked := list(dict.fromkeys(chosen(columns, names)))) < 2:
            raise DataError("Contours need at least two columns.")
        return joint.pairs(picked, require_integer("pairs", pairs, 1))

    joint = Joint(law, names, data)
    kinds: Kinds = {"contours": contours} if len(names) > 1 else {}
    kinds |= {name: each(name) for name in ("density", "qq", "tail", "hazard")}
    if not data:
        del kinds["qq"]
    elif len(names) > 1:
        kinds["chi-square"] = lambda: [joint.chi_square]
    return kinds


def _ranking(result: Any) -> Kinds:
    return {"criteria": lambda: [partial(evidence.criteria, result)], **kinds_of(result.best)}


def _fit(fit: Fit) -> Kinds:
    def profiles(parameters: Names = None) -> list[Panel]:
        rows = [row for row in fit.estimates.rows if parameters or not np.isnan(row[2])]
        names = [row[0] for row in rows]
        if not names:
            raise DataError("No parameter has a standard error; name one in `parameters`.")
        picked = [names[index] for index in chosen(parameters, names, "parameter")]
        return [partial(_profile, fit, name) for name in picked]

    model = model_label(fit.family, fit.components)
    return _law(fit.dist, fit.columns, model, fit.observations) | {"profile": profiles}


def _profile(fit: Fit, name: str, ax: Axes) -> None:
    evidence.profile(fit.profile(name), ax)


def _rivals(smaller: Fit, larger: Fit) -> Kinds:
    """The default plots of two models, side by side."""

    def panels() -> list[Panel]:
        titles = "Smaller model", "Larger model"
        pairs = zip(*(panels_of(_fit(fit), None, {}) for fit in (smaller, larger)), strict=True)
        return [
            partial(_titled, *each) for pair in pairs for each in zip(titles, pair, strict=True)
        ]

    return {"models": panels}


def _intervals(law: Any, ax: Axes) -> None:
    """A batch of laws, such as a prediction: each one's median and 95% interval."""
    if law.dim > 1:
        raise DataError("Plot a batch of multivariate laws one column at a time, with `marginal`.")
    count = int(np.prod(law.batch_shape))
    kept = _some_rows(count)
    some = elements_of(law, kept)
    _bars(ax, kept, count, some.median(), some.interval(0.95), 0.95)


def _predicted(result: Any, ax: Axes) -> None:
    some = result.table.iloc[_some_rows(len(result.table))]
    limits = some["lower"], some["upper"]
    _bars(ax, some.index + 1, len(result.table), some["median"].to_numpy(), limits, result.level)


def _some_rows(count: int) -> Any:
    return np.unique(np.linspace(0, count - 1, min(count, 500)).round().astype(int))


def _bars(ax: Axes, rows: Any, count: int, median: Any, limits: Any, level: float) -> None:
    ax.vlines(rows, *limits, color=style.BAR, lw=2)
    style.dots(ax, np.asarray(rows), median, style.BLUE)
    ax.locator_params(axis="x", integer=True)
    title = f"Median and {100 * level:g}% interval"
    style.label(ax, "Row", "Value", style.sampled(title, len(rows), count))


def _normality(result: NormalityResult) -> Kinds:
    def qq(columns: Names = None) -> list[Panel]:
        return [partial(evidence.normal_qq, result, k) for k in chosen(columns, result.names)]

    tests, distances = partial(evidence.tests, result), partial(evidence.normal_distances, result)
    return {
        "summary": lambda: [qq()[0] if len(result.names) == 1 else distances, tests],
        "qq": qq,
        "chi-square": lambda: [distances],
        "tests": lambda: [tests],
    }


def _titled(title: str, panel: Panel, ax: Axes) -> None:
    panel(ax)
    ax.title.set_text(style.shortened(title, 44))


def _report(report: Report) -> Kinds:
    parts = {name: kinds_of(analysis) for name, analysis in report.columns.items()}

    def panels(kind: str, columns: Names = None) -> list[Panel]:
        names = [list(parts)[index] for index in chosen(columns, parts)]
        return [partial(_titled, n, parts[n][kind]()[0]) for n in names if kind in parts[n]]

    kinds: Kinds = {kind: partial(panels, kind) for each in parts.values() for kind in each}
    del kinds["profile"]  # Its panels go by parameter, not by column.
    together = kinds_of(report.joint) if report.joint else {}
    return kinds | {kind: together[kind] for kind in ("contours", "chi-square") if together}


def _groups(groups: Groups) -> Kinds:
    parts = {label: kinds_of(result) for label, result in groups.items()}

    def panels(kind: str, columns: Names = None) -> list[Panel]:
        options = {} if columns is None else {"columns": columns}
        return [
            partial(_titled, f"{groups.by} = {label}", panel)
            for label, kinds in parts.items()
            if kind in kinds
            for panel in panels_of(kinds, kind, options)
        ]

    first: Kinds = {}
    if isinstance(groups, GroupedReport):
        fitted = [
            {label: Column(part.best.dist, name, label) for label, part in each.items()}
            for name, each in groups.by_column().items()
        ]
        first["groups"] = lambda columns=None: [
            partial(side_by_side, groups.by, fitted[index])
            for index in chosen(columns, groups.by_column())
        ]
    return first | {kind: partial(panels, kind) for each in parts.values() for kind in each}
