"""Long arrays go in chunks and through tables, and must give what short ones do."""

import numpy as np
import pytest

import skewkit as sk

RNG = np.random.default_rng(0)
SHARES = np.append(RNG.random(70_000), [0, 1, 0.5, np.nan, 2, 1e-7, 1e-200, 1 - 1e-9])
SOME = np.r_[0:70_000:233, 70_000 : len(SHARES)]
LAWS = [
    sk.StudentT(loc=1, scale=2, df=1.5),
    sk.StudentT(df=1e8),
    sk.SkewT(shape=1e4, df=0.3),
    sk.SkewSlash(shape=-2, df=2),
    sk.Gamma(shape=0.02),
    sk.Gamma(shape=300.0),
    sk.UnivariateBimodalPowerNormal(power=200.0),
    sk.Mixture([sk.Normal(), sk.SkewNormal(loc=60, scale=0.01, shape=5)], [0.3, 0.7]),
]


@pytest.mark.parametrize("law", LAWS, ids=repr)
def test_many_values_of_one_law(law):
    for method in law.ppf, law.isf:
        x = method(SHARES)
        np.testing.assert_allclose(x[SOME], method(SHARES[SOME]), rtol=1e-10, atol=1e-13)
    for method in law.logcdf, law.logsf, law.pdf:
        np.testing.assert_allclose(method(x)[SOME], method(x[SOME]), rtol=1e-10)


def test_a_long_batch_broadcasts():
    def law(loc):
        return sk.Warped(sk.SkewNormal(loc=loc, shape=2), sk.LogWarp())

    loc, x = RNG.normal(size=len(SHARES)), RNG.random((2, len(SHARES)))
    np.testing.assert_allclose(law(loc).sf(x)[:, SOME], law(loc[SOME]).sf(x[:, SOME]), rtol=1e-13)


def test_many_rows_of_several_columns():
    law = sk.Mixture(
        [sk.MultivariateSkewT(shape=[1, -2, 0], df=4), sk.MultivariateNormal(loc=[1, 1, 1])],
        [0.5, 0.5],
    )
    x = RNG.normal(size=(2, len(SHARES), 3))
    np.testing.assert_allclose(law.logpdf(x)[:, SOME], law.logpdf(x[:, SOME]), rtol=1e-13)


def test_modes_of_a_long_batch():
    def law(gap):
        return sk.Mixture([sk.Normal(), sk.Normal(loc=gap)], [0.5, 0.5])

    gaps = np.linspace(0, 3, 2200).reshape(2, -1)  # Only gaps above 2 give a second mode.
    some = np.s_[..., ::90]
    np.testing.assert_allclose(law(gaps).modes()[some], law(gaps[some]).modes(), atol=1e-7)


@pytest.mark.parametrize(
    "law",
    [
        sk.SkewT(shape=-40, df=0.4),
        sk.SkewT(shape=1e6, df=300),
        sk.SkewBimodalPowerNormal(power=200, shape=3),
        sk.SkewBimodalPowerNormal(power=0.2, shape=-1e4, base="t", skewing="laplace"),
    ],
    ids=repr,
)
def test_tabulated_tails_keep_their_digits(law):
    x = np.sinh(np.linspace(-16, 16, 3001)) / 100
    x = np.append(x, [np.inf, -np.inf, np.nan, 1e200, -1e200])
    some = np.r_[0:3001:20, 3001 : len(x)]
    for method in law.logcdf, law.logsf:
        np.testing.assert_allclose(method(x)[some], method(x[some]), rtol=1e-10, atol=1e-300)


@pytest.mark.parametrize(
    ("form", "name"), [(sk.StudentT, "df"), (sk.Gamma, "shape")], ids=["t", "gamma"]
)
def test_quantiles_that_are_not_searched_for(form, name):
    """One probability of 0 sends the whole call to the search."""
    q = np.r_[RNG.random(60), np.geomspace(1e-30, 0.1, 30), 1 - np.geomspace(1e-15, 0.1, 15)]
    q = np.r_[q, 0.5 + np.geomspace(1e-14, 0.01, 13)]
    for value in 0.1, 0.7, 1, 2, 3, 4, 5, 6, 8, 20.5, 3000, 1e5, 1e7:
        law = form(**{name: value})
        for method in law.ppf, law.isf:
            searched = method(np.append(q, 0))[:-1]
            np.testing.assert_allclose(method(q), searched, rtol=1e-11, atol=2e-15 * (name == "df"))


def test_many_draws_follow_their_own_laws():
    loc = 100.0 * np.arange(3)
    draws = sk.SkewNormal(loc=loc, shape=2).rvs((100_000, 3), 0)
    np.testing.assert_allclose(draws.mean(axis=0), loc + np.sqrt(1.6 / np.pi), atol=0.01)
    assert len(np.unique(draws)) == draws.size
    rows = sk.MultivariateNormal(loc=loc).rvs((2, 50_000), 0)
    np.testing.assert_allclose(rows.mean(axis=1), [loc, loc], atol=0.02)


@pytest.mark.parametrize(
    ("law", "size"),
    [
        (sk.Normal(), 10**12),
        (sk.Normal(), (0, 10**30)),
        (sk.MultivariateNormal(loc=[0] * 5), 10**9),
    ],
)
def test_too_many_draws_are_refused(law, size):
    with pytest.raises(sk.DataError, match="draw in batches"):
        law.rvs(size)


def test_unseeded_draws_differ_whatever_the_global_seed():
    draws = []
    for _ in range(2):
        np.random.seed(0)  # noqa: NPY002
        draws.append(sk.Normal().rvs())
    assert draws[0] != draws[1]


def test_a_rare_wide_part_has_its_mode():
    law = sk.SkewContaminatedNormal(shape=30, contamination=[1e-4, 0.5], precision_ratio=1e-7)
    own = sk.SkewNormal(shape=30).mode()
    np.testing.assert_allclose(law.modes().T, [[own, own / np.sqrt(1e-7)]] * 2, rtol=1e-3)


@pytest.mark.parametrize("form", [sk.SkewNormal, sk.UnivariateSkewBimodalPowerNormal])
def test_a_batch_of_locations_shares_its_standard_law(form):
    loc, shape = np.array([[0.0], [5.0], [-2.0]]), np.array([0.5, -3.0])
    batch = form(loc=loc, scale=2, shape=shape)
    for i, j in np.ndindex(3, 2):
        law = form(loc=loc[i, 0], scale=2, shape=shape[j])
        for name in "mode", "median", "skewness":
            assert getattr(batch, name)()[i, j] == pytest.approx(getattr(law, name)(), abs=1e-8)
