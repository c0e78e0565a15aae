"""A family that is only a distribution can be fitted and compared."""

import numpy as np
import pytest
from scipy import stats

import skewkit as sk
from skewkit.distributions import registry
from skewkit.distributions.base import Univariate
from skewkit.distributions.parameters import LOC, SCALE


class Logistic(Univariate):
    family = "logistic"
    parameters = (LOC, SCALE)
    loc: float = 0.0
    scale: float = 1.0

    def _logpdf(self, x):
        return stats.logistic.logpdf(x, self.loc, self.scale)


Logistic.__abstractmethods__ = frozenset()  # Fitting needs nothing else.
DATA = stats.logistic.rvs(5e4, 300, size=1000, random_state=0)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(registry._families(), "logistic", [Logistic])


def test_it_matches_scipy():
    fit = sk.fit(DATA, "logistic")
    assert fit.status == "converged"
    assert list(fit.params["estimate"]) == pytest.approx(stats.logistic.fit(DATA), rel=1e-6)
    assert fit.loglik == pytest.approx(fit.dist.logpdf(DATA).sum())
    assert fit.params.loc["loc", "stderr"] == pytest.approx(
        fit.dist.scale * np.sqrt(3e-3), rel=0.03
    )
    held = sk.fit(DATA, "logistic", fixed={"loc": 5e4}, start={"scale": 10})
    assert held.dist.scale == pytest.approx(stats.logistic.fit(DATA, floc=5e4)[1], rel=1e-5)


def test_it_joins_a_comparison_as_one_component():
    assert sk.compare(DATA, components=1).best.family == "logistic"
    assert set(sk.compare(DATA, ["logistic", "normal"], (1, 2)).fits) == {
        "logistic",
        "normal",
        "normal x2",
    }
    with pytest.raises(sk.DataError, match="one component"):
        sk.fit(DATA, "logistic", 2)
