"""Intervals for quantities and parameters, against exact results and slow obvious versions."""

import json
import pickle

import numpy as np
import pytest
from scipy import optimize, stats

import skewkit as sk
from skewkit.core.observations import observe
from skewkit.core.plain import from_plain, to_plain
from skewkit.distributions.registry import family_names, law_for
from skewkit.fitting.answers.surface import Surface

CUTOFF, Z = stats.chi2.ppf(0.95, 1), stats.norm.ppf(0.975)
NORMAL = np.random.default_rng(0).normal(9, 1, 120)
SKEWED = sk.SkewT(loc=5, shape=3, df=4).rvs(150, 1)
CENSORED = sk.Censored(np.where(SKEWED < 5.4, -np.inf, SKEWED), np.maximum(SKEWED, 5.4))
METHODS = ["profile", "delta", "bootstrap"]


def deviance(fit, law_of, starts):
    """Twice the fall to the best `law_of(parameters)`, by scipy's optimiser."""
    low, high = fit.observations.values[:, 0], fit.observations.upper
    exact = np.ones(len(low), bool) if high is None else low == high[:, 0]

    def loss(parameters):
        law = law_of(*parameters)
        hidden = 0 if high is None else law.logcdf(high[~exact, 0]).sum()
        return -law.logpdf(low[exact]).sum() - hidden

    ends = [optimize.minimize(loss, start, method="Nelder-Mead", tol=2e-3) for start in starts]
    return 2 * (fit.loglik + min(found.fun for found in ends))


def skew_normal_with(value, p):
    def law(log_scale, shape):
        scale = np.exp(log_scale)
        loc = value - scale * sk.SkewNormal(shape=shape).ppf(p)
        return sk.SkewNormal(loc=loc, scale=scale, shape=shape)

    return law


def test_the_delta_method_matches_the_normals_formula():
    answer = sk.fit(NORMAL, "normal").quantile(0.99, method="delta", level=0.9)
    z, sd = stats.norm.ppf(0.99), NORMAL.std()
    stderr = sd * np.sqrt((1 + z * z / 2) / len(NORMAL))
    assert (answer.estimate, answer.stderr) == pytest.approx((NORMAL.mean() + z * sd, stderr), 1e-3)
    assert answer.upper - answer.estimate == pytest.approx(stats.norm.ppf(0.95) * stderr, 1e-3)


# In the normal data the skew changes sign on the way, past the inflection at shape 0.
@pytest.mark.parametrize("data", [SKEWED, CENSORED, np.random.default_rng(6).normal(size=200)])
def test_the_default_limits_are_where_the_profile_crosses_its_cutoff(data):
    fit = sk.fit(data, "skew-normal")
    limit, starts = fit.dist.isf(0.03), [(0.2, -1.5), (np.log(fit.dist.scale), 3.0)]
    quantile, chance = fit.quantile(0.99), fit.exceedance(limit)
    assert (quantile.method, chance.estimate) == ("profile", pytest.approx(0.03))
    for held in [
        *((value, 0.99) for value in (quantile.lower, quantile.upper)),
        *((limit, 1 - share) for share in (chance.lower, chance.upper)),
    ]:
        assert deviance(fit, skew_normal_with(*held), starts) == pytest.approx(CUTOFF, abs=0.01)


def test_the_profile_of_a_mean_has_its_closed_form():
    fit, count = sk.fit(NORMAL, "normal"), len(NORMAL)
    profile, general = fit.profile("loc"), fit.quantity(lambda law: law.mean(), name="mean")
    reach = NORMAL.std() * np.sqrt(np.expm1(CUTOFF / count)) * np.array([-1, 1])
    for found in profile, general:
        assert (found.lower, found.upper) == pytest.approx(NORMAL.mean() + reach, abs=1e-4)
    curve = count * np.log1p((profile.values - NORMAL.mean()) ** 2 / NORMAL.var())
    assert profile.deviance == pytest.approx(curve, abs=1e-3)
    assert profile.deviance[[0, -1]].min() > profile.cutoff == pytest.approx(CUTOFF)


@pytest.mark.parametrize(
    ("data", "model", "name", "open_end"),
    [
        (SKEWED, ("skew-t",), "shape", None),
        (NORMAL, ("t",), "df", np.inf),
        (SKEWED, ("kappa-lognormal",), "kappa", 0),
        (sk.datasets.faithful()["waiting"], ("normal", 2), "scale[1]", None),
    ],
)
def test_a_profiles_ends_agree_with_fits_that_fix_the_parameter(data, model, name, open_end):
    fit = sk.fit(data, *model)
    profile = fit.profile(name)
    ends = {profile.lower, profile.upper} - {open_end}
    assert len(ends) == 1 + (open_end is None) == 2 - len(profile.notes)
    assert len(profile.values) > 10
    for end in ends:
        held = sk.fit(data, *model, fixed={name: end}, start=fit)
        assert 2 * (fit.loglik - held.loglik) == pytest.approx(CUTOFF, abs=0.01)


@pytest.mark.parametrize("family", ["t", "contaminated-normal"])
def test_a_fit_at_the_normal_limit_allows_for_heavier_tails(family):
    fit, normal = sk.fit(NORMAL, family), sk.fit(NORMAL, "normal").exceedance(16)
    answer = fit.exceedance(16)
    assert (fit.status, answer.estimate) == ("boundary", pytest.approx(normal.estimate, 1e-3))
    assert np.log(answer.lower) == pytest.approx(np.log(normal.lower), 1e-3)
    assert answer.upper > 100 * normal.upper


@pytest.mark.parametrize("count", [1, 1e5])  # The second draws smaller samples, and rescales.
def test_the_bootstrap_matches_the_exact_law_of_a_mean(count, monkeypatch):
    monkeypatch.setattr("skewkit.fitting.answers.intervals._BOOTSTRAP_ROWS", 500)
    fit = sk.fit(NORMAL, "normal", weights=np.full(len(NORMAL), count))
    answer = fit.quantile(0.5, method="bootstrap", replicates=299)
    stderr = NORMAL.std() / np.sqrt(fit.n_obs)
    assert answer.stderr == pytest.approx(stderr, rel=0.12)
    assert answer.upper - answer.lower == pytest.approx(2 * Z * stderr, rel=0.15)


@pytest.mark.parametrize("family", ["skew-t", "weibull"])
def test_a_warm_refit_reaches_the_maximum_of_a_full_search(family):
    fit = sk.fit(SKEWED, family)
    for seed in range(3):
        data = fit.dist.rvs(3000, seed)
        with np.errstate(all="ignore"):
            law = Surface(fit).refit(observe(data))
        assert law.logpdf(data).sum() == pytest.approx(sk.fit(data, family).loglik, abs=0.01)


@pytest.mark.parametrize("method", METHODS)
def test_units_order_and_weights_change_nothing(method):
    def numbers(data, unit=1.0, offset=0.0, weights=None):
        fit = from_plain(to_plain(sk.fit(data * unit + offset, "skew-t", weights=weights)))
        quantile = fit.quantile(0.99, method=method, replicates=19)
        chance = fit.exceedance(9 * unit + offset, method=method, replicates=19)
        ends = np.array([quantile.lower, quantile.upper])
        return [*(ends - offset) / unit, quantile.stderr / unit, *chance.numbers()[0]]

    plain = numbers(np.tile(SKEWED, 2))
    for unit, offset in (1e-300, 0), (1e290, 0), (1, 1e8):
        found = numbers(SKEWED[::-1], unit, offset, np.full(len(SKEWED), 2))
        assert found == pytest.approx(plain, rel=3e-3)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("data", "model", "options"),
    [
        (NORMAL, ("normal",), {}),
        (NORMAL, ("normal",), {"fixed": {"loc": 9, "scale": 1}}),
        (SKEWED, ("weibull",), {}),
        (CENSORED, ("normal", 2), {}),
        (-np.log((np.arange(50) + 0.5) / 50), ("skew-normal",), {}),
    ],
)
def test_probabilities_keep_to_their_range(data, model, options, method):
    limits = [-np.inf, -1e6, 0, 8, 40, 1e6, 1e300, np.inf]
    answer = sk.fit(data, *model, **options).exceedance(limits, method=method, replicates=19)
    ordered = np.array([0 * answer.lower, answer.lower, answer.estimate, answer.upper, [1] * 8])
    assert (np.diff(ordered, axis=0) >= 0).all()
    assert (answer.lower[0], answer.upper[-1]) == (1, 0)
    assert ((answer.stderr >= 0) & (answer.stderr < 1)).all()


def test_a_column_of_a_joint_normal_has_its_own_interval():
    table = sk.datasets.faithful()
    joint = sk.fit(table, "normal").quantile([0.1, 0.9], column="waiting")
    alone = sk.fit(table["waiting"], "normal").quantile([0.1, 0.9])
    assert list(joint.table.index) == ["10% quantile of waiting", "90% quantile of waiting"]
    assert joint.table.to_numpy() == pytest.approx(alone.table.to_numpy(), rel=1e-3)


def test_a_comparison_averages_estimates_and_tail_areas():
    comparison = sk.compare(SKEWED, ["t", "skew-normal", "skew-t", "skew-slash"], 1, "aic")
    answer = comparison.quantile(0.999, method="delta")
    weights, models = comparison.table["weight"], answer.table.drop("average")
    for label, fit in comparison.fits.items():
        assert models.loc[label, "estimate"] == fit.dist.ppf(0.999)
    assert answer.estimate == pytest.approx(weights @ models["estimate"])
    spread = models["stderr"] ** 2 + (models["estimate"] - answer.estimate) ** 2
    assert answer.stderr == pytest.approx(np.sqrt(weights @ spread))
    for end, area in (answer.lower, 0.025), (answer.upper, 0.975):
        areas = stats.norm.cdf(end, models["estimate"], models["stderr"])
        assert weights @ areas == pytest.approx(area, abs=1e-4)

    alone = sk.compare(SKEWED, "skew-t", 1).exceedance(9)
    assert alone.numbers()[0] == pytest.approx(alone.models["skew-t"].numbers()[0], rel=1e-3)


def test_an_average_follows_a_lopsided_profile():
    comparison = sk.compare(NORMAL[:12], ["normal", "lognormal", "gamma", "t"], 1, "aic")
    answer = comparison.quantile(0.99)

    def tail_area(fit):
        def gap(area):
            return np.log(fit.quantile(0.99, level=1 - 2 * area).upper / answer.upper)

        return optimize.brentq(gap, 1e-4, 0.45, xtol=1e-3)

    areas = [answer.weights[label] * tail_area(fit) for label, fit in comparison.fits.items()]
    assert sum(areas) == pytest.approx(0.025, abs=0.006)


def test_limits_under_bic_are_as_wide_as_under_aic():
    values = sk.SkewT(loc=10, scale=2, shape=3, df=5).rvs(200, 1)
    by_bic, by_aic = (
        sk.compare(values, ["skew-normal", "skew-t", "lognormal"], 1, criterion).quantile(0.99)
        for criterion in ("bic", "aic")
    )
    assert by_bic.weights["skew-t"] < 0.5 < by_aic.weights["skew-t"]
    assert by_bic.upper == pytest.approx(by_aic.upper)
    assert by_bic.lower <= by_aic.lower


def test_a_model_without_an_answer_is_left_out_only_if_it_has_no_weight():
    def partial(law):
        return law.median() if isinstance(law, sk.SkewT) else np.nan

    answer = sk.compare(SKEWED, ["normal", "skew-t"], 1).quantity(partial)
    assert (answer.weights, "evidence: normal." in answer.notes[0]) == ({"skew-t": 1}, True)
    with pytest.raises(sk.DataError, match="skew-slash law, quantity is nan"):
        sk.compare(SKEWED, ["skew-slash", "skew-t"], 1).quantity(partial)


def test_models_that_disagree_are_pointed_out(external):
    families = ["skew-normal", "skew-t"]
    answer = sk.compare(external("meuse")["zinc"], families, (1, 2)).exceedance(2000)
    assert "choice of model matters" in answer.notes[0]
    assert answer.lower < answer.models["skew-normal x2"].estimate < 0.002
    assert answer.upper > answer.models["skew-t"].estimate > 0.019


def test_results_survive_saving_and_print():
    fit, comparison = sk.fit(SKEWED, "t"), sk.compare(SKEWED, ["t", "normal"], 1)
    for result in [
        fit.exceedance(8),
        fit.quantity(lambda law: law.interval(0.9)),
        comparison.quantile([0.5, 0.9]),
        fit.profile("df"),
        fit.goodness_of_fit(replicates=19),
    ]:
        for copy in from_plain(to_plain(result)), pickle.loads(pickle.dumps(result)):
            assert (copy.to_dict(), repr(copy)) == (result.to_dict(), repr(result))
        json.dumps(result.to_dict(), allow_nan=False)


def test_bad_questions():
    fit, joint = sk.fit(NORMAL, "t", fixed={"df": 1}), sk.fit(sk.datasets.faithful(), "normal")
    degenerate = sk.fit([0] * 60 + [1, 2, 3], "t")
    for ask, message in [
        (lambda: fit.quantile(99), "between 0 and 1"),
        (lambda: fit.quantile([]), "one number or a list"),
        (lambda: fit.exceedance(np.nan), "missing"),
        (lambda: fit.exceedance("high"), "not numeric"),
        (lambda: fit.exceedance(1, level=95), "level must"),
        (lambda: fit.exceedance(1, method="boot"), "no method"),
        (lambda: fit.exceedance(1, replicates=2), "replicates must"),
        (lambda: fit.quantity("mean"), "must take a distribution"),
        (lambda: fit.quantity(lambda law: law.mean()), "not a number"),
        (lambda: fit.quantity(lambda law: law.median(), bounds=(0, 1)), "bounds must"),
        (lambda: fit.profile("df"), "is fixed"),
        (lambda: sk.fit(NORMAL, "t", 2, fixed={"loc": [8, None]}).profile("loc[0]"), "is fixed"),
        (lambda: fit.profile("scal"), "did you mean 'scale'"),
        (lambda: joint.quantile(0.5), "give a `column`"),
        (lambda: degenerate.quantile(0.5), "degenerate"),
        (lambda: degenerate.goodness_of_fit(), "degenerate"),
    ]:
        with pytest.raises(sk.DataError, match=message):
            ask()


def test_the_bootstrap_corrects_the_bias_of_a_scale():
    values = NORMAL[:12]
    answer = sk.fit(values, "normal").quantity(lambda law: law.scale, method="bootstrap")
    # A refitted scale is the fit's times the root of a chi-square over the count.
    bias = stats.norm.ppf(stats.chi2.cdf(12, 11))
    ends = np.sqrt(stats.chi2.ppf(stats.norm.cdf([2 * bias - Z, 2 * bias + Z]), 11) / 12)
    assert [answer.lower, answer.upper] == pytest.approx(values.std() * ends, rel=0.07)


def test_the_bootstrap_does_not_take_a_limit_for_bias():
    fit = sk.fit(stats.norm.ppf((np.arange(400) + 0.5) / 400), "t")
    answer = fit.quantity(lambda law: 1 / law.df, method="bootstrap", replicates=399)
    # With normal tails, the information about 1 / df is 3/2 for each row.
    assert fit.status == "boundary"
    assert answer.upper == pytest.approx(Z / np.sqrt(1.5 * 400), rel=0.2)


@pytest.mark.parametrize(
    ("family", "components"), [*((f, 1) for f in family_names() if law_for(f, 1)), ("skew-t", 2)]
)
def test_a_batch_of_nearby_laws_is_those_laws(family, components):
    with np.errstate(all="ignore"):
        surface = Surface(sk.fit(SKEWED, family, components))
        points = np.clip(np.add.outer([0, 0.01, -0.02], surface.point), *surface.likelihood.box[:2])
        each = [surface.likelihood.distribution(point).logpdf(6.0) for point in points]
        np.testing.assert_allclose(surface.laws_at(points).logpdf(6.0), each, rtol=1e-10)


@pytest.mark.parametrize(("scale", "is_binned"), [(1.0, True), (1e-4, False)])
def test_bins_give_the_intervals_of_the_rows_or_are_not_used(scale, is_binned, monkeypatch):
    law = sk.Mixture([sk.Normal(), sk.Normal(loc=0.5 + 4 * scale, scale=scale)], [0.999, 0.001])
    fit = sk.fit(law.rvs(60_000, 0), "normal", 2, start=law)
    with np.errstate(all="ignore"):
        assert (Surface(fit).sample.rows < 10_000) == is_binned
    quick = fit.quantile(0.9995)
    monkeypatch.setattr("skewkit.fitting.answers.surface._FAITHFUL", 0)
    slow = fit.quantile(0.9995)
    assert quick.numbers()[0] == pytest.approx(slow.numbers()[0], abs=0.005 * slow.stderr)
