import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import skewkit as sk
from skewkit.core.plain import from_plain, to_plain

FORMULAS = "y ~ x", "log(y) ~ x", "log(y) ~ x + idle"


@pytest.fixture(scope="module")
def table():
    x, idle, noise = np.random.default_rng(0).normal(size=(3, 80))
    return {"x": x, "idle": idle, "y": np.exp(x + noise / 2), "gappy": np.append(idle[1:], np.nan)}


def test_by_criterion(table):
    fits = [sk.regress(formula, table, "normal", "ml") for formula in FORMULAS]
    ranking = sk.compare(fits)
    assert ranking.best is fits[1]
    assert list(ranking.fits.values()) == [fits[1], fits[2], fits[0]]
    differences = np.array([fit.bic - fits[1].bic for fit in ranking.fits.values()])
    assert_allclose(ranking.table.difference, differences)
    assert_allclose(ranking.table.weight, np.exp(-differences / 2) / np.exp(-differences / 2).sum())
    assert "cannot tell it from 'log(y) ~ x + idle" in sk.compare(fits, criterion="aic").verdict
    assert repr(from_plain(json.loads(json.dumps(to_plain(ranking))))) == repr(ranking)
    assert len(sk.compare([fits[0], fits[0]]).to_dict()["table"]) == 2


def test_by_leave_one_out_score(table):
    fits = [sk.regress(formula, table, "normal", "bayes") for formula in FORMULAS[:2]]
    ranking = sk.compare(fits)
    gaps = np.log(fits[1].cpo / fits[0].cpo)
    assert (ranking.criterion, ranking.best) == ("loo", fits[1])
    assert_allclose(ranking.table.difference, [0, gaps.sum()])
    assert_allclose(ranking.table.stderr, [0, gaps.std(ddof=1) * 80**0.5])
    assert "leave-one-out" in repr(ranking)
    with pytest.raises(sk.DataError, match="'bic'"):
        sk.compare(fits, criterion="bic")


def test_what_does_not_compare(table):
    fit = sk.regress("y ~ x", table, "normal", "ml")
    for other, message in [
        (sk.regress("y ~ gappy", table, "normal", "ml"), "different rows"),
        (sk.regress("I(1 / y) ~ x", table, "normal", "ml"), "different outcomes"),
        (sk.regress("y ~ x", table, "normal", "bayes"), "no score in common"),
        (sk.fit(table["y"], "normal"), "is a Fit"),
    ]:
        for pair in [fit, other], [other, fit]:
            with pytest.raises(sk.DataError, match=message):
                sk.compare(pair)
