"""Awkward data, through every entry point: a finite result or a DataError, and nothing else."""

import json
import os
import pickle
import re
from contextlib import suppress
from io import BytesIO

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import skewkit as sk
from skewkit.distributions.registry import family_names


def with_last(values, *last):
    return np.r_[values[: -len(last)], last]


#: Each turns a skewed, positive sample into an awkward one.
AWKWARD = {
    "empty": lambda y: y[:0],
    **{f"{n} rows": (lambda y, n=n: y[:n]) for n in (1, 2, 3, 4, 5, 7, 10)},
    "constant": lambda y: np.full(len(y), 3.0),
    "one apart": lambda y: with_last(np.ones(len(y)), 2),
    "two values": lambda y: 1.0 + (y > np.median(y)),
    "three values": lambda y: np.ceil(y).clip(1, 3),
    "mostly zero": lambda y: np.where(y < np.quantile(y, 0.8), 0, y),
    "capped": lambda y: np.minimum(y, np.median(y)),
    "last digits": lambda y: 1 + np.round(4 * y) * 2.3e-16,
    "infinite": lambda y: with_last(y, np.inf),
    "missing": lambda y: np.where(y < np.median(y), np.nan, y),
    "tiny": lambda y: y * 1e-300,
    "subnormal": lambda y: y * 1e-315,
    "huge": lambda y: y * 1e300,
    "largest": lambda y: (2 * y / y.max() - 1) * 1.7e308,
    "1e155": lambda y: y * 1e155,
    "offset": lambda y: y + 1e12,
    "negative": lambda y: -y,
    "outlier": lambda y: with_last(y, 1e9),
    "far outliers": lambda y: with_last(y, -1e200, 1e300),
    "near zero": lambda y: with_last(y, 1e-300),
    "all magnitudes": lambda y: 10 ** (600 * y.argsort() / len(y) - 300),
    "far groups": lambda y: y + 1e10 * (np.arange(len(y)) % 2),
    "sharp edge": lambda y: y**6,
}
#: No entry may refuse these.
USABLE = ("missing", "offset")


def samples(kind, seed, n=40):
    """An awkward column, and two ordinary ones that are related to it."""
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, n))
    bad = AWKWARD[kind](np.exp(0.4 * x + 0.5 * rng.normal(size=n)))
    return bad, x[: len(bad)], np.exp(z[: len(bad)] / 2)


def below_limit(y):
    limit = np.sort(y)[len(y) // 4] if len(y) else 0
    return sk.Censored(np.where(y < limit, -np.inf, y), np.where(y < limit, limit, y))


def regression(formula, family, method):
    return lambda y, x, z: sk.regress(formula, {"y": y, "x": x, "z": z}, family, method)


#: In each, y is the awkward column.
ENTRIES = {
    **{
        f"fit {family}": (lambda y, x, z, family=family: sk.fit(y, family))
        for family in family_names()
        if family != "conditional-skew-normal"
    },
    "fit mixture": lambda y, x, z: sk.fit(y, "skew-normal", 3),
    "fit pair": lambda y, x, z: sk.fit({"y": y, "x": x}, "skew-t"),
    "fit pair mixture": lambda y, x, z: sk.fit({"y": y, "x": x}, "normal", 2),
    "fit conditional": lambda y, x, z: sk.fit({"y": y, "x": x}, "conditional-skew-normal"),
    "fit weights": lambda y, x, z: sk.fit(x, "skew-normal", weights=y),
    "fit censored": lambda y, x, z: sk.fit(below_limit(y), "skew-t"),
    "fit censored gamma": lambda y, x, z: sk.fit(below_limit(y), "gamma"),
    "compare": lambda y, x, z: sk.compare(y, components=(1, 2)),
    "quantile": lambda y, x, z: sk.fit(y, "skew-normal").quantile([0.5, 0.99]),
    "exceedance": lambda y, x, z: sk.fit(y, "lognormal").exceedance(y[0]),
    "profile": lambda y, x, z: sk.fit(y, "t").profile("scale"),
    "goodness": lambda y, x, z: sk.fit(y, "t").goodness_of_fit(replicates=19),
    "normality": lambda y, x, z: sk.check_normality(y, replicates=99),
    "normality pair": lambda y, x, z: sk.check_normality({"y": y, "x": x}, replicates=99),
    "ml response": regression("y ~ x", "skew-t", "ml"),
    "ml log response": regression("log(y) ~ x", "skew-normal", "ml"),
    "ml sqrt response": regression("sqrt(y) ~ x", "normal", "ml"),
    "ml predictor": regression("z ~ x + y", "skew-normal", "ml"),
    "ml polynomial": regression("z ~ poly(y, 2) + center(y):x", "t", "ml"),
    "ml responses": regression("y + z ~ x", "t", "ml"),
    "ml censored": lambda y, x, z: sk.regress("y ~ x", {"y": below_limit(y), "x": x}, "t"),
    "ml weights": lambda y, x, z: sk.regress("z ~ x", {"z": z, "x": x}, "t", precision_weights=y),
    "bayes response": regression("y ~ x", "skew-normal", "bayes"),
    "bayes log response": regression("log(y) ~ x", "normal", "bayes"),
    "bayes predictor": regression("z ~ x + y", "skew-normal", "bayes"),
    "bayes weights": lambda y, x, z: sk.regress("z ~ x", {"z": z, "x": x}, precision_weights=y),
    "process values": lambda y, x, z: sk.fit_process(np.c_[x, z], y),
    "process series": lambda y, x, z: sk.fit_process(x, y, "exponential"),
    "process times": lambda y, x, z: sk.fit_process(y, z, "oscillator"),
    "process sites": lambda y, x, z: sk.fit_process(np.c_[x, y], z, solver="vecchia"),
    "process covariate": lambda y, x, z: sk.fit_process(x, z, covariates={"y": y}),
    "analyze": lambda y, x, z: sk.analyze({"y": y}),
    "analyze pair": lambda y, x, z: sk.analyze({"y": y, "x": x}, ["y", "x"]),
}


def require_sound(law):
    low, high = law.interval(0.9)
    assert np.all((low <= law.median()) & (law.median() <= high))


def examine(result, table, folder, plot=True):
    """Use the result in every way that a user would."""
    text = repr(result)
    assert not re.search(r"\bnan\b", text + result._repr_html_(), re.IGNORECASE)
    public = json.dumps(result.to_dict(), allow_nan=False)
    assert repr(pickle.loads(pickle.dumps(result))) == text
    if isinstance(result, sk.Fit | sk.MLRegression | sk.Process):
        assert result.status == "degenerate" or np.isfinite(result.loglik)
        assert result.params["estimate"].drop("Intercept (mean)", errors="ignore").notna().all()
    if isinstance(result, sk.Fit) and len(result.columns) == 1:
        require_sound(result.dist)
    if isinstance(result, sk.Fit) and result.status == "converged":
        rows = result.observations
        if rows.upper is None and rows.weights is None and np.ptp(rows.values / 2) > 1e-3:
            again = result.dist.logpdf(rows.values.squeeze()).sum()
            assert again == pytest.approx(result.loglik, rel=1e-3, abs=0.02)
    if isinstance(result, sk.MLRegression | sk.BayesianRegression):
        require_sound(result.predict(table))
    if isinstance(result, sk.Process):
        require_sound(result.predict(result.data))
    if isinstance(result, sk.NormalityResult | sk.Goodness):
        assert 0 < result.p_value <= 1
    if isinstance(result, sk.Report):
        result.to_html(folder / "report.html") if plot else None
    elif not isinstance(result, sk.NormalityResult):
        sk.save(result, folder / "model.json")
        assert json.dumps(sk.load(folder / "model.json").to_dict()) == public
    if plot and not isinstance(result, sk.Report):
        with suppress(sk.DataError):
            sk.plot(result).savefig(BytesIO(), format="svg")
        plt.close("all")


def cases():
    """Each entry with a few kinds of data, or with SKEWKIT_EVERY_CASE set, with all of them."""
    rng = np.random.default_rng(0)
    for entry in ENTRIES:
        slow = entry.startswith(("analyze", "process", "compare"))
        count = 0 if entry == "analyze pair" else 2 if slow else 5
        for index, kind in enumerate(rng.permutation(list(AWKWARD)).tolist()):
            if os.environ.get("SKEWKIT_EVERY_CASE") or index < count:
                yield pytest.param(entry, kind, index % 9 == 1, id=f"{entry}-{kind}")


@pytest.mark.parametrize(("entry", "kind", "plot"), list(cases()))
def test_the_outcome_is_sound_or_a_refusal(entry, kind, plot, tmp_path):
    y, x, z = samples(kind, 0)
    try:
        result = ENTRIES[entry](y, x, z)
    except sk.DataError:
        assert kind not in USABLE
    else:
        if (entry, kind) == ("analyze pair", "infinite"):  # The sound column is still analysed.
            assert "Could not analyse 'y'. Column 'y' is infinite" in result.notes[0]
        else:
            assert kind not in ("infinite", "empty")
        examine(result, pd.DataFrame({"y": y, "x": x, "z": z}).dropna(), tmp_path, plot)


X, Z, NOISE = np.random.default_rng(1).normal(size=(3, 80))
Y = np.exp(0.4 * X + 0.5 * NOISE)
LISTS = [[1, 2], [3]] * 40
TABLE = pd.DataFrame({"y": Y, "x": X, "day": pd.date_range("2020", periods=len(X))})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sk.fit({"y": Y * 1e160, "x": X}, "t"), "'y' is too large or too small"),
        (lambda: sk.fit({"y": Y * 1e-160, "x": X}, "t"), "'y' is too large or too small"),
        (lambda: sk.fit(below_limit(Y * 1e-315), "t"), "too large or too small"),
        (lambda: sk.regress("y ~ x", {"y": Y, "x": X * 1e-315}), "'x' is too large or too small"),
        (lambda: sk.fit({"y": 1 + Y * 1e-15, "x": X}, "t"), "'y' varies only in its last digits"),
        (lambda: sk.compare([-1e200, *X]), "1e100 times"),
        (lambda: sk.fit(pd.to_timedelta(Y, "h"), "gamma"), "holds durations"),
        (lambda: sk.regress("y ~ poly(x, 2)", {"y": Y, "x": X * 1e200}), "nearer to 1"),
        (lambda: sk.regress("y ~ x", TABLE).predict({"x": TABLE.day}), "did not hold dates"),
        (lambda: sk.regress("y ~ day", TABLE).predict({"day": [2021]}), "'day' held dates"),
        (lambda: sk.analyze({"y": [10**400, *Y[1:]], "one": [1] * 80}), "too large a number"),
        (lambda: sk.analyze({"y": Y}, by=LISTS), "not a collection"),
        (lambda: sk.check_normality({"y": Y, "x": 3}, by=X > 0), "one label for each row"),
        (lambda: sk.fit(Y, "t", penalty=Y), "None, True or False"),
        (lambda: sk.check_normality(Y, standardize="no"), "True or False"),
        (lambda: sk.compare(Y, [["t"]]), "no family"),
        (lambda: sk.save(sk.Normal(), 1), "must be a file's name"),
        (lambda: sk.fit(np.eye(3, 5000), "t"), "up to 50; choose some"),
        (lambda: sk.check_normality(np.eye(200, 101)), "at most 100; choose some"),
        (lambda: sk.kappa_profile(Y, np.ones(10**5)), "up to 10,000"),
    ],
)
def test_a_refusal_names_its_cause(call, message):
    with pytest.raises(sk.DataError, match=message):
        call()


def test_more_components_than_distinct_values_are_never_trusted():
    assert sk.fit([1, 2, 3] * 30, "normal", 5).status == "degenerate"
    assert sk.compare([1, 2, 3] * 30, "normal", (1, 4, 5)).best.components == 1


def test_nearly_collinear_terms_keep_their_fit():
    near = X + 1e-6 * Z
    for method in "ml", "bayes":
        found = sk.regress("y ~ x + near", {"y": Y, "x": X, "near": near}, "normal", method)
        apart = sk.regress("y ~ x + z", {"y": Y, "x": X, "z": Z}, "normal", method)
        assert_allclose(found.fitted, apart.fitted, rtol=1e-6)


def test_one_value_stands_for_a_column_of_new_rows():
    found, day = sk.regress("y ~ x + day", TABLE, "normal", "ml"), TABLE.day[3]
    expected = found.predict({"x": [0, 1], "day": [day, day]}).mean()
    assert_allclose(found.predict({"x": [0, 1], "day": day}).mean(), expected)
    assert_allclose(found.predict({"x": 1, "day": day}).mean(), expected[1:])


def test_a_median_between_far_humps_stays_between_them():
    assert abs(sk.BimodalPowerNormal(loc=5e8, scale=8e7, power=1e9).median() - 5e8) < 5e8
    assert 0 < sk.Mixture([sk.Normal(), sk.Normal(loc=200)], [0.5, 0.5]).median() < 200


def test_a_prediction_that_overflows_is_infinite():
    assert sk.regress("log(y) ~ x", TABLE).predict({"x": [1e5]}).mean() == np.inf


def test_a_few_rows_show_humps_only_if_they_are_far_apart():
    families = ["lognormal", "scaled-kappa-lognormal", "bimodal-power-normal"]
    draws = np.random.default_rng(0).lognormal(0, 0.6, (30, 6))
    assert sum(len(sk.compare(y, families, 1).best.dist.modes()) > 1 for y in draws) <= 3
    apart = np.r_[10 + X[:6], 30 + X[6:12]]
    assert len(sk.compare(apart, families, 1).best.dist.modes()) == 2


def test_independent_columns_are_not_called_skewed():
    table = np.random.default_rng(3).normal(size=(300, 6))
    assert sk.compare(table, ["normal", "conditional-skew-normal"], 1).best.family == "normal"


def test_repeats_of_a_missing_value_code_are_outliers():
    found = sk.analyze({"y": np.r_[[-9999] * 4, Y[:40]]}).columns["y"]
    assert sorted(found.outliers.index) == [0, 1, 2, 3]


def test_the_transformer_takes_a_column_that_barely_varies():
    column, transformer = 1e12 + Y[:, None], sk.adapters.KappaLogTransformer()
    latent = transformer.fit_transform(column)
    assert_allclose(transformer.inverse_transform(latent), column, rtol=1e-14)
    assert latent.std() == pytest.approx(1)


@pytest.mark.parametrize("make", [dict, pd.DataFrame])
def test_a_column_of_lists_is_left_out(make):
    report = sk.analyze(make({"y": Y[:20], "tags": LISTS[:20]}))
    assert list(report.columns) == ["y"]
    assert "'tags' (text)" in report.notes[0]
