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
