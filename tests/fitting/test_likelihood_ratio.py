import numpy as np
import pytest
from scipy import stats

import skewkit as sk
from skewkit.core.plain import from_plain, to_plain
from skewkit.fitting.answers.resampling import bootstrap, recording_of

BIMODAL, SKEW = "bimodal-power-normal", "skew-bimodal-power-normal"
NORMAL = np.random.default_rng(0).normal(0.4, size=12)


def test_a_regular_test_takes_the_chi_square_law():
    data = sk.SkewBimodalPowerNormal(power=4, shape=0.15).rvs(500, 0)
    smaller, larger = sk.fit(data, BIMODAL), sk.fit(data[::-1], SKEW)
    test = sk.likelihood_ratio_test(smaller, larger)
    assert (test.method, test.df, test.replicates, test.notes) == ("chi-square", 1, 0, ())
    assert test.p_value == pytest.approx(stats.chi2.sf(2 * (larger.loglik - smaller.loglik), 1))
    assert "chi-square law with 1 df" in " ".join(repr(test).split())
    assert from_plain(to_plain(test)).to_dict() == test.to_dict()


def test_the_bootstrap_matches_the_exact_t_test():
    fits = sk.fit(NORMAL, "normal", fixed={"loc": 0}), sk.fit(NORMAL, "normal")
    test = sk.likelihood_ratio_test(*fits, replicates=499)
    exact = stats.ttest_1samp(NORMAL, 0).pvalue
    assert (test.method, test.replicates) == ("bootstrap", 499)
    assert test.p_value == pytest.approx(exact, abs=3 * np.sqrt(exact * (1 - exact) / 499))


@pytest.mark.parametrize(
    ("smaller", "larger", "why"),
    [
        (("normal",), ("t",), "on a limit"),
        (("normal",), ("normal", 2), "numbers of components"),
        (("normal",), (SKEW,), "singular"),
    ],
)
def test_irregular_tests_take_a_repeatable_bootstrap(smaller, larger, why):
    data = np.random.default_rng(1).standard_t(4, 400)
    fits = sk.fit(data, *smaller), sk.fit(data, *larger)
    test, again = (sk.likelihood_ratio_test(*fits, replicates=9) for _ in range(2))
    assert (test.method, test.p_value, again.p_value) == ("bootstrap", 0.1, 0.1)
    assert why in test.notes[0]


def test_replicates_are_recorded_as_the_data_was():
    fit = sk.fit({"size": np.arange(10) / 2 + 0.2}, "normal", weights=np.full(10, 5))
    source = fit.dist, recording_of(fit), fit.n_obs, lambda data, _: data
    (first, second), _ = bootstrap(*source, 2, 0)
    assert (first.names, first.values.shape) == (("size",), (50, 1))
    assert np.round(first.values % 0.5, 9) == pytest.approx(0.2)
    assert (first.values != second.values).any()
    assert (first.values == bootstrap(*source, 1, 0)[0][0].values).all()


def test_fits_that_cannot_be_tested():
    normal = sk.fit(NORMAL, "normal")
    for smaller, larger, message in [
        (sk.fit(NORMAL, "t"), normal, "fewer parameters"),
        (normal, sk.fit(NORMAL + 1, "t"), "different data"),
        (sk.fit(NORMAL, "t"), sk.fit(NORMAL, SKEW), "not a special case"),
        (normal, sk.fit(NORMAL, BIMODAL, base="laplace"), "not a special case"),
        (normal, sk.fit(NORMAL, "skew-t", fixed={"df": 3}), "not a special case"),
        (normal, "t", "two results of fit"),
    ]:
        with pytest.raises(sk.DataError, match=message):
            sk.likelihood_ratio_test(smaller, larger)


def test_censored_and_positive_fits_are_bootstrapped_as_they_were_recorded():
    values = sk.KappaLognormal(mu=1, sigma=1, kappa=0.9).rvs(400, 0)
    data = sk.Censored(np.where(values < 1, 0, values), np.maximum(values, 1))
    smaller, larger = sk.fit(data, "lognormal"), sk.fit(data, "kappa-lognormal")
    test = sk.likelihood_ratio_test(smaller, larger, replicates=9)
    assert (test.method, test.p_value) == ("bootstrap", 0.1)
