"""Fitting the positive families, against the kappa-lognormal paper, scipy and plain searches."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import skewkit as sk

UNIT_FREE = "lognormal", "scaled-kappa-lognormal", "gamma", "weibull"
FAMILIES = *UNIT_FREE, "kappa-lognormal"
DATA = sk.KappaLognormal(mu=1, sigma=0.9, kappa=1.4, scale=2).rvs(300, 1)

# Table XI: mu, sigma, kappa, AIC, BIC, and the lognormal's AIC. Then the AIC to more digits.
TABLE_XI = {
    "Cd": (0.03, 0.74, 0.43, 579.37, 590.04, 578.38, 579.3742180),
    "Cu": (2.9, 0.7, 0, 2061.38, 2072.05, 2059.38, 2061.3809759),
    "Pb": (3.89, 0.42, 0, 2308.36, 2319.03, 2306.37, 2308.3636321),
    "Co": (4.85, 1.98, 1.04, 1397.81, 1408.48, 1454.77, 1397.8068621),
    "Cr": (8.39, 1.88, 0.7, 1975.91, 1986.58, 1995.6, 1975.9062402),
    "Ni": (6.9, 2.48, 0.82, 1828.56, 1839.23, 1877.68, 1828.5572625),
    "Zn": (4.97, 0.58, 0.23, 2445.59, 2456.27, 2445.25, 2445.5949868),
}


def polished(fit, loglik):
    """The highest `loglik(law)` that a simplex finds from a fit, over its free parameters."""
    free = fit.params["estimate"][fit.params["stderr"].notna()]

    def loss(factors):
        return -loglik(type(fit.dist)(**fit.dist.state() | dict(free * np.exp(factors))))

    start = np.zeros(len(free))
    simplex = np.vstack([start, 0.01 * np.eye(len(free))])
    options = {"initial_simplex": simplex, "maxfev": 80}
    return -optimize.minimize(loss, start, method="Nelder-Mead", options=options).fun


@pytest.mark.parametrize("metal", TABLE_XI)
def test_table_eleven(external, metal):
    x, (*printed, aic) = external("jura_train")[metal], TABLE_XI[metal]
    fit = sk.fit(x, "kappa-lognormal")
    found = *fit.params["estimate"], fit.aic, fit.bic, sk.fit(x, "lognormal").aic
    assert_allclose(found, printed, rtol=0, atol=0.007)
    assert fit.aic == pytest.approx(aic, abs=1e-6)
    assert fit.status == ("converged" if printed[2] else "boundary")
    assert "units" in fit.notes[-1]


def test_at_kappa_zero_the_others_keep_their_errors():
    x = np.exp(stats.t.ppf((np.arange(200) + 0.5) / 200, 4))
    plain = sk.fit(x, "lognormal")
    for family in "kappa-lognormal", "scaled-kappa-lognormal":
        fit = sk.fit(x, family)
        assert (fit.status, fit.dist.kappa) == ("boundary", 0)
        assert_allclose(fit.params["stderr"][:2], plain.params["stderr"], rtol=1e-5)
        assert "error: kappa = 0" in fit.notes[0]


@pytest.mark.parametrize("family", ["kappa-lognormal", "scaled-kappa-lognormal"])
def test_a_start_at_kappa_zero_is_no_trap(family):
    best = sk.fit(DATA, family)
    assert best.dist.kappa > 0.5
    for start in {"kappa": 0}, sk.fit(DATA, "lognormal"), best:
        assert sk.fit(DATA, family, start=start).loglik == pytest.approx(best.loglik, abs=1e-6)


def test_standard_errors_are_those_of_the_analytic_hessian():
    fit = sk.fit(DATA, "kappa-lognormal")
    gradient, hessian = (each.sum(axis=0) for each in fit.dist.logpdf_derivatives(DATA))
    assert_allclose(gradient, 0, atol=1e-4)
    assert_allclose(fit.params["stderr"], np.sqrt(np.linalg.inv(-hessian).diagonal()), rtol=1e-5)


@pytest.mark.parametrize("shape", [0.02, 1, 30])
def test_the_baselines_match_scipy(shape):
    x = np.random.default_rng(0).gamma(shape, 3, 200)
    peers = {"lognormal": stats.lognorm, "gamma": stats.gamma, "weibull": stats.weibull_min}
    for family, peer in peers.items():
        fit, theirs = sk.fit(x, family), peer.logpdf(x, *peer.fit(x, floc=0)).sum()
        assert fit.status == "converged"
        assert fit.loglik == pytest.approx(fit.dist.logpdf(x).sum(), rel=1e-12)
        assert fit.loglik > theirs - 1e-8


@pytest.mark.parametrize("family", FAMILIES)
def test_any_parameters_can_be_fixed(family):
    free = sk.fit(DATA, family)
    moved = dict(free.params["estimate"] * 1.1)
    for names in (each for size in range(5) for each in combinations(moved, size)):
        fit = sk.fit(DATA, family, fixed={name: moved[name] for name in names})
        assert (fit.status, fit.n_params) == ("converged", len(moved) - len(names))
        assert all(getattr(fit.dist, name) == moved[name] for name in names)
        assert fit.loglik == pytest.approx(fit.dist.logpdf(DATA).sum(), abs=1e-8)
        assert fit.loglik <= free.loglik
        if fit.n_params:
            assert polished(fit, lambda law: law.logpdf(DATA).sum()) < fit.loglik + 1e-6


@pytest.mark.parametrize("family", FAMILIES)
def test_censored_fits_maximise_the_probabilities_of_their_intervals(family):
    lower, upper = np.where(DATA < 2.5, 0, DATA.clip(0, 7)), np.where(DATA > 7, np.inf, DATA)
    upper[DATA < 2.5] = 2.5
    lower[:40], upper[:40] = np.floor(DATA[:40]), np.ceil(DATA[:40])
    exact = lower == upper

    def loglik(law):
        inside = law.cdf(upper[~exact]) - law.cdf(lower[~exact])
        return law.logpdf(lower[exact]).sum() + np.log(inside).sum()

    fit = sk.fit(sk.Censored(lower, upper), family)
    assert fit.loglik == pytest.approx(loglik(fit.dist), abs=1e-7)
    assert polished(fit, loglik) < fit.loglik + 1e-6


@pytest.mark.parametrize("family", FAMILIES)
def test_weights_equal_repeated_rows(family):
    counts = np.arange(len(DATA)) % 4
    weighted, repeated = sk.fit(DATA, family, weights=counts), sk.fit(DATA.repeat(counts), family)
    assert_allclose(weighted.params, repeated.params, rtol=1e-6)


@pytest.mark.parametrize("family", UNIT_FREE)
def test_units_change_nothing(family):
    fit = sk.fit(DATA, family)
    for unit in 1e-290, 1e8, 1e290:
        other = sk.fit(DATA * unit, family)
        assert other.loglik + len(DATA) * np.log(unit) == pytest.approx(fit.loglik, abs=1e-7)
        assert other.dist.ppf(0.999) / unit == pytest.approx(fit.dist.ppf(0.999), rel=1e-6)


@pytest.mark.parametrize("family", ["lognormal", "scaled-kappa-lognormal", "weibull"])
@pytest.mark.parametrize("power", [1e-7, 200])
def test_narrow_and_vast_ranges_keep_their_digits(family, power):
    """These families are closed under powers."""
    fit, other = sk.fit(DATA, family), sk.fit(DATA**power, family)
    jacobian = (np.log(power) + (power - 1) * np.log(DATA)).sum()
    assert other.loglik + jacobian == pytest.approx(fit.loglik, abs=1e-5)
    assert_allclose(other.dist.cdf(DATA**power), fit.dist.cdf(DATA), atol=1e-6)
    assert other.params["stderr"].notna().all()


def test_the_scale_keeps_to_the_range_of_the_data(external):
    jura = external("jura_train")
    lead, nickel = (sk.fit(jura[metal], "scaled-kappa-lognormal") for metal in ("Pb", "Ni"))
    assert (lead.status, lead.dist.scale) == ("boundary", pytest.approx(jura["Pb"].max()))
    assert nickel.loglik - sk.fit(jura["Ni"], "lognormal").loglik == pytest.approx(34.549, abs=1e-3)


def test_a_large_sample_reaches_its_maximum():
    x = sk.KappaLognormal(mu=1, sigma=0.5, kappa=0.5).rvs(60_000, 0)
    fit = sk.fit(x, "kappa-lognormal")
    gradient, hessian = (each.sum(axis=0) for each in fit.dist.logpdf_derivatives(x))
    assert gradient @ np.linalg.solve(-hessian, gradient) / 2 < 1e-6


@pytest.mark.parametrize(
    "x",
    [[1, 2] * 30, [1, 2, 3] * 20, [1] * 100 + [3, 4, 9], np.arange(60) * 1e-9 + [1, 2] * 30],
)
def test_modes_do_not_close_in_on_ties_or_a_point(x):
    assert sk.fit(x, "scaled-kappa-lognormal").status == "degenerate"


def test_a_comparison_has_the_unit_free_families_and_skips_them_for_a_zero():
    names = set(sk.compare(DATA[:60], components=1).table.index)
    assert names >= set(UNIT_FREE)
    assert "kappa-lognormal" not in names
    comparison = sk.compare([0, *DATA], ["normal", "gamma"], 1)
    assert (list(comparison.fits), len(comparison.table)) == (["normal"], 2)
    assert "positive" in str(comparison)


@pytest.mark.parametrize(
    ("family", "keywords", "message"),
    [
        ("gamma", {"data": [1, 2, 0, 4]}, "positive"),
        ("weibull", {"data": DATA.reshape(-1, 2)}, "one column"),
        ("lognormal", {"components": 2}, "one component"),
        ("kappa-lognormal", {"fixed": {"scale": 2}}, "no parameter 'scale'"),
        ("kappa-lognormal", {"fixed": {"kappa": 1e4}}, "overflows"),
        ("gamma", {"fixed": {"shape": [1, 2]}}, "one number"),
        ("gamma", {"fixed": {"shape": -1}}, "above 0"),
        ("gamma", {"start": sk.Lognormal()}, "gamma law"),
        ("gamma", {"start": 3}, "mapping"),
    ],
)
def test_bad_input_is_named(family, keywords, message):
    with pytest.raises(sk.DataError, match=message):
        sk.fit(**{"data": DATA, "family": family} | keywords)


def test_the_profile_is_the_fit_at_each_kappa():
    profile = sk.kappa_profile(DATA, [0, 0.5, 2], scale=2)
    for kappa, row in profile.iterrows():
        fit = sk.fit(DATA, "scaled-kappa-lognormal", fixed={"kappa": kappa, "scale": 2})
        assert_allclose(row, [fit.dist.mu, fit.dist.sigma, fit.loglik], rtol=1e-6)
    best, loglik = sk.fit(DATA, "kappa-lognormal").loglik, sk.kappa_profile(DATA)["loglik"]
    assert best - 0.2 < loglik.max() <= best


@pytest.mark.parametrize("kappa", [0, 0.5, 3])
def test_the_quantile_estimator_recovers_a_law_from_its_quantiles(kappa):
    x = sk.KappaLognormal(mu=1, sigma=0.7, kappa=kappa, scale=5).ppf((np.arange(9000) + 0.5) / 9000)
    law = sk.kappa_from_quantiles(x, scale=5)
    assert_allclose([law.mu, law.sigma, law.kappa**2], [1, 0.7, kappa**2], atol=1e-3)
    with pytest.raises(sk.DataError, match="tied"):
        sk.kappa_from_quantiles([1] * 99 + [2])
