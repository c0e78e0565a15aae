"""Mixtures, and the base class's searches on a law with a limited support."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import skewkit as sk
from skewkit.distributions.base import Univariate
from skewkit.distributions.parameters import Parameter


class PowerLaw(Univariate):
    """The cdf x**power on (0, 1): a law that supplies no more than it must."""

    parameters = (Parameter("power", low=0.0),)
    power: float

    def _support(self):
        return 0.0, 1.0

    def _logpdf(self, x):
        inside = np.log(self.power) + special.xlogy(self.power - 1, x)
        return np.where((x < 0) | (x > 1), -np.inf, inside)

    def _log_tail(self, x, upper):
        lower = self.power * np.log(np.clip(x, 0, 1))
        return np.log(-np.expm1(lower)) if upper else lower

    def _moment(self, order, about, unit):
        return stats.powerlaw(self.power).expect(lambda x: ((x - about) / unit) ** order)


@pytest.mark.parametrize("power", [0.5, 3])
def test_a_minimal_law_gets_every_method(power):
    law, q = PowerLaw(power=power), np.array([0, 1e-100, 1e-7, 0.3, 0.9, 1])
    assert_allclose(law.ppf(q), q ** (1 / power), rtol=1e-12)
    assert_allclose(law.isf(q), (1 - q) ** (1 / power), rtol=1e-12)
    assert_allclose(law.modes(), [power > 1], atol=1e-9)
    assert_allclose(law.std(), stats.powerlaw(power).std())
    assert stats.kstest(law.rvs(2000, 0), stats.powerlaw(power).cdf).pvalue > 1e-3


def test_against_scipy():
    ours = sk.Mixture([sk.Normal(loc=-1, scale=0.5), sk.Normal(loc=3, scale=2)], [0.3, 0.7])
    parts = [stats.Normal(mu=-1, sigma=0.5), stats.Normal(mu=3, sigma=2)]
    peer, x = stats.Mixture(parts, weights=[0.3, 0.7]), np.linspace(-20, 20, 9)
    assert_allclose(ours.logpdf(x), peer.logpdf(x), rtol=1e-13)
    assert_allclose(ours.sf(x), peer.ccdf(x), rtol=1e-12)
    assert_allclose(ours.ppf([0.01, 0.5]), peer.icdf([0.01, 0.5]), rtol=1e-12)
    assert_allclose([ours.var(), ours.skewness()], [peer.variance(), peer.skewness()])
    share = 0.3 * np.exp(parts[0].logpdf(x) - peer.logpdf(x))
    assert_allclose(ours.posterior(x)[:, 0], share, rtol=1e-11)


def test_components_far_apart_and_in_different_units():
    narrow, wide = sk.SkewNormal(scale=1e-9, shape=4), sk.Normal(loc=1e9, scale=1e3)
    law, q = sk.Mixture([narrow, wide], [0.25, 0.75]), np.array([1e-80, 0.01, 0.7, 0.999])
    assert_allclose(law.ppf(q / 4), narrow.ppf(q), rtol=1e-11)
    assert_allclose(law.isf(q * 0.75), wide.isf(q), rtol=1e-14)
    assert_allclose(law.modes(), [*narrow.modes(), 1e9], rtol=1e-8)


def test_a_contaminated_skew_normal_is_a_mixture_with_two_modes():
    law = sk.SkewContaminatedNormal(shape=2, contamination=0.5, precision_ratio=1e-4)
    twin = sk.Mixture([sk.SkewNormal(shape=2), sk.SkewNormal(shape=2, scale=100)], [0.5, 0.5])
    assert_allclose(law.modes(), twin.modes(), rtol=1e-8)
    assert_allclose(law.modes()[1], 100 * sk.SkewNormal(shape=2).modes()[0], rtol=1e-8)


def test_a_component_without_weight_has_no_say():
    law = sk.Mixture([PowerLaw(power=2), sk.StudentT(df=1)], [1, 0])
    assert law.support() == (0, 1)
    assert_allclose([law.mean(), law.ppf(0.25)], [2 / 3, 0.5])
    assert_array_equal(law.posterior(0.5), [1, 0])


def test_mixtures_nest():
    a, b, c = sk.Normal(), sk.SkewT(loc=3, shape=2, df=5), sk.Slash(loc=-4, df=3)
    nested = sk.Mixture([sk.Mixture([a, b], [0.5, 0.5]), c], [0.4, 0.6])
    flat = sk.Mixture([a, b, c], [0.2, 0.2, 0.6])
    assert_allclose([nested.var(), nested.ppf(0.9)], [flat.var(), flat.ppf(0.9)], rtol=1e-12)
    assert stats.kstest(nested.rvs(5000, 0), flat.cdf).pvalue > 1e-3


FAR = np.array([1e3, 1e10, 1e20, 1e200, np.inf])


def test_the_posterior_in_the_far_tails():
    shifted = sk.Mixture([sk.Normal(), sk.Normal(loc=1)], [0.9, 0.1])
    assert_array_equal(shifted.posterior(FAR), [[0, 1]] * 5)
    assert_array_equal(shifted.posterior(-FAR), [[1, 0]] * 5)
    twins = sk.Mixture([sk.Normal(), sk.Normal()], [0.9, 0.1])
    assert_allclose(twins.posterior(FAR), [[0.9, 0.1]] * 5)
    heavy = sk.Mixture([sk.StudentT(df=2), sk.StudentT(df=2, scale=2)], [0.5, 0.5])
    assert_allclose(heavy.posterior(FAR[1:]), [[0.2, 0.8]] * 4, rtol=1e-11)
    assert np.isnan(heavy.posterior(np.nan)).all()


def test_the_posterior_in_the_far_tails_of_two_columns():
    parts = [sk.MultivariateNormal(scatter=np.diag(scales)) for scales in ([1, 4], [4, 1])]
    law, x = sk.Mixture(parts, [0.5, 0.5]), np.column_stack([FAR, np.ones(5)])
    assert_array_equal(law.posterior(x), [[0, 1]] * 5)
    assert_array_equal(law.posterior(x[:, ::-1]), [[1, 0]] * 5)


def test_multivariate_weights_broadcast_by_row():
    parts = [sk.MultivariateNormal(loc=[0, 0]), sk.MultivariateSkewT(loc=[90, 1], shape=2, df=9)]
    law, x = sk.Mixture(parts, np.eye(2)), np.array([[1, 0], [91, 2]])
    assert_allclose(law.logpdf(x), [parts[0].logpdf(x[0]), parts[1].logpdf(x[1])])
    assert_allclose(law.cov(), [each.cov() for each in parts])
    assert_array_equal(law.rvs((50, 2), 0)[..., 0] > 45, [[False, True]] * 50)
    assert_allclose(law.affine([1, 1], 2).mean(), law.mean().sum(axis=1) + 2)


@pytest.mark.parametrize(
    ("components", "weights", "message"),
    [
        ([], [], "at least one"),
        (sk.Normal(), [1], "list"),
        ([sk.Normal(), "t"], [0.5, 0.5], "distributions"),
        ([sk.Normal(), sk.MultivariateNormal(loc=[0, 0])], [0.5, 0.5], "number of columns"),
        ([sk.Normal()] * 2, [1], "each of 2 components"),
        ([sk.Normal()] * 2, [0.5, 0.6], "add up to 1"),
        ([sk.Normal()] * 2, [-0.5, 1.5], "at least 0"),
        ([sk.Normal(loc=[1, 2, 3])] * 2, np.eye(2), "broadcast"),
    ],
)
def test_bad_input(components, weights, message):
    with pytest.raises(sk.DataError, match=message):
        sk.Mixture(components, weights)
