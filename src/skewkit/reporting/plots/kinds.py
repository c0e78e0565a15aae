"""Which plots each result has. The first kind of each is its default."""

from collections.abc import Callable, Iterable
from functools import partial
from inspect import signature
from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes

from skewkit.core.errors import DataError, require_choice
from skewkit.core.groups import Groups
from skewkit.core.observations import Observations
from skewkit.core.text import listed
from skewkit.distributions.base import Distribution, Multivariate
from skewkit.fitting.comparison import Comparison
from skewkit.fitting.result import Fit, model_label
from skewkit.normality.result import NormalityResult
from skewkit.reporting.empirical import Empirical
from skewkit.reporting.plots import evidence, style
from skewkit.reporting.plots.column import Column
from skewkit.reporting.plots.groups import side_by_side
from skewkit.reporting.plots.joint import Joint
from skewkit.reporting.plots.style import Panel
from skewkit.reporting.report import Analysis, Report

#: Each kind gives its panels. Its arguments are the options that it takes.
Kinds: TypeAlias = dict[str, Callable[..., list[Panel]]]
Names: TypeAlias = str | Iterable[str] | None


def kinds_of(result: Any) -> Kinds:
    match result:
        case Distribution() if result.batch_shape:
            return {"intervals": lambda: [partial(_intervals, result)]}
        case Distribution():
            names = ("x",) if result.dim == 1 else tuple(f"x{k}" for k in range(result.dim))
            return _law(result, names, getattr(result, "family", "mixture"), None)
        case Fit():
            model = model_label(result.family, result.components)
            return _law(result.dist, result.columns, model, result.observations)
        case Comparison():
            return {"criteria": lambda: [partial(evidence.criteria, result)]} | kinds_of(
                result.best
            )
        case NormalityResult():
            return _normality(result)
        case Analysis():
            tested = kinds_of(result.normality) if result.normality else {}
            tests = {"tests": tested["tests"]} if tested else {}
            return kinds_of(result.comparison.best) | kinds_of(result.comparison) | tests
        case Report():
            return _report(result)
        case Groups():
            return _groups(result)
    raise DataError(f"There is no plot of a {type(result).__name__}; pass a result or a law.")


def _chosen(columns: Names, names: Iterable[str]) -> list[int]:
    names = list(names)
    given = names if columns is None else np.ravel(np.array(columns, dtype=object)).tolist()
    if not given:
        raise DataError("The list of columns is empty.")
    return [names.index(require_choice("column", str(name), names)) for name in given]


def _column(law: Any, names: tuple[str, ...], model: str, data: Any, index: int) -> Column:
    margin = law.marginal(index) if isinstance(law, Multivariate) else law
    return Column(margin, names[index], model, data and Empirical(data, index, margin))


def _law(law: Any, names: tuple[str, ...], model: str, data: Observations | None) -> Kinds:
    def each(*methods: str) -> Callable[..., list[Panel]]:
        def panels(columns: Names = None) -> list[Panel]:
            chosen = (_column(law, names, model, data, k) for k in _chosen(columns, names))
            return [getattr(column, method) for column in chosen for method in methods]

        return panels

    def pairs(columns: Names = None) -> list[Panel]:
        if len(chosen := list(dict.fromkeys(_chosen(columns, names)))) < 2:
            raise DataError("Contours need at least two columns.")
        return joint.pairs(chosen)

    joint = Joint(law, names, data)
    kinds: Kinds = {"contours": pairs} if len(names) > 1 else {}
    kinds |= {name: each(name) for name in ("density", "qq", "tail", "hazard")}
    if not data:
        del kinds["qq"]
    elif len(names) > 1:
        kinds["chi-square"] = lambda: [joint.chi_square]
    return kinds


def _intervals(law: Any, ax: Axes) -> None:
    """A batch of laws, such as a prediction: each one's median and 95% interval."""
    if law.dim > 1:
        raise DataError("Plot a batch of multivariate laws one column at a time, with `marginal`.")
    count = int(np.prod(law.batch_shape))
    kept = np.unique(np.linspace(0, count - 1, min(count, 500)).round().astype(int))
    some = law._select(law.batch_shape, kept)
    ax.vlines(kept, *some.interval(0.95), color=style.BAR, lw=2)
    style.dots(ax, kept, some.median(), style.BLUE)
    ax.locator_params(axis="x", integer=True)
    style.label(ax, "Row", "Value", style.sampled("Median and 95% interval", len(kept), count))


def _normality(result: NormalityResult) -> Kinds:
    def qq(columns: Names = None) -> list[Panel]:
        return [partial(evidence.normal_qq, result, k) for k in _chosen(columns, result.names)]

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
        names = [list(parts)[index] for index in _chosen(columns, parts)]
        return [partial(_titled, n, parts[n][kind]()[0]) for n in names if kind in parts[n]]

    kinds: Kinds = {kind: partial(panels, kind) for each in parts.values() for kind in each}
    return (kinds | kinds_of(report.joint) | kinds) if report.joint else kinds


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

    def compared(columns: Names = None) -> list[Panel]:
        fitted: dict[str, dict[str, Column]] = {}
        for label, report in groups.items():
            for name, analysis in report.columns.items():
                law = analysis.comparison.best.dist
                fitted.setdefault(name, {})[label] = Column(law, name, label)
        each = list(fitted.values())
        return [partial(side_by_side, groups.by, each[k]) for k in _chosen(columns, fitted)]

    reports = all(isinstance(result, Report) for result in groups.values())
    first: Kinds = {"groups": compared} if reports else {}
    return first | {kind: partial(panels, kind) for each in parts.values() for kind in each}


def panels_of(kinds: Kinds, kind: str | None, options: dict[str, Any]) -> list[Panel]:
    """The panels of one kind, or of the first."""
    kind = next(iter(kinds)) if kind is None else require_choice("kind of plot", kind, kinds)
    taken = signature(kinds[kind]).parameters
    for name in options.keys() - taken.keys():
        offered = listed(taken) if taken else "no options"
        raise DataError(f"The {kind!r} plot takes {offered}, not {name}.")
    return kinds[kind](**options)
