"""Fitting the power-normal families."""

import pickle

import numpy as np
import pytest
from scipy import optimize

import skewkit as sk
from skewkit.core.observations import observe
from skewkit.core.plain import from_plain, to_plain
from skewkit.fitting.families import likelihood_for
from skewkit.fitting.likelihood import PENALIZED, PLAIN, Model
from skewkit.fitting.samples.sample import prepare

POWER, BIMODAL = "power-normal", "bimodal-power-normal"
SKEW, CONDITIONAL = "skew-bimodal-power-normal", "conditional-skew-normal"
SEPALS = sk.datasets.iris()[["sepal_length", "sepal_width"]]
PUBLISHED = {
    "loc": [5.917, 2.372],
    "scale": [0.729, 0.644],
    "power": [2.378, 3.718],
    "shape": [-0.481, 3.414],
}
LAWS = [
    sk.PowerNormal(loc=3, power=0.4),
    sk.PowerNormal(power=3, base="laplace"),
    sk.BimodalPowerNormal(power=0.3, scale=2),
    sk.BimodalPowerNormal(power=[6, 0.5], base=["t", "logistic"]),
    sk.SkewBimodalPowerNormal(power=3, shape=1, base="cauchy", skewing="logistic"),
    sk.SkewBimodalPowerNormal(power=[0.5, 4], shape=[1, -1]),
    sk.SkewBimodalPowerNormal(power=[1, 5], shape=[1, 1], base="laplace", skewing="t"),
    sk.ConditionalSkewNormal(loc=[1, 2, 3], shape=2),
    sk.ConditionalSkewNormal(loc=[1, 2], shape=-1, base="laplace"),
]


def settings(law):
    return {name: value for name, value in law.state().items() if name in ("base", "skewing")}


def flat(law):
    return np.concatenate([np.ravel(getattr(law, each.name)) for each in law.parameters])


def with_parameters(law, values):
    sizes = np.cumsum([np.size(getattr(law, each.name)) for each in law.parameters])
    parts = zip(law.parameters, np.split(values, sizes[:-1]), strict=True)
    return type(law)(**law.state() | {each.name: part.squeeze() for each, part in parts})


@pytest.mark.parametrize("seed", range(8))
def test_iris_from_any_seed(seed):
    fit = sk.fit(SEPALS, SKEW, seed=seed)
    assert fit.loglik == pytest.approx(-265.23642, abs=1e-5)
    assert flat(fit.dist) == pytest.approx(
        [5, 3, 1.2288, 0.4855, 0.6037, 0, 2.2112, 0.3639], abs=1e-4
    )
    assert fit.status == "boundary"
    assert "power[sepal_width] = 0" in fit.notes[0]
    assert list(fit.params["stderr"].isna()) == [False] * 5 + [True, False, False]
    conditional = sk.fit(SEPALS, CONDITIONAL, seed=seed)
    assert (conditional.loglik, conditional.status) == (pytest.approx(-270.54211922), "converged")


def test_the_published_estimate_is_a_local_maximum_and_the_skew_normal_wins():
    assert sk.fit(SEPALS, SKEW, fixed=PUBLISHED).loglik == pytest.approx(-266.89756435)
    fit = sk.fit(SEPALS, SKEW, start=PUBLISHED)
    assert (fit.loglik, fit.status) == (pytest.approx(-266.8975, abs=1e-4), "converged")
    assert flat(fit.dist) == pytest.approx(np.ravel([*PUBLISHED.values()]), abs=0.005)
    table = sk.compare(SEPALS, ["skew-normal", CONDITIONAL, SKEW], 1, "aic").table
    assert list(table["aic"]) == pytest.approx([542.98, 546.47, 551.08], abs=0.005)


@pytest.mark.parametrize("law", LAWS)
def test_values_and_scores_match_the_density(law):
    data = law.rvs(300, 0)
    sample = prepare(observe(data))
    with np.errstate(all="ignore"):
        likelihood = likelihood_for(Model(law.family, settings=settings(law)), sample)
        point = likelihood.start_at(law, sample)
    value = likelihood.evaluate(point[None], sample, PLAIN)[0][0]
    assert value + sample.log_jacobian == pytest.approx(law.logpdf(data).sum(), rel=1e-12)
    moves = 1e-7 * np.eye(len(point))
    points = point + np.concatenate([0 * moves[:1], moves, -moves])
    for evaluate in likelihood.evaluate, likelihood.evaluate_rounded:
        values, gradients = evaluate(points, sample, PENALIZED)
        assert gradients[0] == pytest.approx(np.subtract(*np.split(values[1:], 2)) / 2e-7, abs=1e-4)
    logs = np.array([likelihood.distribution(each).logpdf(data) for each in points[1:]])
    scores = np.subtract(*np.split(logs, 2)) / 2e-7
    found = likelihood.empirical_information(point[None], sample)[0]
    np.testing.assert_allclose(found, scores @ scores.T, rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize("law", LAWS)
def test_a_fit_is_a_maximum_above_the_truth(law):
    data = law.rvs(400, 1)
    fit = sk.fit(data, law.family, **settings(law))
    assert fit.status in ("converged", "boundary")
    assert settings(fit.dist) == settings(law)
    assert fit.loglik == pytest.approx(fit.dist.logpdf(data).sum())
    assert fit.loglik >= sk.fit(data, law.family, start=law, **settings(law)).loglik - 1e-5
    assert fit.loglik > law.logpdf(data).sum()

    def cost(values):
        try:
            return -with_parameters(law, values).logpdf(data).sum()
        except sk.DataError:
            return np.inf

    found = optimize.minimize(cost, flat(fit.dist), method="Nelder-Mead", options={"maxfev": 600})
    assert -found.fun < fit.loglik + 1e-5


@pytest.mark.parametrize(("power", "location"), [(2.5, 1.067), (0.3, 1.263)])
def test_information_includes_the_kink(power, location):
    law = sk.BimodalPowerNormal(power=power)
    data = law.rvs(20_000, 2)
    for kind, tolerance in ("expected", 1e-3), ("observed", 0.02), ("empirical", 0.03):
        fit = sk.fit(data, BIMODAL, fixed={"scale": 1, "power": power}, information=kind)
        assert fit.params.loc["loc", "stderr"] ** -2 == pytest.approx(
            20_000 * location, rel=tolerance
        )


@pytest.mark.parametrize(
    "law", [*LAWS[1::2], sk.SkewBimodalPowerNormal(power=[3, 4, 5, 6], shape=1)]
)
def test_the_three_informations_agree_in_large_samples(law):
    data = law.rvs(20_000, 3)
    expected, *others = (
        sk.fit(data, law.family, start=law, information=kind, **settings(law)).params["stderr"]
        for kind in ("expected", "observed", "empirical")
    )
    for other in others:
        np.testing.assert_allclose(other, expected, rtol=0.06)


def test_known_location_and_scale():
    data = sk.BimodalPowerNormal(power=[0.5, 4.75]).rvs(1500, 4)
    fit = sk.fit(data, BIMODAL, fixed={"loc": 0, "scale": 1}, information="expected")
    power = fit.dist.power
    score = 1 / power - np.log(2) / (2**power - 1) + sk.Normal().logcdf(abs(data)).mean(axis=0)
    information = 1 / power**2 - 2**power * np.log(2) ** 2 / (2**power - 1) ** 2
    assert (fit.n_params, list(score)) == (2, pytest.approx([0, 0], abs=1e-7))
    assert list(fit.params["stderr"][4:]) == pytest.approx((1500 * information) ** -0.5)


def test_runaway_skewness_is_penalised_as_the_skew_normal_is():
    data = -np.log1p(-(np.arange(50) + 0.5) / 50)
    fit = sk.fit(data, SKEW, fixed={"power": 1})
    assert (fit.status, fit.dist.shape) == ("penalized", pytest.approx(16.97, abs=0.01))
    raw = sk.fit(data, SKEW, fixed={"power": 1}, penalty=False)
    assert (raw.status, raw.loglik) == ("boundary", pytest.approx(-52.2783, abs=1e-3))
    free, raw = sk.fit(data, SKEW, penalty=True), sk.fit(data, SKEW, penalty=False)
    assert (free.status, raw.status) == ("penalized", "boundary")
    assert raw.loglik > max(free.loglik, -52.2783)


def test_units_order_and_weights_do_not_matter():
    data = LAWS[5].rvs(200, 5)
    counts = np.random.default_rng(5).integers(1, 4, 200)
    fit = sk.fit(data, SKEW, weights=counts)
    other = sk.fit(data.repeat(counts, axis=0)[::-1] * [1e-8, 1e8] + [0, 1e9], SKEW)
    assert other.loglik == pytest.approx(fit.loglik, abs=1e-5)
    units = [1e-8, 1e8] * 2 + [1] * 4
    np.testing.assert_allclose(other.params["stderr"], fit.params["stderr"] * units, rtol=1e-3)


def test_degrees_of_freedom_are_held_and_a_fit_survives_plain_data():
    fit = sk.fit(SEPALS, SKEW, base=["t", "normal"], skewing="t", fixed={"df": 9, "loc": [None, 3]})
    assert (fit.dist.df, fit.dist.skewing_df, fit.n_params) == (9, 4, 7)
    assert "The base laws are t with df held at 9 and normal." in fit.notes
    for copy in pickle.loads(pickle.dumps(fit)), from_plain(to_plain(fit)):
        assert copy.to_dict() == fit.to_dict()


@pytest.mark.parametrize(
    ("family", "options", "message"),
    [
        ("skew-t", {"base": "t"}, "base applies to .* not to skew-t"),
        (BIMODAL, {"skewing": "t"}, "skewing applies to conditional"),
        (BIMODAL, {"base": "laplas"}, "did you mean 'laplace'"),
        (BIMODAL, {"base": ["t"] * 3}, "base must hold 2 values"),
        (BIMODAL, {"fixed": {"df": 3}}, "df applies only if base is 't'"),
        (BIMODAL, {"fixed": {"power": -1}}, "power must be at least 0"),
        (BIMODAL, {"components": 2}, "one component"),
        (BIMODAL, {"start": sk.MultivariateNormal(loc=[0, 0], scatter=np.eye(2))}, "start must be"),
        (POWER, {}, "one column only"),
        ("normal", {"information": "expected"}, "'expected' for the normal family"),
    ],
)
def test_bad_arguments(family, options, message):
    with pytest.raises(sk.DataError, match=message):
        sk.fit(SEPALS, family, **options)


@pytest.mark.parametrize("seed", range(8))
def test_no_model_scores_below_one_nested_in_it(seed):
    data = (
        np.random.default_rng(seed).gamma([1, 3, 50, 8][seed % 4], size=80).round(1 + seed // 4 * 9)
    )
    fits = sk.compare(data, ["normal", "skew-normal", POWER, BIMODAL, SKEW]).fits
    for small, large in (
        ("normal", POWER),
        ("normal", BIMODAL),
        (BIMODAL, SKEW),
        ("skew-normal", SKEW),
    ):
        assert fits[large].loglik > fits[small].loglik - 1e-5 or fits[large].status == "penalized"


def test_they_win_a_comparison_when_they_are_right():
    data = sk.SkewBimodalPowerNormal(power=[4, 2], shape=[1, 1], base="logistic").rvs(1000, 0)
    found = sk.compare(data, components=1, base="logistic")
    assert (found.best.family, found.best.dist.base) == (SKEW, "logistic")
    assert {BIMODAL, CONDITIONAL, "skew-t"} < set(found.fits) - {POWER}


def test_a_cusp_on_rounded_values_does_not_win():
    found = sk.compare(np.round(2 * np.random.default_rng(0).normal(size=5000)), components=1)
    cusp = found.fits[BIMODAL]
    assert (found.best.family, cusp.status) == ("normal", "degenerate")
    assert cusp.bic < found.best.bic
    total = cusp.dist.pdf(np.arange(-30.0, 30)).sum()
    assert cusp.rounding_gain == pytest.approx(5000 * np.log(total), rel=0.02)


def test_two_tied_values_are_not_two_humps():
    assert sk.fit(np.repeat([0.0, 1.0], 50), BIMODAL).status == "degenerate"


def test_leaving_out_correlations_does_not_win():
    found = sk.compare(np.random.default_rng(0).normal(size=(500, 3)), components=1)
    assert found.best.family == "normal"
    assert "independent normal columns" in found.table.loc[CONDITIONAL, "reason"]
