"""Censored fits against the laws' own tails, scipy's fits, and direct maximisation."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize, special, stats

import skewkit as sk
from skewkit.core.observations import observe
from skewkit.core.plain import from_plain, to_plain
from skewkit.distributions.registry import family_names, law_for
from skewkit.fitting.families import likelihood_for, sample_for
from skewkit.fitting.families.generic import GenericLikelihood
from skewkit.fitting.likelihood import PLAIN, Model

inf = np.inf
VALUES = sk.SkewT(loc=3, scale=2, shape=2, df=6).rvs(240, 4).clip(0.3)
SHARES = np.random.default_rng(0).random((2, len(VALUES)))


def below(values, limits):
    under = values < limits
    return sk.Censored(np.where(under, -inf, values), np.where(under, limits, values))


def mixed(values):
    """A quarter each of exact rows, detection limits, rows stopped early, and intervals."""
    lower, upper, kind = values.copy(), values.copy(), np.arange(len(values)) % 4
    left, right = (kind == 1) & (values < 4), (kind == 2) & (values > 2 + 6 * SHARES[0])
    lower[left], upper[left] = -inf, 4
    lower[right], upper[right] = 2 + 6 * SHARES[0, right], inf
    lower[kind == 3] *= 1 - 0.4 * SHARES[0, kind == 3]
    upper[kind == 3] *= 1 + 0.4 * SHARES[1, kind == 3]
    return sk.Censored(lower, upper)


LEFT, MIXED = below(VALUES, np.resize([2.5, 3, 3.5], len(VALUES))), mixed(VALUES)
STOPS = 2 + 6 * SHARES[0]
SCHEMES = {
    "left": LEFT,
    "mixed": MIXED,
    "bins": sk.Censored(np.floor(VALUES), np.floor(VALUES) + 1),
    "one look": sk.Censored(*np.where(VALUES < STOPS, [-inf * STOPS, STOPS], [STOPS, inf * STOPS])),
}


def by_row(law, data):
    """Each row's log-likelihood, from whichever tail of the law is the smaller."""
    logs, hidden = np.zeros(len(data)), data.lower < data.upper
    logs[~hidden] = law.logpdf(data.lower[~hidden])
    bounds = np.array([data.lower[hidden], data.upper[hidden]])
    with np.errstate(all="ignore"):
        cdf, sf = law.logcdf(bounds), law.logsf(bounds)
        outer, inner = np.where(cdf[1] < sf[0], cdf[::-1], sf)
        logs[hidden] = outer + np.log(-np.expm1(inner - outer))
    return logs


MODELS = [(name, 1) for name in family_names() if law_for(name, 1)]


@pytest.mark.parametrize(("family", "components"), [*MODELS, ("normal", 3), ("skew-t", 2)])
def test_value_scores_and_information_match_the_laws_tails(family, components):
    with np.errstate(all="ignore"):
        sample = sample_for(observe(MIXED), family)
        likelihood = likelihood_for(Model(family, components), sample)
        point = likelihood.starts(sample, np.random.default_rng(0), 4)[0] + 0.01
        value, gradient = likelihood.evaluate(point[None], sample, PLAIN)
        information = likelihood.empirical_information(point[None], sample)[0]

        def logs(at):
            return by_row(likelihood.distribution(at), MIXED)

        scores = np.array([logs(point + m) - logs(point - m) for m in 1e-5 * np.eye(len(point))])
        assert value[0] + sample.log_jacobian == pytest.approx(logs(point).sum(), abs=1e-7)
    scores /= 2e-5
    np.testing.assert_allclose(gradient[0], scores.sum(axis=1), rtol=1e-5, atol=1e-4)
    np.testing.assert_allclose(information, scores @ scores.T, rtol=1e-5, atol=1e-3)


def test_a_family_with_only_a_density_takes_censored_values():
    with np.errstate(all="ignore"):
        sample = sample_for(observe(MIXED), "skew-normal")
        likelihood = GenericLikelihood(Model("skew-normal"), sample)
        point = np.array([-0.5, 0.2, 1.5])
        value = likelihood.evaluate(point[None], sample, PLAIN)[0][0] + sample.log_jacobian
        assert value == pytest.approx(by_row(likelihood.distribution(point), MIXED).sum(), abs=1e-7)


@pytest.mark.parametrize(
    "law",
    [
        sk.Normal(scale=0.01),
        sk.SkewNormal(shape=3000),
        sk.SkewNormal(loc=30, scale=1e4, shape=-40),
        sk.SkewT(shape=-200, df=0.2),
        sk.SkewT(shape=5, df=300),
        sk.SkewSlash(shape=3, df=0.4),
        sk.SkewContaminatedNormal(shape=9, contamination=1e-4, precision_ratio=1e-8),
        sk.PowerNormal(power=1e8),
        sk.PowerNormal(power=2e-4),
        sk.SkewBimodalPowerNormal(loc=20, scale=2, power=1e6, shape=0.2),
        sk.Gamma(shape=0.01, scale=1),
        sk.Gamma(shape=1e5, scale=1e-5),
        sk.Weibull(shape=3, scale=1),
        sk.Mixture([sk.Normal(loc=-40, scale=1e-3), sk.Normal(loc=9, scale=0.1)], [0.3, 0.7]),
    ],
    ids=lambda law: type(law).__name__,
)
def test_far_tails_sharp_edges_and_gaps(law):
    """Each interval's log probability, from near 0 down to the millions."""
    parts = getattr(law, "components", [law])
    edges = np.array([-inf, -60, -7, -0.5, 1e-3, 0.99, 2, 5.9, 45, inf])
    low, high = (edges[side] for side in np.triu_indices(len(edges), 1))
    least = law.support()[0]
    kept = (high > least) & ((low > least) | ((low == -inf) & (high < inf)))
    data = sk.Censored(low[kept], high[kept])
    weights = np.atleast_1d(getattr(law, "weights", 1.0))[:, None]
    expected = special.logsumexp([by_row(part, data) for part in parts], axis=0, b=weights)
    with np.errstate(all="ignore"):
        sample = sample_for(observe(data), parts[0].family)
        likelihood = likelihood_for(Model(parts[0].family, len(parts)), sample)
        point = likelihood.start_at(law, sample)[None]
        found = []
        for index in range(len(data)):  # All the weight on one interval at a time.
            sample.censoring.counts[:] = np.arange(len(data)) == index
            found.append(likelihood.evaluate(point, sample, PLAIN)[0][0])
    np.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize(
    ("family", "peer"),
    [("lognormal", stats.lognorm), ("gamma", stats.gamma), ("weibull", stats.weibull_min)],
)
def test_equal_to_scipy_or_better(family, peer, scheme):
    data = SCHEMES[scheme]
    with np.errstate(all="ignore"):
        theirs = stats.CensoredData.interval_censored(data.lower, data.upper)
        theirs = peer(*peer.fit(theirs, floc=0))
    fit = sk.fit(data, family)
    assert fit.status == "converged"
    assert -1e-8 < fit.loglik - by_row(theirs, data).sum() < 1e-4
    np.testing.assert_allclose(fit.dist.ppf([0.1, 0.9]), theirs.ppf([0.1, 0.9]), rtol=1e-3)


def skew_t_loglik(parameters):
    """Of LEFT, from scipy's Student functions and quadrature alone."""
    loc, scale, shape, df = parameters

    def density(x):
        z = (x - loc) / scale
        skew = special.stdtr(df + 1, shape * z * np.sqrt((df + 1) / (df + z * z)))
        peak = 1 / (np.sqrt(df) * special.beta(0.5, df / 2))
        return 2 / scale * peak * (1 + z * z / df) ** (-(df + 1) / 2) * skew

    limits, counts = np.unique(LEFT.upper[np.isinf(LEFT.lower)], return_counts=True)
    tails = [integrate.quad(density, -inf, limit, epsabs=1e-12)[0] for limit in limits]
    return np.log(density(LEFT.upper[np.isfinite(LEFT.lower)])).sum() + counts @ np.log(tails)


def test_skew_t_against_direct_maximisation():
    direct = optimize.minimize(lambda p: -skew_t_loglik(p), [3, 2, 2, 6], method="BFGS", tol=1e-4)
    fit = sk.fit(LEFT, "skew-t")
    estimate = fit.params["estimate"].to_numpy()
    assert fit.status == "converged"
    assert fit.loglik == pytest.approx(-direct.fun, abs=1e-6)
    np.testing.assert_allclose(estimate, direct.x, rtol=2e-3)

    moves = 1e-3 * np.diag(estimate)
    bend = [
        [
            sum(s * t * skew_t_loglik(estimate + s * a + t * b) for s in (1, -1) for t in (1, -1))
            for a in moves
        ]
        for b in moves
    ]
    covariance = np.linalg.inv(-np.array(bend) / (4e-6 * np.outer(estimate, estimate)))
    np.testing.assert_allclose(fit.params["stderr"], np.sqrt(covariance.diagonal()), rtol=2e-3)


def test_a_large_mixture_with_an_interval_on_every_row():
    truth = sk.Mixture([sk.Normal(), sk.Normal(loc=4, scale=2)], [0.4, 0.6])
    rng = np.random.default_rng(1)
    widths = rng.exponential(1, 3000)
    lower = truth.rvs(3000, rng) - widths * rng.random(3000)
    data = sk.Censored(lower, lower + widths)
    fit = sk.fit(data, "normal", 2)
    assert fit.status == "converged"
    assert fit.loglik == pytest.approx(by_row(fit.dist, data).sum(), abs=1e-6)
    assert fit.loglik >= sk.fit(data, "normal", 2, start=truth).loglik - 1e-6
    assert fit.label_loglik == pytest.approx(np.log(fit.predict_proba().max(axis=1)).sum())


@pytest.mark.parametrize("family", ["skew-t", "weibull", "skew-bimodal-power-normal"])
def test_units_order_weights_and_containers_change_nothing(family):
    plain, hidden = sk.fit(MIXED, family), np.count_nonzero(MIXED.lower < MIXED.upper)
    for unit in 1e-200, 1e200:
        scaled = sk.fit(sk.Censored(MIXED.lower * unit, MIXED.upper * unit)[::-1], family)
        shift = (len(MIXED) - hidden) * np.log(unit)
        assert scaled.loglik + shift == pytest.approx(plain.loglik, abs=1e-6)
    assert sk.fit(MIXED.to_series().to_frame("zinc"), family).loglik == plain.loglik
    counts = 1 + np.arange(len(MIXED)) % 3
    repeated = sk.fit(MIXED[np.arange(len(MIXED)).repeat(counts)], family)
    pd.testing.assert_frame_equal(sk.fit(MIXED, family, weights=counts).params, repeated.params)


def test_narrow_intervals_are_as_exact_values():
    data = sk.Censored(VALUES, VALUES * (1 + 1e-9))
    fit, exact = sk.fit(data, "skew-t"), sk.fit(VALUES, "skew-t")
    np.testing.assert_allclose(fit.params, exact.params, rtol=1e-4)
    widths = np.log(data.upper - data.lower).sum()
    assert fit.loglik - widths == pytest.approx(exact.loglik, abs=1e-4)


def test_runaway_skewness_is_penalised():
    values = stats.expon.ppf((np.arange(50) + 0.5) / 50)
    data = sk.Censored(values.clip(0, 2), np.where(values > 2, inf, values))
    fit, raw = sk.fit(data, "skew-normal"), sk.fit(data, "skew-normal", penalty=False)
    assert (fit.status, raw.status) == ("penalized", "boundary")
    assert raw.loglik > fit.loglik == pytest.approx(by_row(fit.dist, data).sum(), abs=1e-7)


def test_a_component_below_the_limit_shows_only_its_weight():
    values = np.append(np.zeros(60), stats.norm.ppf((np.arange(140) + 0.5) / 140, 5))
    ranked = sk.compare(below(values, 0.5), ["normal", "skew-normal", "t", "skew-t"], (1, 2))
    fit = ranked.best
    assert (fit.family, fit.components, fit.status) == ("normal", 2, "boundary")
    assert "loc[0] and scale[0]" in fit.notes[-1]
    assert fit.params.index[fit.params["stderr"].isna()].tolist() == ["loc[0]", "scale[0]"]
    assert fit.params.loc["weights[0]", "stderr"] == pytest.approx(np.sqrt(0.21 / 200), rel=1e-3)
    assert ranked.table["loglik"].max() < fit.loglik + 0.1


def test_exact_values_at_a_declared_limit_are_not_taken_for_another():
    values = np.append(VALUES[VALUES > 2.5], [1] * 20 + [2] * 20)
    assert not sk.fit(below(values, 2), "gamma").notes
    assert "tied at 2" in sk.fit(below(values, 1.5), "gamma").notes[0]


def test_many_rows_have_the_standard_errors_of_their_counts():
    """Their information comes from a summary."""
    data = below(sk.SkewT(loc=3, scale=2, shape=2, df=6).rvs(150_000, 0), 3.0)
    rounded = sk.Censored(data.lower.round(3), data.upper.round(3))
    found, expected = (sk.fit(each, "skew-t").params["stderr"] for each in (data, rounded))
    np.testing.assert_allclose(found, expected, rtol=2e-3)


def test_no_component_collapses_onto_a_lone_exact_value():
    bins = SCHEMES["bins"]
    data = sk.Censored(np.append(bins.lower, [-2] * 30), np.append(bins.upper, [-2] * 30))
    fit = sk.fit(data, "skew-normal", 2)
    assert fit.status == "degenerate" or min(part.scale for part in fit.dist.components) > 0.5


@pytest.mark.parametrize(
    ("data", "family", "message"),
    [
        (sk.Censored(-inf, [1, 2, 3]), "normal", "every value could be <1"),
        (sk.Censored([1, 2, 3], inf), "weibull", "every value could be >3"),
        (sk.Censored([0, 1, 2, 2], [2, 3, 2, 5]), "gamma", "every value could be 2"),
        (
            sk.Censored(*np.where(VALUES > STOPS, [-inf * STOPS, STOPS], [STOPS, inf * STOPS])),
            "t",
            "wider law",
        ),
        (sk.Censored([-inf, 1, 2] * 9, [1, 2, inf] * 9), "skew-t", "2 distinct values"),
        (below(VALUES - 4, -1), "lognormal", "positive values"),
        ({"a": LEFT, "b": VALUES}, "normal", "'a' has censored values"),
    ],
)
def test_data_without_a_maximum_is_refused(data, family, message):
    with pytest.raises(sk.DataError, match=message):
        sk.fit(data, family)


def test_nothing_takes_the_limit_for_the_value():
    for call in (
        lambda: sk.check_normality(LEFT),
        lambda: sk.Normal().logpdf(LEFT),
        lambda: sk.fit(VALUES, "normal", weights=LEFT),
        lambda: sk.fit(LEFT, "power-normal", information="expected"),
        lambda: np.asarray(LEFT, float),
    ):
        with pytest.raises(sk.DataError):
            call()


@pytest.mark.parametrize(
    ("lower", "upper", "message"),
    [
        ([1, 3], [2, 2], r"row 2, lower \(3\) is above"),
        ([1, 2], [1], "2 rows but upper has 1"),
        ([np.nan, 1], [2, 1], "Row 1 has one bound missing"),
        (["a"], [1], "lower is not numeric"),
        ([[1, 2]], [[1, 2]], "one number in each row"),
    ],
)
def test_bad_bounds(lower, upper, message):
    with pytest.raises(sk.DataError, match=message):
        sk.Censored(lower, upper)


def test_censored_as_a_column():
    data = sk.Censored([-inf, np.nan, 2, -inf, 3], [1, np.nan, 2, inf, inf], name="lead")
    assert repr(data) == "Censored([<1, nan, 2, nan, >3], 2 of 5 censored)"
    for form in (
        data,
        data.to_series(),
        pickle.loads(pickle.dumps(data)),
        from_plain(to_plain(data)),
    ):
        seen = observe(form)
        assert (seen.names, seen.dropped.tolist()) == (("lead",), [1, 3])
        assert (seen.values.tolist(), seen.upper.tolist()) == (
            [[-inf], [2], [3]],
            [[1], [2], [inf]],
        )
    in_frame = observe(pd.DataFrame({"lead": data}))
    assert in_frame.upper.tolist() == [[1], [2], [inf]]
    assert sk.fit(sk.Censored(VALUES, VALUES), "t").loglik == sk.fit(VALUES, "t").loglik
