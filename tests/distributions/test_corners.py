"""Extreme parameters, far tails and odd batches, against closed forms and quadrature."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, special

import skewkit as sk
from skewkit.core.plain import from_plain, to_plain


@pytest.mark.parametrize("dim", [2, 5])
@pytest.mark.parametrize("depth", [4, 10, 1e3])
@pytest.mark.parametrize("df", [0.3, 3, 30])
def test_joint_tails_come_from_rare_stretches(df, depth, dim):
    """Given U, uncorrelated columns are independent."""

    def averaged(log_density, highest):
        v = np.linspace(-120, highest, 40_001)  # log U
        logs = log_density(v) + dim * special.log_ndtr(-depth * np.exp(v / 2))
        return integrate.simpson(np.exp(logs), x=v)

    half, x = df / 2, np.full(dim, -depth)
    t = averaged(lambda v: half * (v - np.exp(v) + np.log(half)) - special.gammaln(half), 6)
    assert_allclose(sk.MultivariateT(loc=0 * x, df=df).cdf(x), t, rtol=1e-3)
    slash = averaged(lambda v: np.log(half) + half * v, 0)
    assert_allclose(sk.MultivariateSlash(loc=0 * x, df=half).cdf(x), slash, rtol=1e-3)


def test_a_joint_cdf_just_short_of_one():
    law, limit = sk.MultivariateT(loc=[0, 0], df=0.3), 1e13
    assert 1 < (1 - law.cdf([limit] * 2)) / law.marginal(0).sf(limit) < 2


@pytest.mark.parametrize("limit", [-20, 20])
def test_a_joint_cdf_counts_a_rare_wide_part(limit):
    law = sk.MultivariateContaminatedNormal(loc=[0] * 3, contamination=1e-5, precision_ratio=1e-4)
    expected = special.ndtr([limit, limit / 100]) ** 3 @ [1 - 1e-5, 1e-5]
    assert_allclose(law.cdf([limit] * 3), expected, rtol=1e-9)


@pytest.mark.parametrize("size", [1, 5000])
@pytest.mark.parametrize(("shape", "q"), [(0.01, 1e-5), (0.1, 1e-40)])
def test_a_quantile_far_smaller_than_the_scale(shape, q, size):
    expected = np.exp((np.log(q) + special.gammaln(1 + shape)) / shape + np.log(1e300))
    assert_allclose(sk.Gamma(shape=shape, scale=1e300).ppf(np.full(size, q)), expected, rtol=1e-10)


def test_quantiles_in_a_valley_between_humps():
    law = sk.Mixture([sk.Normal(), sk.Normal(loc=9, scale=0.1)], [0.5, 0.5])
    x = np.linspace(8.48, 8.6, 3000)
    assert_allclose(law.isf(law.sf(x)), x, rtol=1e-10)


@pytest.mark.parametrize("df", [1, 1.5, 4, 30, 1e6])
def test_many_t_quantiles_near_the_median(df):
    law, q = sk.StudentT(df=df), 0.5 + np.linspace(-1e-9, 1e-9, 5001)
    assert_allclose(law.ppf(q), (q - 0.5) / law.pdf(0), rtol=0, atol=2e-15)


def test_a_large_power_lifts_a_tail_that_underflows():
    expected = np.exp(np.log(1e15) + special.log_ndtr(-38.0))
    assert_allclose(sk.PowerNormal(power=1e15).sf(38.0), expected, rtol=1e-10)


def test_warped_moments_from_the_thin_side_of_a_skew_normal():
    base = sk.SkewNormal(loc=-1.2, scale=0.45, shape=-8.5)
    expected = integrate.quad(lambda y: y**4 * base.pdf(y), 0, 0.2, epsabs=0, epsrel=1e-12)[0]
    assert_allclose(sk.Warped(base, sk.SqrtWarp()).moment(2), expected, rtol=1e-9)


@pytest.mark.parametrize("spike", [sk.Gamma(shape=0.37), sk.Weibull(shape=0.3, scale=0.03)])
def test_a_spike_in_a_mixture_is_a_mode(spike):
    law = sk.Mixture([sk.Normal(loc=-0.9, scale=0.5), spike], [0.2, 0.8])
    assert_allclose(law.modes(), [-0.9, 0], atol=1e-7)
    assert abs(law.mode()) < 1e-7


@pytest.mark.parametrize("base", ["normal", "cauchy", "t", "logistic"])
def test_the_first_of_two_equal_modes_is_the_mode(base):
    law = sk.UnivariateBimodalPowerNormal(loc=0.3, power=np.linspace(2, 9, 30), base=base)
    assert_array_equal(law.mode(), law.modes()[0])


@pytest.mark.parametrize("shape", [(2,), (0, 2)])
@pytest.mark.parametrize(
    "batch",
    [
        lambda ones: sk.UnivariateSkewBimodalPowerNormal(power=2, shape=0 * ones),
        lambda ones: sk.Warped(sk.Normal(), sk.LogWarp(shift=ones)),
        lambda ones: sk.Warped(sk.StudentT(loc=ones, df=9), sk.SqrtWarp()),
        lambda ones: sk.SkewT(shape=ones, df=5),
    ],
)
def test_special_values_and_empty_batches_keep_their_shape(batch, shape):
    law = batch(np.ones(shape))
    for method in law.pdf, law.cdf, law.logsf, law.hazard, law.ppf:
        assert method(0.3).shape == shape
    assert law.mode().shape == law.modes().shape[1:] == shape


def test_a_shift_of_one_keeps_its_digits_beside_others():
    warp = sk.LogWarp(shift=[1, 2])
    assert warp.forward(1e-20)[0] == warp.inverse(1e-20)[0] == 1e-20


def test_tables_are_shared_between_threads_and_never_saved():
    law, q = sk.SkewT(loc=2, shape=1.2345, df=3), np.linspace(0, 1, 5000)
    before = pickle.dumps(law), to_plain(law)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(law.ppf, [q] * 4))
    assert (pickle.dumps(law), to_plain(law)) == before
    assert_array_equal(found, [from_plain(before[1]).ppf(q)] * 4)
