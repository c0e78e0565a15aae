"""A report as one web page."""

import base64
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import count
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

import skewkit
from skewkit.core import progress
from skewkit.core.errors import DataError
from skewkit.core.files import PathName, replacing
from skewkit.core.results import Table
from skewkit.core.text import counted
from skewkit.reporting.analysis import Analysis
from skewkit.reporting.empirical import Empirical
from skewkit.reporting.findings import findings
from skewkit.reporting.overview import glance, grouped_headlines, headlines
from skewkit.reporting.plots import as_svg
from skewkit.reporting.plots.kinds import kinds_of
from skewkit.reporting.plots.panels import Panel
from skewkit.reporting.plots.style import SERIES
from skewkit.reporting.report import GroupedReport, Report

#: The most analyses that get plots, and that get tables. The rest keep their words.
MOST_DRAWN = 60
MOST_DETAILED = 200
_MOST_PAIRS = 4
_MOST_COMPARED = 12


def write_page(result: Any, path: PathName) -> None:
    with suppress(OSError):
        if os.path.samefile(result.recipe.source.get("path", ""), path):
            raise DataError(f"{str(path)!r} is the data; write the report to another file.")
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["counted"] = counted
    with replacing(path) as file, progress.task("Drawing the report"):
        text = environment.get_template("report.html").render(_contents(result))
        file.write(text.encode(errors="backslashreplace"))


def _contents(result: Report | GroupedReport) -> dict[str, Any]:
    numbers, recipe = count(), result.recipe
    if isinstance(result, GroupedReport):
        by_column, reports = result.by_column(), dict(result)
        compared = kinds_of(result)["groups"]()[:_MOST_COMPARED]
        blocks = [_block(name, result.by, parts, numbers) for name, parts in by_column.items()]
        left = 0.3 if len(reports) > len(SERIES) else 0.17  # Room for the groups' names.
        together = {label: each.joint for label, each in reports.items() if each.joint}
        joints = [_section(f"Columns together in {k}", v, numbers) for k, v in together.items()]
        own = {
            "headlines": grouped_headlines(result),
            "rows": sum(each.n_rows for each in reports.values()),
            "columns": len(by_column),
            "compared": [_picture(panel, "The groups' models", left) for panel in compared],
            "groups": f"{counted(len(reports), 'group')} by {result.by}",
        }
    else:
        blocks = [_block("", "Column", result.columns, numbers)]
        joints = [_section("The columns together", result.joint, numbers)] if result.joint else []
        own = {
            "headlines": headlines(result),
            "rows": result.n_rows,
            "columns": len(result.columns),
            "compared": [],
            "groups": "",
        }
    return own | {
        "name": recipe.name,
        "blocks": blocks,
        "sections": [section for block in blocks for section in block["sections"]] + joints,
        "notes": [*recipe.reading_notes, *result.notes],
        "undrawn": max(0, next(numbers) - MOST_DRAWN),
        "code": recipe.code(),
        "version": skewkit.__version__,
    }


def _block(
    column: str, heading: str, parts: Mapping[str, Analysis], numbers: Iterator[int]
) -> dict[str, Any]:
    """One table of the overview, with the sections that its rows lead to."""
    sections = [
        _section(f"{column} in {name}" if column else name, part, numbers)
        | {"label": name, "glance": glance(part), "sketch": _sketch(part)}
        for name, part in parts.items()
    ]
    return {"title": column, "heading": heading, "sections": sections}


def _section(title: str, part: Analysis, numbers: Iterator[int]) -> dict[str, Any]:
    number = next(numbers)
    tables: dict[str, list[Any]] = {}
    if number < MOST_DETAILED:
        tables["Ranking of the models"] = part.comparison.ranking(8)
        tables["Parameters, with 95% intervals"] = [part.best.estimates]
        if part.normality:
            tests = part.normality.stored_tests
            shown = Table(("test", "statistic", "p-value"), tuple(row[:3] for row in tests.rows))
            tables["Tests of normality"] = [shown]
    return {
        "title": title,
        "anchor": f"part-{number + 1}",
        "analysis": part,
        "findings": findings(part),
        "pictures": _pictures(title, part) if number < MOST_DRAWN else [],
        "tables": tables,
    }


def _pictures(title: str, part: Analysis) -> list[dict[str, str]]:
    kinds = kinds_of(part.best)
    if "contours" in kinds:
        pairs = kinds["contours"](pairs=_MOST_PAIRS)
        return [_picture(panel, "Two columns, with the best model's contours") for panel in pairs]
    return [
        _picture(kinds["density"]()[0], f"Histogram of {title}, with the best model"),
        _picture(kinds["qq"]()[0], f"Quantiles of {title} against those of the best model"),
    ]


def _picture(panel: Panel, description: str, left: float = 0.17) -> dict[str, str]:
    return {"svg": base64.b64encode(as_svg(panel, left)).decode(), "description": description}


@np.errstate(all="ignore")
def _sketch(part: Analysis) -> str:
    """The outline of a small histogram, as an SVG path in a box of 96 by 28."""
    data = Empirical(part.best.observations, 0, part.best.dist)
    heights = data.shares(data.edges(min(24, round(1.5 * data.total**0.5)), logs=False)[0])[0]
    tops = 28 - 27 * heights / max(heights.max(), 1e-300)
    ends = 96 * np.arange(1, len(tops) + 1) / len(tops)
    return "M0 28" + "".join(f"V{y:.1f}H{x:.1f}" for x, y in zip(ends, tops, strict=True)) + "V28Z"
