import json
import pickle

import formulaic
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skewkit import Censored, DataError
from skewkit.core.plain import from_plain, to_plain
from skewkit.regression.design import read_formula
from skewkit.regression.least_squares import least_squares


@pytest.fixture
def table():
    rng, n = np.random.default_rng(0), 60
    columns = {name: rng.uniform(1, 5, n) for name in ("y", "x", "z", "body mass", "dist.m")}
    labels = {"g": rng.choice(list("abc"), n), "h": rng.choice(["u", "v"], n)}
    return pd.DataFrame(columns | labels | {"k": rng.choice([4, 6, 8], n), "yield": rng.random(n)})


def checked(formula, data, weights=None):
    design, rows = read_formula(formula, data, weights)
    return design, rows, least_squares(design, rows)


FORMULAS = [
    "1",
    "0 + x*z + log(x)",
    "x + g*z + g:h",
    "0 + g + x:h",
    "(x + z + g)**2",
    "g/x",
    "center(x) + scale(np.log(z)) + I(center(x)**2) + standardize(`body mass`)",
    "poly(x, 3) + poly(z, degree=2, raw=True):h",
    "bs(x, df=5) + cr(z, df=3, constraints='center')",
    "C(k) + C(g, Treatment('b')) + C(h, contr.sum):x + {x / z}",
    "C(g, Helmert, levels=['c', 'a', 'b']) + np.maximum(x - 2, 0)",
]


@pytest.mark.parametrize("terms", FORMULAS)
def test_matrix_is_formulaics_and_is_rebuilt_after_saving(table, terms):
    design, rows, _ = checked(f"y ~ {terms}", table)
    assert_allclose(rows.matrix, formulaic.model_matrix(terms, table, context={}), atol=1e-14)
    saved = from_plain(json.loads(json.dumps(to_plain(design))))
    for copy in design, saved, pickle.loads(pickle.dumps(design)):
        for some in [7], [3, 1, 40]:
            new = copy.new_rows(table.iloc[some].drop(columns="y"))
            assert_allclose(new.matrix, rows.matrix[some], rtol=1e-13, atol=1e-15)


def test_awkward_names_offsets_and_the_dot(table):
    formula = "yield ~ body mass + log(dist.m) + sqrt(`body mass`) + I(x^2) + offset(2 * z)"
    design, rows = read_formula(formula, table)
    assert design.terms == ("Intercept", "body mass", "log(dist.m)", "sqrt(body mass)", "I(x ** 2)")
    assert design.inputs == ("body mass", "dist.m", "x", "z")
    assert_array_equal(rows.matrix[:, 4], table.x**2)
    assert_array_equal(rows.offset, 2 * table.z)
    design, rows = read_formula("cbind(y, dist.m) ~ . - g - h - k", table, "z")
    assert design.terms == ("Intercept", "x", "body mass", "yield")
    assert_array_equal(rows.response, table[["y", "dist.m"]])
    assert "i" not in read_formula("yield ~ .", table.assign(i=table.x), "i")[0].terms
    shadowing = table.rename(columns={"x": "C", "z": "log"})
    assert read_formula("y ~ C + log(log) + C(k)", shadowing)[1].matrix.shape == (60, 5)


def test_dates_bins_and_other_spellings(table):
    days = pd.date_range("1970-01-02", periods=60)
    for dates in days, days.date, pd.Series(days.tz_localize("UTC")), pl.Series(days):
        rows = read_formula("y ~ day", {"y": table.y, "day": dates})[1]
        assert_array_equal(rows.matrix[:, 1], np.arange(1, 61))
    data = {"y": table.y, "bin": pd.cut(table.x.to_numpy(), [0, 3, 9]), 1: table.z, "a b": table.x}
    design, _ = read_formula("y ~ bin + `1` + Q('a b')", data)
    assert design.terms == ("Intercept", "bin[T.(3, 9]]", "1", "a b")


def test_containers_and_number_types_agree(table):
    table = table.assign(flag=table.x > 3)
    table.loc[3, "g"], table.loc[5, "x"] = None, np.nan
    lists = {name: [None if pd.isna(v) else v for v in table[name].tolist()] for name in table}
    formula = "y ~ center(x) + g + C(k) + flag + I(h == 'u')"
    design, rows = read_formula(formula, table)
    for data in lists, pl.DataFrame(lists), table.convert_dtypes(), table.astype({"k": float}):
        other, same = read_formula(formula, data)
        assert other.terms == design.terms
        assert_array_equal(same.matrix, rows.matrix)
    ordered = table.astype({"g": pd.CategoricalDtype(["c", "unused", "a", "b"])})
    enum = pl.DataFrame(lists).cast({"g": pl.Enum(["c", "unused", "a", "b"])})
    for data in ordered, enum:
        assert read_formula("y ~ g", data)[0].terms == ("Intercept", "g[T.a]", "g[T.b]")


def test_missing_rows_go_before_the_formula_is_evaluated(table):
    table.loc[0, "x"], table.loc[1, "y"], table.loc[2, "z"] = np.nan, np.nan, np.nan
    table.loc[0, "g"] = "only in a dropped row"
    design, rows = read_formula("y ~ center(x) + g", table, [1.0] * 59 + [0.0])
    assert rows.observed.dropped.tolist() == [0, 1, 59]
    assert "2 rows of 60 with a missing value in 'y' and 'x'" in rows.observed.notes[0]
    assert abs(rows.matrix[:, 1].mean()) < 1e-14
    assert design.levels["g"] == ("a", "b", "c")


@pytest.mark.parametrize("terms", ["x + g*z", "0 + x + g", "0 + x + z", "x + I(x + z / 1e5)"])
@pytest.mark.parametrize("unit", [1.0, 1e-150, 1e150])
def test_least_squares_and_its_basis(table, terms, unit):
    weights = table["yield"].to_numpy()
    matrix = read_formula(f"y ~ {terms}", table)[1].matrix
    root = np.sqrt(weights)
    fitted = matrix @ np.linalg.lstsq(matrix * root[:, None], table.y * root)[0]
    scaled = table.assign(x=table.x * unit, z=table.z * unit, y=table.y / unit)
    _, rows, fit = checked(f"y ~ {terms}", scaled, weights)
    basis = np.empty((len(table), fit.transform.shape[1]))
    fit.whiten(rows.matrix, out=basis.T)
    assert_allclose(basis.T * weights @ basis / weights.sum(), np.eye(len(basis.T)), atol=1e-9)
    coefficients = fit.to_coefficients() @ np.vstack([fit.level, fit.slopes])
    assert_allclose(rows.linear(coefficients)[:, 0] * unit, fitted, rtol=1e-8)
    variance = np.average((table.y - fitted) ** 2, weights=weights)
    assert_allclose(fit.residual_root * unit, np.sqrt(variance))
    assert (fit.constant is None) == (terms == "0 + x + z")


def test_a_large_offset_is_not_collinearity(table):
    slopes = checked("y ~ x + z", table)[2].slopes
    far = table.assign(x=table.x + 1e9, y=table.y + 1e9)
    assert_allclose(checked("y ~ x + z", far)[2].slopes, slopes, atol=1e-6)
    checked("y ~ 0 + x + g", far)
    with pytest.raises(DataError, match="'w' is collinear with"):
        checked("y ~ x + z + w", table.assign(x=table.x + 1e11, w=table.x - table.z))


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x + z + I(x - 2*z)", r"'I\(x - 2 \* z\)' is collinear with 'x' and 'z'"),
        ("y ~ 0 + g + I(g == 'a')", r"collinear with 'g\[a\]';"),
        ("y ~ x + I(0*x + 3)", "is constant"),
        ("y ~ x + I(0*x)", "is 0 in every row"),
        ("I(1 + 2*x) ~ x", "fitted perfectly by 'Intercept' and 'x'"),
        ("y + I(y - x) ~ x", r"'I\(y - x\)' is fitted perfectly by 'y'"),
        ("y ~ poly(x, 8) * poly(z, 8)", "60 complete rows, too few for 81 terms"),
        ("y ~ C(x)", r"'C\(x\)' has as many levels"),
        ("y ~ C(x > 0)", "only one level"),
        ("y ~ log(yeild)", "no column 'yeild'; did you mean 'yield'"),
        ("y ~ . - yeild", "no column 'yeild'"),
        ("y ~ log(x - 3)", r"'log\(x - 3\)' is not a number in row \d"),
        ("y ~ I(x / 0)", "is inf in row 1"),
        ("y ~ sqrt(g)", r"'sqrt\(g\)' cannot be computed: it needs numbers"),
        ("y ~ log(x, z)", "log takes 1 argument"),
        ("y ~ poly(x, 1000000000)", "degree must be a whole number"),
        ("y ~ C(g, Treatment('d'))", "cannot be coded"),
        ("y ~ x^2", r"write I\(x\*\*2\)"),
        ("y ~ .**40", "expands to more"),
        ("y ~ y", "both a response and a term"),
        ("g ~ x", "'g' is not numeric"),
        ("log(y - 3) ~ x", r"'log\(y - 3\)' gives 'y' no density where it is [12]"),
        ("y ~ 0", "no terms"),
        ("x + z", "needs a response"),
        ("y ~ x +", "cannot be read"),
        ("y ~ (x | g)", "random effects"),
        ("y ~ x ~ z", "cannot be read"),
        ("y ~ log(x", "cannot be read"),
        (None, "must be text"),
    ],
)
def test_errors_name_the_cause(table, formula, message):
    with pytest.raises(DataError, match=message):
        checked(formula, table)


def test_bad_new_rows(table):
    design, _ = read_formula("y ~ log(x) + g + z", table)
    good = {"x": [1.0, 2.0], "g": ["a", "b"], "z": [0, 1]}
    for change, message in [
        ({"g": ["a", "d"]}, "In term 'g', the level 'd'"),
        ({"x": [1, None]}, "'x' is missing in row 2"),
        ({"x": [1, 0]}, "is -inf in row 2"),
        ({"z": ["a", "b"]}, "'z' was fitted as numbers"),
        ({"z": [1]}, "'z' has 1"),
        ({"z": np.ones((2, 2))}, "one number in each row"),
    ]:
        with pytest.raises(DataError, match=message):
            design.new_rows(good | change)
    with pytest.raises(DataError, match="no column 'z'"):
        design.new_rows({"x": [1], "g": ["a"]})
    with pytest.raises(DataError, match="numbers as text"):
        read_formula("y ~ x", table.assign(x=[*[*map(str, table.k * table.index % 41)][1:], "n/a"]))


@pytest.mark.parametrize(
    "term",
    [
        "open('{path}', 'w')",
        "np.save('{path}', x)",
        "I(x.tofile('{path}'))",
        "I(__import__('pathlib').Path('{path}').touch())",
        "I((lambda: open('{path}', 'w'))())",
        "I([open('{path}', 'w') for _ in x])",
        "center(x, _state=open('{path}', 'w'))",
        "I(x.__class__)",
    ],
)
def test_a_saved_formula_cannot_run_code(table, tmp_path, term):
    saved, path = to_plain(read_formula("y ~ x", table)[0]), tmp_path / "made.npy"
    for formula in f"y ~ {term}", f"{term} ~ .":
        with pytest.raises(DataError):
            from_plain(saved | {"formula": formula.format(path=path)})
    assert not path.exists()


def test_a_saved_design_does_not_learn_again(table):
    saved = to_plain(read_formula("y ~ center(x)", table)[0])
    for learned in {}, {"center(x)": {}}:
        with pytest.raises(DataError, match=r"center\(x\)"):
            from_plain(saved | {"learned": to_plain(learned)}).new_rows(table)


@pytest.mark.parametrize(
    ("response", "function"),
    [
        ("log(y)", np.log),
        ("np.log10(y)", np.log10),
        ("I(log1p(y))", np.log1p),
        ("log2(0.5 + y)", lambda y: np.log2(y + 0.5)),
        ("sqrt(y)", np.sqrt),
    ],
)
def test_a_transformed_response_is_a_warp(table, response, function):
    design, rows = read_formula(f"{response} ~ x", table)
    y = table.y.to_numpy()
    assert design.outcomes == ("y",)
    assert_allclose(rows.response[:, 0], function(y))
    assert_allclose(np.exp(rows.log_jacobian), function(y + 1e-20j).imag * 1e20)
    assert_allclose(design.warps[0].inverse(function(y)), y)


def test_a_censored_response_under_log():
    y = Censored([-np.inf, 0, 2, 3, 4, np.nan], [1, 1, 2, np.inf, 5, np.nan]).to_series()
    data = {"y": y, "x": range(6)}
    _, rows = read_formula("log(y) ~ x", data)
    assert_allclose(np.exp(rows.response[:, 0]), [0, 0, 2, 3, 4])
    assert_allclose(np.exp(rows.upper[:, 0]), [1, 1, 2, np.inf, 5])
    assert_allclose(rows.log_jacobian, [0, 0, -np.log(2), 0, 0])
    for formula in "x ~ y", "I(2 * y) ~ x":
        with pytest.raises(DataError, match="'y' has censored values"):
            read_formula(formula, data)


@pytest.mark.parametrize("formula", ["y ~ x * wet", "y ~ x * C(wet)"])
@pytest.mark.parametrize("kind", [bool, str])
def test_truth_values_match_their_text_in_a_file(table, formula, kind):
    design, _ = read_formula(formula, table.assign(wet=(table.z > 3).astype(kind)))
    for new in [True, False], ["True", "False"], ["TRUE", "false"]:
        rows = design.new_rows({"x": [2, 3], "wet": new})
        assert_array_equal(rows.matrix, [[1, 2, 1, 2], [1, 3, 0, 0]])
    assert_array_equal(design.new_rows({"x": 2, "wet": "True"}).matrix, [[1, 2, 1, 2]])
