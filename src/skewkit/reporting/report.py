"""What `analyze` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from skewkit.core.files import PathName
from skewkit.core.groups import Groups
from skewkit.core.results import Block, Heading, Result, Table
from skewkit.reporting.analysis import Analysis
from skewkit.reporting.overview import glance, grouped_headlines, headlines
from skewkit.reporting.recipe import Recipe

if TYPE_CHECKING:
    import pandas as pd

_MOST_IN_WORDS = 8


class _Page:
    def to_html(self, path: PathName) -> None:
        """Write the report as one web page that needs no other file and no network.

        Raises:
            DataError: If `path` cannot be written, or is the file that the data came from.
        """
        from skewkit.reporting.page import write_page

        write_page(self, path)


@dataclass(frozen=True, eq=False, repr=False)
class Report(_Page, Result):
    """The result of `analyze`.

    Attributes:
        columns: The analysis of each column, by name.
        joint: That of the columns together, or None.
        n_rows: The rows of the table, with any that have missing values.
    """

    columns: Mapping[str, Analysis]
    joint: Analysis | None
    stored_related: Table
    stored_splits: Table
    n_rows: int
    notes: tuple[str, ...]
    recipe: Recipe = field(default_factory=lambda: Recipe({}, (), {}))

    reported: ClassVar = ("conclusions", "table", "columns", "joint", "related", "splits", "notes")

    @property
    def conclusions(self) -> tuple[str, ...]:
        """What matters most, in a few sentences."""
        return tuple(finding.answer for finding in headlines(self))

    @property
    def table(self) -> "pd.DataFrame":
        """By column: `n_obs`, `normal_p`, the best `model`, its `fit_p`, `median` and so on."""
        header = ("column", "n_obs", "normal_p", "model", "fit_p", "low", "median", "high")
        rows = tuple(
            (name, *glance(part).figures, part.n_outliers) for name, part in self.columns.items()
        )
        return Table((*header, "n_outliers"), rows).frame()

    @property
    def related(self) -> "pd.DataFrame":
        """The pairs of columns with a rank `correlation` beyond 0.5 either way, strongest first."""
        return self.stored_related.frame().reset_index()

    @property
    def splits(self) -> "pd.DataFrame":
        """Each category, `by`, that accounts for a large `share` of a `column`'s variation."""
        return self.stored_splits.frame().reset_index()

    def blocks(self) -> list[Block]:
        if len(self.columns) == 1:
            return next(iter(self.columns.values())).blocks()
        shown: list[Block] = [Heading("Conclusions"), *self.conclusions]
        shown.append(_glances("column", self.columns))
        if len(self.columns) <= _MOST_IN_WORDS:
            shown += [block for part in self.columns.values() for block in part.conclusions()]
        return shown + (self.joint.conclusions() if self.joint else [])


@dataclass(frozen=True, eq=False, repr=False)
class GroupedReport(_Page, Groups):
    """The result of `analyze` with `by`: a `Report` for each group, looked up as in a dict."""

    recipe: Recipe = field(default_factory=lambda: Recipe({}, (), {}))

    reported: ClassVar[Any] = ("by", "conclusions", "results", "notes")

    @property
    def conclusions(self) -> tuple[str, ...]:
        """What matters most, in a few sentences."""
        return tuple(finding.answer for finding in grouped_headlines(self))

    def by_column(self) -> dict[str, dict[str, Analysis]]:
        """For each column, its analysis in each group."""
        found: dict[str, dict[str, Any]] = {}
        for label, report in self.items():
            for name, part in report.columns.items():
                found.setdefault(name, {})[label] = part
        return found

    def blocks(self) -> list[Block]:
        shown: list[Block] = [Heading("Conclusions"), *self.conclusions]
        for name, parts in self.by_column().items():
            shown += [Heading(name), _glances(self.by, parts)]
        return shown


def _glances(heading: str, parts: Mapping[str, Analysis]) -> Table:
    seen = {name: glance(part) for name, part in parts.items()}
    rows = tuple((n, g.shape, g.model, g.fit, g.median, g.range) for n, g in seen.items())
    return Table((heading, "shape", "best model", "fits", "median", "90% range"), rows)
