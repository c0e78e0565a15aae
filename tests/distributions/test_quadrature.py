"""Each shortcut for a moment, a tail or a joint probability, against a plain integral."""

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special

import skewkit as sk

WARPS = [sk.LogWarp(base=10.0), sk.KappaWarp(kappa=0.3), sk.KappaWarp(kappa=2.0), sk.SqrtWarp()]


@pytest.mark.parametrize("warp", WARPS, ids=repr)
def test_moments_of_a_warped_batch(warp):
    rng = np.random.default_rng(3)
    loc, scale = rng.normal(0, 1.5, 12), 10 ** rng.uniform(-0.5, 0.3, 12)
    shape = rng.normal(size=12) * 10 ** rng.uniform(-1, 1.2, 12)
    law = sk.Warped(sk.SkewNormal(loc=loc, scale=scale, shape=shape), warp)
    z, step = np.linspace(-14, 34, 48_001, retstep=True)
    z = z[:, None]
    weights = step * np.exp(-z * z / 2) * special.ndtr(shape * z) * np.sqrt(2 / np.pi)
    x = warp.inverse(loc + scale * z)
    for order in 1, 2, 3, 4:
        # At the square root's kink, this sum is itself only good to step ** 3.
        kinked = order == 1 and isinstance(warp, sk.SqrtWarp)
        expected = (weights * x**order).sum(axis=0)
        assert_allclose(law.moment(order), expected, rtol=1e-10, atol=1e-9 if kinked else 1e-14)


@pytest.mark.parametrize("sigma", [1e-6, 0.4, 3.0, 9.0])
def test_the_lognormal_formulas_match_a_warped_normal(sigma):
    law, twin = (
        sk.Lognormal(mu=2, sigma=sigma),
        sk.Warped(sk.Normal(loc=2, scale=sigma), sk.LogWarp()),
    )
    for name in "mean", "var", "std", "skewness", "kurtosis":
        assert_allclose(getattr(law, name)(), getattr(twin, name)(), rtol=1e-10, atol=1e-13)


def test_weibull_shapes_on_both_sides_of_each_switch():
    shapes = [0.09, 0.11, 1.8, 9.9, 10.1, 99.0, 101.0, 1e4]
    expected = []
    with mp.workdps(50):
        for shape in shapes:
            a, b, c, d = (mp.gamma(1 + mp.mpf(k) / shape) for k in (1, 2, 3, 4))
            var, third = b - a * a, c - 3 * a * b + 2 * a**3
            fourth = d - 4 * a * c + 6 * a * a * b - 3 * a**4
            expected.append([4 * var, third / var**1.5, fourth / var**2])
    law = sk.Weibull(shape=shapes, scale=2)
    found = np.transpose([law.var(), law.skewness(), law.kurtosis() + 3])
    assert_allclose(found, np.array(expected, float), rtol=1e-10)


@pytest.mark.parametrize("shape", [1e5, 1e6, 1e9])
@pytest.mark.parametrize("depth", [3.9, 4.6, 8.0])
def test_the_lower_tail_of_a_narrow_gamma(shape, depth):
    x = shape - depth * shape**0.5
    with mp.workdps(30):
        knots = [x - k * shape**0.5 / depth for k in (60, 15, 2, 0)]
        tail = float(
            mp.quad(lambda t: mp.exp((shape - 1) * mp.log(t) - t - mp.loggamma(shape)), knots)
        )
    law = sk.Gamma(shape=shape)
    assert_allclose([law.cdf(x), -np.expm1(law.logsf(x))], tail, rtol=1e-10)
    assert_allclose(law.ppf(tail), x, rtol=1e-13)


def one_factor_cdf(limits, loadings):
    """Given the common factor, the columns are independent."""

    def given(factor):
        chances = special.ndtr((limits - loadings * factor) / np.sqrt(1 - loadings**2))
        return chances.prod() * np.exp(-factor * factor / 2) / np.sqrt(2 * np.pi)

    return integrate.quad(given, -30, 30, points=[-10, -5, 0, 5], epsabs=0, epsrel=1e-12)[0]


@pytest.mark.parametrize("dim", [2, 3, 6])
def test_normal_cdfs_in_the_body_and_the_tail(dim):
    rng = np.random.default_rng(dim)
    loadings = rng.uniform(-0.9, 0.9, dim)
    law = sk.MultivariateNormal(scatter=np.outer(loadings, loadings) + np.diag(1 - loadings**2))
    x = rng.normal(size=(7, dim)) + np.array([2, 1, 0, 0, -1, -3, -7])[:, None]
    x[2], x[3, 0], x[1, -1] = 0.0, 0.0, np.inf
    expected = [one_factor_cdf(row, loadings) for row in x]
    assert_allclose(law.cdf(x), expected, rtol=0, atol=1e-14 if dim == 2 else 1e-5)
    assert_allclose(law.cdf(x), expected, rtol=1e-3)
    assert law.cdf(x[0]) == law.cdf(x)[0]
