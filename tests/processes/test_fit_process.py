"""`fit_process` against reference fits, an independent likelihood, and changes of units."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, optimize, signal, special, stats
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

import skewkit as sk
from skewkit.numerics import threads

JURA = json.loads((Path(__file__).parent / "jura.json").read_text())


@pytest.mark.parametrize("case", JURA)
def test_jura(external, case):
    train, test = external("jura_train"), external("jura_validation")
    (metal, model), expected = case.split(), JURA[case]
    warp, two_stage = {"plain": "none", "log": "log"}.get(model, "kappa"), "two" in model
    sites = train[["Xloc", "Yloc"]]
    fit = sk.fit_process(sites, train[metal], "exponential", warp, two_stage=two_stage)
    assert fit.status == "converged"
    assert fit.loglik == pytest.approx(expected["loglik"], abs=2e-5)
    assert fit.params["estimate"].to_dict() == pytest.approx(expected["params"], rel=5e-4)
    assert fit.predict(test).median()[:3] == pytest.approx(expected["medians"], rel=1e-4)
    scores = fit.validate(test, test[metal])
    assert scores.table.to_numpy() == pytest.approx(np.array(expected["measures"]), abs=3e-4)
    assert scores.coverage == expected["coverage"]
    assert scores.log_score == pytest.approx(expected["log_score"], abs=1e-4)


def direct_loglik(params, kernel, sites, values, terms=None):
    """From the parameters as they are reported and documented, by SciPy alone."""
    p, sites = dict(params), np.reshape(sites, (len(values), -1))
    if "dip" in p:
        turn = Rotation.from_euler("ZYX", [p["angle"], -p["dip"], p["roll"]], degrees=True)
        sites = sites @ turn.as_matrix() * [1, p["ratio"], p["second_ratio"]]
    elif "angle" in p:
        cos, sin = special.cosdg(p["angle"]), special.sindg(p["angle"])
        sites = sites @ [[cos, -sin], [sin, cos]] * [1, p["ratio"]]
    sites = sites / ([p[name] for name in p if name.startswith("length")] or 1)
    d = cdist(sites, sites) + 1e-30
    if kernel == "oscillator":
        decay, turn = 1 / (2 * p["tau"]), p["frequency"]
        matrix = np.exp(-decay * d) * (np.cos(turn * d) + decay * np.sin(turn * d) / turn)
    elif kernel == "matern":
        nu = p["smoothness"]
        matrix = 2 ** (1 - nu) * d**nu * special.kv(nu, d) / special.gamma(nu)
    else:
        matrix = np.exp(-d if kernel == "exponential" else -d * d / 2)
    slopes = [p[name] for name in p if name.startswith("slope")]
    mean = p["intercept"] + terms @ slopes if slopes else np.full(len(values), p["mean"])
    latent, jacobian = values, 0.0
    if "kappa" in p:
        t = p["kappa"] * np.log(values / p.get("scale", 1))
        latent, jacobian = np.sinh(t) / p["kappa"], np.log(np.cosh(t) / values).sum()
    root = linalg.cholesky(p["variance"] * matrix + p["nugget"] * np.eye(len(values)), lower=True)
    return (
        stats.multivariate_normal(mean, stats.Covariance.from_cholesky(root)).logpdf(latent)
        + jacobian
    )


def require_maximum(fit, *data, held=()):
    """The reported parameters give the reported log-likelihood, and no small move improves it."""
    best = fit.params["estimate"]
    assert direct_loglik(best, fit.kernel, *data) == pytest.approx(fit.loglik, abs=1e-6)
    assert fit.logpdf() == pytest.approx(fit.loglik, abs=1e-8)
    for name, stderr in fit.params["stderr"].dropna().drop(list(held), errors="ignore").items():
        moved = (best + (best.index == name) * step * stderr for step in (-1e-3, 1e-3))
        down, up = (direct_loglik(each, fit.kernel, *data) for each in moved)
        assert max(down, up) < fit.loglik + 1e-6, name


@pytest.mark.parametrize(
    ("kernel", "warp", "options"),
    [
        ("exponential", "kappa", {"anisotropic": True}),
        ("matern", "scaled-kappa", {}),
        ("squared-exponential", "none", {"mean": "linear"}),
        ("exponential", "kappa", {"nugget": 0.3}),
        ("exponential", "none", {"nugget": 0}),
    ],
)
def test_sites(survey, kernel, warp, options):
    sites, values = survey[["x", "y"]], survey["zinc"].to_numpy()
    fit = sk.fit_process(
        sites, values, kernel, warp, covariates=survey[["depth", "soil"]], **options
    )
    terms = np.column_stack(
        [*[sites] * ("mean" in options), survey["depth"], survey["soil"] == "b"]
    )
    require_maximum(fit, sites.to_numpy(), values, terms)
    assert fit.n_params == len(fit.params) - ("nugget" in options)
    if "nugget" in options:
        assert fit.params.loc["nugget", "estimate"] == pytest.approx(options["nugget"])
        assert np.isnan(fit.params.loc["nugget", "stderr"])


@pytest.mark.parametrize("dim", [3, 4])
def test_anisotropy_in_more_dimensions(dim):
    rng = np.random.default_rng(dim)
    sites = rng.random((220, dim))
    turn = np.linalg.qr(rng.normal(size=(dim, dim)))[0] if dim == 3 else np.eye(dim)
    scaled = sites @ turn * np.arange(1, dim + 1)
    values = np.linalg.cholesky(np.exp(-cdist(scaled, scaled))) @ rng.normal(size=220)
    fit = sk.fit_process(sites, values, "exponential", anisotropic=True, nugget=0)
    require_maximum(fit, sites, values)


def test_oscillator_agrees_across_solvers(series):
    fits = [sk.fit_process(*series, "oscillator", "kappa", solver=s) for s in ("auto", "dense")]
    assert [fit.solver for fit in fits] == ["kalman", "dense"]
    assert fits[0].loglik == pytest.approx(fits[1].loglik, abs=1e-6)
    assert fits[0].params.loc["period", "estimate"] == pytest.approx(12, rel=0.1)
    plain = sk.fit_process(*series, "oscillator", "none")
    require_maximum(plain, *series)


def test_standard_errors_match_the_curvature(survey, mapped):
    best, sites = mapped.params["estimate"], survey[["x", "y"]].to_numpy()

    def loglik(moves):
        return direct_loglik(best * (1 + moves), "exponential", sites, survey["zinc"].to_numpy())

    hessian = optimize.approx_fprime(
        np.zeros(5), lambda x: optimize.approx_fprime(x, loglik, 1e-4), 1e-4
    )
    expected = np.sqrt(np.linalg.inv(-hessian).diagonal()) * best.to_numpy()
    assert mapped.params["stderr"].to_numpy() == pytest.approx(expected, rel=0.01)


def test_vecchia_is_close_to_dense_on_any_threads(monkeypatch):
    rng = np.random.default_rng(5)
    sites, new = rng.random((600, 2)), rng.random((2500, 2))
    matrix = np.exp(-cdist(sites, sites) / 0.2) + 0.1 * np.eye(600)
    values = np.linalg.cholesky(matrix) @ rng.normal(size=600)
    dense, near = (
        sk.fit_process(sites, values, "exponential", solver=s) for s in ("dense", "vecchia")
    )
    assert near.loglik == pytest.approx(dense.loglik, abs=0.5)
    assert (abs(near.params - dense.params)["estimate"] < 0.2 * dense.params["stderr"]).all()
    assert near.predict(new).mean() == pytest.approx(dense.predict(new).mean(), abs=0.06)
    assert near.predict(new).std() == pytest.approx(dense.predict(new).std(), rel=0.02)
    assert "approximation" in near.notes[-1]
    laws = []
    for count in (1, 3):
        monkeypatch.setattr(threads, "thread_count", lambda count=count: count)
        laws.append(sk.fit_process(new, np.sin(40 * new[:, 0]), "exponential").predict(new))
    assert laws[0] == laws[1]


def test_vecchia_reports_the_likelihood_of_its_parameters():
    sites = np.indices((25, 25)).reshape(2, -1).T
    values = np.sin(sites @ [0.5, 0.2]) + np.random.default_rng(9).normal(0, 0.3, len(sites))
    fit = sk.fit_process(sites, values, "exponential", anisotropic=True, solver="vecchia")
    assert fit.logpdf() == pytest.approx(fit.loglik, abs=1e-7)
    assert fit.params.loc["angle", "estimate"] == pytest.approx(112, abs=3)


def test_many_rows_at_few_sites_lose_nothing_under_vecchia():
    rng = np.random.default_rng(10)
    sites, new = np.repeat(rng.random((25, 2)), 20, axis=0), rng.random((9, 2))
    values = np.sin(4 * sites.sum(axis=1)) + rng.normal(size=500)
    near, dense = (
        sk.fit_process(sites, values, "exponential", solver=s) for s in ("vecchia", "dense")
    )
    assert near.loglik == pytest.approx(dense.loglik, abs=1e-6)
    assert near.predict(new).ppf(0.9) == pytest.approx(dense.predict(new).ppf(0.9), abs=1e-3)


def test_long_series_finds_a_line_that_its_subsample_cannot_see():
    times, noise = np.arange(20_000.0), np.random.default_rng(6).normal(size=20_000)
    fit = sk.fit_process(times, 0.1 * np.sin(times / 3) + noise, "oscillator")
    assert fit.params.loc["frequency", "estimate"] == pytest.approx(1 / 3, rel=1e-3)
    fit = sk.fit_process(times, signal.lfilter([1], [1, -0.9], noise), "exponential")
    assert fit.params.loc["length", "estimate"] == pytest.approx(-1 / np.log(0.9), rel=0.1)


def test_frequency_stays_below_the_aliasing_limit():
    times = np.arange(200.0)
    values = np.sin((2 * np.pi + 0.4) * times) + 0.1 * np.random.default_rng(7).normal(size=200)
    fit = sk.fit_process(times, values, "oscillator")
    assert fit.params.loc["frequency", "estimate"] == pytest.approx(0.4, rel=0.01)


def test_auto_is_the_best_bic(survey):
    sites, values = survey[["x", "y"]], survey["zinc"]
    auto, *each = (
        sk.fit_process(sites, values, "exponential", warp)
        for warp in ("auto", "none", "log", "scaled-kappa")
    )
    best = min(each, key=lambda fit: fit.bic)
    assert (auto.warp, auto.bic) == (best.warp, pytest.approx(best.bic, abs=1e-5))


def test_ties_do_not_choose_the_warp(survey):
    fit = sk.fit_process(survey[["x", "y"]], 1.0 + (survey["zinc"] > 2), "exponential")
    assert fit.warp != "scaled-kappa"
    assert any("left out" in note for note in fit.notes)


@pytest.mark.parametrize(
    ("stretch", "shift", "factor", "anisotropic"),
    [(1e3, 5e8, 1e8, False), (1e-200, 0, 1e-300, False), ([1e-6, 1e7], 0, 1e300, True)],
)
def test_units_and_row_order_change_nothing(survey, stretch, shift, factor, anisotropic):
    sites, values = survey[["x", "y"]].to_numpy(), survey["zinc"].to_numpy()
    one = sk.fit_process(sites, values, "exponential", anisotropic=anisotropic)
    moved = sites[::-1] * stretch + shift
    other = sk.fit_process(moved, values[::-1] * factor, "exponential", anisotropic=anisotropic)
    assert (other.warp, other.status) == (one.warp, one.status)
    assert other.loglik + len(values) * np.log(factor) == pytest.approx(one.loglik, abs=1e-5)
    assert other.predict().ppf(0.9)[::-1] / factor == pytest.approx(
        one.predict().ppf(0.9), rel=1e-3
    )
    assert other.params["stderr"].drop("angle", errors="ignore").notna().all()


@pytest.mark.parametrize("warp", ["none", "log", "kappa", "scaled-kappa"])
def test_a_narrow_band_far_from_one_does_not_overflow(warp):
    values = 2010 - np.arange(20) ** 2 / 8
    fit = sk.fit_process(np.arange(20), values, "exponential", warp)
    assert fit.status == "boundary"
    assert fit.predict().median() == pytest.approx(values, rel=1e-9)


def test_noise_is_called_noise():
    rng = np.random.default_rng(8)
    fit = sk.fit_process(rng.random((80, 2)), rng.normal(size=80))
    assert fit.warp == "none"
    assert "no correlation" in fit.notes[-1]


def test_rows_that_repeat_to_rounding_error_count_once(survey):
    rows = survey[["x", "y", "zinc"]].round(1).drop_duplicates().query("zinc > 0").to_numpy()
    again = np.vstack([rows, rows * (1 + 3e-16 * np.random.default_rng(0).choice([-1, 1], (1, 3)))])
    one, other = (sk.fit_process(x[:, :2], x[:, 2], "exponential", "log") for x in (rows, again))
    assert (other.n_obs, other.loglik) == (one.n_obs, pytest.approx(one.loglik))


@pytest.mark.parametrize(("cycle", "slope"), [(0, 0), (2, 0), (2, 0.05)])
def test_a_cycle_and_a_trend_are_taken_only_if_they_are_there(cycle, slope):
    times = np.arange(132.0)
    truth = cycle * np.sin(times * 0.6) + slope * times
    values = truth[:120] + np.random.default_rng(0).normal(0, 0.5, 120)
    fit = sk.fit_process(times[:120], values, "auto", mean="auto")
    assert fit.kernel == ("oscillator" if cycle else "matern")
    assert ("slope[x]" in fit.params.index) == bool(slope)
    assert fit.forecast(12).mean() == pytest.approx(truth[120:], abs=0.4)
    if not slope:
        assert ("a cycle" in str(sk.fit_process(times[:120], values).notes)) == bool(cycle)


@pytest.mark.parametrize("times", [np.arange(96), pd.date_range("2001", periods=96, freq="MS")])
def test_a_season_of_any_shape_is_forecast(times):
    truth = np.tile([0, 0, 2, 1, 0, 0, 3, 3, 1, 0, -1, -1], 8) + np.arange(96) / 20 - 3
    values = truth[:84] + np.random.default_rng(0).normal(0, 0.2, 84)
    fit = sk.fit_process(times[:84], values, "auto", mean="auto")
    assert "a seasonal mean" in fit.notes[-1]
    assert fit.forecast(12).mean() == pytest.approx(truth[84:], abs=0.4)


def test_values_that_are_never_negative_get_no_negative_prediction(survey):
    sites, values = survey[["x", "y"]], np.maximum(np.log(survey["zinc"]) - 0.5, 0)
    auto, plain = (sk.fit_process(sites, values, "exponential", w) for w in ("auto", "none"))
    new = np.array([[0.5, 0.5], [0.52, 0.5], [3, 3]])
    law, free = auto.predict(new), plain.predict(new)
    assert auto.loglik == plain.loglik
    assert free.ppf(0.025).min() < 0 == law.ppf(0.025).min()
    assert law.sf(0.3) == pytest.approx(free.sf(0.3))
    draws = np.maximum(plain.simulate(new, 40_000), 0)
    assert auto.simulate(new, 40_000) == pytest.approx(draws)
    assert law.mean() == pytest.approx(draws.mean(axis=0), rel=0.02)
    assert auto.covariance(new) == pytest.approx(np.cov(draws.T), abs=0.005)
    assert auto.predict(new, noise=False).std().min() < law.std().min() < free.std().min()


def test_a_tight_cluster_does_not_hide_the_others():
    rng = np.random.default_rng(0)
    sites = np.repeat(rng.random((12, 2)), 50, axis=0) + rng.normal(0, 1e-3, (600, 2))
    values = np.sin(3 * sites).sum(axis=1) + rng.normal(0, 0.1, 600)
    fit = sk.fit_process(
        sites, values, "squared-exponential", "none", solver="vecchia", neighbours=20
    )
    new = rng.random((200, 2))
    exact = replace(fit.field, solver="dense").predict(new)
    assert np.mean(fit.predict(new).var()) < 3 * np.mean(exact.var())


@pytest.mark.parametrize("seed", [6, 9, 10, 13, 14])
def test_sites_that_line_up_by_chance_do_not_set_the_ratio(seed):
    rng = np.random.default_rng(seed)
    sites = rng.random((60, 2))
    matrix = np.exp(-cdist(sites, sites) / 0.15) + 0.5 * np.eye(60)
    values = np.linalg.cholesky(matrix) @ rng.normal(size=60)
    fit = sk.fit_process(sites, values, anisotropic=True)
    assert fit.params.loc["ratio", "estimate"] < 30
    assert fit.loglik > sk.fit_process(sites, values).loglik


def test_a_high_ratio_stands_where_the_values_show_it():
    rng = np.random.default_rng(0)
    sites = rng.random((80, 2))
    values = np.sin(sites @ [9, 6]) + rng.normal(0, 0.03, 80)
    fit = sk.fit_process(sites, values, anisotropic=True)
    assert fit.params.loc["ratio", "estimate"] > 100
    assert fit.params.loc["angle", "estimate"] == pytest.approx(123.7, abs=0.5)
    assert "by chance" not in str(fit.notes)


@pytest.mark.parametrize("kappa", [0, 0.4])
def test_rough_climbs_on_many_rows_still_choose_the_best_warp(kappa):
    times, rng = np.arange(41_000.0), np.random.default_rng(1)
    values = sk.exp_kappa(np.sin(times / 9) / 2 + rng.normal(0, 0.2, len(times)), kappa)
    auto, *each = (
        sk.fit_process(times, values, "exponential", warp, solver="vecchia", neighbours=4)
        for warp in ("auto", "log", "scaled-kappa")
    )
    best = min(each, key=lambda fit: fit.bic)
    assert (auto.warp, auto.bic) == (best.warp, pytest.approx(best.bic, abs=0.1))
