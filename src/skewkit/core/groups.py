"""Splitting a table into groups, and the result that holds one answer for each."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.cluster import spread
from skewkit.core.columns import as_cells, require_same_order, split_columns
from skewkit.core.errors import DataError, require_choice
from skewkit.core.results import Block, Heading, Result
from skewkit.core.text import as_clause, counted

MAX_GROUPS = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Groups(Result, Mapping[str, Any]):
    """One result for each group. Look one up by its label, as in a dict."""

    by: str
    results: Mapping[str, Result]
    notes: tuple[str, ...] = ()

    reported: ClassVar = ("by", "results", "notes")

    def __getitem__(self, label: object) -> Any:
        return self.results[str(label)]

    def __iter__(self) -> Iterator[str]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def blocks(self) -> list[Block]:
        shown: list[Block] = []
        for label, result in self.results.items():
            shown += [Heading(f"{self.by} = {label}"), *result.blocks()]
            shown += [f"Note: {note}" for note in result.notes]
        return shown


def by_group(data: Any, by: Any, work: Callable[[dict[str, Array], Array], Result]) -> Groups:
    """Call `work(columns, positions)` on each group. One that it refuses is a note, unless all are.

    `by` is the name of a column, which is then left out, or one label for each row.
    """
    columns, _ = split_columns(data)
    name = by if isinstance(by, str) else str(getattr(by, "name", None) or "group")
    labels = columns.pop(require_choice("column", by, columns)) if isinstance(by, str) else by
    require_same_order(data, labels, "`by`")
    arrays = {key: as_cells(column) for key, column in columns.items()}
    members, lost = members_of(labels, {*map(len, arrays.values())})
    notes = [f"Dropped {counted(lost, 'row')} with no group."] if lost else []

    def attempt(group: tuple[dict[str, Array], Array]) -> Result | str:
        try:
            return work(*group)
        except DataError as error:
            return as_clause(error)

    groups = (({k: array[rows] for k, array in arrays.items()}, rows) for rows in members.values())
    outcomes = dict(zip(members, spread(attempt, groups), strict=True))
    results = {label: found for label, found in outcomes.items() if not isinstance(found, str)}
    failures = {label: found for label, found in outcomes.items() if isinstance(found, str)}
    if not results:
        label, cause = next(iter(failures.items()))
        raise DataError(f"No group can be used; in {label!r}, {cause}")
    skipped = (f"Left out group {label!r}: {cause}" for label, cause in failures.items())
    return Groups(by=name, results=results, notes=(*notes, *skipped))


def members_of(labels: Any, lengths: set[int]) -> tuple[dict[str, Array], int]:
    """The rows of each label, in order of first appearance, and how many rows have none."""
    import pandas as pd

    labels = np.asarray(labels, dtype=object)
    if labels.ndim != 1 or lengths - {len(labels)}:
        raise DataError("`by` must name a column or give one label for each row.")
    try:
        codes, names = pd.factorize(labels)
    except TypeError:
        raise DataError("`by` must give each row a word or a number, not a collection.") from None
    if not 0 < len(names) <= MAX_GROUPS:
        raise DataError(
            f"`by` makes {len(names):,} groups; choose labels that make 1 to {MAX_GROUPS:,}."
        )
    if len(set(map(str, names))) < len(names):
        raise DataError("`by` mixes numbers and text that read the same; make it all text.")
    order = np.argsort(codes, kind="stable")
    unlabelled, *members = np.split(order, np.searchsorted(codes[order], np.arange(len(names))))
    return dict(zip(map(str, names), members, strict=True)), len(unlabelled)
