"""A whole report in brief: its conclusions, and one line for each analysis."""

import math
import shlex
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from scipy.special import ndtri

from skewkit.core.text import counted, listed
from skewkit.fitting.result import model_label
from skewkit.fitting.samples.ties import pile_in
from skewkit.normality import diagnosis
from skewkit.reporting.analysis import Analysis
from skewkit.reporting.findings import FEW_ROWS, TOO_FEW, Finding, has_clusters
from skewkit.reporting.wording import model_in_words, some, writer

if TYPE_CHECKING:
    from skewkit.reporting.report import GroupedReport, Report

#: How a departure from normal is put to a reader who may not know its name.
_MEANINGS = {
    diagnosis.HUMPS: "Several humps",
    diagnosis.RIGHT: "A long tail of high values",
    diagnosis.LEFT: "A long tail of low values",
    diagnosis.HEAVY: "More extreme values than a bell curve has",
    diagnosis.LIGHT: "Fewer extreme values than a bell curve has",
    diagnosis.OUTLIERS: "A few values far from the rest",
    diagnosis.TIES: "Many equal values",
    diagnosis.IRREGULAR: "An irregular shape",
}


class Glance(NamedTuple):
    """One column's analysis as a few words, and as the figures behind them."""

    shape: str
    model: str
    fit: str
    median: str
    range: str
    figures: tuple[Any, ...]


def glance(part: Analysis) -> Glance:
    low, median, high, _ = (row[1] for row in part.stored_quantiles.rows)
    write, model = writer(low, high), model_label(part.best.family, part.best.components)
    normal_p, fit_p = (
        test.p_value if test else math.nan for test in (part.normality, part.goodness)
    )
    return Glance(
        shape=_shape(part),
        model=f"{model} or normal" if _normal_will_do(part) else model,
        fit="not tested" if not part.goodness else "badly" if part.fits_badly else "yes",
        median=write(median),
        range=f"{write(low)} to {write(high)}",
        figures=(part.best.n_obs, normal_p, model, fit_p, low, median, high),
    )


def _normal_will_do(part: Analysis) -> bool:
    normal = part.comparison.fits.get("normal")
    return bool(part.is_normal and normal and 0 < normal.bic - part.best.bic < 2)


def _shape(part: Analysis) -> str:
    if not part.normality:
        return "not tested" if part.best.observations.upper is None else "censored"
    return "normal" if part.is_normal else part.normality.stored_columns.rows[0][-1]


def headlines(report: "Report") -> list[Finding]:
    """The conclusions of a report. Here a finding's question is its topic."""
    parts = report.columns
    found = [Finding("Shape", _shapes(parts, "column")), *_models(parts)]
    clustered = {**parts, **({"the columns together": report.joint} if report.joint else {})}
    found += [*_clusters(clustered), *_splits(report)]
    if pairs := report.stored_related.rows:
        named = (f"{first} with {second} ({value:.2f})" for first, second, value in pairs[:3])
        if len(pairs) <= 3:
            text = f"These columns move together: {listed(named)}."
        else:
            text = f"{len(pairs)} pairs of columns move together, above all {listed(named)}."
        found.append(Finding("Relations", f"{text} The figures are rank correlations."))
    return found + _cautions(clustered)


def grouped_headlines(groups: "GroupedReport") -> list[Finding]:
    columns, found = groups.by_column(), []
    parts = {
        f"{name} in {label}" if len(columns) > 1 else label: part
        for name, each in columns.items()
        for label, part in each.items()
    }
    if differences := [text for pair in columns.items() if (text := _difference(*pair))]:
        more = [f"So do those of {len(differences) - 8} more."] * (len(differences) > 8)
        lines = ["The groups' medians differ.", *differences[:8], *more]
        found.append(Finding("Groups", "\n".join(lines)))
    elif len(groups) > 1:
        found.append(Finding("Groups", "The groups' medians differ no more than chance explains."))
    found.append(Finding("Shape", _shapes(parts, "sample" if len(columns) > 1 else "group")))
    joints = {label: report.joint for label, report in groups.items() if report.joint}
    verdicts = {True: "are consistent with a multivariate normal", False: "are not normal"}
    lines = [
        f"Taken together, the columns {verdict} in {some(labels)}."
        for normal, verdict in verdicts.items()
        if (labels := [label for label, part in joints.items() if part.is_normal is normal])
    ]
    found += [Finding("Together", "\n".join(lines))] if lines else []
    parts |= {f"the columns together in {label}": part for label, part in joints.items()}
    return [*found, *_clusters(parts), *_cautions(parts)]


def _difference(name: str, parts: Mapping[str, Analysis]) -> str:
    """The lowest and highest groups, if their medians differ by more than chance; or ""."""
    medians: list[Any] = sorted(
        (*part.stored_quantiles.rows[1][1:], label) for label, part in parts.items()
    )
    (low, _, low_end, lowest), (high, high_start, _, highest) = medians[0], medians[-1]
    pairs = max(1, math.comb(len(parts), 2))
    margin = math.hypot(low_end - low, high - high_start) * ndtri(0.025 / pairs) / ndtri(0.025)
    if not high - low > margin:
        return ""
    write = writer(low, high)
    return f"{name}: from {write(low)} in {lowest} to {write(high)} in {highest}."


def _where(parts: Mapping[str, Analysis], holds: Callable[[Analysis], object]) -> list[str]:
    return [name for name, part in parts.items() if holds(part)]


def _shapes(parts: Mapping[str, Analysis], noun: str) -> str:
    normal = _where(parts, lambda part: part.is_normal)
    others = _where(parts, lambda part: part.is_normal is False)
    untested = _where(parts, lambda part: part.is_normal is None)
    tested, sentences = len(normal) + len(others), []
    if tested == 1:
        verdict = "is consistent with a normal distribution" if normal else "is not normal"
        sentences.append(f"{(normal + others)[0]} {verdict}.")
    elif tested and not others:
        sentences.append(f"Every {noun} tested is consistent with a normal distribution.")
    elif tested and not normal:
        none = f"Neither {noun}" if tested == 2 else f"None of the {tested} {noun}s"
        sentences.append(f"{none}{' tested' * bool(untested)} is normal.")
    elif tested:
        verb = "is" if len(others) == 1 else "are"
        sentences.append(
            f"{len(others)} of the {tested} {noun}s{' tested' * bool(untested)} {verb} not normal."
        )
    ways: dict[str, list[str]] = {}
    for name in others:
        way = next((text for key, text in _MEANINGS.items() if key in _shape(parts[name])), None)
        ways.setdefault(way or _MEANINGS[diagnosis.IRREGULAR], []).append(name)
    for way, names in sorted(ways.items(), key=lambda pair: -len(pair[1])):
        sentences.append(f"{way}: {some(names)}." if tested > 1 else f"It has {way.lower()}.")
    if normal and others:
        many = f"the other {len(normal)}"
        sentences.append(f"Consistent with normal: {listed(normal) if len(normal) < 5 else many}.")
    censored = _where(parts, lambda part: _shape(part) == "censored")
    if censored:
        sentences.append(f"Censored, so fitted but not tested for normality: {some(censored)}.")
    if rest := [name for name in untested if name not in censored]:
        sentences.append(f"Could not be tested for normality: {some(rest)}.")
    if others and tested >= 10:
        sentences.append(f"One normal {noun} in twenty fails the test by chance.")
    return "\n".join(sentences)


def _models(parts: Mapping[str, Analysis]) -> list[Finding]:
    if len(parts) == 1:
        (part,) = parts.values()
        seen = glance(part)
        text = (
            f"The best model is {model_in_words(part.best)}. The median is {seen.median}, and "
            f"nine values in ten lie in the range {seen.range}."
        )
        return [Finding("Model", text)]
    if not any(part.is_normal is False for part in parts.values()):
        return []
    text = (
        "Where a column is not normal, limits drawn from its mean and standard deviation can "
        "mislead. Quote the median and the 90% range from its best model instead."
    )
    return [Finding("What to quote", text)]


def _clusters(parts: Mapping[str, Analysis]) -> list[Finding]:
    names = _where(parts, has_clusters)
    if not names:
        return []
    text = f"The best model finds clusters of rows in {some(names)}."
    matched = [next(iter(parts[name].matches)) for name in names if parts[name].matches]
    if matched:
        column = max(matched, key=matched.count)
        lined_up = [name for name in names if column in parts[name].matches]
        subject = "They" if lined_up == names else f"In {some(lined_up)} they"
        text += f" {subject} line up with {column!r}."
    return [Finding("Clusters", text)]


def _splits(report: "Report") -> list[Finding]:
    columns: dict[str, list[str]] = {}
    for name, category, _ in report.stored_splits.rows:
        columns.setdefault(category, []).append(name)
    if not columns:
        return []
    first, *others = columns
    text = (
        f"Column {first!r} accounts for a quarter or more of the variation in "
        f"{some(columns[first])}. One model for all rows mixes its groups, so analyse them apart "
        f"(--by {shlex.quote(first)})."
    )
    also = f" {some(map(repr, others), 3)} would also be worth trying." if others else ""
    return [Finding("Hidden groups", text + also)]


def _cautions(parts: Mapping[str, Analysis]) -> list[Finding]:
    found = []
    if few := _where(parts, lambda part: part.best.n_obs < FEW_ROWS):
        where = f" for {some(few)}" if len(few) < len(parts) else ""
        found.append(
            Finding("Few rows", f"There are under {FEW_ROWS} rows{where}. {TOO_FEW}", True)
        )
    if bad := _where(parts, lambda part: part.fits_badly):
        text = f"Even the best model fits badly for {some(bad)}, so treat those figures as rough."
        found.append(Finding("Poor fit", text, True))
    if piled := _where(parts, lambda part: len(part.best.columns) == 1 and _piled(part)):
        text = (
            f"Many rows hold one and the same value in {some(piled)}. If it stands for a detection "
            "limit, mark it so in the file, as in <0.5, and run again."
        )
        found.append(Finding("Repeated value", text, True))
    if far := _where(parts, lambda part: part.n_outliers):
        named = some(f"{name} ({_rows(parts[name])})" for name in far)
        found.append(Finding("Outliers", f"Check the outliers in {named}. None was removed.", True))
    return found


def _rows(part: Analysis) -> str:
    if part.n_outliers > 3:
        return counted(part.n_outliers, "row")
    rows = sorted(row[0] + 1 for row in part.stored_outliers.rows)
    return f"row{'s' * (len(rows) > 1)} {listed(map(str, rows))}"


def _piled(part: Analysis) -> bool:
    rows = part.best.observations
    return rows.upper is None and bool(pile_in(rows.values[:, 0]))
