"""Whatever a user passes becomes the same observations, or an error that names the cause."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from skewkit.core.errors import DataError
from skewkit.core.observations import observe

nan, inf = np.nan, np.inf

WITH_GAPS = {
    "list": list,
    "tuple": tuple,
    "float32": lambda v: np.array(v, np.float32),
    "long double": lambda v: np.array(v, np.longdouble),
    "object": lambda v: np.array(v, object),
    "rows": lambda v: [[x] for x in v],
    "mapping": lambda v: {"x": v},
    "decimal": lambda v: [Decimal("NaN" if x is None else x) for x in v],
    "fraction": lambda v: [x and Fraction(x) for x in v],
    "masked": lambda v: np.ma.masked_equal([x or -999 for x in v], -999),
    "masked rows": lambda v: np.ma.masked_equal([[x or -999] for x in v], -999),
    "masked words": lambda v: np.ma.array([x or "?" for x in v], object, mask=[not x for x in v]),
    "pandas": pd.Series,
    "pandas index": pd.Index,
    "pandas category": lambda v: pd.Series(v, dtype="category"),
    "pandas sparse": lambda v: pd.Series(v).astype("Sparse[float]"),
    "pandas Int64": lambda v: pd.Series(v, dtype="Int64"),
    "pandas Float32": lambda v: pd.DataFrame({"x": pd.array(v, dtype="Float32")}),
    "pandas NA": lambda v: [x or pd.NA for x in v],
    "polars": pl.Series,
    "polars frame": lambda v: pl.DataFrame({"x": v}),
    "polars decimal": lambda v: pl.Series(v).cast(pl.Decimal(10, 2)),
}


@pytest.mark.parametrize("kind", WITH_GAPS)
def test_number_types_and_missing_values(kind):
    whole = observe(WITH_GAPS[kind]([3, 1, 2, 10]))
    assert_array_equal(whole.values, [[3.0], [1.0], [2.0], [10.0]], strict=True)
    assert (whole.names, whole.notes, whole.dropped, whole.upper) == (("x",), (), None, None)
    gappy = observe(WITH_GAPS[kind]([None, 1, 2, 10]))
    assert_array_equal(gappy.values, whole.values[1:], strict=True)
    assert gappy.dropped.tolist() == [0]
    assert gappy.notes == ("Dropped 1 row of 4 with a missing value in 'x'.",)


@pytest.mark.parametrize(
    ("data", "names"),
    [
        ([[1, 2], [3, 4]], ("x0", "x1")),
        (np.array([[1, 2], [3, 4]], np.uint8), ("x0", "x1")),
        (np.array([[1, 2], [3, 4]]).view(np.matrix), ("x0", "x1")),
        (np.array([(1, 2.0), (3, 4.0)], [("a", int), ("b", float)]), ("a", "b")),
        (pd.DataFrame({"a": [1, 3], 7: [2, 4]}, index=[9, 2]), ("a", "7")),
        (pl.DataFrame({"a": [1, 3], "b": [2.0, 4.0]}), ("a", "b")),
        ({"a": range(1, 4, 2), "b": (2, 4)}, ("a", "b")),
    ],
)
def test_tables_keep_their_names(data, names):
    seen = observe(data)
    assert (seen.names, seen.dim, seen.values.tolist()) == (names, 2, [[1, 2], [3, 4]])


def test_observations_are_a_private_read_only_copy():
    values, weights = np.arange(3.0), np.ones(3)
    seen = observe(values, weights)
    values[:] = weights[:] = 9
    assert (seen.values.ravel().tolist(), seen.count) == ([0, 1, 2], 3)
    assert not seen.values.flags.writeable
    assert observe(seen) is seen


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "no rows"),
        ({}, "no columns"),
        (None, "column or a table"),
        ("data.csv", "its type is str"),
        (np.zeros((2, 2, 2)), "rows by columns"),
        ([[1, 2], [3]], "same length"),
        ({"a": [1, 2], "b": [1]}, "'b' has 1 row but 'a' has 2"),
        ({"a": 1.0}, "one number in each row"),
        ([1, 2, "oops"], "row 3 holds 'oops'"),
        (["1.5", "2", "ND", "ND", "ND"], "row 3 holds 'ND'"),
        (["1.5", "2"], "row 1 holds the text '1.5'"),
        ([True, False], "not numeric"),
        ([1j, 2], "not numeric"),
        (pd.to_datetime(["2020-01-01"]), "not numeric"),
        (pd.interval_range(pd.Timestamp("2020"), periods=2), "not numeric"),
        (list(pd.interval_range(pd.Timestamp("2020"), periods=2)), "not numeric"),
        (pl.DataFrame({"a": ["p", None]}), "'a' is not numeric: row 1"),
        ([1, inf], "infinite in row 2"),
        ([1, 10**400], "row 2"),
        ([nan, None], "all of them are missing"),
        ({"a": [1, nan], "b": [nan, 1]}, "no complete rows"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "More than one column is called 'a'"),
    ],
)
def test_bad_data(data, message):
    with pytest.raises(DataError, match=message):
        observe(data)


def test_weights():
    seen = observe([1, nan, 3, 4, 5], weights=pd.Series([2, 1, 0, None, 0.5]))
    assert (seen.values.ravel().tolist(), seen.weights.tolist()) == ([1, 5], [2, 0.5])
    assert (seen.count, seen.dropped.tolist()) == (2.5, [1, 2, 3])
    assert seen.notes[1] == "Dropped 2 rows with a zero or missing weight."


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1], "1 weight for 2 rows"),
        ([1, -1], "row 2"),
        ([inf, 1], "row 1"),
        ([1, "a"], "weights column is not numeric"),
        ([0, 0], "weight is zero"),
        ([1e308, 1e308], "too large"),
        (2, "one number in each row"),
    ],
)
def test_bad_weights(weights, message):
    with pytest.raises(DataError, match=message):
        observe([1, 2], weights)


@pytest.mark.parametrize("form", [pd.Series, pd.Index, list, lambda array: array])
def test_intervals(form):
    column = pd.arrays.IntervalArray.from_arrays([-inf, 1, nan, 2], [0.5, 1, nan, inf], "both")
    seen = observe({"plain": [5, 6, 7, 8], "lead": form(column)})
    assert seen.values.tolist() == [[5, -inf], [6, 1], [8, 2]]
    assert seen.upper.tolist() == [[5, 0.5], [6, 1], [8, inf]]
    with pytest.raises(DataError, match="'lead' has censored values, which this test cannot"):
        seen.require_exact("this test")


def test_nothing_is_censored_once_the_censored_rows_are_dropped():
    assert observe({"a": [pd.Interval(0, 1), 2, 3], "b": [nan, 1, 2]}).upper is None


@pytest.mark.parametrize("value", [0, 3, -1e-300, 1e308])
def test_constant_column(value):
    with pytest.raises(DataError, match="'b' is constant"):
        observe({"a": range(10), "b": [value] * 10}).require_spread()


def test_constant_but_for_rounding_and_too_few_rows():
    with pytest.raises(DataError, match="constant"):
        observe([0.1 + 0.2, 0.3, 0.3]).require_spread()
    with pytest.raises(DataError, match="more rows than columns"):
        observe([[1, 2], [3, 5]]).require_spread()


@given(
    seed=st.integers(0, 999),
    rows=st.sampled_from([8, 100, 20_000]),
    units=st.lists(st.sampled_from([1e-200, 1e-9, 1, 1e9, 1e200]), min_size=4, max_size=4),
    shift=st.sampled_from([0, 1e8]),
    outlier=st.sampled_from([0, 1e6, 1e15, 1e30]),
)
def test_only_collinear_columns_are_refused(seed, rows, units, shift, outlier):
    values = np.random.default_rng(seed).normal(size=(rows, 4))
    values[seed % rows] += outlier
    observe((values + shift) * units).require_spread()
    values[:, 3] = 2 * values[:, 0] - 0.3 * values[:, 2] + 1
    with pytest.raises(DataError, match="'x3' is collinear with 'x0' and 'x2';"):
        observe((values + shift) * units).require_spread()


def test_close_or_rarely_varying_columns_are_not_collinear():
    first, noise = np.random.default_rng(0).normal(size=(2, 5000))
    rare = np.arange(5000) == 1
    observe({"a": first, "b": first + 1e-5 * noise, "c": 1.0 * rare}).require_spread()
    with pytest.raises(DataError, match="'c' is collinear with 'b';"):
        observe({"a": first, "b": 1.0 * rare, "c": 3.0 * rare}).require_spread()
