import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.optimize import minimize

import skewkit as sk


def censored_table(rows=200):
    """Left-, right- and interval-censored values among exact ones, with no random numbers."""
    index = np.arange(rows)
    x, g = index % 31 / 10, np.array(list("abc"))[index % 3]
    y = 3 + 2 * x + (g == "b") + stats.gumbel_r.ppf((index * 0.6180339887 + 0.3) % 1)
    kinds = [y < 4.5 + index % 2, y > 10, y > 8]
    lower = np.select(kinds, [-np.inf, 10, np.floor(y)], y)
    upper = np.select(kinds, [4.5 + index % 2, np.inf, np.ceil(y)], y)
    table = pd.DataFrame({"x": x, "g": g, "lo": lower, "hi": upper, "w": 1 + index % 4})
    return table.assign(y=sk.Censored(lower, upper).to_series())


# R's survival::survreg(Surv(lo, hi, type = "interval2") ~ x + g), whose t has 4 degrees of freedom:
# the log-likelihood, then the coefficients and scale, and their standard errors.
SURVREG = {
    "gaussian": (
        -266.788033998,
        [3.4565996, 2.0373904, 1.0481096, 0.0149845, 1.2710491],
        [0.2608971, 0.1209881, 0.2393821, 0.2418570, 0.0830291],
    ),
    "lognormal": (
        -270.378605775,
        [1.4089796, 0.2931398, 0.1518124, 0.0000882, 0.1834707],
        [0.0372774, 0.0173572, 0.0344784, 0.0347099, 0.0119347],
    ),
    "t": (
        -268.023918378,
        [3.4361133, 1.9920727, 1.1006020, 0.0434706, 1.0543968],
        [0.2536938, 0.1196320, 0.2371428, 0.2337113, 0.0822727],
    ),
}


@pytest.mark.parametrize("law", SURVREG)
def test_agrees_with_survreg(law):
    formula = "log(y) ~ x + g" if law == "lognormal" else "y ~ x + g"
    options = {"family": "t", "fixed": {"df": 4}} if law == "t" else {"family": "normal"}
    fit, (loglik, estimates, errors) = (
        sk.regress(formula, censored_table(), **options),
        SURVREG[law],
    )
    assert fit.status == "converged"
    assert_allclose(fit.loglik, loglik, atol=1e-6, rtol=0)
    assert_allclose(fit.params.estimate[:5], estimates, atol=1e-6)
    assert_allclose(fit.params.stderr[:5], errors, rtol=1e-4)


def direct_loglik(law, table):
    exact = table.lo == table.hi
    inside = law.cdf(table.hi) - law.cdf(table.lo) + exact
    return np.where(exact, law.logpdf(table.hi.clip(upper=99)), np.log(inside)).sum()


def test_skew_t_is_the_direct_maximum():
    table = censored_table()
    fit = sk.regress("y ~ x", table, "skew-t")

    def loss(point):
        scale, df = np.exp(point[[2, 4]])
        law = sk.SkewT(loc=point[0] + point[1] * table.x, scale=scale, shape=point[3], df=df)
        return -direct_loglik(law, table)

    best = minimize(loss, [3, 2, 0.3, 2, 2])
    assert_allclose(fit.loglik, -best.fun, atol=1e-5, rtol=0)
    assert_allclose(fit.params.estimate[:2], best.x[:2], atol=1e-3)
    assert np.array_equal(np.isnan(fit.residuals), table.lo < table.hi)
    assert np.array_equal(np.isnan(fit.pit), table.lo < table.hi)


@pytest.mark.parametrize("family", ["skew-normal", "skew-slash", "contaminated-normal"])
def test_with_weights_an_offset_and_a_warp(family):
    table = censored_table(900)
    fit = sk.regress("log(y) ~ x + offset(w / 50)", table, family, precision_weights="w")
    assert_allclose(direct_loglik(fit.predict(), table), fit.loglik, atol=1e-5, rtol=0)


def test_a_group_wholly_below_the_limit_has_no_estimate():
    table = censored_table()
    below = table.g == "c"
    table["y"] = sk.Censored(table.lo.mask(below, -np.inf), table.hi.mask(below, 5)).to_series()
    fit, rest = (sk.regress("y ~ x + g", rows, "normal") for rows in (table, table[~below]))
    assert fit.status == "boundary"
    assert "No finite estimate exists for 'g[T.c]'" in fit.notes[0]
    assert np.isnan(fit.params.stderr["g[T.c]"])
    assert_allclose(fit.params.drop("g[T.c]"), rest.params, rtol=1e-3)


def test_what_censoring_cannot_fit():
    x = np.linspace(0, 9, 40)
    with pytest.raises(sk.DataError, match="no error to model"):
        sk.regress("y ~ x", {"x": x, "y": sk.Censored(np.floor(x) - 1, np.floor(x) + 2)}, "normal")
    with pytest.raises(sk.DataError, match="censored"):
        sk.regress("y + w ~ x", censored_table(), "normal")
