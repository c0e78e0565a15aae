"""`analyze`: test, fit, rank and explain."""

from collections.abc import Iterable, Mapping
from typing import Any

from skewkit.core import progress
from skewkit.core.columns import split_columns
from skewkit.core.errors import DataError, require_integer
from skewkit.core.groups import Groups, by_group
from skewkit.core.observations import observe
from skewkit.fitting.compare import compare
from skewkit.normality.battery import TESTS
from skewkit.normality.check import check_normality
from skewkit.reporting.measurements import measurements
from skewkit.reporting.report import Analysis, Report

#: Unless they were chosen by name, more columns than this are not fitted jointly.
MOST_JOINT_COLUMNS = 6


def analyze(
    table: Any, columns: str | Iterable[str] | None = None, by: Any = None, *, seed: int = 0
) -> Report | Groups:
    """For each column, and for the columns together: is it normal, and what fits it best?

    Args:
        table: A frame, a mapping of columns, or an array.
        columns: Which to analyse. By default text, codes, row counters and constants are left out.
        by: A column's name, or a label for each row. The result then maps labels to reports.
        seed: Chooses the replicates and the starts.

    Raises:
        DataError: If no column can be analysed. Otherwise `notes` names each one that cannot.
    """
    require_integer("seed", seed, 0)
    chosen, notes = measurements(table, columns, besides=[by] if isinstance(by, str) else [])
    jointly = columns is not None or len(chosen) <= MOST_JOINT_COLUMNS
    if not jointly:
        notes.append(
            f"Name the columns to have them fitted together; {len(chosen)} is too many by default."
        )
    if by is None:
        return _report(chosen, jointly, seed, notes)
    if isinstance(by, str):
        chosen[by] = split_columns(table)[0][by]
    groups = by_group(chosen, by, lambda group, _: _report(group, jointly, seed, []))
    return Groups(groups.by, groups.results, (*notes, *groups.notes))


def _report(columns: Mapping[str, Any], jointly: bool, seed: int, notes: list[str]) -> Report:
    found, refusals, joint = {}, [], None
    with progress.task("Analysing columns", len(columns)) as advance:
        for name, column in columns.items():
            try:
                found[name] = _analysis({name: column}, seed)
            except DataError as error:
                refusals.append(error)
                notes.append(f"Could not analyse {name!r}. {error}")
            advance(1)
        if not found:
            raise refusals[0]
        if jointly and len(found) > 1:
            try:
                joint = _analysis({name: columns[name] for name in found}, seed)
            except DataError as error:
                notes.append(f"Could not analyse the columns together. {error}")

    # Each note appears once, under the first part that it concerns.
    labels: dict[str, str] = {}
    for label, part in (*found.items(), ("Together", joint)):
        for note in part.notes if part else ():
            labels.setdefault(note, label)
    notes += [note if len(columns) == 1 else f"{label}: {note}" for note, label in labels.items()]
    return Report(found, joint, tuple(notes))


def _analysis(columns: Mapping[str, Any], seed: int) -> Analysis:
    observations = observe(columns)
    comparison = compare(observations, seed=seed)
    try:
        # Tests of dependence have no bearing on one column, which is not worth a note.
        tests = [name for name in TESTS if observations.dim > 1 or "copula" not in name]
        normality: Any = check_normality(observations, tests, seed=seed)
        notes = normality.notes
    except DataError as error:
        normality, notes = None, (f"Normality was not tested. {error}",)
    return Analysis(normality, comparison, tuple(dict.fromkeys([*notes, *comparison.best.notes])))
