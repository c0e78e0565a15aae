"""`analyze`: test, fit, rank and explain."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from skewkit.core import progress
from skewkit.core.arrays import Array
from skewkit.core.columns import as_cells, read_numbers, split_columns
from skewkit.core.errors import DataError, require_integer
from skewkit.core.groups import by_group, members_of
from skewkit.core.text import counted
from skewkit.reporting.analysis import Analysis, analysed
from skewkit.reporting.measurements import CODES, TEXT, measurements, not_measured
from skewkit.reporting.recipe import Recipe, origin_of
from skewkit.reporting.relations import correlations, splits
from skewkit.reporting.report import GroupedReport, Report
from skewkit.reporting.wording import some

#: Unless they were chosen by name, columns are fitted together only up to this many,
MOST_JOINT_COLUMNS = 8
#: and only with this many complete rows for each.
_ROWS_PER_COLUMN = 5
MAX_ANALYSES = 2000
_MOST_CATEGORIES = 12


def analyze(
    table: Any, columns: str | Iterable[str] | None = None, by: Any = None, *, seed: int = 0
) -> Report | GroupedReport:
    """For each column, and for the columns together: is it normal, and what fits it best?

    Args:
        table: A frame, a mapping of columns, or an array.
        columns: Which to analyse. By default all that hold measurements: not text, dates,
            identifiers, codes, constants or map coordinates.
        by: A column's name, or a label for each row. The result then maps labels to reports.
        seed: Chooses the replicates and the starts.

    Raises:
        DataError: If no column can be analysed. Otherwise `notes` names each one that cannot.
    """
    require_integer("seed", seed, 0)
    role = [by] if isinstance(by, str) else []
    chosen, notes = measurements(table, columns, besides=role)
    every, _ = split_columns(table)
    rows = _row_count(every)
    labels = every[by] if role else by
    _require_few(len(chosen), 1 if labels is None else len(members_of(labels, {rows})[0]))
    others = {name: column for name, column in every.items() if name not in (*chosen, *role)}
    plan = _Plan(_categories(others), columns is not None, seed)
    call = {"columns": None if columns is None else tuple(chosen), "seed": seed or None}
    recipe = Recipe(*origin_of(table), call | {"by": by if role or by is None else True})
    if by is None:
        report = plan.report(chosen, np.arange(rows))
        return replace(report, recipe=recipe, notes=(*notes, *report.notes))
    groups = by_group(chosen | {name: every[name] for name in role}, by, plan.report)
    notes += groups.notes
    shared: dict[str, list[str]] = {}
    for label, report in groups.items():
        for note in report.notes:
            shared.setdefault(note, []).append(label)
    notes += [f"In {some(labels)}: {note}" for note, labels in shared.items()]
    return GroupedReport(groups.by, groups.results, tuple(notes), recipe)


def _row_count(columns: Mapping[str, Any]) -> int:
    lengths = sorted((len(as_cells(column)), name) for name, column in columns.items())
    (fewest, short), (most, long) = lengths[0], lengths[-1]
    if fewest < most:
        raise DataError(f"Column {short!r} has {counted(fewest, 'row')} but {long!r} has {most:,}.")
    return most


def _require_few(columns: int, groups: int) -> None:
    if columns * groups > MAX_ANALYSES:
        raise DataError(
            f"{columns:,} columns{f' in {groups:,} groups' * (groups > 1)} are more than the "
            f"{MAX_ANALYSES:,} analyses that one report takes; choose some columns, or check "
            "that rows are observations."
        )


def _categories(others: Mapping[str, Any]) -> dict[str, Array]:
    """The columns that put the rows into a few groups, as codes from 0."""
    names = [name for name, why in not_measured(others).items() if why in (TEXT, CODES)]
    found = {n: pd.factorize(np.fromiter(map(str, as_cells(others[n])), "O"))[0] for n in names}
    return {n: c for n, c in found.items() if 0 < c.max() < min(_MOST_CATEGORIES, len(c) / 10)}


@dataclass(frozen=True)
class _Plan:
    categories: Mapping[str, Array]
    named: bool
    seed: int

    def report(self, columns: Mapping[str, Any], positions: Array) -> Report:
        """The report on the rows at `positions`, to which `columns` is already cut."""
        categories = {name: codes[positions] for name, codes in self.categories.items()}

        def analysis(*names: str) -> Analysis:
            return analysed({n: columns[n] for n in names}, categories, positions, self.seed)

        found, notes, refusals, joint = {}, [], [], None
        with progress.task("Analysing columns", len(columns)) as advance:
            for name in columns:
                try:
                    found[name] = analysis(name)
                except DataError as error:
                    refusals.append(error)
                    notes.append(f"Could not analyse {name!r}. {error}")
                advance(1)
            if not found:
                raise refusals[0]
            censored = [n for n, part in found.items() if part.best.observations.upper is not None]
            exact = {n: read_numbers(columns[n], n)[0] for n in found if n not in censored}
            if len(exact) > 1 and (objection := self._objection(exact)):
                notes.append(f"The columns were not fitted together: {objection}.")
            elif len(exact) > 1:
                try:
                    joint = analysis(*exact)
                except DataError as error:
                    notes.append(f"Could not analyse the columns together. {error}")
        notes += _labelled_notes([*found.items(), *([("Together", joint)] if joint else [])])
        relations = correlations(exact), splits(exact, categories)
        return Report(found, joint, *relations, len(positions), tuple(notes))

    def _objection(self, exact: Mapping[str, Array]) -> str:
        """Why the columns should not be fitted together, or ""."""
        if self.named:
            return ""
        if len(exact) > MOST_JOINT_COLUMNS:
            return f"{len(exact)} are too many by default, so name those that belong together"
        complete = np.sum(np.all([~np.isnan(values) for values in exact.values()], axis=0))
        enough = complete >= _ROWS_PER_COLUMN * len(exact)
        return "" if enough else f"{len(exact)} columns need more than {complete} complete rows"


def _labelled_notes(parts: list[tuple[str, Analysis]]) -> list[str]:
    """Each note once. Those on a test's method, or on one fit of several, stay with their part."""
    labels: dict[str, list[str]] = {}
    for label, part in parts:
        own = [part.normality, part.goodness, part.best if parts[1:] else None]
        kept = {note for result in filter(None, own) for note in result.notes}
        for note in part.notes:
            if note not in kept or note in part.comparison.notes:
                labels.setdefault(note, []).append(label)
    return [
        note if len(parts) == 1 or repr(names[0]) in note else f"{some(names)}: {note}"
        for note, names in labels.items()
    ]
