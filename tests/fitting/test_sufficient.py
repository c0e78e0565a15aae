"""Fits from two sums, against the search over the sorted rows."""

import numpy as np
import pytest

import skewkit as sk
from skewkit.core.observations import observe
from skewkit.fitting.fitter import Fitter, Options
from skewkit.fitting.likelihood import Model
from skewkit.fitting.samples.sample import prepare
from skewkit.fitting.samples.sufficient import FAMILIES
from skewkit.fitting.samples.ties import find_ties, pile_in

RANDOM = np.random.default_rng(0)
VALUES = RANDOM.gamma(3, size=9000)
COLUMNS = {
    "plain": VALUES,
    "three rows": VALUES[:3],
    "sorted": np.sort(VALUES),
    "rounded": np.ceil(VALUES),
    "a pile": np.maximum(VALUES, 0.9),
    "an outlier": np.append(VALUES, 1e12),
    "very wide": VALUES**6,
    "narrow": 1000 + VALUES,
    "far from 0": 1e13 + VALUES,
    "tiny": VALUES * 1e-300,
    "huge": VALUES * 1e300,
    "below a limit": sk.Censored(np.where(VALUES < 2, -np.inf, VALUES), np.maximum(VALUES, 2)),
    "a pile at its limit": sk.Censored(
        np.minimum(VALUES, 4), np.where(VALUES > 5, np.inf, np.minimum(VALUES, 4))
    ),
    "two exact rows": sk.Censored([1, 1.001, 5, 5, 90], [1, 1.001, np.inf, 20, np.inf]),
}


def assert_as_searched(values, family, weights=None, **fixed):
    ours = sk.fit(values, family, weights=weights, fixed=fixed)
    searched = Fitter(observe(values, weights), Options()).fit(Model(family, fixed=fixed))
    assert (ours.status, ours.notes) == (searched.status, searched.notes)
    assert ours.loglik == pytest.approx(searched.loglik, rel=1e-12, abs=1e-7)
    np.testing.assert_allclose(ours.params["estimate"], searched.params["estimate"], rtol=1e-6)
    # The Hessian is taken before a last step of up to 6e-4 standard errors, which few rows feel.
    slack = max(1e-4, 1e-3 / np.sqrt(ours.n_obs))
    np.testing.assert_allclose(ours.params["stderr"], searched.params["stderr"], rtol=slack)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("column", COLUMNS)
def test_the_fit_is_that_of_the_rows(family, column):
    assert_as_searched(COLUMNS[column], family)


@pytest.mark.parametrize(
    ("family", "name"),
    [("normal", "loc"), ("normal", "scale"), ("lognormal", "mu"), ("gamma", "scale")],
)
def test_with_weights_and_fixed_parameters(family, name):
    weights = np.resize([0.5, 3, 1], len(VALUES))
    assert prepare(observe(VALUES, weights), logs=family != "normal", sums_for=family).rows == 3
    assert_as_searched(COLUMNS["a pile"], family, weights, **{name: 7.0})


@pytest.mark.parametrize("period", [2, 25, 32, 33])
def test_a_pile_is_found_whatever_the_order_of_the_rows(period):
    values = np.random.default_rng(period).normal(size=2**17)
    assert pile_in(values) is None
    values[1::period] = -999.0
    assert pile_in(values) == find_ties(np.sort(values), None).pile
    assert pile_in(values).value == -999
