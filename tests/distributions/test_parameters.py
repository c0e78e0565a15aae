"""Constructors, the registry, moments that diverge, and centred parameters."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import skewkit as sk
from skewkit.distributions.registry import family_names, law_for, public_classes


def test_the_registry():
    assert family_names().index("normal") < family_names().index("t")
    assert family_names().index("skew-normal") < family_names().index("skew-t")
    assert (law_for("skew-t", 1), law_for("skew-t", 4)) == (sk.SkewT, sk.MultivariateSkewT)
    assert public_classes()["Mixture"] is sk.Mixture
    with pytest.raises(sk.DataError, match="did you mean 'skew-t'"):
        law_for("skewt", 1)


def test_the_registry_loads_no_heavy_module():
    # Numba itself imports the empty top of scipy to read its version.
    code = """
import sys, numba
before = set(sys.modules)
from skewkit.distributions.registry import public_classes
public_classes()
print(*(name for name in set(sys.modules) - before if name.startswith(("scipy", "pandas"))))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


def test_scalars_are_floats_and_arrays_are_private():
    shape = np.array([1.0, 2.0])
    law = sk.SkewT(loc=np.int8(1), scale=np.float32(2), shape=shape, df=np.inf)
    shape[0] = 9
    assert type(law.loc) is type(law.scale) is float
    assert repr(law) == "SkewT(loc=1, scale=2, shape=[1, 2], df=inf)"


@pytest.mark.parametrize("kind", [list, np.int32, np.float32, pd.Series, pl.Series])
def test_the_type_of_number_does_not_matter(kind):
    law = sk.SkewT(loc=kind([1, 2]), shape=3, df=4)
    assert_array_equal(law.cdf(kind([3, 1])), sk.SkewT(loc=[1.0, 2], shape=3, df=4).cdf([3.0, 1]))


def test_missing_values_of_any_kind_give_nan():
    for x in [0, None], pd.array([0, pd.NA]), np.ma.masked_equal([0, 9], 9):
        assert_array_equal(sk.Normal().cdf(x), [0.5, np.nan])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sk.Normal(scale=[1, -2]), "scale must be above 0 and finite, not -2"),
        (lambda: sk.Normal(loc=[1, 2], scale=[1, 2, 3]), r"loc \(2,\), scale \(3,\)"),
        (lambda: sk.Normal(loc=[[1], [1, 2]]), "same length"),
        (lambda: sk.Normal(loc=1j), "not numeric"),
        (lambda: sk.SkewNormal(shape=-1e60), "at most 1e"),
        (lambda: sk.Normal().interval(95), "from 0 to 1"),
        (lambda: sk.Normal().moment(1.5), "order"),
        (lambda: sk.Normal().rvs(-1), "size"),
        (lambda: sk.Normal(loc=[1, 2]).rvs(1), "size"),
        (lambda: sk.Normal().rvs(1, "seed"), "random_state"),
        (lambda: sk.SkewNormal.from_centred(skewness=-0.996), "less than 0.995272"),
        (lambda: sk.SkewT.from_centred(skewness=0.1, df=3), "above 3"),
        (lambda: sk.SkewT(df=2).centred(), "above 3"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(sk.DataError, match=message):
        call()


def test_moments_that_diverge():
    df = np.array([0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5])
    _, variance, skewness, kurtosis = stats.t(df).stats("mvsk")
    assert_allclose(sk.StudentT(df=df).var(), variance)
    assert_allclose(sk.StudentT(df=df).skewness(), skewness)
    assert_allclose(sk.StudentT(df=df).kurtosis(), kurtosis)
    for law in sk.SkewT(shape=-2, df=df), sk.SkewSlash(shape=-2, df=df / 2):
        assert_array_equal(np.isnan(law.mean()), df <= 1)
        assert_array_equal(law.moment(2) == np.inf, df <= 2)
    assert_array_equal(
        sk.MultivariateT(loc=[0, 0], df=2).cov(), [[np.inf, np.nan], [np.nan, np.inf]]
    )
    assert np.isnan(sk.MultivariateSlash(loc=[0, 0], df=0.5).mean()).all()


@pytest.mark.parametrize("unit", [1e-200, 1e-9, 1e9, 1e200])
def test_units_do_not_matter(unit):
    law, scaled = (sk.SkewT(loc=1e8 * u, scale=u, shape=2, df=6) for u in (1, unit))
    assert_allclose(scaled.std(), unit * law.std(), rtol=1e-13)
    assert_allclose([scaled.skewness(), scaled.kurtosis()], [law.skewness(), law.kurtosis()])
    mixed, scaled_mixed = (
        sk.Mixture([sk.Normal(loc=u, scale=u), sk.Slash(scale=u, df=3)], [0.5, 0.5])
        for u in (1, unit)
    )
    assert_allclose(scaled_mixed.std(), unit * mixed.std(), rtol=1e-13)
    assert_allclose(scaled.ppf([1e-60, 0.3]), unit * law.ppf([1e-60, 0.3]), rtol=1e-13)


def test_draws_with_tiny_df_stay_finite():
    for law in sk.SkewT(shape=2, df=0.05), sk.SkewSlash(shape=2, df=0.05):
        draws = law.rvs(20_000, 0)
        assert np.isfinite(draws).all()
        assert stats.kstest(draws, law.cdf).pvalue > 1e-3


# sn 2.1.0's direct and centred parameters for its fits to the AIS data.
@pytest.mark.parametrize(
    ("direct", "centred"),
    [
        (
            (19.9696543873412, 4.13268871597684, 2.3126027479476),
            (22.9962251825324, 2.81406916134952, 0.533963585434346),
        ),
        (
            (20.2441578274538, 73.8403007592716, 9.14241169654147),
            (78.8108876126699, 44.9703032954545, 0.948066726376955),
        ),
        (
            (20.7283861850902, 3.02680637664026, 1.38107965271914, 6.78677945320455),
            (22.9398402146998, 2.84585422381502, 0.892287046188229, 3.49407368393918),
        ),
        (
            (22.2901063208036, 62.1206378742029, 7.24447588715018, 7.44022140715257),
            (77.144657722572, 47.630183840831, 1.64402809670907, 5.38372647771566),
        ),
    ],
)
def test_centred_parameters_match_sn(direct, centred):
    cls = sk.SkewT if direct[3:] else sk.SkewNormal
    law = cls(**{each.name: value for each, value in zip(cls.parameters, direct, strict=True)})
    found = [*list(law.centred().values())[:3], law.kurtosis()]
    assert_allclose(found[: len(centred)], centred, rtol=1e-11)
    back = cls.from_centred(
        **law.centred() | dict(zip(("mean", "sd", "skewness"), centred, strict=False))
    )
    assert_allclose([*back.state().values()], direct, rtol=1e-10)


@given(st.floats(-6, 2), st.sampled_from([3.01, 5, 1e7, np.inf]))
def test_centred_parameters_round_trip(power, df):
    law = sk.SkewT(loc=3, scale=0.5, shape=np.array([-1, 0, 1]) * 10**power, df=df)
    assert_allclose(law.centred()["skewness"], law.skewness(), atol=1e-11)
    back = sk.SkewT.from_centred(**law.centred())
    assert_allclose([back.loc - 3, back.scale - 0.5], 0, atol=1e-9)
    assert_allclose(back.shape, law.shape, rtol=1e-6)
