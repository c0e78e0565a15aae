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
