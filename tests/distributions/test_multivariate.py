"""The multivariate scale mixtures against sn 2.1.0 and scipy, and under linear maps."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import skewkit as sk

LOC, SHAPE = np.array([1, -2, 0.5]), [3, -1.5, 0.7]
SCATTER = np.array([[2, 0.6, -0.5], [0.6, 1, 0.3], [-0.5, 0.3, 3]])
X = np.array([[1.5, -2.2, 0], [0, -1, 3], [6, 1, -4]])
KEYWORDS = {"loc": LOC, "scatter": SCATTER, "shape": SHAPE}
SKEW_NORMAL = sk.MultivariateSkewNormal(**KEYWORDS)
SKEW_T = sk.MultivariateSkewT(**KEYWORDS, df=5)
LAWS = [
    SKEW_NORMAL,
    SKEW_T,
    sk.MultivariateSkewSlash(**KEYWORDS, df=2),
    sk.MultivariateSkewContaminatedNormal(**KEYWORDS, contamination=0.2, precision_ratio=0.1),
    sk.MultivariateT(loc=LOC, scatter=SCATTER, df=3),
]
each_law = pytest.mark.parametrize("law", LAWS, ids=lambda law: law.family)


def test_densities_and_moments_match_sn():
    assert_allclose(
        [SKEW_NORMAL.logpdf(X), SKEW_T.logpdf(X)],
        [
            [-3.06930315517961, -9.92430603041358, -13.5725686614841],
            [-2.98573214083597, -8.81726477699863, -9.36438398916819],
        ],
        rtol=1e-12,
    )
    assert_allclose(SKEW_T.mean(), [2.07404037350065, -2.03623862488495, 0.39801040504219])
    assert_allclose(SKEW_T.cov()[0], [2.17977060942391, 1.03892174620658, -0.723792390671666])


def test_cdfs_match_sn():
    assert_allclose(SKEW_NORMAL.cdf(X), [0.09679134, 0.02695361, 0.00534726], atol=2e-5)
    assert_allclose(SKEW_T.cdf(X), [0.09497001, 0.03192781, 0.02269620], atol=2e-5)


def test_marginals_and_affine_maps_match_sn():
    marginal = SKEW_T.marginal([0, 2])
    assert_allclose(marginal.scatter, SCATTER[::2, ::2], rtol=1e-14)
    assert_allclose(marginal.shape, [1.39140360218619, 0.178971100259491], rtol=1e-13)
    mapped = SKEW_T.affine([[1, 2, 0], [-1, 0.5, 3]], [1, 2])
    assert_allclose([mapped.loc, *mapped.scatter], [[-2, 1.5], [8.4, -1.6], [-1.6, 32.55]])
    assert_allclose(mapped.shape, [0.378713968203288, -0.249002725724665], rtol=1e-13)


def test_symmetric_laws_match_scipy():
    normal, t = stats.multivariate_normal(LOC, SCATTER), stats.multivariate_t(LOC, SCATTER, df=3)
    assert_allclose(sk.MultivariateNormal(loc=LOC, scatter=SCATTER).logpdf(X), normal.logpdf(X))
    assert_allclose(LAWS[-1].logpdf(X), t.logpdf(X), rtol=1e-13)


@pytest.mark.parametrize("dim", [2, 5, 10])
@pytest.mark.parametrize("df", [0.05, 4, np.inf])
def test_the_orthant_of_equicorrelated_columns(dim, df):
    law = sk.MultivariateT(scatter=(1 + np.eye(dim)) / 2, df=df)
    assert_allclose(law.cdf(np.zeros(dim)), 1 / (dim + 1), atol=2e-5)


@each_law
def test_an_invertible_map_carries_the_density(law):
    matrix = np.random.default_rng(0).normal(size=(3, 3))
    expected = law.logpdf(X) - np.linalg.slogdet(matrix)[1]
    assert_allclose(law.affine(matrix, 4).logpdf(X @ matrix.T + 4), expected, rtol=1e-11)


@each_law
def test_a_linear_combination_is_univariate(law):
    combined = law.affine([1, -2, 0.5], 3)
    assert stats.kstest(law.rvs(20_000, 0) @ [1, -2, 0.5] + 3, combined.cdf).pvalue > 1e-3


@each_law
def test_columns_in_wildly_different_units(law):
    units = np.array([1e-9, 1e9, 1])
    scaled = type(law)(
        **law.state() | {"loc": LOC * units, "scatter": SCATTER * np.outer(units, units)}
    )
    assert_allclose(scaled.logpdf(X * units), law.logpdf(X), rtol=1e-13)
    assert_allclose(scaled.cdf(X[0] * units), law.cdf(X[0]), rtol=1e-11)
    assert_allclose(scaled.rvs(5, 0), law.rvs(5, 0) * units, rtol=1e-12)
    assert_allclose(scaled.cov(), law.cov() * np.outer(units, units), rtol=1e-12)
    assert_allclose(scaled.affine(np.diag(1 / units)).logpdf(X), law.logpdf(X), rtol=1e-12)
    assert_allclose(scaled.marginal(0).ppf(0.1), law.marginal(0).ppf(0.1) * 1e-9, rtol=1e-12)


def test_a_huge_shape_keeps_its_digits():
    law = sk.MultivariateSkewNormal(scatter=np.eye(3), shape=[1e9, 2, 2])
    assert_allclose(law.marginal(0).shape, 1e9 / 3, rtol=1e-14)
    assert_allclose(law.cdf([1, 0, 0]), (2 * stats.norm.cdf(1) - 1) / 4, atol=1e-3)


def test_power_tails_outlast_the_squared_distance():
    powers = np.array([40, 120, 300])
    logs = SKEW_T.logpdf(10.0 ** powers[:, None] * [-1, 2, 0.5])
    assert_allclose(np.diff(logs), -(5 + 3) * np.log(10) * np.diff(powers), rtol=1e-13)


def test_one_column_equals_the_univariate_law():
    x = np.array([-1.0, 0.5, 4])
    law, twin = sk.MultivariateSkewT(scatter=[[4]], shape=2, df=3), sk.SkewT(scale=2, shape=2, df=3)
    assert_allclose([law.logpdf(x), law.logpdf(x[:, None])], [twin.logpdf(x)] * 2)
    assert_allclose(law.cdf(x), twin.cdf(x))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sk.MultivariateNormal(scatter=[[1, 2], [2, 1]]), "positive definite"),
        (lambda: sk.MultivariateNormal(scatter=[[1, 0], [0, 0]]), "positive definite"),
        (lambda: sk.MultivariateNormal(scatter=[[1, 0.5], [0, 1]]), "symmetric"),
        (lambda: sk.MultivariateNormal(scatter=[1, 2]), "2 by 2 matrix"),
        (lambda: sk.MultivariateNormal(loc=[1, 2], scatter=SCATTER), "loc must be 3 numbers"),
        (lambda: sk.MultivariateNormal(loc=[]), "at least one column"),
        (lambda: sk.MultivariateT(scatter=SCATTER, df=[1, 2, 3]), "df must be one number"),
        (lambda: sk.MultivariateNormal(loc=np.zeros(101)).cdf(np.ones(101)), "at most 100"),
        (lambda: SKEW_T.marginal([0, -3]), "twice"),
        (lambda: SKEW_T.marginal(3), "index"),
        (lambda: SKEW_T.affine([[1, 2, 3], [2, 4, 6]]), "independent"),
        (lambda: SKEW_T.affine([0, 0, 0]), "independent"),
        (lambda: SKEW_T.affine(np.eye(2)), "3 columns"),
        (lambda: SKEW_T.affine(np.eye(3), [1, 2]), "offset"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(sk.DataError, match=message):
        call()
