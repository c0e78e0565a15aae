import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.optimize import approx_fprime, minimize

import skewkit as sk
from skewkit.core.plain import from_plain, to_plain
from skewkit.fitting.families.scale_mixture.layout import FAMILIES
from skewkit.fitting.likelihood import PENALIZED, PLAIN, Model
from skewkit.regression.design import read_formula
from skewkit.regression.least_squares import least_squares
from skewkit.regression.ml.likelihood import RegressionLikelihood
from skewkit.regression.ml.standardise import regression_sample


def regress(formula, data, family="skew-normal", **options):
    return sk.regress(formula, data, family, "ml", **options)


def simulated(rows=150, errors=None, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"x": rng.uniform(0, 3, rows), "g": rng.choice(list("abc"), rows)})
    noise = (errors or sk.SkewT(shape=3, df=5)).rvs(rows, rng)
    table["y"] = 3 + 2 * table.x + (table.g == "b") + noise
    table["z"] = np.exp(0.1 * (noise - table.x + rng.normal(size=rows)))
    return table.assign(w=rng.uniform(0.5, 4, rows))


# R's sn::selm(Fe ~ BMI + LBM): the log-likelihood, then estimates and standard errors.
SELM = {
    "skew-normal": (
        -1020.11157159205,
        [-46.347794, 2.348495, 0.228027, 9.936675, 70.838075, 10.905397],
        [13.831096, 0.761893, 0.190073, 14.172273, 3.929503, 3.484533],
    ),
    "skew-t": (
        -1018.23698078453,
        [-41.733426, 2.161677, 0.250534, 11.146620, 59.740884, 8.564076, 7.456341],
        [14.009965, 0.804875, 0.196416, 14.352498, 6.473536, 2.981540, 4.270822],
    ),
}


@pytest.mark.parametrize("family", SELM)
def test_ais_agrees_with_sn(external, family):
    fit, (loglik, estimates, errors) = (
        regress("Fe ~ BMI + LBM", external("ais"), family),
        SELM[family],
    )
    assert fit.status == "converged"
    assert list(fit.params.index[:5]) == ["Intercept", "BMI", "LBM", "Intercept (mean)", "scale"]
    assert_allclose(fit.loglik, loglik, atol=1e-6, rtol=0)
    assert_allclose(fit.params.estimate, estimates, rtol=1e-4)
    assert_allclose(fit.params.stderr, errors, rtol=1e-3)


def test_ais_with_two_responses_agrees_with_sn(external):
    fit = regress("cbind(BMI, LBM) ~ 1", external("ais"))
    assert_allclose(fit.loglik, -1213.26085559068, atol=1e-6, rtol=0)
    chosen = fit.params.loc[["Intercept[BMI]", "Intercept[LBM]", "shape[BMI]"]]
    assert_allclose(chosen.estimate, [20.135482, 61.761180, 5.515334], rtol=1e-5)
    assert_allclose(chosen.stderr, [0.292186, 1.860541, 1.301095], rtol=1e-3)


def test_a_logged_response_has_its_jacobian(external):
    fits = [
        regress(f"{y} ~ sqrt(dist)", external("meuse"), "normal") for y in ("zinc", "log(zinc)")
    ]
    assert_allclose([fit.aic for fit in fits], [2151.0, 2010.6], atol=0.05)
    assert sk.compare(fits, criterion="aic").best is fits[1]


def test_location_and_mean_are_told_apart():
    x = np.tile([0.0, 1, 2], 2000)
    noise = stats.skewnorm.ppf((np.arange(2000) + 0.5) / 2000, 5).repeat(3)
    fit = regress("y ~ x", {"x": x, "y": 1 + 2 * x + noise})
    assert_allclose(fit.params.estimate[:3], [1, 2, 1.7824], atol=2e-3)
    assert_allclose(fit.predict({"x": [0, 1]}).mean(), [1.7824, 3.7824], atol=2e-3)
    assert_allclose(fit.residuals, noise - 0.7824, atol=2e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_an_intercept_alone_is_a_fit(family):
    table = simulated()
    table["y"] -= 2 * table.x
    plain, fit = sk.fit(table.y, family), regress("y ~ 1", table, family)
    assert fit.status == plain.status
    assert_allclose([fit.loglik, fit.bic], [plain.loglik, plain.bic], atol=1e-5, rtol=0)
    assert_allclose(fit.params.filter(regex=r"^[^(]*$", axis=0), plain.params, rtol=2e-3)


def test_weighted_normal_errors_are_weighted_least_squares():
    table = simulated()
    fit = regress("y ~ x + offset(z)", table, "normal", precision_weights="w")
    matrix = np.column_stack([table.w**0.5, table.w**0.5 * table.x])
    coefficients, (squares,), *_ = np.linalg.lstsq(matrix, table.w**0.5 * (table.y - table.z))
    scale = np.sqrt(squares / 150)
    assert_allclose(fit.params.estimate, [*coefficients, scale], rtol=1e-7)
    errors = scale * np.sqrt(np.linalg.inv(matrix.T @ matrix).diagonal())
    assert_allclose(fit.params.stderr[:2], errors, rtol=1e-5)
    new = fit.predict({"x": [1, 1], "z": [0, 2]}, precision_weights=[1, 4])
    assert_allclose(new.mean(), coefficients.sum() + np.array([0, 2]))
    assert_allclose(new.std(), [scale, scale / 2])


@pytest.mark.parametrize(("terms", "weighted"), [("x", True), ("0 + x + w", False)])
def test_weights_and_a_missing_intercept_refer_to_the_mean(terms, weighted):
    table = simulated(errors=sk.SkewNormal(loc=-3.8 * (not weighted), shape=3))
    roots = table.w**0.5 if weighted else 1.0
    fit = regress(f"y ~ {terms}", table, precision_weights="w" if weighted else None)
    matrix = read_formula(f"y ~ {terms}", table)[1].matrix

    def loss(point):
        scale, shape = np.exp(point[2]) / roots, point[3]
        loc = matrix @ point[:2] - scale * stats.skewnorm.mean(shape)
        return -stats.skewnorm.logpdf(table.y, shape, loc, scale).sum()

    best = minimize(loss, [*np.linalg.lstsq(matrix, table.y)[0], 0, 2])
    assert_allclose(fit.loglik, -best.fun, atol=1e-6, rtol=0)
    assert_allclose(fit.fitted, matrix @ best.x[:2], atol=1e-3)
    if weighted:
        assert_allclose(fit.params.estimate["Intercept (mean)"], best.x[0], atol=1e-3)


CASES = [
    ("y ~ x + g", None),
    ("log(z) ~ 0 + x", None),
    ("y + log(z) ~ x", None),
    ("y + z ~ g", "w"),
]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("formula", "weights"), CASES)
def test_scores_are_the_slopes_of_the_predictive_density(family, formula, weights):
    table = simulated()
    design, rows = read_formula(formula, table, weights)
    sample = regression_sample(design, rows, least_squares(design, rows), resistant=True)
    with np.errstate(all="ignore"):
        likelihood = RegressionLikelihood(Model(family), sample)
    point = np.random.default_rng(1).uniform(0.1, 0.3, likelihood.size)
    point = np.where(likelihood.box.upper == 0, -1.0, point)
    for penalty in PLAIN, PENALIZED:
        moved = point + 1e-5 * np.vstack([0 * point, np.eye(len(point)), -np.eye(len(point))])
        values, gradients = likelihood.evaluate(moved, sample, penalty)
        up, down = values[1:].reshape(2, -1)
        assert_allclose(gradients[0], (up - down) / 2e-5, rtol=1e-5, atol=1e-4)
    singles = (sample.at(np.array([row]), np.ones(1)) for row in range(20))
    scores = np.array([likelihood.evaluate(point[None], one, PLAIN)[1][0] for one in singles])
    information = likelihood.empirical_information(
        point[None], sample.at(np.arange(20), np.ones(20))
    )
    assert_allclose(information[0], scores.T @ scores, atol=1e-9)

    fit = regress(formula, table, family, precision_weights=weights)
    outcomes = table[list(fit.columns)].to_numpy().squeeze()
    for law in fit.predict(), fit.predict(table, weights):
        assert_allclose(law.logpdf(outcomes).sum(), fit.loglik, atol=1e-8, rtol=0)


@pytest.mark.parametrize("family", ["skew-normal", "skew-t", "contaminated-normal"])
def test_units_offsets_and_row_order_change_nothing(family):
    table = simulated(1000)
    fit = regress("y ~ x + g", table, family)
    for unit in 1e-150, 1e8:
        other = regress("y ~ x + g", table.assign(y=table.y * unit, x=table.x / unit), family)
        assert_allclose(other.loglik + 1000 * np.log(unit), fit.loglik, atol=1e-6, rtol=0)
        assert_allclose(other.params.loc["x"] / unit / unit, fit.params.loc["x"], rtol=1e-4)
    for changed in table.assign(y=table.y + 1e8, x=table.x + 1e8), table[::-1]:
        other = regress("y ~ x + g", changed, family)
        assert_allclose(other.params.loc["x"], fit.params.loc["x"], rtol=1e-4)
    assert_allclose(regress("y ~ 0 + g + x", table, family).fitted, fit.fitted, atol=1e-4)
    equal = regress("y ~ x + g", table, family, precision_weights=np.full(1000, 4))
    assert_allclose(equal.params.estimate[:4], fit.params.estimate[:4], atol=1e-4)
    assert_allclose(equal.predict().ppf(0.9), fit.predict().ppf(0.9), atol=1e-4)


def test_runaway_skewness_is_penalised():
    table = simulated(40, sk.Gamma(shape=0.7))
    fit, raw = (regress("y ~ x + g", table, penalty=choice) for choice in (None, False))
    assert (fit.status, raw.status) == ("penalized", "boundary")
    assert raw.loglik > fit.loglik
    matrix = read_formula("y ~ x + g", table)[1].matrix

    def penalised(point):
        cost = np.log1p(3 * 0.2854166 * point[5] ** 2) / (4 * 0.2854166)
        return stats.skewnorm.logpdf(table.y, point[5], matrix @ point[:4], point[4]).sum() - cost

    estimates = fit.params.estimate.drop("Intercept (mean)").to_numpy()
    assert_allclose(approx_fprime(estimates, penalised, 1e-8), 0, atol=1e-3)


def test_limits_at_a_sharp_edge_are_near_those_of_the_profile():
    table = simulated(40, sk.Gamma(shape=0.7))
    fit = regress("y ~ x + g", table)

    def penalised(model):
        return model.loglik - np.log1p(3 * 0.2854166 * model.dist.shape**2) / (4 * 0.2854166)

    for limit in fit.params.loc["x", ["lower", "upper"]]:
        held = regress(f"y ~ g + offset({limit} * x)", table, penalty=True)
        assert 2.5 < 2 * (penalised(fit) - penalised(held)) < 7


@pytest.mark.parametrize("family", ["t", "skew-t", "slash", "contaminated-normal"])
@pytest.mark.parametrize("kind", ["gross", "leverage"])
def test_heavy_tails_resist_outliers(family, kind):
    table = simulated(200, sk.Normal())
    if kind == "gross":
        table.loc[0, "y"] = 1e12
    else:
        table.loc[:24, ["x", "y"]] += [12, -30]
    fit = regress("y ~ x + g", table, family)
    assert fit.status in ("converged", "boundary")
    assert abs(fit.params.estimate["x"] - 2) < 0.3


def test_a_rare_level_in_many_rows():
    table = simulated(20_000, sk.SkewNormal(shape=4))
    table.loc[:2, "g"], table.loc[:2, "y"] = "rare", table.y[:3] + 50
    fit = regress("y ~ x + g", table)
    matrix = read_formula("y ~ x + g", table)[1].matrix
    z = (table.y - matrix @ fit.coefficients[:, 0]) / fit.dist.scale
    shape = fit.dist.shape
    score = z - shape * stats.norm.pdf(shape * z) / stats.norm.cdf(shape * z)
    assert fit.status == "converged"
    assert_allclose(score @ matrix / np.linalg.norm(matrix, axis=0), 0, atol=2e-3)


def test_rows_on_one_line_are_degenerate_for_heavy_tails():
    table = simulated(60)
    table.loc[:49, "y"] = 1 + 2 * table.x
    fit = regress("y ~ x", table, "t")
    assert fit.status == "degenerate"
    ranking = sk.compare([fit, regress("y ~ x", table, "normal")])
    assert ranking.best.family == "normal"
    assert ranking.table.weight.isna().tolist() == [False, True]


def test_options():
    table = simulated().rename(columns={"x": "scale"})
    fit = regress("y ~ scale", table, "skew-t", fixed={"df": 4}, information="empirical")
    assert (fit.dist.df, fit.n_params) == (4, 4)
    assert list(fit.params.index[:4]) == ["Intercept", "scale (term)", "Intercept (mean)", "scale"]
    for options, message in [
        ({"fixed": {"Intercept": 1}}, "offset"),
        ({"family": "power-normal"}, "regression family"),
        ({"precision_weights": -table.w}, "weight in row 1"),
    ]:
        with pytest.raises(sk.DataError, match=message):
            regress("y ~ scale", table, **options)


@pytest.mark.parametrize("formula", ["log(z) ~ bs(x, 4) + g", "y + log(z) ~ center(x)"])
def test_saved_regressions_predict_alike(formula):
    table = simulated()
    fit = regress(formula, table, "skew-t", precision_weights="w")
    for copy in from_plain(json.loads(json.dumps(to_plain(fit)))), pickle.loads(pickle.dumps(fit)):
        assert_array_equal(copy.predict(table[:3]).ppf(0.9), fit.predict(table[:3]).ppf(0.9))
        assert repr(copy) == repr(fit)
    assert json.loads(json.dumps(fit.to_dict()))["formula"] == formula
    with pytest.raises(sk.DataError, match="do not match"):
        from_plain(to_plain(fit) | {"coefficients": to_plain(np.ones((9, 1)))})


def test_a_joint_prediction_agrees_with_its_draws():
    table = simulated(errors=sk.SkewNormal(shape=3))
    law = regress("y + log(z) ~ x", table).predict({"x": [0, 2]}, precision_weights=[1, 3])
    draws = law.rvs((40_000, 2), 0)
    assert_allclose(law.mean(), draws.mean(axis=0), rtol=5e-3)
    assert_allclose(law.std(), draws.std(axis=0), rtol=2e-2)
    assert_allclose(law.interval(0.8), np.quantile(draws, [0.1, 0.9], axis=0), rtol=1e-2)
    middle = law.median()
    assert_allclose(law.sf(middle), 0.5)
    assert_allclose(law.cdf(middle), (draws <= middle).all(axis=-1).mean(axis=0), atol=1e-2)
    assert law.pdf([4, -1]).tolist() == [0, 0]


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ 0 + x", "y + z ~ x", "y ~ 1"])
@pytest.mark.parametrize("weights", [None, "w"])
def test_normal_errors_fitted_from_their_sums_match_a_search_over_the_rows(formula, weights):
    """Empirical information needs the rows themselves, so it takes the general route."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.gamma(2, size=(50, 4)), columns=list("xyzw"))
    summed, searched = (
        sk.regress(formula, table, "normal", "ml", precision_weights=weights, information=kind)
        for kind in ("observed", "empirical")
    )
    assert summed.loglik == pytest.approx(searched.loglik, abs=1e-7)
    assert_allclose(summed.params.estimate, searched.params.estimate, 1e-4)
    assert (summed.status, summed.n_obs) == ("converged", 50)
