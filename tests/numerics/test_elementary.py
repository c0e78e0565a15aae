import math

import mpmath as mp
import numpy as np
import pytest

from skewkit.numerics import elementary

RNG = np.random.default_rng(0)
SMALL = np.geomspace(1e-20, 0.99, 100)


@pytest.mark.parametrize(
    ("function", "exact", "points"),
    [
        (elementary.exp, mp.exp, [*RNG.uniform(-706, 709.7, 300), *RNG.normal(size=300)]),
        (elementary.log, mp.log, [*np.geomspace(5e-324, 1e308, 300), *RNG.uniform(0.5, 2, 300)]),
        (elementary.log1p, mp.log1p, [*SMALL, *-SMALL, *np.geomspace(1, 1e300, 50)]),
        (
            elementary.scaled_tail,
            lambda x: mp.exp(x * x / 2) * mp.ncdf(-x),
            [0.0, *np.geomspace(1e-6, 1e8, 400)],
        ),
    ],
)
def test_against_mpmath(function, exact, points):
    with mp.workdps(50):
        assert max(abs(function(x) / exact(mp.mpf(x)) - 1) for x in points) < 1.5e-15


def test_edges():
    exp, log, log1p = elementary.exp, elementary.log, elementary.log1p
    assert [exp(-math.inf), exp(-1e300), exp(0.0)] == [0, 0, 1]
    assert exp(709.9) == exp(1e300) == exp(math.inf) == log(math.inf) == log1p(math.inf) == math.inf
    assert log(0.0) == log1p(-1.0) == -math.inf
    assert np.isnan([exp(math.nan), log(math.nan), log(-1.0), log1p(math.nan)]).all()


@pytest.mark.parametrize("x", [-1e6, -40.0, -3.0, -1e-9, 0.0, 0.7, 5.0, 30.0])
def test_log_normal_cdf(x):
    value, slope = elementary.log_normal_cdf(x)
    with mp.workdps(50):
        assert value == pytest.approx(float(mp.log(mp.ncdf(x))), rel=2e-15, abs=2e-16)
        assert slope == pytest.approx(float(mp.npdf(x) / mp.ncdf(x)), rel=1e-13, abs=0)
