import numpy as np
import pytest
from numpy.testing import assert_allclose

import skewkit as sk
from skewkit.fitting.search.gauge import Gauge

EDGED = sk.Mixture([sk.SkewNormal(shape=2), sk.SkewNormal(loc=1, shape=500)], [0.5, 0.5])


@pytest.mark.parametrize(("law", "components"), [(sk.SkewNormal(shape=4), 1), (EDGED, 2)])
def test_standard_errors_from_bins_are_those_of_every_row(monkeypatch, law, components):
    data = law.rvs(60_000, 1)
    quick = sk.fit(data, "skew-normal", components, start=law)
    monkeypatch.setattr(Gauge, "_from_bins", lambda *_: None)
    whole = sk.fit(data, "skew-normal", components, start=law)
    assert_allclose(quick.params, whole.params, rtol=1e-4)


def test_every_seed_finds_the_best_of_many_directions_of_skew():
    """Each column is skewed alike, so there is a maximum for each, and a summary misranks them."""
    data = np.random.default_rng(0).gamma(5, size=(20_000, 10))
    towards = (sk.fit(data, "skew-normal", start={"shape": 3 * way}) for way in np.eye(10))
    best = max(found.loglik for found in towards)
    for seed in range(3):
        assert sk.fit(data, "skew-normal", seed=seed).loglik > best - 1e-4


def test_a_wide_normal_mixture_has_the_standard_errors_of_its_groups():
    data = np.random.default_rng(0).normal(size=(3000, 12)) @ np.tri(12)
    data[:1000] += 100
    errors = sk.fit(data, "normal", 2).params["stderr"]
    for j, group in enumerate([data[1000:], data[:1000]]):
        found = errors[errors.index.str.startswith(f"loc[{j}]")]
        np.testing.assert_allclose(found, group.std(axis=0) / len(group) ** 0.5, rtol=1e-4)


def test_finer_bins_resolve_a_nearly_flat_direction(monkeypatch):
    data = np.random.default_rng(0).logistic(size=140_000)
    used, by_differences = [], Gauge._by_differences

    def recorded(self, sample, free, central):
        used.append(sample.rows)
        return by_differences(self, sample, free, central=True)

    monkeypatch.setattr(Gauge, "_by_differences", recorded)
    quick = sk.fit(data, "skew-normal", 3)
    assert 10_000 < max(used) < 50_000
    monkeypatch.setattr(Gauge, "_from_bins", lambda *_: None)
    whole = sk.fit(data, "skew-normal", 3, start=quick)
    assert_allclose(quick.params["stderr"], whole.params["stderr"], rtol=3e-4)
