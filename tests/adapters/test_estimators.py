"""The scikit-learn estimators: its own checks, pipelines, and the models that they stand for."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils import estimator_checks

import skewkit as sk
from skewkit.adapters import KappaLogTransformer, ProcessRegressor, SkewMixture, SkewRegressor

FOLDS = KFold(3, shuffle=True, random_state=0)


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    x, z, group = rng.uniform(0, 4, 150), rng.uniform(0, 4, 150), rng.choice(["a", "b"], 150)
    y = np.exp(1 + x / 2 + (group == "b") + sk.SkewNormal(scale=0.3, shape=4).rvs(150, rng))
    return pd.DataFrame({"x": x, "z": z, "group": group, "y": y})


@pytest.mark.parametrize(
    "estimator",
    [KappaLogTransformer(), SkewMixture(), SkewRegressor(), ProcessRegressor()],
    ids=str,
)
def test_scikit_learns_checks(estimator):
    outcomes = estimator_checks.check_estimator(estimator, on_skip=None)
    unpassed = {each["check_name"] for each in outcomes if each["status"] != "passed"}
    assert unpassed <= {"check_array_api_input"}  # Which runs only with SCIPY_ARRAY_API set.
    estimator_checks.check_dataframe_column_names_consistency(str(estimator), estimator)


def test_a_missing_scikit_learn_names_the_extra():
    code = "import sys; sys.modules['sklearn'] = None; import skewkit.adapters"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install ".[sklearn]"' in done.stderr


class TestMixture:
    def test_it_is_the_fit(self):
        data = sk.datasets.faithful()
        mixture, fit = SkewMixture(2).fit(data), sk.fit(data, "skew-normal", 2)
        assert mixture.dist_ == fit.dist
        assert_array_equal(mixture.predict(data), fit.predict())
        assert_allclose([mixture.aic(data), mixture.bic(data)], [fit.aic, fit.bic])
        rows, labels = mixture.sample(4000)
        assert labels.mean() == pytest.approx(mixture.weights_[1], abs=0.03)
        assert_allclose(rows[labels == 0].mean(axis=0), fit.dist.components[0].mean(), rtol=0.02)

    def test_a_grid_search_finds_two_groups(self):
        pipeline = make_pipeline(StandardScaler(), SkewMixture())
        search = GridSearchCV(pipeline, {"skewmixture__n_components": [1, 2]}, cv=FOLDS)
        search.fit(sk.datasets.faithful().iloc[:, :1])
        assert search.best_params_ == {"skewmixture__n_components": 2}

    def test_a_collapse_warns(self):
        with pytest.warns(ConvergenceWarning, match="degenerate"):
            assert not SkewMixture(family="t").fit([[0]] * 50 + [[1], [2], [3]]).converged_


class TestRegressor:
    @pytest.mark.parametrize("method", ["bayes", "ml"])
    def test_it_is_the_regression(self, table, method):
        features = table[["x", "z"]]
        model = SkewRegressor(method=method, warp="log").fit(features, table["y"])
        law = sk.regress("log(y) ~ x + z", table, method=method).predict(table)
        assert_allclose(model.predict(features, return_std=True), [law.mean(), law.std()])
        if method == "bayes":
            line = model.result_.summary_fixed["mean"]
        else:
            line = model.result_.params["estimate"][["Intercept (mean)", "x0", "x1"]]
        assert_allclose([model.intercept_, *model.coef_], line)

    def test_normal_errors_give_least_squares_whatever_is_redundant(self, table):
        features = np.column_stack([np.ones(150), table["x"] + 1e8, table["z"], 2 * table["z"]])
        model = SkewRegressor("normal", method="ml").fit(features, table["y"])
        first, second = LinearRegression().fit(table[["x", "z"]], table["y"]).coef_
        assert_allclose(model.coef_, [0, first, second, 0], rtol=1e-5)
        constant = model.fit(features[:, :1], table["y"]).predict(features[:3, :1])
        assert_allclose(constant, [table["y"].mean()] * 3)

    def test_a_grid_search_over_one_hot_features_finds_the_log(self, table):
        encoder = make_column_transformer((OneHotEncoder(), ["group"]), remainder="passthrough")
        pipeline = make_pipeline(encoder, SkewRegressor())
        search = GridSearchCV(pipeline, {"skewregressor__warp": [None, "log"]}, cv=FOLDS)
        search.fit(table.drop(columns="y"), table["y"])
        assert search.best_params_ == {"skewregressor__warp": "log"}
        assert search.best_score_ > 0.85

    def test_an_exact_line(self):
        model = SkewRegressor(warp="log2").fit([[0], [1], [2], [3]], [2, 4, 8, 16])
        assert_allclose(model.predict([[5]], return_std=True), [[64], [0]])
        with pytest.raises(sk.DataError, match="exactly"):
            model.predict_dist([[5]])

    def test_an_infinite_mean_is_refused_with_advice(self, table):
        y = np.exp(sk.StudentT(df=3).rvs(150, 0))
        model = SkewRegressor("t", warp="log").fit(table[["x"]], y)
        with pytest.raises(sk.DataError, match="median"):
            model.predict(table[["x"]])
        assert (model.set_params(prediction="median").predict(table[["x"]]) > 0).all()


class TestProcess:
    def test_it_is_the_process(self, table):
        features = table[["x", "z"]]
        process = sk.fit_process(table[["z"]], table["y"], "exponential", covariates=table[["x"]])
        for covariates in ["x"], [0]:
            model = ProcessRegressor("exponential", covariates=covariates).fit(features, table["y"])
            assert_allclose(model.predict(features[:5]), process.predict(table[:5]).mean())
        assert model.sample_y(features[:5], 3).shape == (5, 3)
        with pytest.raises(sk.DataError, match="no feature 'depth'"):
            ProcessRegressor(covariates=["depth"]).fit(features, table["y"])

    def test_a_grid_search_prefers_the_smooth_kernel_for_a_smooth_curve(self, table):
        y = np.sin(3 * table["x"]) + np.random.default_rng(1).normal(0, 0.05, 150)
        grid = {"processregressor__kernel": ["exponential", "squared-exponential"]}
        search = GridSearchCV(make_pipeline(StandardScaler(), ProcessRegressor()), grid, cv=FOLDS)
        search.fit(table[["x"]], y)
        assert search.best_params_ == {"processregressor__kernel": "squared-exponential"}
        assert search.best_score_ > 0.98


class TestTransformer:
    X = sk.KappaLognormal(mu=1, sigma=[1, 0.4], kappa=[2, 0.5], scale=[1e-9, 50]).rvs((500, 2), 0)

    def test_it_is_the_fitted_warp_and_gives_normal_values(self):
        raw = KappaLogTransformer(standardize=False).fit(self.X)
        law = sk.fit(self.X[:, 0], "scaled-kappa-lognormal").dist
        expected = sk.ln_kappa(self.X[:, 0] / law.scale, law.kappa)
        assert_allclose(raw.transform(self.X)[:, 0], expected)
        standard = KappaLogTransformer().fit_transform(self.X)
        assert (stats.kstest(standard, "norm").pvalue > 0.2).all()
        assert_allclose(KappaLogTransformer().fit_transform(self.X * 1e12), standard, atol=1e-5)
        held = KappaLogTransformer(0.3, scale=1, standardize=False).fit_transform(self.X)
        assert_allclose(held, sk.ln_kappa(self.X, 0.3))

    def test_zeros_gaps_and_constants_round_trip(self):
        frame = pd.DataFrame(self.X, columns=["a", "b"]).assign(c=7.0, d=0.0, e=np.nan)
        frame.iloc[:30, 1], frame.iloc[30, 0] = 0.0, np.nan
        transformer = KappaLogTransformer().set_output(transform="pandas")
        out = transformer.fit_transform(frame)
        assert out.isna().equals(frame.isna())
        assert out["b"].rank().equals(frame["b"].rank())
        assert_allclose(transformer.inverse_transform(out), frame, rtol=1e-12, atol=1e-14)
        assert (transformer.inverse_transform(np.full((1, 5), -1e9)) == 0).all()
        with pytest.raises(ValueError, match="Negative"):
            transformer.transform(-frame)

    def test_a_grid_search_on_a_target(self, table):
        model = TransformedTargetRegressor(LinearRegression(), transformer=KappaLogTransformer())
        search = GridSearchCV(model, {"transformer__kappa": [0, 3]}, cv=FOLDS)
        search.fit(table[["x"]].assign(b=table["group"] == "b"), table["y"])
        assert search.best_params_ == {"transformer__kappa": 0}
