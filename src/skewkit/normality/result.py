"""What `check_normality` returns."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from skewkit.core.arrays import Array
from skewkit.core.results import Block, Heading, Result, Table
from skewkit.core.text import counted, listed

if TYPE_CHECKING:
    import pandas as pd

TEST_HEADER = ("test", "statistic", "p_value", "asymptotic_p_value")


@dataclass(frozen=True, eq=False, repr=False)
class NormalityResult(Result):
    """One verdict on whether the data is normal, and the evidence for it.

    Attributes:
        p_value: The calibrated p-value of all the tests together; NaN without replicates.
        verdict: The conclusion at the 5% level, followed by `reason`.
        reason: Which columns are off and how, or that it is their dependence.
        next_step: What to try now.
        n_obs: The number of complete rows.
        replicates: The number of normal samples that were simulated.
        skewness, kurtosis: Mardia's b1 and b2, which for normal data tend to 0 and d(d + 2).
        n_outliers: How many rows lie beyond `outlier_distance`, which is NaN if none were sought.
        order_statistics: For Q-Q plots of the tested rows: some ranks, from 1 to the last; the
            squared Mahalanobis distances of those ranks; then each standardised column's values.
    """

    p_value: float
    verdict: str
    reason: str
    next_step: str
    n_obs: int
    replicates: int
    skewness: float
    kurtosis: float
    n_outliers: int
    outlier_distance: float
    stored_tests: Table
    stored_columns: Table
    stored_column_tests: tuple[Table, ...]
    stored_outliers: Table
    order_statistics: Array
    notes: tuple[str, ...]

    reported: ClassVar = (
        *("p_value", "verdict", "reason", "next_step", "n_obs", "replicates", "table"),
        *("skewness", "kurtosis", "columns", "column_tests"),
        *("n_outliers", "outlier_distance", "outliers", "notes"),
    )

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(row[0] for row in self.stored_columns.rows)

    @property
    def table(self) -> "pd.DataFrame":
        """By test: `statistic`, the Monte Carlo `p_value`, and `asymptotic_p_value`."""
        return self.stored_tests.frame()

    @property
    def columns(self) -> "pd.DataFrame":
        """By column: `skewness`, `excess_kurtosis`, rounding `step`, `p_value` and `finding`."""
        return self.stored_columns.frame()

    @property
    def column_tests(self) -> "dict[str, pd.DataFrame]":
        """For each column, its five univariate tests, laid out as `table` is."""
        return dict(zip(self.names, map(Table.frame, self.stored_column_tests), strict=True))

    @property
    def outliers(self) -> "pd.DataFrame":
        """Robust `distance`, furthest first, by position in the data as given, counting from 0."""
        return self.stored_outliers.frame()

    def blocks(self) -> list[Block]:
        subject = listed(self.names) if len(self.names) <= 4 else f"{len(self.names)} columns"
        shown: list[Block] = [
            Heading(f"Normality of {subject} ({counted(self.n_obs, 'row')})"),
            self.verdict,
            f"Next: {self.next_step}",
        ]
        if len(self.names) == 1:
            shown.append(
                Table(TEST_HEADER, self.stored_tests.rows + self.stored_column_tests[0].rows)
            )
        else:
            shown += [self.stored_tests, self._column_p_values()]
        shown.append(self.stored_columns)
        if self.n_outliers:
            furthest = [
                f"{row} ({distance:.3g})" for row, distance in self.stored_outliers.rows[:5]
            ]
            more = [f"{self.n_outliers - 5:,} more"] if self.n_outliers > 5 else []
            shown.append(
                f"Outliers beyond a robust distance of {self.outlier_distance:.3g}, by row "
                f"position from 0: {listed(furthest + more)}."
            )
        return shown

    def _column_p_values(self) -> Table:
        simulated = not math.isnan(self.p_value)
        tests = (row[0] for row in self.stored_column_tests[0].rows)
        rows = tuple(
            (name, *(row[2 if simulated else 3] for row in table.rows))
            for name, table in zip(self.names, self.stored_column_tests, strict=True)
        )
        return Table(("p_value" if simulated else "asymptotic_p_value", *tests), rows)
