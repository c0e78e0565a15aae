"""Kinds of fault that users of similar libraries meet, in every part where each could arise.

The single cases are tested with their parts:

| Kind | Tests |
|---|---|
| Runaway parameter | fitting/test_reference.py |
| A spike on ties, or on an outlier | fitting/test_status.py |
| Spurious component, too many clusters | fitting/test_compare.py |
| Short tail, far quantile | distributions/test_tails.py |
| Parameter meaning, missing Jacobian | regression/test_ml.py |
| Invalid p-value | fitting/test_goodness.py |
| Rounding; memory | normality/test_level.py; normality/test_check.py |
| Back-transform, overflow | distributions/test_positive.py, processes/test_fit_process.py |
| Silent misread | io/test_tables.py, io/test_formats.py |
"""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import skewkit as sk
from skewkit import adapters

RANDOM = np.random.default_rng(0)
ROWS = 80
X = RANDOM.permutation(1000)[:ROWS].astype(float)
NOISE = sk.SkewT(scale=300, shape=3, df=6).rvs(ROWS, RANDOM)
Y = np.round(2000 + 200 * np.sin(X / 90) + X / 3 + NOISE)  # Whole, so every type holds them.
SHARES = np.array([[0.05], [0.5], [0.95]])


def levels(n):
    return (np.arange(n) + 0.5) / n


def below(y, limit):
    return sk.Censored(np.where(y < limit, -np.inf, y), np.maximum(y, limit), name="y")


def censored(y):
    y = np.asarray(y, float)
    return below(y, np.nanquantile(y, 0.2))


def regression(formula, family, method, read=lambda y: y):
    def call(y, x):
        found = sk.regress(formula, {"y": read(y), "x": x}, family, method)
        return found, found.predict({"x": [np.nanmedian(x)]}).ppf(SHARES)

    return call


def process(**options):
    def call(y, x):
        found = sk.fit_process({"x": x}, {"y": y}, **options)
        return found, found.predict({"x": [np.nanmedian(x)]}).ppf(SHARES)

    return call


def fitted(result):
    return result, getattr(result, "best", result).dist.ppf(SHARES)


def answered(y, x):
    found = sk.fit({"y": y}, "skew-normal").quantile(0.9)
    return found, [found.estimate, found.lower, found.upper]


def analysed(y, x):
    report = sk.analyze({"y": y})
    return report, report.columns["y"].quantiles


#: Each gives its result, and what it concludes about y on y's own scale.
PARTS = {
    "fit": lambda y, x: fitted(sk.fit({"y": y}, "skew-t")),
    "compare": lambda y, x: fitted(sk.compare({"y": y}, ["normal", "skew-normal"], (1, 2))),
    "censored": lambda y, x: fitted(sk.fit(censored(y), "skew-normal")),
    "answers": answered,
    "ml": regression("y ~ center(x)", "skew-t", "ml"),
    "censored ml": regression("y ~ x", "skew-normal", "ml", censored),
    "bayes": regression("y ~ center(x)", "skew-normal", "bayes"),
    "process": process(warp="none"),
    # These move with a change of scale, but not with a shift.
    "kappa": lambda y, x: fitted(sk.fit({"y": y}, "scaled-kappa-lognormal")),
    "log ml": regression("log(y) ~ x", "t", "ml"),
    "root bayes": regression("sqrt(y) ~ x", "skew-normal", "bayes"),
    "warped process": process(kernel="exponential"),
    "analyze": analysed,
}
SHIFTING = list(PARTS)[:8]


@pytest.fixture(scope="module", params=PARTS)
def part(request):
    """A part's name, its call, and its result and conclusion for the plain data."""
    result, conclusion = PARTS[request.param](Y, X)
    return request.param, PARTS[request.param], result, np.asarray(conclusion)


def test_units(part):
    name, call, plain, expected = part
    changes = [(1e-8, 0), (1e8, 0), *[(1, 1e11)] * (name in SHIFTING)]
    for factor, shift in changes:
        result, found = call(Y * factor + shift, X / factor + shift)
        assert_allclose((np.asarray(found) - shift) / factor, expected, rtol=1e-4)
        if hasattr(plain, "params"):
            assert result.status == plain.status
            assert_array_equal(result.params["stderr"].isna(), plain.params["stderr"].isna())


def test_number_types_and_row_order(part):
    _, call, _, expected = part
    for y, x in [
        (Y.astype(np.int16), X.astype(np.float32)),
        (pl.Series(Y), X.astype(int).tolist()),
        (pd.Series(Y, dtype="Int64"), pd.Series(X, dtype=object)),
    ]:
        assert_array_equal(call(y, x)[1], expected)
    assert_allclose(call(Y[::-1], X[::-1])[1], expected, rtol=1e-5)


def test_a_rerun_is_identical_and_global_random_state_is_untouched(part):
    _, call, plain, _ = part
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    assert call(Y, X)[0].to_dict() == plain.to_dict()
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002


def test_only_incomplete_rows_are_dropped_and_they_are_counted(part):
    name, call, _, expected = part
    result, found = call(np.r_[np.nan, Y], np.r_[np.median(X), X])
    assert_allclose(found, expected, rtol=1e-5)
    assert name == "answers" or any("1 row of 81" in note for note in result.notes)


def test_nothing_to_fit_names_the_column(part):
    with pytest.raises(sk.DataError, match=r"y\)?' is constant"):
        part[1](np.full(ROWS, 3), X)


@pytest.mark.parametrize(
    "call",
    [
        lambda table: sk.fit(table, "t"),
        sk.compare,
        sk.check_normality,
        lambda table: sk.regress("y ~ x + twice", table, method="ml"),
        lambda table: sk.regress("y ~ x + twice", table, method="bayes"),
        lambda table: sk.fit_process({"t": range(ROWS)}, Y, covariates=table[["x", "twice"]]),
        lambda table: adapters.SkewMixture().fit(table),
    ],
)
def test_a_collinear_column_is_named(call):
    with pytest.raises(sk.DataError, match=r"'twice' is .*'x'"):
        call(pd.DataFrame({"y": Y, "x": X, "twice": 2 * X + 1}))


def test_saved_results_are_not_stale(part, tmp_path):
    """A log-likelihood, Jacobian and all, is that of the law which the saved model predicts."""
    name, _, result, _ = part
    if name != "analyze":
        sk.save(result, tmp_path / "model.json")
        result, original = sk.load(tmp_path / "model.json"), result
        assert result.to_dict() == original.to_dict()
    result = result.columns["y"].best if name == "analyze" else getattr(result, "best", result)
    if isinstance(result, sk.Fit | sk.MLRegression):
        law = result.dist if isinstance(result, sk.Fit) else result.predict()
        limit = np.quantile(Y, 0.2) if "censored" in name else 0
        logs = np.where(limit > Y, law.logcdf(limit), law.logpdf(Y))
        assert result.loglik == pytest.approx(logs.sum(), abs=1e-6)


def test_jacobians_put_processes_and_bayesian_scores_on_the_scale_of_the_data():
    jacobian = -np.log(Y).sum()
    warped, plain = (sk.fit_process(X, y, warp=w) for y, w in [(Y, "log"), (np.log(Y), "none")])
    assert warped.loglik == pytest.approx(plain.loglik + jacobian, abs=1e-4)
    table = {"y": Y, "logs": np.log(Y), "x": X}
    warped, plain = (sk.regress(f"{y} ~ x", table) for y in ("log(y)", "logs"))
    assert warped.waic == pytest.approx(plain.waic - 2 * jacobian, abs=1e-4)
    assert_allclose(warped.cpo, plain.cpo / Y, rtol=1e-6)


def test_the_penalised_skew_normal_has_its_published_shape_in_every_part():
    y = stats.expon.ppf(levels(50))
    for found in (
        sk.fit(y, "skew-normal"),
        sk.compare(y, "skew-normal", 1).best,
        sk.regress("y ~ 1", {"y": y}, method="ml"),
        adapters.SkewMixture(family="skew-normal").fit(y[:, None]).result_,
    ):
        assert (found.status, found.dist.shape) == ("penalized", pytest.approx(16.97, abs=0.01))


def test_standard_errors_at_a_sharp_edge_match_the_spread_of_the_slope():
    scores = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=40)
        found = sk.regress("y ~ x", {"y": x + abs(rng.normal(size=40)), "x": x}, method="ml")
        if found.status == "penalized":
            scores.append((found.params["estimate"]["x"] - 1) / found.params["stderr"]["x"])
    assert len(scores) > 40
    assert 0.7 < np.std(scores) < 1.3


def test_no_part_puts_a_spike_on_a_pile_of_zeros_and_each_names_it():
    y = RANDOM.permutation(np.r_[np.zeros(60), 5 + stats.norm.ppf(levels(140))])
    table = {"y": y, "x": RANDOM.normal(size=200)}
    report, mixture = sk.analyze({"y": y}), sk.fit(y, "skew-normal", 2)
    lines = [sk.regress("y ~ x", table, family) for family in ("skew-normal", "skew-t")]
    for result in report, mixture, *lines, sk.fit_process(table["x"], y):
        assert any("60 rows tied at 0" in note for note in result.notes)
    for law in (
        report.columns["y"].best.dist,
        mixture.dist,
        *(line.predict(table) for line in lines),
    ):
        assert np.max(law.pdf(0)) < 2


@pytest.mark.parametrize("method", ["bayes", "ml"])
def test_the_mean_line_is_never_the_location(method):
    x = np.tile([0.0, 1.0], 400)
    y = 1 + 2 * x + np.repeat(sk.SkewNormal(shape=5).ppf(levels(400)), 2)
    found = adapters.SkewRegressor(method=method).fit(x[:, None], y)
    assert_allclose(found.predict([[0], [1]]), [1.7824, 3.7824], atol=0.005)
    assert found.intercept_ == pytest.approx(1.7824, abs=0.005)
    assert_allclose(found.result_.fitted[:2], [1.7824, 3.7824], atol=0.005)


@pytest.mark.parametrize("method", ["bayes", "ml"])
def test_predictions_keep_to_the_range_of_a_warp_and_have_far_tails(method):
    table = {"y": (Y - Y.min() + 1) ** 2, "x": X}
    law = sk.regress("sqrt(y) ~ x", table, "normal", method).predict({"x": [-500]})
    assert law.interval(0.99)[0] == 0 < law.mean()
    law = sk.regress("log(y) ~ x", table, "skew-normal", method).predict({"x": [0]})
    assert_allclose(law.logcdf(law.ppf(1e-100)), np.log(1e-100))
    assert_allclose(law.logsf(law.isf(1e-100)), np.log(1e-100))


def test_rounding_and_censoring_add_no_cluster_to_a_report():
    rounded = np.round(2 * RANDOM.normal(size=300)) / 2
    skewed = sk.SkewNormal(shape=5).rvs(300, RANDOM)
    report = sk.analyze({"rounded": rounded, "limited": below(skewed, 0.3)})
    assert report.columns["rounded"].is_normal
    assert [part.best.components for part in report.columns.values()] == [1, 1]


def test_a_grid_needs_no_matrix_of_all_pairs():
    sites = RANDOM.random((100, 2))
    found = sk.fit_process(sites, np.sin(5 * sites).sum(axis=1) + RANDOM.normal(size=100) / 9)
    grid = found.grid(300)
    tracemalloc.start()
    found.predict(grid).mean()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(grid) * 100 / 3  # A third of even the matrix of points by sites.
