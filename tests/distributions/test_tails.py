"""Densities, tails and quantiles against mpmath (see make_tails.py), scipy and exact results."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import skewkit as sk

CASES = json.loads(Path(__file__).with_name("tails.json").read_text())


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['law']}{case['keywords']}")
def test_against_mpmath(case):
    law = getattr(sk, case["law"])(**case["keywords"])
    z, logpdf, logcdf, logsf = np.transpose(case["z, logpdf, logcdf, logsf"])
    assert_allclose(law.logpdf(z), logpdf, rtol=0, atol=1e-10)
    for tail, log_tail, inverse, expected in (
        (law.cdf, law.logcdf, law.ppf, logcdf),
        (law.sf, law.logsf, law.isf, logsf),
    ):
        assert_allclose(tail(z), np.exp(expected), rtol=1e-10)
        assert_allclose(log_tail(z), expected, rtol=1e-10)
        small = expected < np.log(0.5)
        assert_allclose(inverse(np.exp(expected[small])), z[small], rtol=1e-10)


def test_short_tails_and_far_quantiles():
    assert_allclose(
        sk.SkewNormal(shape=3).logcdf([-5, -15]), [-132.77707136335, -1134.9634081587], rtol=1e-12
    )
    assert_allclose(sk.SkewNormal(shape=1).ppf(1e-100), -14.9333375348, rtol=1e-11)
    assert_allclose(sk.SkewNormal(shape=500).ppf(0.01), 0.0125334695081, rtol=1e-11)


@pytest.fixture
def wild():
    """Points, shapes, degrees of freedom and probabilities over many orders of magnitude."""
    generator = np.random.default_rng(0)

    def spread(low, high, signs=(1,)):
        return 10 ** generator.uniform(low, high, 10_000) * generator.choice(signs, 10_000)

    q = np.exp(-spread(-3, 2.8))
    return spread(-12, 2, (-1, 1)), spread(-3, 9, (-1, 1)), spread(-1.3, 7), q


def test_two_methods_agree_on_the_skew_normal(wild):
    z, shape, _, _ = wild
    expected = sk.SkewT(shape=shape, df=np.inf).logcdf(z)
    assert_allclose(sk.SkewNormal(shape=shape).logcdf(z), expected, rtol=1e-11, atol=1e-300)


def test_the_skew_normal_where_its_rules_meet():
    shape = np.geomspace(0.1, 1e9, 200)[:, None]
    z = -np.linspace(2, 4, 81) / shape
    expected = sk.SkewT(shape=shape, df=np.inf).cdf(z)
    assert_allclose(sk.SkewNormal(shape=shape).cdf(z), expected, rtol=5e-12, atol=1e-300)


def test_symmetric_laws_match_scipy(wild):
    z, _, df, q = wild
    assert_allclose(sk.Normal().logcdf(z), special.log_ndtr(z), rtol=1e-12, atol=1e-300)
    assert_allclose(sk.Normal().ppf(q), special.ndtri(q), rtol=1e-12, atol=1e-15)
    assert_allclose(sk.StudentT(df=df).cdf(z), special.stdtr(df, z), rtol=1e-11, atol=1e-300)


@pytest.mark.parametrize("name", ["SkewNormal", "SkewT", "SkewSlash", "SkewContaminatedNormal"])
def test_quantiles_are_found_for_wild_parameters(name, wild):
    _, shape, df, q = wild
    tails = {"df": df, "contamination": 0.05 / df, "precision_ratio": (0.05 / df) ** 3}
    cls = getattr(sk, name)
    law = cls(shape=shape, **{each.name: tails[each.name] for each in cls.parameters[3:]})
    z = law.ppf(q)
    finite, largest = np.isfinite(z), np.finfo(float).max
    assert_allclose(law.cdf(z)[finite], q[finite], rtol=1e-10)
    assert (law.cdf(-largest) > q)[~finite].all()


@pytest.mark.parametrize(
    "law",
    [
        sk.SkewT(loc=1, scale=2, shape=-3, df=np.inf),
        sk.SkewSlash(loc=1, scale=2, shape=-3, df=np.inf),
        sk.SkewContaminatedNormal(loc=1, scale=2, shape=-3, contamination=0, precision_ratio=1e-26),
        sk.SkewContaminatedNormal(loc=1, scale=2, shape=-3, contamination=0.3, precision_ratio=1),
        sk.SkewNormal(loc=1, scale=2, shape=-3),
    ],
    ids=repr,
)
def test_the_normal_member_of_each_family(law):
    peer, x, q = stats.skewnorm(-3, 1, 2), np.linspace(-9, 2, 12), [0.001, 0.4, 0.99]
    assert_allclose(law.logpdf(x), peer.logpdf(x), rtol=1e-12)
    assert_allclose(law.cdf(x), peer.cdf(x), rtol=1e-9)
    assert_allclose(law.ppf(q), peer.ppf(q), rtol=1e-9)
    assert_allclose([law.mean(), law.var(), law.skewness(), law.kurtosis()], peer.stats("mvsk"))
    assert stats.kstest(law.rvs(5000, 0), peer.cdf).pvalue > 1e-3


def test_power_tails_outlast_the_square_of_x():
    x = np.array([1e50, 1e99, 1e101, 1e160, 1e300])
    cauchy, slash = sk.StudentT(df=1), sk.Slash(df=0.5)
    assert_allclose(cauchy.logpdf(x), -np.log(np.pi) - 2 * np.log(x), rtol=1e-14)
    assert_allclose(cauchy.sf(x), 1 / (np.pi * x), rtol=1e-12)
    assert_allclose(slash.cdf(-x), 1 / (np.sqrt(2 * np.pi) * x), rtol=1e-12)
    assert_allclose(sk.StudentT(df=np.inf).logpdf(1e120), -5e239)


@pytest.mark.parametrize("law", [sk.Normal(), sk.StudentT(df=0.05), sk.Slash(df=3)], ids=repr)
def test_a_symmetric_law_is_centred_exactly(law):
    assert_array_equal([law.median(), *law.modes()], 0)


def test_long_arrays_equal_short_ones():
    shape = np.array([[-2.0], [30.0]])
    law, x = sk.SkewNormal(shape=shape), np.linspace(-4, 4, 50_001)
    assert_allclose(law.logcdf(x)[:, ::1000], law.logcdf(x[::1000]), rtol=1e-14)
