"""The positive laws and warps, against mpmath, scipy and the kappa-lognormal paper."""

import json
import pickle
from pathlib import Path

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, stats

import skewkit as sk
from skewkit.core.plain import from_plain, to_plain
from skewkit.distributions.warps import NAMED_WARPS
from skewkit.numerics.kappa import terms

REFERENCE = json.loads((Path(__file__).parent / "kappa_lognormal.json").read_text())
KAPPAS = 0.0, 1e-12, 1e-4, 0.3, 1.0, 3.0


@pytest.fixture(autouse=True)
def many_digits():
    with mpmath.workdps(120):
        yield


def exact_ln(x, kappa):
    return mpmath.sinh(kappa * mpmath.log(x)) / kappa if kappa else mpmath.log(x)


def exact_exp(y, kappa):
    return mpmath.exp(mpmath.asinh(kappa * y) / kappa if kappa else y)


class TestDeformedFunctions:
    @pytest.mark.parametrize("kappa", KAPPAS)
    @pytest.mark.parametrize(
        ("ours", "exact", "name", "points"),
        [
            (sk.ln_kappa, exact_ln, "x", [1e-12, 0.3, 1.0001, 2.0, 50.0, 1e30]),
            (sk.exp_kappa, exact_exp, "y", [-60.0, -0.7, 1e-5, 0.2, 4.0, 60.0]),
        ],
    )
    def test_values_and_derivatives(self, ours, exact, name, points, kappa):
        for wrt, side in (name, (1, 0)), ("kappa", (0, 1)):
            for order in 0, 1, 2:
                orders = [order * each for each in side]
                expected = [float(mpmath.diff(exact, (at, kappa), orders)) for at in points]
                assert_allclose(ours(points, kappa, order, wrt), expected, rtol=1e-11, atol=1e-60)

    @pytest.mark.parametrize("kappa", KAPPAS[1:])
    def test_terms_are_slopes_in_the_square_and_the_log(self, kappa):
        def y(u, square):
            return exact_ln(mpmath.exp(u), mpmath.sqrt(square))

        def log_slope(u, square):
            return mpmath.log(mpmath.cosh(mpmath.sqrt(square) * u))

        logs = np.array([-40, -1.1, 0, 1e-3, 0.9, 25])
        expected = [
            [float(mpmath.diff(function, (u, kappa**2), orders)) for u in logs]
            for function in (y, log_slope)
            for orders in ((0, 0), (0, 1), (1, 0))
        ]
        assert_allclose(terms(logs, kappa), expected, rtol=1e-13, atol=3e-16)

    def test_they_broadcast_and_check_their_arguments(self):
        x, kappa = np.array([[0], [0.5], [np.inf]]), [0, 2]
        assert_allclose(sk.exp_kappa(sk.ln_kappa(x, kappa), kappa), np.hstack([x, x]))
        assert np.isnan(sk.ln_kappa(-1, 0.5))
        for bad in (1, -1), ([1, 2], [1, 2, 3]), (1, 1, 3), (1, 1, 1, "y"), ("a", 1):
            with pytest.raises(sk.DataError):
                sk.ln_kappa(*bad)


class TestKappaLognormal:
    @pytest.mark.parametrize("case", REFERENCE["thirty_digits"], ids=lambda case: case["kappa"])
    def test_thirty_digit_values(self, case):
        law = sk.KappaLognormal(**{name: float(case[name]) for name in ("mu", "sigma", "kappa")})
        for rows, at, methods in (
            (case["points"], "x", ("logpdf", "cdf", "sf", "logcdf", "logsf", "hazard")),
            (case["quantiles"], "p", ("ppf", "isf")),
        ):
            for method in methods:
                given, expected = ([float(row[key]) for row in rows] for key in (at, method))
                assert_allclose(getattr(law, method)(given), expected, rtol=2e-12, atol=1e-300)
        assert_allclose(law.median(), float(case["median"]), rtol=1e-14)
        assert_allclose(law.modes(), np.array(case["modes"], float), rtol=1e-13)

    @pytest.mark.parametrize("block", REFERENCE["table_I"], ids=lambda block: block["kappa"])
    def test_table_one(self, block):
        law, orders = sk.KappaLognormal(mu=5, sigma=2, kappa=block["kappa"]), np.arange(1, 11)
        columns = np.transpose([(law.moment(n), *law.moment_bounds(n)) for n in orders])
        for name, roots in zip(("MOM", "LB", "UB"), columns ** (1 / orders), strict=True):
            assert_allclose(roots, block[name]["exact"], rtol=1e-11)
            # Three of the entries at 0.75 are misprinted.
            slack = 0.016 if block["kappa"] == 0.75 else 0.005
            assert_allclose(roots, block[name]["paper"], rtol=0, atol=slack)

    def test_it_contains_the_birnbaum_saunders_and_lognormal_laws(self):
        x = np.geomspace(0.01, 300, 9)
        for kappa, peer in (0.5, stats.fatiguelife(0.7, 0, 3)), (0, stats.lognorm(0.7, 0, 3)):
            law = sk.KappaLognormal(sigma=0.7, kappa=kappa, scale=3)
            assert_allclose(law.logpdf(x), peer.logpdf(x), rtol=1e-12)
            shape = law.mean(), law.var(), law.skewness(), law.kurtosis()
            assert_allclose(shape, peer.stats("mvsk"), rtol=1e-11)

    @pytest.fixture
    def varied(self):
        rng = np.random.default_rng(0)
        kappa, sigma = 10 ** rng.uniform(-2, 1, 300), 10 ** rng.uniform(-7, 0.7, 300)
        sigma[:150] = rng.uniform(0.1, 30, 150) / (1 + 1 / kappa[:150])
        return sk.KappaLognormal(mu=rng.normal(size=300) * (3 + sigma), sigma=sigma, kappa=kappa)

    def test_the_fast_moments_equal_quadrature(self, varied):
        general = sk.Warped(
            sk.SkewNormal(loc=varied.mu, scale=varied.sigma), sk.KappaWarp(kappa=varied.kappa)
        )
        assert_allclose(varied.mean(), general.mean(), rtol=1e-10)
        assert_allclose(varied.var(), general.var(), rtol=1e-9)

    def test_bounds_hold(self, varied):
        for order in 1, 3:
            (lower, upper), moment = varied.moment_bounds(order), varied.moment(order)
            assert (lower <= moment * (1 + 1e-9)).all()
            assert (moment <= upper * (1 + 1e-9)).all()
        lower, upper = sk.KappaLognormal(kappa=0).moment_bounds(1)
        assert (lower, upper) == (pytest.approx(np.exp(0.5) * stats.norm.cdf(-1)), np.inf)

    def test_modes_are_alternate_roots_of_the_papers_polynomial(self, varied):
        modes, highest = varied.modes(), varied.mode()
        assert 30 < np.isfinite(modes[1]).sum() < 150
        assert_array_equal(varied.logpdf(highest), np.nanmax(varied.logpdf(modes), axis=0))
        for m, s, k, found in zip(varied.mu, varied.sigma, varied.kappa, modes.T, strict=True):
            a, b = -2 * k * m, 4 * k * s * s
            roots = np.roots([1, a, 1 - b * (k - 1), 2 * a, b * (k + 1) - 1, a, -1])
            positive = np.sort(roots[(roots.imag == 0) & (roots.real > 0)].real)
            assert_allclose(found[~np.isnan(found)] ** k, positive[::2], rtol=1e-9)

    def test_the_series_improves_and_then_diverges(self):
        law = sk.KappaLognormal(mu=5, sigma=2, kappa=0.4, scale=2)
        errors = [abs(law.moment_series(1, terms) / law.mean() - 1) for terms in (1, 4, 20)]
        assert_allclose(errors, [3e-3, 1e-4, 120], rtol=0.4)
        lognormal = sk.KappaLognormal(sigma=0.5, kappa=0)
        assert_allclose(lognormal.moment_series(3, 30), np.exp(9 / 8), rtol=1e-14)

    def test_typical_extremes(self):
        law = sk.KappaLognormal(mu=1, sigma=1, kappa=[0.1, 0.5, 1])
        assert_allclose(law.typical_extreme(2**20), [88.7, 13.4, 4.8], atol=0.05)
        lognormal = law.matching_lognormal()
        assert_allclose(lognormal.typical_extreme(2**20), [100.3, 30.1, 13.5], atol=0.05)

    def test_gradient_and_hessian(self):
        def logpdf(mu, sigma, kappa):
            slope = mpmath.cosh(kappa * mpmath.log(x / 2)) / x
            return mpmath.log(slope * mpmath.npdf(exact_ln(x / 2, kappa), mu, sigma))

        axes, law = np.eye(3, dtype=int), sk.KappaLognormal(mu=1, sigma=0.8, kappa=0.6, scale=2)
        for x in map(mpmath.mpf, (0.1, 2.5, 40)):
            gradient, hessian = law.logpdf_derivatives(float(x))
            for found, orders in zip(
                [*gradient, *hessian.flat],
                [*axes, *(a + b for a in axes for b in axes)],
                strict=True,
            ):
                expected = mpmath.diff(logpdf, (1, 0.8, 0.6), orders.tolist())
                assert found == pytest.approx(float(expected), rel=1e-12)


BASES = (
    sk.Normal(loc=0.4, scale=0.6),
    sk.SkewNormal(loc=1.0, scale=0.5, shape=-4),
    sk.SkewContaminatedNormal(scale=0.2, shape=2, contamination=0.1, precision_ratio=0.2),
    sk.Mixture([sk.Normal(scale=0.3), sk.SkewNormal(loc=2, scale=0.4, shape=3)], [0.3, 0.7]),
)
WARPS = *NAMED_WARPS.values(), sk.LogWarp(shift=-3.0), sk.KappaWarp(kappa=0.7, scale=5)


class TestWarped:
    @pytest.mark.parametrize("warp", WARPS, ids=repr)
    @pytest.mark.parametrize("base", BASES, ids=lambda base: type(base).__name__)
    def test_it_is_the_law_of_the_inverse_warp(self, base, warp):
        shares = 1 - np.array([0.99, 0.8, 0.1]) * base.sf(warp.pole)
        law, y = sk.Warped(base, warp), base.ppf(shares)
        x = warp.inverse(y)
        assert_allclose([law.cdf(x), law.sf(x)], [base.cdf(y), base.sf(y)], rtol=1e-10)
        assert_allclose(law.ppf(shares), x)
        slope = (warp.inverse(y + 1e-6) - warp.inverse(y - 1e-6)) / 2e-6
        assert_allclose(law.pdf(x), base.pdf(y) / slope, rtol=1e-8)
        assert_allclose(law.hazard(x), law.pdf(x) / law.sf(x))

        def expect(function):
            edges = np.arange(-12, 13.0)
            integrand = lambda y: function(warp.inverse(y)) * base.pdf(y)  # noqa: E731
            return integrate.tanhsinh(integrand, edges[:-1], edges[1:], minlevel=5).integral.sum()

        mean = expect(lambda x: x)
        variance, third = (expect(lambda x, k=k: (x - mean) ** k) for k in (2, 3))
        expected = mean, variance, third / variance**1.5
        assert_allclose([law.mean(), law.var(), law.skewness()], expected, rtol=1e-9)
        for twin in pickle.loads(pickle.dumps(law)), from_plain(to_plain(law)):
            assert twin == law

    @pytest.mark.parametrize("name", NAMED_WARPS)
    def test_a_named_warp_is_that_function_and_round_trips(self, name):
        x, warp = np.append(2010 - np.arange(20) ** 2 / 8, 1e-200), NAMED_WARPS[name]
        assert_allclose(warp.forward(x), getattr(np, name)(x), rtol=1e-15)
        assert_allclose(warp.inverse(warp.forward(x)), x, rtol=1e-12)

    def test_the_back_transform_of_a_standard_normal(self):
        law = sk.Warped(sk.Normal(), sk.LogWarp())
        found = law.median(), law.mean(), law.var(), law.mode(), *law.interval(0.95)
        assert_allclose(found, [1, 1.6487, 4.6708, 0.36788, 0.14086, 7.0991], rtol=1e-4)

    def test_heavy_tails_make_moments_infinite(self):
        logged = sk.Warped(sk.StudentT(df=[4, 1000, np.inf]), sk.LogWarp())
        assert_allclose(logged.mean(), [np.inf, np.inf, np.exp(0.5)])
        assert_allclose(logged.std(), [np.inf, np.inf, np.sqrt(np.e * (np.e - 1))])
        mixed = sk.Warped(sk.Mixture([sk.Normal(), sk.Slash(df=9)], [0.5, 0.5]), sk.LogWarp())
        assert mixed.mean() == mixed.var() == np.inf
        # exp_kappa(y) at kappa = 1/2 is 1 + y**2 / 2 plus an odd function.
        halved = sk.Warped(sk.StudentT(df=[2, 2.5, 4]), sk.KappaWarp(kappa=0.5))
        assert_allclose(halved.mean(), [np.inf, 3.5, 2])

    def test_the_warps_pole_is_a_mode_only_if_there_is_no_other(self):
        # A log-t's density is stationary where (df + 1) y / (df + y**2) = -scale.
        logged = sk.Warped(sk.StudentT(scale=[1, 2], df=4), sk.LogWarp())
        assert_allclose(logged.modes(), [[np.exp(-1), 0]], rtol=1e-6)
        rooted = sk.Warped(sk.Normal(loc=[1, 2.5]), sk.SqrtWarp())
        assert_allclose(rooted.modes(), [[0, 4]], rtol=1e-6)

    @pytest.mark.parametrize("loc", [-6, -0.5, 0, 0.7, 30])
    def test_a_negative_root_stands_for_zero(self, loc):
        law, below = sk.Warped(sk.Normal(loc=loc), sk.SqrtWarp()), stats.norm.cdf(-loc)
        assert_allclose(law.cdf([-1e-9, 0]), [0, below])
        assert law.support()[0] == law.ppf(below / 2) == law.pdf(-1) == 0 <= law.rvs(99, 0).min()
        mean, square = (
            float(mpmath.quad(lambda y, k=k: y**k * mpmath.npdf(y, loc), [0, 2, 20, 30, 40, 60]))
            for k in (2, 4)
        )
        assert_allclose([law.mean(), law.var()], [mean, square - mean**2], rtol=1e-8)

    def test_a_batch_equals_its_elements(self):
        loc, kappa = np.array([[-1.0], [2.0]]), np.array([0.0, 0.5, 2.0])
        batch = sk.Warped(sk.SkewNormal(loc=loc, shape=2), sk.KappaWarp(kappa=kappa))
        for row, column in np.ndindex(2, 3):
            law = sk.Warped(
                sk.SkewNormal(loc=loc[row, 0], shape=2), sk.KappaWarp(kappa=kappa[column])
            )
            for method in "mean", "var", "median", "mode":
                assert_allclose(getattr(batch, method)()[row, column], getattr(law, method)())
        assert batch.rvs(random_state=0).shape == (2, 3)
        assert sk.Lognormal(mu=[]).mean().shape == (0,)

    def test_a_narrow_law_keeps_its_digits(self):
        for law in sk.Lognormal(mu=20, sigma=1e-9), sk.KappaLognormal(mu=20, sigma=1e-9, kappa=0):
            assert_allclose(law.std(), np.exp(20) * 1e-9, rtol=1e-12)
            assert abs(law.kurtosis()) < 1e-9

    def test_moments_of_the_widest_and_narrowest_laws(self):
        sigma = np.array([1e-200, 1, 30])
        for law in sk.Lognormal(sigma=sigma), sk.KappaLognormal(sigma=sigma, kappa=0):
            assert_allclose(law.mean(), np.exp(sigma**2 / 2), rtol=1e-10)
            assert_allclose(law.std()[0], 1e-200, rtol=1e-10)

    def test_it_refuses_other_parts(self):
        for parts in (sk.Normal(), "log"), (3.0, sk.LogWarp()):
            with pytest.raises(sk.DataError, match="univariate law and a warp"):
                sk.Warped(*parts)


class TestBaselines:
    @pytest.mark.parametrize("shape", [0.05, 1, 2.5, 60])
    @pytest.mark.parametrize(("law", "peer"), [(sk.Gamma, "gamma"), (sk.Weibull, "weibull_min")])
    def test_they_match_scipy(self, law, peer, shape):
        law, peer = law(shape=shape, scale=3), getattr(stats, peer)(shape, 0, 3)
        q = np.array([1e-12, 0.01, 0.5, 0.999])
        assert_allclose([law.ppf(q), law.isf(q)], [peer.ppf(q), peer.isf(q)], rtol=1e-10)
        x = np.append(peer.ppf(q), [0, -1])
        for method in "pdf", "cdf", "sf":
            with np.errstate(divide="ignore"):
                expected = getattr(peer, method)(x)
            assert_allclose(getattr(law, method)(x), expected, rtol=1e-11)
        assert_allclose([law.mean(), law.var(), law.skewness()], peer.stats("mvs"), rtol=1e-8)

    @pytest.mark.parametrize(
        ("shape", "x"),
        [(2.5, 1e-200), (2.5, 900), (2.5, 1e30), (0.01, 800), (3000, 1000), (3000, 6000)],
    )
    def test_far_gamma_tails(self, shape, x):
        law = sk.Gamma(shape=shape)
        above = mpmath.gammainc(shape, x, regularized=True)
        logpdf = (shape - 1) * mpmath.log(x) - x - mpmath.loggamma(shape)
        if x > shape:
            assert law.logsf(x) == pytest.approx(float(mpmath.log(above)), rel=1e-12)
            assert law.hazard(x) == pytest.approx(float(mpmath.exp(logpdf) / above), rel=1e-10)
        else:
            below = mpmath.gammainc(shape, 0, x, regularized=True)
            assert law.logcdf(x) == pytest.approx(float(mpmath.log(below)), rel=1e-12)

    def test_huge_shapes(self):
        z = np.array([-3, 0.5, 2])
        assert_allclose(
            sk.Gamma(shape=1e16).pdf(1e16 + 1e8 * z) * 1e8, stats.norm.pdf(z), rtol=1e-6
        )
        assert_allclose(sk.Weibull(shape=1e9).std(), np.pi / np.sqrt(6) / 1e9, rtol=1e-8)


def test_a_gamma_far_below_its_scale():
    law = sk.Gamma(shape=1e-3, scale=1e200)
    below = float(mpmath.gammainc(1e-3, 0, mpmath.mpf(1e-200) / 1e200, regularized=True))
    assert_allclose([law.cdf(1e-200), law.sf(1e-200)], [below, 1 - below], rtol=1e-12)
