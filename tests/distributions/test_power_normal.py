"""The power-normal families against published figures, mpmath, quadrature and special cases."""

import json
import pickle

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, ndimage, special, stats

import skewkit as sk
from skewkit.core.plain import from_plain, to_plain
from skewkit.distributions.registry import law_for
from skewkit.numerics.symmetric import Symmetric

Skew = sk.SkewBimodalPowerNormal

# By two-dimensional quadrature: (shape, second power) -> a value for each first power.
FIRST_POWERS = 0.25, 1.75, 3.5, 7, 15
CORRELATIONS = {
    ((1.5, 2.5), 0.75): [-0.33978591, -0.37379481, -0.40329484, -0.43606598, -0.45663048],
    ((1.5, 2.5), 2.5): [-0.33235489, -0.36694766, -0.39695611, -0.43078718, -0.45444042],
    ((1.5, 2.5), 5.0): [-0.30338507, -0.33778644, -0.36800568, -0.40350268, -0.43266055],
    ((2.5, 1.5), 0.75): [-0.35114531, -0.34965276, -0.33499587, -0.28664671, -0.19182732],
    ((2.5, 1.5), 2.5): [-0.38656279, -0.38585936, -0.37141978, -0.32253202, -0.22434612],
    ((2.5, 1.5), 5.0): [-0.4193132, -0.41936021, -0.40547677, -0.35749312, -0.25890578],
}

ELLIPTICAL = [
    Skew(
        loc=[1, -2], scale=[2, 0.5], power=[0, 4], shape=[-3, 1], base="logistic", skewing="cauchy"
    ),
    Skew(power=[5, 0.5], shape=[0.5, 2], base=["laplace", "t"], df=9, skewing="t", skewing_df=2),
    sk.ConditionalSkewNormal(loc=[1, 2], shape=-2, base=["t", "normal"], df=9, skewing="laplace"),
]


def exact(name, df):
    """A base law's density and cdf in mpmath."""
    if name == "normal":
        return mp.npdf, mp.ncdf
    if name == "logistic":
        return lambda z: mp.sech(z / 2) ** 2 / 4, lambda z: 1 / (1 + mp.exp(-z))
    if name == "laplace":
        return (
            lambda z: mp.exp(-abs(z)) / 2,
            lambda z: mp.exp(z) / 2 if z < 0 else 1 - mp.exp(-z) / 2,
        )
    if name == "cauchy":
        return lambda z: 1 / (mp.pi * (1 + z * z)), lambda z: mp.atan2(1, -z) / mp.pi
    df = mp.mpf(df)

    def cdf(z):
        tail = mp.betainc(df / 2, 0.5, 0, df / (df + z * z), regularized=True) / 2
        return tail if z < 0 else 1 - tail

    return lambda z: (1 + z * z / df) ** (-(df + 1) / 2) / mp.sqrt(df) / mp.beta(df / 2, 0.5), cdf


def product_rule(law, count):
    """Nodes and their probabilities, from a rule on each side of every column's kink."""
    nodes, weights = special.roots_legendre(count)
    t = 1.2 * (1 + nodes)
    z, weights = np.sinh(np.sinh(t)), 1.2 * weights * np.cosh(np.sinh(t)) * np.cosh(t)
    z, weights = np.append(-z, z), np.tile(weights, 2)
    points = law.loc + law.scale * np.stack(np.meshgrid(*[z] * law.dim), -1).reshape(-1, law.dim)
    sizes = np.prod(np.meshgrid(*[weights] * law.dim), axis=0).ravel() * law.scale.prod()
    return points, sizes * law.pdf(points)


def along(function, law, column):
    """The integral of function over a column's line, cut at its kink."""
    ends = (-np.inf, law.loc[column]), (law.loc[column], np.inf)
    return sum(integrate.quad(function, *each, epsabs=0, epsrel=1e-11)[0] for each in ends)


def test_log_likelihoods_of_the_published_iris_fits():
    sepals = sk.datasets.iris().iloc[:, :2]
    law = Skew(
        loc=[5.917, 2.372], scale=[0.729, 0.644], power=[2.378, 3.718], shape=[-0.481, 3.414]
    )
    assert_allclose(law.logpdf(sepals).sum(), -266.89756435, atol=1e-8, rtol=0)
    law = sk.ConditionalSkewNormal(loc=[5.867, 3.055], scale=[0.794, 0.438], shape=-0.224)
    assert_allclose(law.logpdf(sepals).sum(), -270.995852, atol=1e-6, rtol=0)


@pytest.mark.parametrize(("shape", "second"), CORRELATIONS)
def test_correlations(shape, second):
    found = [Skew(power=[first, second], shape=shape).corr()[0, 1] for first in FIRST_POWERS]
    assert_allclose(found, CORRELATIONS[shape, second], atol=1e-8, rtol=0)


def test_odd_moments_do_not_vanish():
    mean = Skew(power=[1.75, 2.5], shape=[1.5, 2.5]).mean()
    assert_allclose(mean, [0.3766955400606581, 0.805341463224424], atol=1e-9, rtol=0)


def test_a_vector_means_columns_unless_the_univariate_form_is_named():
    assert type(Skew(power=2, shape=1)) is law_for("skew-bimodal-power-normal", 1)
    assert type(Skew(shape=[1, 2])) is law_for("skew-bimodal-power-normal", 2)
    assert sk.BimodalPowerNormal(base=["normal", "t", "laplace"]).dim == 3
    assert sk.BimodalPowerNormal(base=["t", "t", "normal"], df=[3, 5, None]).marginal(1).df == 5
    assert sk.UnivariateSkewBimodalPowerNormal(shape=[1, 2]).batch_shape == (2,)
    one, alone = Skew(power=[3], shape=2), Skew(power=3, shape=2)
    assert one.marginal(0) == alone
    assert_allclose([one.mean()[0], one.cdf(0.3)], [alone.mean(), alone.cdf(0.3)], rtol=1e-11)


@pytest.mark.parametrize(
    ("name", "df"),
    [("normal", np.inf), ("logistic", np.inf), ("laplace", np.inf), ("cauchy", 1), ("t", 2.5)],
)
def test_base_laws_and_their_slopes(name, df):
    z = [-1e200 if df < np.inf else -1e5, -30, -2.5, -1e-3, 0.4, 3, 9]
    pdf, cdf = exact(name, df)
    with mp.workdps(60):
        expected = [
            [
                mp.log(pdf(x)),
                mp.diff(lambda y: mp.log(pdf(y)), x, h=x * 1e-20),
                mp.log(cdf(x)),
                pdf(x) / cdf(x),
            ]
            for x in map(mp.mpf, z)
        ]
    assert_allclose(Symmetric(name, df).evaluate(z).T, np.array(expected, float), rtol=1e-12)


@pytest.mark.parametrize(
    ("base", "skewing", "power", "shape", "z"),
    [
        ("normal", "normal", 0, 3, -6),
        ("normal", "normal", 1e6, -0.2, 0.5),
        ("normal", "cauchy", 2.5, 1e9, 1e-10),
        ("cauchy", "normal", 40, 1e-6, -3),
        ("cauchy", "cauchy", 0.3, 2, -1e40),
        ("laplace", "logistic", 7, -50, 4),
        ("logistic", "laplace", 0, 0.7, 200),
    ],
)
def test_tails_against_mpmath(base, skewing, power, shape, z):
    (pdf, cdf), (_, skew) = exact(base, None), exact(skewing, None)
    with mp.workdps(15):
        k = power / (1 - mp.mpf(2) ** -power) if power else 1 / mp.log(2)

        def density(y):
            return k * pdf(y) * cdf(abs(y)) ** (power - 1) * skew(shape * y)

        def integral(start, side):
            """Outwards from `start`, in units that suit mpmath's absolute tolerance."""
            reach = max(abs(start), 1)
            steps = [reach * mp.mpf(10) ** n for n in range(-11, 15)]
            if power > 100:  # The hump is narrow.
                steps += [y / 2 for y in range(6, 16)]
            points = [start + side * v for v in sorted({0, *steps})]
            unit = max(density(y) * abs(y - start) for y in points)
            return abs(unit * mp.quad(lambda y: density(y) / unit, points, method="gauss-legendre"))

        outer = integral(mp.mpf(z), np.sign(z))
        inner = 1 - outer if outer < 0.9 else integral(0, -1) + mp.quad(density, [0, z])
        expected = np.array([density(mp.mpf(z)), outer, inner], float)
    law = Skew(power=power, shape=shape, base=base, skewing=skewing)
    tails = [law.cdf(z), law.sf(z)][:: -1 if z > 0 else 1]
    assert_allclose([law.pdf(z), *tails], expected, rtol=1e-10)


def test_power_one_is_the_skew_normal_at_every_depth():
    generator = np.random.default_rng(0)
    z, shape = generator.choice([-1, 1], (2, 2000)) * 10 ** generator.uniform(
        -9, [[2], [9]], (2, 2000)
    )
    law, expected = sk.UnivariateSkewBimodalPowerNormal(shape=shape), sk.SkewNormal(shape=shape)
    assert_allclose(law.logcdf(z), expected.logcdf(z), rtol=1e-11, atol=1e-300)
    assert_allclose(law.moment(3), expected.moment(3), rtol=1e-11, atol=1e-14)


def test_power_one_is_the_multivariate_skew_normal():
    shape = [3, -0.01, 0, 200, 1]
    law, expected = Skew(shape=shape), sk.MultivariateSkewNormal(shape=shape)
    assert_allclose(law.cov(), expected.cov(), atol=1e-11)
    x = np.array([-20, -3, 0.1, 6])
    assert_allclose(law.marginal(0).logcdf(x), expected.marginal(0).logcdf(x), rtol=1e-10)
    assert_allclose(law.marginal(3).logpdf(x / 20), expected.marginal(3).logpdf(x / 20), rtol=1e-10)
    pair, other = law.marginal([4, 0]), expected.marginal([4, 0])
    assert_allclose(pair.marginal(1).pdf(x), other.marginal(1).pdf(x), rtol=1e-9)


def test_cauchy_columns_leave_a_wider_cauchy_skewing():
    law = Skew(power=[3, 1, 1], shape=[2, -0.5, 30], base="cauchy", skewing="cauchy")
    expected = Skew(power=3, shape=2 / 31.5, base="cauchy", skewing="cauchy")
    x = [-1e100, -1e9, -40, 0.2, 1e30]
    assert_allclose(law.marginal(0).pdf(x), expected.pdf(x), rtol=1e-8)


def test_the_power_normal_mirrors_scipy_s():
    power, x = np.array([[0.01], [0.6], [40]]), np.array([-25, -2, 0.3, 6])
    law, mirror = sk.PowerNormal(power=power), stats.powernorm(power)
    assert_allclose(law.logpdf(x), mirror.logpdf(-x), rtol=1e-12)
    assert_allclose(law.sf(x), mirror.cdf(-x), rtol=1e-12)
    assert_allclose(sk.PowerNormal(power=2).mean(), 1 / np.sqrt(np.pi), rtol=1e-12)
    assert_allclose(sk.PowerNormal(power=3).logsf(50), np.log(3) + special.log_ndtr(-50))


@pytest.mark.parametrize("base", ["t", "logistic", "laplace", "cauchy"])
def test_elliptical_draws_and_quantiles(base):
    q = np.array([1e-100, 1e-9, 0.4, 0.9])
    for law in (
        sk.PowerNormal(power=0.6, base=base),
        sk.BimodalPowerNormal(power=0, base=base),
        Skew(power=6, shape=-1.5, base=base, skewing=base),
    ):
        assert stats.kstest(law.rvs(2000, 0), law.cdf).pvalue > 1e-3
        assert_allclose([law.cdf(law.ppf(q)), law.sf(law.isf(q))], [q, q], rtol=1e-10)


@pytest.mark.parametrize("law", ELLIPTICAL, ids=range(3))
def test_elliptical_laws_of_two_columns(law):
    points, mass = product_rule(law, 250)
    for orders in (0, 0), (1, 0), (1, 1), (2, 1), (1, 3):
        assert_allclose(
            law.moment(orders), mass @ (points**orders).prod(axis=1), rtol=1e-7, atol=1e-9
        )
    draws = law.rvs(40_000, 0)
    shares = (draws[:, None] <= draws[:2]).all(axis=-1).mean(axis=0)
    assert_allclose(shares, law.cdf(draws[:2]), atol=0.01)
    for given, x in (0, 2.5), (1, -1.0):

        def density(y, given=given, x=x):
            return law.pdf([y, x] if given else [x, y])

        total, first = (along(lambda y, k=k: y**k * density(y), law, 1 - given) for k in (0, 1))
        assert_allclose(law.marginal(given).pdf(x), total, rtol=1e-9)
        assert_allclose(law.conditional_mean(x, given), first / total, rtol=1e-9)
    for each in law, law.marginal(1), law.marginal([1, 0]):
        plain = json.loads(json.dumps(to_plain(each)))
        assert pickle.loads(pickle.dumps(each)) == from_plain(plain) == each


@pytest.mark.parametrize(
    "law",
    [
        Skew(loc=[0, 1, 0], power=[0.5, 3, 2], shape=[1, -0.7, 0.4]),
        sk.ConditionalSkewNormal(loc=[0, 1, 0], shape=0.3),
    ],
    ids=type,
)
def test_product_moments_of_three_columns(law):
    points, mass = product_rule(law, 48)
    for orders in (1, 1, 1), (3, 1, 1), (0, 1, 2):
        assert_allclose(law.moment(orders), mass @ (points**orders).prod(axis=1), atol=1e-9)


def test_the_conditional_mean_far_out():
    x = np.array([-30, 0, 2, np.nan])
    slant = 3 * x / np.hypot(1, 3 * x)
    law = sk.ConditionalSkewNormal(loc=[0, 5], shape=3)
    assert_allclose(law.conditional_mean(x), 5 + np.sqrt(2 / np.pi) * slant, rtol=1e-11)
    argument = 4 * x / np.sqrt(5)
    mills = np.exp(stats.norm.logpdf(argument) - special.log_ndtr(argument))
    assert_allclose(Skew(shape=[4, 2]).conditional_mean(x), 2 / np.sqrt(5) * mills, atol=1e-9)


def test_moments_of_heavy_tails():
    assert_allclose(sk.BimodalPowerNormal(base="t", df=2.01).var(), 201, rtol=1e-10)
    assert np.isnan(sk.PowerNormal(base="t", df=3, power=0.3).mean())
    law = Skew(shape=[1, 1, 1], base=["cauchy", "t", "normal"], df=2)
    assert_array_equal(np.isnan(law.mean()), [True, False, False])
    assert_array_equal(law.var()[:2], [np.nan, np.inf])
    assert_array_equal(law.corr().diagonal()[:2], np.nan)
    assert np.isnan(law.marginal([0, 2]).conditional_mean(1, given=1))


def test_modes_of_one_column():
    power = np.array([1.0001, 3, 1e9])
    left, right = sk.UnivariateBimodalPowerNormal(power=power).modes()
    assert_allclose(right * special.ndtr(right) / stats.norm.pdf(right), power - 1, rtol=1e-10)
    assert_allclose(left, -right)
    assert sk.BimodalPowerNormal(loc=2, power=0).modes().tolist() == [2]
    assert sk.BimodalPowerNormal(power=[2, 0.5, 3]).modes().shape == (4, 3)


@pytest.mark.parametrize(
    ("law", "count"),
    [
        (Skew(power=[4, 6], shape=[0.3, -0.2]), 4),
        (Skew(power=[0, 3], shape=[0.3, 0.5]), 2),
        (Skew(power=[2.378, 3.718], shape=[-0.481, 3.414]), 3),
        (Skew(power=[0.2, 0.5], shape=[0.1, 0.1]), 1),
        (Skew(power=[6, 1], shape=[1, 0.4], base=["t", "laplace"], skewing="cauchy"), 2),
        (sk.ConditionalSkewNormal(loc=[0, 0], shape=1.2), 1),  # It splits at sqrt(pi / 2).
        (sk.ConditionalSkewNormal(loc=[0, 0], shape=-1.4), 2),
    ],
)
def test_modes_are_the_peaks_of_a_fine_grid(law, count):
    axis = np.linspace(-3, 3, 601)
    grid = np.stack(np.meshgrid(axis, axis), axis=-1)
    height = law.logpdf(grid)
    peaks, modes = grid[height == ndimage.maximum_filter(height, 5)], law.modes()
    assert len(peaks) == len(modes) == count
    assert abs(peaks[:, None] - modes).max(axis=-1).min(axis=0).max() < 0.02
    assert (np.diff(law.logpdf(modes)) < 1e-12).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Skew(base="gauchy"), "did you mean 'cauchy'"),
        (lambda: Skew(skewing=3), "no skewing law 3"),
        (lambda: Skew(df=3), "df applies only if base is 't'"),
        (lambda: Skew(skewing="t", skewing_df=0.5), "skewing_df must be at least 1"),
        (lambda: Skew(loc=[0, 0], base=["t"] * 3), "base must hold 2 values, not 3"),
        (lambda: Skew(loc=[0, 0], skewing=["t", "t"]), "skewing must hold 1 value, not 2"),
        (lambda: Skew(loc=[[0, 0]]), "loc must be"),
        (lambda: Skew(power=1e16), "power must be at most"),
        (lambda: sk.PowerNormal(base=["t", "t"]), "base must hold 1 value"),
        (lambda: sk.ConditionalSkewNormal(shape=1), "at least 2 columns"),
        (lambda: Skew(shape=[1, 1]).moment(2), "2 whole numbers"),
        (lambda: Skew(shape=[1, 1]).moment([20, 20]), "at most 256"),
        (lambda: Skew(shape=[1] * 9).modes(), "at most 8 columns"),
        (lambda: Skew(shape=[1] * 3).conditional_mean(0), "2 columns, not 3"),
        (lambda: Skew(shape=[1, 1]).conditional_mean(-1e8), "too far out"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(sk.DataError, match=message):
        call()
