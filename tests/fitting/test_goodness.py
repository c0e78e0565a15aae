"""Goodness of fit, and the simulated recording that it rests on."""

import numpy as np
import pytest
from scipy import integrate, stats

import skewkit as sk
from skewkit.core.observations import observe
from skewkit.fitting.answers import resampling
from skewkit.fitting.answers.discrepancy import anderson_darling
from skewkit.fitting.answers.recording import Recording
from skewkit.numerics import replicates, threads

LAW = sk.Lognormal(mu=2, sigma=0.8)
VALUES = LAW.rvs(4000, 0)
HUMPS = sk.Mixture([sk.Normal(loc=10), sk.Normal(loc=15)], [0.5, 0.5]).rvs(200, 0)


def recorded_like(data):
    fresh = LAW.rvs((4000, 1), 1)
    found = Recording(observe(data), 0.0, rounds=True)(fresh, np.random.default_rng(2))
    upper = found.values if found.upper is None else found.upper
    return fresh[:, 0], found.values[:, 0], upper[:, 0]


def test_the_statistic_and_its_p_value_match_anderson_and_darlings():
    data = np.random.default_rng(3).normal(size=80)
    test = sk.fit(data, "normal").goodness_of_fit(replicates=1999)
    peer = stats.goodness_of_fit(
        stats.norm, data, known_params={"loc": data.mean(), "scale": data.std()}, n_mc_samples=1
    )
    assert test.statistic == pytest.approx(peer.statistic, 1e-5)
    refitted = stats.goodness_of_fit(stats.norm, data, n_mc_samples=4999, rng=0).pvalue
    assert test.p_value == pytest.approx(refitted, rel=0.25)
    assert test.p_value == 100 / test.replicates  # It stopped early.


def test_the_statistic_of_intervals_matches_quadrature():
    low, high = np.array([[0, 0, 0.2, 0.35, 0.5, 0.9], [0.3, 0.1, 0.7, 0.35, 1, 0.9]])

    def squared_gap(u):
        below = [u >= a if a == b else np.clip((u - a) / (b - a), 0, 1) for a, b in pairs]
        return (np.mean(below) - u) ** 2 / (u * (1 - u))

    pairs = list(zip(low, high, strict=True))
    exact = 6 * integrate.quad(squared_gap, 0, 1, points=[*low, *high])[0]
    assert anderson_darling(low, high) == pytest.approx(exact, 1e-8)


def test_rounding_is_repeated():
    _, whole, _ = recorded_like(np.maximum(1, np.round(VALUES)))
    assert (whole == np.round(whole)).all()
    assert whole.min() == 1
    fresh, short, _ = recorded_like([float(f"{value:.2g}") for value in VALUES])
    assert short[fresh > 1] == pytest.approx([float(f"{value:.2g}") for value in fresh[fresh > 1]])


def test_limits_are_drawn_as_often_as_they_occur():
    limits = np.random.default_rng(5).choice([3.0, 7.0], 4000, p=[0.75, 0.25])
    data = sk.Censored(np.where(limits > VALUES, -np.inf, VALUES), np.maximum(VALUES, limits))
    fresh, lower, upper = recorded_like(data)
    assert ((lower <= fresh) & (fresh <= upper)).all()
    for limit, share in (3, 0.75), (7, 0.25):
        assert np.mean(upper == limit) == pytest.approx(share * LAW.cdf(limit), abs=0.015)

    ends = np.random.default_rng(6).exponential(25, 4000)
    data = sk.Censored(np.minimum(VALUES, ends), np.where(ends < VALUES, np.inf, VALUES))
    _, lower, upper = recorded_like(data)
    assert np.mean(upper == np.inf) == pytest.approx(np.mean(ends < VALUES), abs=0.03)
    assert stats.ks_2samp(lower[upper == np.inf], ends[ends < VALUES]).pvalue > 0.01


def test_visits_are_repeated():
    before, after = np.random.default_rng(8).exponential(2, (2, 4000))
    fresh, lower, upper = recorded_like(sk.Censored(np.maximum(VALUES - before, 0), VALUES + after))
    assert ((lower < fresh) & (fresh < upper)).all()
    assert np.mean(lower == 0) == pytest.approx(np.mean(before > VALUES), abs=0.02)
    assert np.mean(upper - fresh) == pytest.approx(2, abs=0.15)


def test_bins_and_single_looks_are_repeated():
    edges = np.array([0, 4, 8, 15, np.inf])
    places = edges.searchsorted(VALUES)
    fresh, lower, upper = recorded_like(sk.Censored(edges[places - 1], edges[places]))
    assert (upper == edges[edges.searchsorted(fresh)]).all()
    assert (lower == edges[edges.searchsorted(fresh) - 1]).all()

    looks = np.random.default_rng(7).uniform(2, 20, 4000)
    over = looks < VALUES
    fresh, lower, upper = recorded_like(
        sk.Censored(np.where(over, looks, 0), np.where(over, np.inf, looks))
    )
    assert ((lower < fresh) & (fresh < upper) & ((lower == 0) != (upper == np.inf))).all()


@pytest.mark.parametrize(
    "record",
    [
        lambda x: x,
        np.round,
        lambda x: sk.Censored(np.where(x < 9.5, -np.inf, x), np.maximum(x, 9.5)),
        lambda x: np.column_stack([x + np.cos(np.arange(200)), np.cos(np.arange(200))]),
    ],
)
def test_a_wrong_model_is_rejected(record):
    test = sk.fit(record(HUMPS), "normal").goodness_of_fit(replicates=39)
    assert (test.rejected, test.p_value, test.replicates) == (True, 1 / 40, 39)
    assert "departs from a single normal" in test.verdict


def test_rounding_alone_is_no_misfit():
    samples = np.round(np.random.default_rng(0).normal(size=(8, 1000)))
    tests = [sk.fit(sample, "normal").goodness_of_fit(replicates=19) for sample in samples]
    assert 0.3 < np.mean([test.p_value for test in tests]) < 0.8


def test_a_subset_depends_on_neither_order_nor_units_nor_threads(monkeypatch):
    def tested(data, **options):
        test = sk.fit(data, "lognormal", **options).goodness_of_fit(rows=300)
        assert (test.rows, "300 of the 8,000" in test.notes[0]) == (300, True)
        return test.statistic, test.p_value

    rounded = np.round(VALUES, 3)
    first = tested(np.tile(rounded, 2))
    for module in replicates, threads:
        monkeypatch.setattr(module, "thread_count", lambda: 3)
    monkeypatch.setattr(resampling, "_WORTH_THREADS", 0)
    assert tested(rounded[::-1] * 1e-8, weights=np.full(4000, 2)) == pytest.approx(first, 1e-3)


def test_fractional_weights_are_refused():
    with pytest.raises(sk.DataError, match="whole numbers"):
        sk.fit(HUMPS, "normal", weights=np.tile([0.5, 1.5], 100)).goodness_of_fit()


def test_samples_are_rounded_to_the_grid_that_nearly_all_values_lie_on():
    minutes = np.round(np.random.default_rng(0).normal(200, 30, 300)) / 60
    minutes = np.append(minutes.round(4), 3.3251)  # Seconds, to four decimals; one value imputed.
    rounding = resampling.recording_of(sk.fit(minutes, "normal")).roundings[0]
    assert rounding.step == pytest.approx(1 / 60, rel=1e-4)


@pytest.mark.parametrize("offset", [1005, 1e6, 1e9])
def test_rounded_values_near_a_round_number_are_tested_as_any_others(offset):
    values = np.round(np.random.default_rng(4).gamma(4, 0.3, size=400), 1)
    here, there = (sk.fit(x, "normal").goodness_of_fit() for x in (values, values + offset))
    assert there.statistic == pytest.approx(here.statistic, rel=1e-3)
    assert there.p_value == here.p_value < 0.05
