"""What `analyze` returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from skewkit.core.results import Block, Heading, Result
from skewkit.core.text import counted, listed
from skewkit.fitting.comparison import Comparison
from skewkit.normality.diagnosis import LEVEL
from skewkit.normality.result import NormalityResult
from skewkit.reporting.wording import describe

_STILL_NORMAL = (
    "So the data departs from the normal, but no other model repays its extra parameters."
)


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Result):
    """One column, or several jointly: whether it is normal, and what fits it.

    `normality` is None if the data could not be tested, and `notes` then says why.
    """

    normality: NormalityResult | None
    comparison: Comparison
    notes: tuple[str, ...]

    reported: ClassVar = ("normality", "comparison", "notes")

    def blocks(self, most: int | None = None) -> list[Block]:
        best = self.comparison.best
        subject = listed(best.columns) + (" together" if len(best.columns) > 1 else "")
        rejected = self.normality is not None and self.normality.p_value <= LEVEL
        return [
            Heading(f"{subject} ({counted(best.n_obs, 'row')})"),
            *([self.normality.verdict] if self.normality else []),
            self.comparison.verdict,
            *describe(best),
            *(
                [_STILL_NORMAL]
                if rejected and (best.family, best.components) == ("normal", 1)
                else []
            ),
            best.estimates,
            *self.comparison.ranking(most),
        ]


@dataclass(frozen=True, eq=False, repr=False)
class Report(Result):
    """The result of `analyze`.

    Attributes:
        columns: The analysis of each column, by name.
        joint: That of the columns together, or None.
    """

    columns: Mapping[str, Analysis]
    joint: Analysis | None
    notes: tuple[str, ...]

    reported: ClassVar = ("columns", "joint", "notes")

    def blocks(self) -> list[Block]:
        parts = [*self.columns.values(), *([self.joint] if self.joint else [])]
        return [block for part in parts for block in part.blocks(5 if len(parts) > 1 else None)]
