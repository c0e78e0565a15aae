"""The entry point: is this data normal?"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from skewkit.core.arrays import Array, telling_positions
from skewkit.core.errors import DataError, require_choice, require_flag, require_integer
from skewkit.core.groups import Groups, by_group
from skewkit.core.observations import Observations
from skewkit.core.results import Table
from skewkit.core.text import counted, listed
from skewkit.normality.battery import TESTS, Test
from skewkit.normality.diagnosis import LEVEL, describe, explain
from skewkit.normality.evidence import Evidence, column_moments
from skewkit.normality.intake import read_rows
from skewkit.normality.moments import multivariate_kurtosis, multivariate_skewness
from skewkit.normality.outliers import robust_distances
from skewkit.normality.result import NormalityResult
from skewkit.normality.samples import Conventions, Samples, standardised
from skewkit.normality.selection import SUBSAMPLE_LIMITS, Selection, default_subsample, select
from skewkit.numerics.blas import single_threaded_blas

MAX_REPLICATES = 100_000
MAX_LISTED_OUTLIERS = 1000
_BULK_ROWS = 2000


@dataclass(frozen=True)
class _Request:
    tests: tuple[str, ...] | None
    replicates: int
    seed: int
    subsample: int | None
    standardize: bool
    ddof: int


def check_normality(
    data: Any,
    tests: str | Iterable[str] | None = None,
    replicates: int = 999,
    seed: int = 0,
    *,
    by: Any = None,
    subsample: int | None = None,
    standardize: bool = True,
    ddof: int = 0,
) -> NormalityResult | Groups:
    """Test whether one column, or several jointly, could have come from a normal distribution.

    Each statistic is ranked among those of simulated normal samples that have the data's mean,
    covariance and rounding. The verdict ranks the smallest of those p-values in the same way, so it
    rejects normal data 5% of the time however many tests are run.

    Args:
        data: A column or a table of at most 100 columns. Rows with a missing value are dropped.
        tests: The tests to run and to base the verdict on. By default all ten are run.
        replicates: How many samples to simulate. 0 gives statistics and asymptotic p-values only.
        seed: Fixes the replicates, any subsample, and how ties are broken.
        by: A column's name, or a label for each row. The result then maps labels to results.
        subsample: The most rows to simulate, from 1,000 to 30,000. By default 2,000 rows, or 5,000
            of one column, are taken whole. The moment tests use the other rows too.
        standardize: If false, Villasenor-Gonzalez sees the raw columns, as it was published, and
            depends on their units.
        ddof: 1 gives Mardia's statistics the covariance with divisor n - 1.

    Raises:
        DataError: If there are too few rows, or a column is constant, collinear or censored.
    """
    require_flag("standardize", standardize)
    if subsample is not None:
        subsample = require_integer("subsample", subsample, *SUBSAMPLE_LIMITS)
    request = _Request(
        tests=None if tests is None else _test_names(tests),
        replicates=require_integer("replicates", replicates, 0, MAX_REPLICATES),
        seed=require_integer("seed", seed, 0),
        subsample=subsample,
        standardize=standardize,
        ddof=require_integer("ddof", ddof, 0, 1),
    )
    with single_threaded_blas():
        if by is None:
            return _check(data, request)
        return by_group(data, by, lambda columns, positions: _check(columns, request, positions))


def _test_names(tests: Any) -> tuple[str, ...]:
    names = [tests] if isinstance(tests, str) or not isinstance(tests, Iterable) else list(tests)
    if not names:
        raise DataError("`tests` is empty; name at least one test, or leave it out to run all.")
    return tuple(dict.fromkeys(require_choice("test", name, TESTS) for name in names))


def _check(data: Any, request: _Request, positions: Array | None = None) -> NormalityResult:
    """Test one table. `positions` are its rows' places in the user's data, if it is a group."""
    observed = read_rows(data, "a test of normality")
    observed.require_spread()
    values = np.ascontiguousarray(observed.values.T)
    dim, rows = values.shape
    if rows < (fewest := max(4, dim + 2)):
        raise DataError(
            f"A test of normality on {counted(dim, 'column')} needs at least {fewest} complete "
            f"rows, and the data has {rows}."
        )
    units = None if request.standardize else standardised(values)[2]
    size = request.subsample or default_subsample(rows, dim, request.replicates)
    conventions = Conventions(request.ddof, units)
    selection = select(values, size, request.seed, conventions, fair=request.replicates > 0)
    tests, left_out = _valid_tests(request.tests or TESTS, selection.simulated.rows, dim)
    evidence = Evidence(selection, tests, request.replicates, request.seed)

    p_value = evidence.combined(tests)
    leading = evidence.leading()
    column_p = [evidence.column_p(index) for index in range(dim)]
    findings = {
        observed.names[index]: describe(values[index])
        for index in _columns_off(column_p, p_value, leading, request.replicates)
    }
    verdict, reason, next_step = explain(p_value, findings, dim, leading, request.replicates)
    outliers, n_outliers, limit, outlier_notes = _outliers(observed, selection, positions)
    return NormalityResult(
        p_value=p_value,
        verdict=verdict,
        reason=reason,
        next_step=next_step,
        n_obs=rows,
        replicates=request.replicates,
        skewness=selection.broad.shared(multivariate_skewness).item(),
        kurtosis=selection.broad.shared(multivariate_kurtosis).item(),
        n_outliers=n_outliers,
        outlier_distance=limit,
        stored_tests=evidence.table(),
        stored_columns=_column_table(observed.names, selection, column_p, findings),
        stored_column_tests=evidence.column_tables(),
        stored_outliers=outliers,
        order_statistics=_order_statistics(selection.simulated),
        notes=(
            *observed.notes,
            *_method_notes(observed, selection, tests, request.replicates),
            *left_out,
            *outlier_notes,
        ),
    )


def _valid_tests(names: Iterable[str], rows: int, dim: int) -> tuple[dict[str, Test], list[str]]:
    """The tests that can run, and a note on those that cannot."""
    valid: dict[str, Test] = {}
    refused: dict[str, list[str]] = {}
    for name in names:
        if objection := TESTS[name].objection(rows, dim):
            refused.setdefault(objection, []).append(name)
        else:
            valid[name] = TESTS[name]
    causes = [f"{listed(group)}: not valid for {cause}." for cause, group in refused.items()]
    if not valid:
        raise DataError(f"Cannot run {causes[0]}")
    return valid, [f"Left out {cause}" for cause in causes]


def _columns_off(column_p: list[float], p_value: float, leading: str, replicates: int) -> list[int]:
    """The columns to blame, worst first: those that stand out after allowing for their number."""
    ranked = sorted(range(len(column_p)), key=column_p.__getitem__)
    threshold = min(LEVEL, max(LEVEL / len(ranked), 2 / (replicates + 1)))
    off = [index for index in ranked if column_p[index] <= threshold]
    if not off and p_value <= LEVEL and (len(ranked) == 1 or leading == "royston"):
        return ranked[:1]  # These rejections can only have come from a column.
    return off


def _column_table(
    names: tuple[str, ...],
    selection: Selection,
    column_p: list[float],
    findings: dict[str, tuple[str, ...]],
) -> Table:
    skewness, kurtosis = selection.broad.shared(column_moments)
    steps = [float(f"{step:.4g}") if step else math.nan for step in selection.steps]
    words = [listed(findings[name]) if name in findings else "" for name in names]
    cells = names, skewness[0].tolist(), (kurtosis[0] - 3).tolist(), steps, column_p, words
    header = "column", "skewness", "excess_kurtosis", "step", "p_value", "finding"
    return Table(header, tuple(zip(*cells, strict=True)))


def _order_statistics(tested: Samples) -> Array:
    kept = telling_positions(tested.rows)
    return np.vstack([kept + 1, np.sort(tested.squared_radii[0])[kept], tested.ordered[0][:, kept]])


def _outliers(
    observed: Observations, selection: Selection, positions: Array | None
) -> tuple[Table, int, float, list[str]]:
    """The furthest outliers, their whole number, the distance that marks one, and notes."""
    header, values = ("row", "distance"), observed.values.T
    rows, fewest = values.shape[1], 5 * observed.dim + 5
    found = rows >= fewest and robust_distances(values, values[:, selection.shuffled[:_BULK_ROWS]])
    if not found:
        cause = f"that needs {fewest} rows" if rows < fewest else "most rows are tied or collinear"
        return Table(header, ()), 0, math.nan, [f"Outliers were not sought: {cause}."]
    distances, limit = found
    beyond = np.flatnonzero(distances > limit)
    furthest = beyond[np.argsort(-distances[beyond], kind="stable")[:MAX_LISTED_OUTLIERS]]
    places = observed.positions if positions is None else positions[observed.positions]
    table = Table(
        header, tuple(zip(places[furthest].tolist(), distances[furthest].tolist(), strict=True))
    )
    cut = f"Only the furthest {len(furthest):,} of {len(beyond):,} outliers are listed."
    return table, len(beyond), limit, [cut] if len(furthest) < len(beyond) else []


def _method_notes(
    observed: Observations, selection: Selection, tests: dict[str, Test], replicates: int
) -> Iterable[str]:
    rows, simulated, broad = len(observed.values), selection.simulated.rows, selection.broad.rows
    if simulated < rows:
        subsample = f"a seeded subsample of {simulated:,} of the {rows:,} rows"
        wider = [name for name, test in tests.items() if test.refined and broad > simulated]
        if wider:
            extent = "all rows" if broad == rows else f"{broad:,} rows"
            laws = ", with p-values from asymptotic laws" if replicates else ""
            yield f"Ran {listed(wider)} on {extent}{laws}, and any other test on {subsample}."
        else:
            yield f"Ran the tests on {subsample}."
    by_step: dict[str, list[str]] = {}
    for name, step in zip(observed.names, selection.steps, strict=True):
        if step:
            by_step.setdefault(f"{step:.4g}", []).append(repr(name))
    if by_step:
        steps = "; ".join(f"{step} in {listed(names)}" for step, names in by_step.items())
        alike = "The replicates are rounded alike, but asymptotic" if replicates else "Asymptotic"
        yield f"Values are recorded to a step of {steps}. {alike} p-values ignore rounding."
    if 0 < replicates < 1 / LEVEL - 1:
        yield "With so few replicates the verdict can never reject; use 19 or more."
