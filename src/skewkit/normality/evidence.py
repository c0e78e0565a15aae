"""Running the tests on the selected rows: statistics, and p-values of both kinds."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.results import Table
from skewkit.normality.battery import COLUMN_TESTS, Test
from skewkit.normality.calibration import combined_p, from_all_rows, monte_carlo_p
from skewkit.normality.moments import moment_scores, skewness_and_kurtosis, two_sided
from skewkit.normality.replicates import simulate
from skewkit.normality.result import TEST_HEADER
from skewkit.normality.samples import Samples
from skewkit.normality.selection import Selection

#: The smallest p-value that is reported, so that none underflows to 0.
_SMALLEST = 1e-300


def column_moments(samples: Samples) -> tuple[Array, Array]:
    """Each column's skewness and kurtosis."""
    return skewness_and_kurtosis(samples.standard)


# A column's own p-value draws on these besides its five tests, since they can use every row.
_COLUMN_MOMENTS = {
    "skewness": Test(
        lambda samples: samples.shared(column_moments)[0],
        "both",
        refined=lambda _, samples: _moment_p(samples)[0],
    ),
    "kurtosis": Test(
        lambda samples: samples.shared(column_moments)[1],
        "both",
        refined=lambda _, samples: _moment_p(samples)[1],
    ),
}


def _moment_p(samples: Samples) -> Array:
    return two_sided(np.array(moment_scores(*samples.shared(column_moments), samples.rows)))


class Evidence:
    """The joint `tests` and every column's own, measured on the data and on its replicates."""

    def __init__(
        self, selection: Selection, tests: Mapping[str, Test], replicates: int, seed: int
    ) -> None:
        self._selection, self._joint = selection, tuple(tests)
        self._tests = {**tests, **COLUMN_TESTS, **_COLUMN_MOMENTS}
        #: By test, (1 + replicates, columns), with one column for a joint test.
        self.p_values: dict[str, Array] = {}
        if replicates:
            statistics = {name: test.statistic for name, test in self._tests.items()}
            simulated = simulate(selection.simulated, selection.grid, statistics, replicates, seed)
            for name, values in simulated.items():
                self.p_values[name] = self._ranked(
                    self._tests[name], values.reshape(len(values), -1)
                )

    def _rows_for(self, test: Test) -> Samples:
        return self._selection.broad if test.refined else self._selection.simulated

    def _ranked(self, test: Test, statistics: Array) -> Array:
        p_values = [monte_carlo_p(column, test.tail) for column in statistics.T]
        rows, simulated = self._rows_for(test), self._selection.simulated
        if test.refined and rows is not simulated:
            refined = test.refined(rows.shared(test.statistic), rows).ravel()
            p_values = [
                from_all_rows(column, own, test.tail, simulated.rows / rows.rows)
                for column, own in zip(p_values, refined, strict=True)
            ]
        return np.transpose(p_values)

    def combined(self, names: Iterable[str], column: int = 0) -> float:
        """One calibrated p-value for several tests, or NaN without replicates."""
        if not self.p_values:
            return math.nan
        return combined_p([self.p_values[name][:, column] for name in names])

    def leading(self) -> str:
        """The joint test with the smallest p-value."""
        return min(self._joint, key=lambda name: self.p_values[name][0, 0] if self.p_values else 0)

    def column_p(self, column: int) -> float:
        return self.combined([*COLUMN_TESTS, *_COLUMN_MOMENTS], column)

    def table(self) -> Table:
        return Table(TEST_HEADER, tuple(self._entries(name)[0] for name in self._joint))

    def column_tables(self) -> tuple[Table, ...]:
        by_column = zip(*map(self._entries, COLUMN_TESTS), strict=True)
        return tuple(Table(TEST_HEADER, rows) for rows in by_column)

    def _entries(self, name: str) -> list[tuple[Any, ...]]:
        """A test's line of a table, or for a column's test, each column's line."""
        test = self._tests[name]
        rows = self._rows_for(test)
        statistic = rows.shared(test.statistic)
        simulated = asymptotic = np.full(statistic.size, np.nan)
        if test.asymptotic and not test.objection(rows.rows, rows.dim):
            asymptotic = np.maximum(test.asymptotic(statistic, rows), _SMALLEST)
        if self.p_values:
            simulated = np.maximum(self.p_values[name][0], 1 / len(self.p_values[name]))
        cells = np.column_stack([statistic.ravel(), simulated, asymptotic.ravel()])
        return [(name, *line) for line in cells.tolist()]
