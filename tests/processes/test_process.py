"""What a fitted process answers, each against another route to the same thing."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import skewkit as sk

NEW = np.array([[0.5, 0.5], [0.52, 0.5], [0.9, 0.1], [3.0, 3.0]])


@pytest.fixture(scope="module")
def wave(series):
    return sk.fit_process(series[0][:100], series[1][:100], "oscillator", "log")


def test_noise_is_the_nugget(mapped):
    noisy, smooth = (mapped.predict(NEW, noise=noise).base.var() for noise in (True, False))
    assert noisy - smooth == pytest.approx(mapped.params.loc["nugget", "estimate"])


@pytest.mark.parametrize("conditional", [True, False])
@pytest.mark.parametrize("noise", [True, False])
def test_simulation_has_the_stated_covariance(mapped, conditional, noise):
    draws = mapped.simulate(NEW, 30_000, conditional=conditional, noise=noise)
    expected = mapped.covariance(NEW, conditional=conditional, noise=noise)
    assert np.cov(draws.T) == pytest.approx(expected, abs=0.04 * expected.max())
    law = mapped.predict(NEW if conditional else NEW + 100, noise=noise)
    assert stats.kstest(law.cdf(draws)[:, 0], "uniform").pvalue > 0.001


def test_covariance_under_the_log_warp_is_the_lognormals(wave):
    times = np.array([101.0, 103.5, 107.0])
    latent = replace(wave, field=replace(wave.field, warp=None)).covariance(times)
    means = wave.predict(times).mean()
    assert wave.covariance(times) == pytest.approx(np.outer(means, means) * np.expm1(latent))


def test_a_large_simulation_follows_the_predictions(mapped):
    grid = mapped.grid(50)
    draws = mapped.simulate(grid, 20, seed=1)
    scores = stats.norm.ppf(mapped.predict(grid).cdf(draws))
    assert (scores.mean(), scores.std()) == pytest.approx((0, 1), abs=0.04)
    assert (mapped.simulate(NEW, 2, seed=1) == mapped.simulate(NEW, 2, seed=1)).all()


def test_one_step_forecasts_multiply_to_the_joint_density(wave, series):
    times, values = series[0][100:], series[1][100:]
    steps = wave.one_step_ahead(times, values).logpdf(values)
    assert steps.sum() == pytest.approx(wave.logpdf(times, values, conditional=True))
    assert steps[0] == pytest.approx(wave.forecast(3).logpdf(values[:3])[0])
    assert wave.one_step_ahead().logpdf(wave.values).sum() == pytest.approx(wave.loglik)
    assert wave.logpdf(*series) == pytest.approx(wave.loglik + steps.sum())
    assert wave.logpdf([1, 2], [1, -1]) == -np.inf


def test_leave_one_out_is_as_many_folds_as_rows(mapped):
    quick, slow = mapped.cross_validate(), mapped.cross_validate(folds=mapped.n_obs)
    assert (quick.method, slow.method) == ("leave-one-out", "k-fold")
    assert quick.predictions.to_numpy() == pytest.approx(slow.predictions.to_numpy())
    assert quick.predictions["observed"].tolist() == mapped.values.tolist()


@pytest.mark.parametrize("refit", [False, True])
def test_rolling_forecasts_see_no_later_value(wave, series, refit):
    found = wave.cross_validate("rolling", folds=2, horizon=3, refit=refit).predictions
    assert found.index.tolist() == list(range(50, 100))
    known = sk.fit_process(series[0][:73], series[1][:73], "oscillator", "log")
    if not refit:
        known = replace(wave, field=replace(wave.field, data=known.field.data))
    assert found.loc[75, "upper"] == pytest.approx(known.forecast(3).isf(0.025)[2])


def test_variogram(mapped, survey):
    table, params = mapped.variogram(8), mapped.params["estimate"]
    rise = params["variance"] * -np.expm1(-table["distance"] / params["length"])
    assert table["fitted"].to_numpy() == pytest.approx(params["nugget"] + rise, rel=0.05)
    first, second = np.triu_indices(len(survey), 1)
    order = np.linalg.norm(mapped.coords[first] - mapped.coords[second], axis=1).argsort()
    latent = sk.ln_kappa(mapped.values, params["kappa"])
    halves = (latent[first] - latent[second])[order[: table["pairs"][0]]] ** 2 / 2
    assert table["empirical"][0] == pytest.approx(halves.mean())


@pytest.mark.parametrize("solver", ["dense", "vecchia"])
def test_saved_processes_predict_the_same(survey, solver, tmp_path):
    covariates = survey[["depth", "soil"]]
    options = {"solver": solver, "covariates": covariates}
    fit = sk.fit_process(survey[["x", "y"]], survey["zinc"], "exponential", "kappa", **options)
    sk.save(fit, tmp_path / "model.json")
    for copy in (sk.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fit))):
        assert copy.predict(survey[::-1]) == fit.predict(survey[::-1])
        assert repr(copy) == repr(fit)
    assert fit.predict(fit.coords, covariates.to_numpy()) == fit.predict(survey)
    assert fit.data.equals(survey.astype(fit.data.dtypes))


def test_parts_that_do_not_match_are_refused(mapped):
    field = mapped.field
    with pytest.raises(sk.DataError, match="do not match"):
        replace(field, kernel=replace(field.kernel, metric=np.eye(3)))
    with pytest.raises(sk.DataError, match="a value in each row"):
        replace(field.data, values=field.data.values[1:])


def test_misuse_is_named(mapped):
    with pytest.raises(sk.DataError, match="noise must be True or False"):
        mapped.predict(noise="no")
    with pytest.raises(sk.DataError, match="by their `bic`"):
        sk.compare([mapped, mapped])


@pytest.mark.parametrize("unit", [1e-300, 1e300])
def test_a_variogram_beyond_the_floats_is_in_shares(survey, unit):
    plain, far = (
        sk.fit_process(survey[["x", "y"]], survey["zinc"] * each, "exponential", "none")
        for each in (1, unit)
    )
    shares = plain.variogram()["empirical"] / plain.params.loc["variance", "estimate"]
    assert far.variogram()["empirical"].to_numpy() == pytest.approx(shares.to_numpy(), rel=1e-3)
