"""Bayesian regression against quadrature, closed forms and itself."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, special, stats

import skewkit as sk
from skewkit.core.plain import from_plain, to_plain
from skewkit.regression.bayes import sites, skewness

DATA = Path(__file__).parent / "data"
# By product quadrature over all the parameters, confirmed by importance sampling to 0.002 sd.
REFERENCE = json.loads((DATA / "quadrature.json").read_text())


def simulated(count, shape=4.0, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=count)
    return pd.DataFrame({"x": x, "y": 1 + 2 * x + sk.SkewNormal(shape=shape).rvs(count, rng)})


def summaries(fit):
    return pd.concat([fit.summary_fixed, fit.summary_hyperpar])


def gap(fit, other, factors=1.0):
    """The largest difference in a mean, sd or quantile, in posterior sd."""
    ours, theirs = summaries(fit).to_numpy(), summaries(other).to_numpy() * np.c_[factors]
    return abs((ours - theirs) / theirs[:, 1:2])[:, :5].max()


@pytest.fixture(scope="module")
def table():
    return simulated(60)


@pytest.fixture(scope="module")
def fit(table):
    return sk.regress("y ~ x", table)


@pytest.mark.parametrize("name", REFERENCE)
def test_matches_quadrature(name):
    case = REFERENCE[name]
    data, known = pd.read_csv(DATA / case["data"]), case["criteria"]
    priors = {"defaults": "inla", "precision": case["precision"]}
    fit = sk.regress("y ~ .", data, priors=priors, precision_weights="w" if "w" in data else None)
    for row, expected in case["summaries"].items():
        assert_allclose(summaries(fit).loc[row].iloc[:5], expected, 0, 0.003 * expected[1])
    assert fit.log_marginal_likelihood == pytest.approx(known["log_mlik"], abs=0.002)
    expected = [known[key] for key in ("dic_mean_plugin", "waic", "p_waic", "sum_log_cpo")]
    assert_allclose([fit.dic, fit.waic, fit.p_waic, fit.loo], expected, 0, 0.015)
    at_mode = 2 * fit.scores.mean_deviance - fit.scores.at_mode
    assert at_mode == pytest.approx(known["dic_inla"], abs=0.03)
    assert_allclose(fit.cpo[:5], case["cpo"], 0.005)
    assert_allclose(fit.pit[:5], case["pit"], 0, 0.001)


def test_the_skewness_prior_has_its_published_values():
    sizes = np.array([0.01, 0.25, -0.5, 0.9, 0.988])
    expected = [0.68059363, -0.30551379, -1.26478468, -2.84290157, -2.80272417]
    slants = np.arcsinh(skewness.direct(sizes)[2])
    assert_allclose(skewness.log_prior(slants, 10), expected, 0, 1e-5)


def test_normal_errors_give_the_classical_answers():
    """Under flat priors, the posterior and every prediction are Student's."""
    data, flat = simulated(12), (0, np.inf)
    priors = sk.Priors(("loggamma", 1e-9, 1e-9), coefficients={"Intercept": flat, "x": flat})
    fit = sk.regress("y ~ x", data, "normal", priors=priors)
    x = np.column_stack([np.ones(12), data.x])
    slopes, (squares,), *_ = np.linalg.lstsq(x, data.y)
    inverse, residuals = np.linalg.inv(x.T @ x), data.y - x @ slopes
    law = stats.t(10, slopes, np.sqrt(squares / 10 * inverse.diagonal()))
    expected = np.array([slopes, law.std(), *law.ppf([[0.025], [0.5], [0.975]]), slopes])
    assert_allclose(fit.summary_fixed.T / law.std(), expected / law.std(), 0, 0.003)
    law = stats.gamma(5, scale=2 / squares)
    expected = [law.mean(), law.std(), *law.ppf([0.025, 0.5, 0.975]), 8 / squares]
    assert_allclose(fit.summary_hyperpar.loc["precision"], expected, 0, 0.005 * law.std())
    assert list(fit.summary_hyperpar.index) == ["precision"]

    free = 1 - np.einsum("ij,jk,ik->i", x, inverse, x)
    others = stats.t(9, 0, np.sqrt((squares - residuals**2 / free) / 9 / free))
    assert_allclose(fit.log_cpo, others.logpdf(residuals / free), 0, 0.002)
    assert_allclose(fit.pit, others.cdf(residuals / free), 0, 0.001)
    new = stats.t(10, [1, 3] @ slopes, np.sqrt(squares / 10 * (1 + [1, 3] @ inverse @ [1, 3])))
    found = np.ravel(fit.predict({"x": [3]}).interval(0.95))
    assert_allclose(found, new.interval(0.95), 0, 0.01 * new.std())


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ 0 + C(x > 0)"])
def test_the_default_priors_are_as_documented(table, formula):
    data = table.assign(y=table.y + 1000)
    x = np.column_stack([np.ones(60), data.x if formula == "y ~ x" else data.x > 0])
    sd, rate = data.y.std(), -np.log(0.01) / (3 * data.y.std())
    prior = (10 * sd) ** 2 * 60 * x @ np.linalg.pinv(x)
    sigmas = np.linspace(0.2, 4, 150)
    logs = [
        stats.multivariate_normal.logpdf(data.y - data.y.mean(), cov=prior + sigma**2 * np.eye(60))
        for sigma in sigmas
    ]
    expected = special.logsumexp(logs - rate * sigmas, b=rate * (sigmas[1] - sigmas[0]))
    found = sk.regress(formula, data, "normal").log_marginal_likelihood
    assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("shape", [4, 1])
def test_a_slope_hemmed_in_by_a_few_rows_matches_a_grid(shape):
    """Gamma errors put the skewness near its limit, where one row at a time is not enough."""
    rng = np.random.default_rng(1)
    x, slopes = rng.normal(size=120), np.linspace(-0.7, 0.7, 281)
    y = (rng.gamma(shape, size=120) - shape) / shape**0.5
    priors = sk.Priors(("loggamma", 1e8, 1e8), coefficients={"x": (0, 10)})  # The sd is 1.
    fit = sk.regress("y ~ 0 + x", {"x": x, "y": y}, priors=priors)
    slants = np.linspace(0.2, skewness.SLANT_LIMIT, 81)
    sizes, slope = skewness.from_slant(slants)
    loc, scale, shape = (each[:, None, None] for each in skewness.direct(sizes))
    u = (y - slopes[:, None] * x - loc) / scale
    rows = np.log(2 / scale) + stats.norm.logpdf(u) + special.log_ndtr(shape * u)
    logs = rows.sum(axis=2) + stats.norm.logpdf(slopes, 0, 10)
    joint = np.exp(logs + (skewness.log_prior(slants, 10) + np.log(slope))[:, None])

    def total(values):
        return integrate.trapezoid(integrate.simpson(values, x=slants, axis=0), slopes, axis=0)

    evidence = total(joint)
    mean = total(joint * slopes) / evidence
    sd = np.sqrt(total(joint * (slopes - mean) ** 2) / evidence)
    below = integrate.cumulative_trapezoid(integrate.simpson(joint, x=slants, axis=0), initial=0)
    expected = [mean, sd, *np.interp([0.025, 0.5, 0.975], below / below[-1], slopes)]
    found = fit.summary_fixed.loc["x"].to_numpy()
    assert_allclose(found[:2], expected[:2], 0, 0.01 * sd)
    assert_allclose(found[2:5], expected[2:], 0, 0.015 * sd)
    assert fit.log_marginal_likelihood == pytest.approx(np.log(evidence), abs=0.005)
    cpo = evidence / total(joint[..., None] * np.exp(-rows))
    assert fit.loo == pytest.approx(np.log(cpo).sum(), abs=0.05)
    means = [total(joint[..., None] * each) / evidence for each in (np.exp(rows), rows, rows**2)]
    waic = -2 * (np.log(means[0]) - means[2] + means[1] ** 2).sum()
    assert fit.waic == pytest.approx(waic, abs=0.05)


@pytest.mark.parametrize(("unit", "shift"), [(1e-8, 0), (1e8, 0), (1e100, 0), (1, 1e8)])
def test_units_change_nothing(table, fit, unit, shift):
    other = sk.regress("y ~ x", {"x": table.x / unit, "y": table.y * unit + shift})
    found = summaries(other) / np.c_[[unit, unit**2, unit**-2, 1]]
    found.iloc[0, [0, 2, 3, 4, 5]] -= shift
    assert abs((found - summaries(fit)).div(summaries(fit).sd, axis=0)).max(axis=None) < 0.005
    assert other.loo + 60 * np.log(unit) == pytest.approx(fit.loo, abs=1e-3)
    assert other.log_marginal_likelihood + 60 * np.log(unit) == pytest.approx(
        fit.log_marginal_likelihood, abs=1e-3
    )


def test_the_unit_of_the_weights_and_the_order_of_the_rows_change_nothing(table, fit):
    other = sk.regress("y ~ x", table[::-1], precision_weights=np.full(60, 1e6))
    assert gap(other, fit, [1, 1, 1e-6, 1]) < 1e-3
    assert_allclose(other.cpo[::-1], fit.cpo, 1e-3)
    assert_allclose(other.predict(table, 1e6).std(), fit.predict(table).std(), 1e-3)


@pytest.mark.parametrize("shape", [0, 5, 1000])
def test_pooling_rows_changes_little(monkeypatch, shape):
    data = simulated(sites.POOLED_FROM, shape)
    data["rare"], data["skewed"] = data.index < 4, np.exp(np.roll(data.x, 1))
    pooled = sk.regress("y ~ .", data)
    monkeypatch.setattr(sites, "POOLED_FROM", len(data) + 1)
    exact = sk.regress("y ~ .", data)
    assert "pooled" in pooled.notes[-1]
    assert not any("pooled" in note for note in exact.notes)
    assert gap(pooled, exact) < 0.01
    assert pooled.log_marginal_likelihood == pytest.approx(exact.log_marginal_likelihood, abs=0.01)
    assert_allclose([pooled.dic, pooled.waic], [exact.dic, exact.waic], 0, 0.05)


@pytest.mark.parametrize("method", ["bayes", "ml"])
def test_new_rows_are_weighted_by_the_same_column(table, method):
    table = table.assign(w=np.linspace(50, 100, len(table)))
    fit = sk.regress("y ~ x", table, method=method, precision_weights="w")
    assert_allclose(fit.predict(table).std(), fit.predict(table[["x"]], table.w).std())
    assert_allclose(fit.predict(table[["x"]]).std(), fit.predict(table, 1).std())


def test_cpo_is_the_prediction_from_the_other_rows():
    data = simulated(30)
    data.loc[0, "y"] -= 3
    data.loc[1, ["x", "y"]] = 9, 21
    priors = sk.Priors(("pc.prec", 5, 0.01), coefficients={"Intercept": (0, 9), "x": (0, 9)})
    fit = sk.regress("y ~ x", data, priors=priors)
    assert 0 in fit.scores.refitted
    for row in range(4):
        others = sk.regress("y ~ x", data.drop(row), priors=priors)
        expected = fit.log_marginal_likelihood - others.log_marginal_likelihood
        assert fit.log_cpo[row] == pytest.approx(expected, abs=0.01)
        law = others.predict(data.loc[[row]])
        assert fit.pit[row] == pytest.approx(law.cdf(data.y[row])[0], abs=0.003)
        if row:
            assert law.logpdf(data.y[row])[0] == pytest.approx(expected, abs=0.02)


def test_draws_marginals_and_predictions_agree(table, fit):
    draws, summary = fit.draws(60_000, seed=1), summaries(fit)
    found = pd.concat([draws.mean(), draws.std(), draws.quantile([0.025, 0.5, 0.975]).T], axis=1)
    assert abs((found.to_numpy() - summary.iloc[:, :5]) / np.c_[summary.sd]).max(axis=None) < 0.04
    for name, curve in (fit.marginals_fixed | fit.marginals_hyperpar).items():
        assert integrate.trapezoid(curve.density, curve.x) == pytest.approx(1, abs=2e-3)
        top = curve.x[curve.density.argmax()]
        assert top == pytest.approx(summary.loc[name, "mode"], abs=0.1 * summary.loc[name, "sd"])
    loc, scale, shape = skewness.direct(draws.skewness.to_numpy())
    z = (6 - draws.Intercept - 2 * draws.x) * np.sqrt(draws.precision)
    expected = sk.SkewNormal(loc=loc, scale=scale, shape=shape).cdf(z).mean()
    assert fit.predict({"x": [2]}).cdf(6)[0] == pytest.approx(expected, abs=0.003)
    assert_allclose(fit.predict(table).mean(), fit.fitted, 1e-10)
    assert_allclose(fit.fitted + fit.residuals, table.y)
    assert fit.draws(5).equals(fit.draws(5))


def test_a_level_seen_once_predicts_symmetrically():
    """A new measurement is the one seen, less its error, plus another."""
    data = simulated(400, 8).assign(once=np.arange(400) == 0)
    law = sk.regress("y ~ x + once", data).predict(data[:2])
    assert abs(law.skewness()[0]) < 0.03 < 0.8 < law.skewness()[1]


def test_a_logged_response_is_scored_and_predicted_on_its_own_scale(table, fit):
    logged = sk.regress("log(z) ~ x + offset(3 * x)", table.assign(z=np.exp(table.y + 3 * table.x)))
    jacobian = -(table.y + 3 * table.x).sum()
    assert gap(logged, fit) < 1e-3
    assert_allclose(
        [logged.loo, logged.log_marginal_likelihood, -logged.dic / 2, -logged.waic / 2],
        np.add([fit.loo, fit.log_marginal_likelihood, -fit.dic / 2, -fit.waic / 2], jacobian),
        1e-5,
    )
    expected = np.exp(fit.predict(table).median() + 3 * table.x)
    assert_allclose(logged.predict(table).median(), expected, 1e-4)


@pytest.mark.parametrize("centre", [15.8, 17.2])
def test_a_conflicting_prior_can_make_two_modes(centre):
    """Either the errors are small and the prior is wrong, or they are as large as the gap."""
    y = stats.norm.ppf((np.arange(50) + 0.5) / 50)
    priors = sk.Priors(("pc.prec", 100, 0.01), coefficients={"Intercept": (centre, 1)})
    found = sk.regress("y ~ 1", {"y": y}, "normal", priors=priors).summary_hyperpar.iloc[0]
    sd = np.geomspace(0.3, 100, 5000)
    logs = stats.norm.logpdf(centre, 0, np.sqrt(1 + sd**2 / 50)) - 48 * np.log(sd)
    shares = special.softmax(logs - y @ y / 2 / sd**2 + np.log(0.01) / 100 * sd)
    mean = shares @ sd**-2
    spread = np.sqrt(shares @ (sd**-2 - mean) ** 2)
    assert_allclose(found[:2], [mean, spread], 0, 0.01 * spread)


def test_a_conflicting_prior_is_noted(table, fit):
    assert not any("conflict" in note for note in fit.notes)
    shrunk = sk.regress("y ~ x", table.assign(y=table.y * 1e6), priors="inla")
    assert shrunk.summary_fixed.loc["x", "sd"] == pytest.approx(0.001**-0.5, 1e-3)
    assert "conflict" in shrunk.notes[-1]


@pytest.mark.parametrize(
    "y",
    [[0.0, 1.0], [0.0] * 20 + [1.0], [0.0, 1.0] * 30, [*range(20), -1e100]],
    ids=["two rows", "ties", "two values", "vast outlier"],
)
def test_hostile_data_gives_finite_answers(y):
    fit = sk.regress("y ~ 1", {"y": y})
    assert np.isfinite([*summaries(fit).to_numpy().flat, fit.dic, fit.waic, fit.loo]).all()
    assert min(y) < fit.summary_fixed["mean"].item() < max(y)


def test_skewness_at_its_limit_is_noted():
    assert "limit" in sk.regress("y ~ 1", {"y": np.exp(np.linspace(0, 9, 99))}).notes[0]


def test_survives_saving(table, fit):
    plain = json.loads(json.dumps(to_plain(fit)))
    for copy in from_plain(plain), pickle.loads(pickle.dumps(fit)):
        assert_array_equal(copy.predict(table).ppf(0.9), fit.predict(table).ppf(0.9))
        assert (str(copy), copy.to_dict()) == (str(fit), fit.to_dict())
        assert copy.draws(9).equals(fit.draws(9))
    plain["fewer"]["mean"] = to_plain(np.zeros((2, 2)))
    with pytest.raises(sk.DataError, match="do not match"):
        from_plain(plain)


def test_auto_is_bayesian_where_it_can_be(table, fit):
    assert fit.method == "bayes"
    assert sk.regress("y ~ x", table, "t").method == "ml"
    assert sk.regress("y ~ x", table, penalty=True).method == "ml"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "mcmc"}, "no method"),
        ({"family": "skewnormal"}, "did you mean 'skew-normal'"),
        ({"family": "skew-t", "method": "bayes"}, "cannot take the family 'skew-t'"),
        ({"priors": "inla", "method": "ml"}, "takes no priors"),
        ({"priors": "vague"}, "'vague'"),
        ({"priors": {"precison": None}}, "did you mean 'precision'"),
        ({"priors": {"precision": ("pc.prec", 3)}}, "bound, probability"),
        ({"priors": {"precision": ("pc.prec", 3, 1)}}, "probability must lie between 0 and 1"),
        ({"priors": {"skewness": 5}}, "pc.sn"),
        ({"priors": {"coefficients": {"z": (0, 1)}}}, "no term 'z'"),
        ({"priors": {"coefficients": {"x": (0, 0)}}}, "prior of 'x'"),
        ({"priors": {"coefficients": {"x": (0, 1e-200)}}}, "too narrow"),
    ],
)
def test_bad_options_are_named(table, options, message):
    with pytest.raises(sk.DataError, match=message):
        sk.regress("y ~ x", table, **options)


@pytest.mark.parametrize("method", ["bayes", "ml"])
def test_predict_defaults_to_the_rows_that_were_used(table, method):
    table = table.assign(w=np.linspace(5, 100, 60), z=np.exp(table.y).mask(table.index == 3))
    fit = sk.regress("log(z) ~ x + offset(x**2)", table, method=method, precision_weights="w")
    expected = fit.predict(table.dropna()).interval(0.9)
    for each in fit, from_plain(to_plain(fit)):
        assert_allclose(each.predict().interval(0.9), expected, 1e-9)
    assert (fit.columns, fit.n_obs) == (("z",), 59)
    with pytest.raises(sk.DataError, match="needs the new rows"):
        fit.predict(precision_weights=2)


@pytest.mark.parametrize("method", ["bayes", "ml"])
@pytest.mark.parametrize(("response", "shift"), [("log1p(z)", 1), ("log10(z + 0.5)", 0.5)])
def test_a_shifted_log_of_values_that_are_not_negative_stops_at_0(table, method, response, shift):
    """Moving the values below 0 and the shift with them gives the same fit, with no floor."""
    z, new = np.floor(np.exp(table.y - 1)), {"x": [-3, -0.5, 2]}
    fit = sk.regress(f"{response} ~ x", table.assign(z=z), method=method)
    moved = f"log(z + {shift + 1}) ~ x"
    law, free = fit.predict(new), sk.regress(moved, table.assign(z=z - 1), method=method)
    assert [any("stop at 0" in note for note in each.notes) for each in (fit, free)] == [
        True,
        False,
    ]
    free, levels = free.predict(new), (np.arange(20_000)[:, None] + 0.5) / 20_000
    quantiles = np.maximum(free.ppf(levels) + 1, 0)
    assert_allclose(law.ppf(levels[::999]), quantiles[::999], 1e-4, 1e-4)
    assert_allclose(law.cdf([[-1e-9], [0]]), [[0, 0, 0], free.cdf(-1)], 1e-4)
    assert_allclose(law.mean(), quantiles.mean(axis=0), 2e-3, 2e-4)
    assert law.rvs((99, 3), 0).min() == 0
    assert_array_equal(from_plain(to_plain(law)).mean(), law.mean())


def test_two_modes_of_the_skewness_survive_pooling(monkeypatch):
    """Uniform errors fit about as well with no skewness as with the most that there can be."""
    rng = np.random.default_rng(3)
    data = {"x": rng.lognormal(size=6000), "y": rng.random(6000)}
    pooled = sk.regress("y ~ x", data)
    monkeypatch.setattr(sites, "POOLED_FROM", 6001)
    exact = sk.regress("y ~ x", data)
    assert exact.summary_hyperpar.loc["skewness", "sd"] > 0.15
    assert gap(pooled, exact) < 0.01


def test_a_precision_beyond_floats_is_refused(table):
    with pytest.raises(sk.DataError, match="rescale"):
        sk.regress("y ~ x", table * 1e300)
