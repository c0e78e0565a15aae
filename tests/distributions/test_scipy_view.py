"""`to_scipy`, in scipy's own tools."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, stats

import skewkit as sk

LAWS = (
    sk.SkewT(loc=1, scale=2, shape=3, df=9),
    sk.KappaLognormal(mu=1, sigma=0.5, kappa=0.5),
    sk.Mixture([sk.Gamma(shape=3), sk.Weibull(shape=4, scale=9)], [0.4, 0.6]),
)


@pytest.mark.parametrize("law", LAWS, ids=lambda law: type(law).__name__)
def test_scipys_tools_take_it(law):
    view = pickle.loads(pickle.dumps(law.to_scipy()))
    assert isinstance(view.dist, stats.rv_continuous)
    draws = view.rvs(500, random_state=0)
    assert_array_equal(draws, view.rvs(500, random_state=np.random.RandomState(0)))
    assert stats.kstest(draws, view.cdf).pvalue > 0.01
    assert stats.probplot(draws, dist=view)[1][2] > 0.98
    assert view.support() == law.support()
    assert integrate.quad(view.pdf, *view.interval(0.9))[0] == pytest.approx(0.9)
    assert view.expect(np.square) == pytest.approx(law.moment(2))
    assert view.moment(5) == pytest.approx(law.moment(5))
    assert_allclose(view.stats("mvsk"), [law.mean(), law.var(), law.skewness(), law.kurtosis()])
    assert view.logsf(view.isf(1e-100)) == pytest.approx(np.log(1e-100))


def test_a_batch_broadcasts_as_scipys_own_does():
    sigma, scale = np.array([0.5, 1, 2]), np.array([[1], [3]])
    ours = sk.Lognormal(mu=np.log(scale), sigma=sigma).to_scipy()
    theirs, x = stats.lognorm(sigma, 0, scale), np.reshape([-1, 0.3, 0.9, 7], (4, 1, 1))
    for method in "pdf", "logpdf", "cdf", "logcdf", "sf", "logsf", "ppf", "isf":
        assert_allclose(getattr(ours, method)(x), getattr(theirs, method)(x), rtol=1e-11)
    for method in "mean", "std", "median", "support", "entropy":
        assert_allclose(getattr(ours, method)(), getattr(theirs, method)(), rtol=1e-7)
    assert_allclose(ours.moment(5), scale**5 * np.exp(12.5 * sigma**2))
    draws = ours.rvs((2000, 2, 3), random_state=np.random.default_rng(0))
    assert (stats.kstest(theirs.cdf(draws), "uniform").pvalue > 1e-3).all()


def test_multivariate_laws():
    keywords, x = {"loc": [1, 2], "scatter": [[2, 1], [1, 3]]}, [[0, 0], [3, 1]]
    for law in sk.MultivariateNormal(**keywords), sk.MultivariateT(**keywords, df=4):
        assert_allclose(law.to_scipy().logpdf(x), law.logpdf(x))
    with pytest.raises(sk.DataError, match="marginal"):
        sk.MultivariateSkewNormal(**keywords).to_scipy()
