import numpy as np
import pandas as pd
import pytest

import skewkit as sk
from skewkit.reporting.measurements import measurements, not_measured

RANDOM = np.random.default_rng(0)
ROWS = 80
REAL, WHOLE = RANDOM.normal(size=ROWS), RANDOM.integers(1, 100_000, ROWS)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("meuse", "cadmium copper lead zinc elev dist om dist.m"),
        ("jura_train", "Cd Co Cr Cu Ni Pb Zn"),
        ("walker_sample", "V U"),
        ("ais", "RCC WCC Hc Hg Fe BMI SSF Bfat LBM Ht Wt"),
        ("sn_regression", "y x"),
    ],
)
def test_real_tables(external, name, expected):
    assert list(measurements(external(name))[0]) == expected.split()


@pytest.mark.parametrize(
    ("name", "values", "why"),
    [
        ("n", RANDOM.permutation(100)[:ROWS], "identifiers"),
        ("SampleID", WHOLE, "identifiers"),
        ("sample no", WHOLE, "identifiers"),
        ("userid", WHOLE, "identifiers"),
        ("ref", 100_000 + 9 * WHOLE, "identifiers"),
        ("animal", 1000 + np.cumsum(1 + WHOLE % 20), "identifiers"),
        ("price", (4e5 * np.exp(REAL / 4)).round(), None),
        ("grams", np.sort(34_000 + 5000 * REAL).round(), None),
        ("batch", 100 + WHOLE % 15, "codes or small counts"),
        ("rock", WHOLE % 8, "codes or small counts"),
        ("depth", np.arange(ROWS) / 10, "evenly spaced"),
        ("Year", 1990 + WHOLE % 30, "dates or times"),
        ("when", pd.date_range("2020", periods=ROWS, tz="UTC"), "dates or times"),
        ("k", np.full(ROWS, 2.5), "constant"),
        ("none", np.full(ROWS, np.nan), "empty"),
        ("ok", REAL > 0, "text"),
        ("Easting", REAL, "map coordinates"),
        ("acid", WHOLE, None),
        ("NO", WHOLE % 60, None),
        ("dose per day", REAL, None),
        ("days", WHOLE % 300, None),
        ("lat", REAL, None),
        ("sorted", np.sort(WHOLE), None),
        ("height", (66 + 2 * REAL).round(), None),
        ("huge", REAL * 1e307, None),
        ("dirty", [*REAL[1:], "oops"], None),
        ("limits", pd.arrays.IntervalArray.from_arrays(REAL, REAL + 1), None),
    ],
)
def test_what_a_column_holds(name, values, why):
    assert not_measured(pd.DataFrame({name: values, "other": REAL})).get(name) == why


def test_x_and_y_are_a_map_only_if_they_look_like_one():
    flat, bell = RANDOM.random((2, 300)), RANDOM.normal(size=(3, 300))
    assert list(not_measured({"x": flat[0], "y": flat[1], "zinc": bell[2]})) == ["x", "y"]
    assert not not_measured({"x": bell[0], "y": bell[1], "zinc": bell[2]})
    assert not not_measured({"x": flat[0], "y": flat[1], "z": bell[2]})
    assert not not_measured({"lat": flat[0], "lon": flat[1]})


def test_those_left_out_are_named_and_can_be_asked_for():
    table = pd.DataFrame({"id": range(1, 41), "site": "a", "flag": [0, 1] * 20})
    with pytest.raises(sk.DataError, match="No column holds measurements"):
        measurements(table)
    chosen, (note,) = measurements(table.assign(y=np.arange(40) ** 2))
    assert list(chosen) == ["y"]
    assert all(repr(name) in note for name in table)
    assert list(measurements(table, ["flag"])[0]) == ["flag"]
    with pytest.raises(sk.DataError, match="did you mean 'flag'"):
        measurements(table, "flg")
