"""What every law must do. Each registered family joins by itself, alone and in a mixture."""

import copy
import json
import pickle
import zlib
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, special, stats

import skewkit as sk
from skewkit.core.plain import from_plain, to_plain
from skewkit.distributions.base import Multivariate, Univariate
from skewkit.distributions.registry import family_names, law_for


def draw(cls, generator, dim=1, batch=()):
    """A law whose parameters come from their typical ranges."""
    keywords = {}
    for parameter in cls.parameters:
        shape = (dim,) * parameter.axes if dim > 1 else batch
        value = generator.uniform(*parameter.typical, shape)
        if dim > 1 and parameter.axes == 2:
            factor = generator.normal(size=shape)
            value = np.diag(value.diagonal()) + factor @ factor.T / 2
        keywords[parameter.name] = value
    return cls(**keywords)


def example(name, dim=1, batch=(), seed=0):
    generator = np.random.default_rng([seed, zlib.crc32(name.encode())])
    cls = law_for(name.removesuffix(" mixture"), dim)
    if not name.endswith(" mixture"):
        return draw(cls, generator, dim, batch)
    components = [draw(cls, generator, dim, batch), draw(cls, generator, dim)]
    return sk.Mixture(components, generator.dirichlet([3, 3], batch))


def names(dim):
    families = [family for family in family_names() if law_for(family, dim)]
    return [*families, *(f"{family} mixture" for family in families)]


def element(law, index):
    """One law of a batch, built by hand."""
    if isinstance(law, sk.Mixture):
        return sk.Mixture([element(each, index) for each in law.components], law.weights[index])
    state = law.state()
    return type(law)(**{k: v[index] if np.ndim(v) else v for k, v in state.items()})


@pytest.fixture(params=[(n, seed) for n in names(1) for seed in (0, 1)], ids=str)
def single(request):
    name, seed = request.param
    return example(name, seed=seed)


@pytest.fixture(params=names(2))
def pair(request):
    return example(request.param, dim=2)


@pytest.fixture(params=[(n, dim) for dim in (1, 3) for n in names(dim)], ids=str)
def law(request):
    return example(*request.param)


def kinks(law):
    """(points, columns): where a density may have a kink, which no rule should straddle."""
    parts = law.components if isinstance(law, sk.Mixture) else [law]
    return np.reshape([each.loc for each in parts if hasattr(each, "base")], (-1, law.dim))


def quadrature(function, law, low, high):
    """The integral of function(x) pdf(x), in pieces so that no hump is missed."""
    inner = np.union1d(law.ppf([1e-6, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1 - 1e-6]), kinks(law))
    edges = np.array([low, *inner[(low < inner) & (inner < high)], high])

    def integrand(x):
        with np.errstate(all="ignore"):
            return np.nan_to_num(function(x) * law.pdf(x))

    return integrate.tanhsinh(
        integrand, edges[:-1], edges[1:], rtol=1e-13, minlevel=5
    ).integral.sum()


class TestEveryLaw:
    def test_survives_pickle_copy_and_json(self, law):
        plain = json.loads(json.dumps(to_plain(law)))
        for twin in pickle.loads(pickle.dumps(law)), copy.deepcopy(law), from_plain(plain):
            assert twin == law
            assert hash(twin) == hash(law)
            assert_array_equal(twin.rvs(3, 1), law.rvs(3, 1))
        assert law != sk.Normal()

    def test_repr_rebuilds_it_to_six_digits(self, law):
        twin = eval(repr(law), {name: getattr(sk, name) for name in dir(sk) if name in repr(law)})
        assert_allclose(twin.mean(), law.mean(), rtol=1e-4, atol=1e-4)

    def test_is_immutable(self, law):
        for name, value in law.state().items():
            with pytest.raises(AttributeError):
                setattr(law, name, value)
            assert not isinstance(value, np.ndarray) or not value.flags.writeable

    def test_draws_follow_the_seed_and_leave_global_state_alone(self, law):
        before = pickle.dumps(np.random.get_state())  # noqa: NPY002
        assert_array_equal(law.rvs(5, 7), law.rvs(5, np.random.default_rng(7)))
        assert not np.array_equal(law.rvs(5), law.rvs(5))
        assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002

    @pytest.mark.parametrize(("size", "shape"), [(None, ()), (0, (0,)), ((2, 4), (2, 4))])
    def test_shapes(self, law, size, shape):
        x = law.rvs(size, 0)
        assert np.shape(x) == shape + ((law.dim,) if isinstance(law, Multivariate) else ())
        assert np.shape(law.logpdf(x)) == shape
        assert isinstance(law.logpdf(x), np.ndarray if shape else float)
        assert_allclose(law.pdf(x), np.exp(law.logpdf(x)), rtol=1e-13)

    def test_refuses_text(self, law):
        with pytest.raises(sk.DataError, match="not numeric"):
            law.pdf(["a"] * law.dim)


@pytest.mark.parametrize("dim", [1, 2])
@pytest.mark.parametrize("family", family_names())
def test_parameters_are_checked_against_their_ranges(family, dim):
    if not (cls := law_for(family, dim)):
        pytest.skip("the family has no such form")
    state = example(family, dim).state()
    assert family in (cls.family, *cls.variants)
    for each in cls.parameters:
        ends = {each.low: each.low_allowed, each.high: each.high_allowed}
        for bad in np.nan, "one", each.low - 1, each.high + 1, *ends:
            if ends.get(bad):
                law = cls(**state | {each.name: bad})
                assert np.isfinite(law.logpdf(law.rvs(20, 0))).all()
            else:
                with pytest.raises(sk.DataError, match=each.name):
                    cls(**state | {each.name: bad})


class TestUnivariate:
    def test_both_tails_are_integrals_of_the_density(self, single):
        assert isinstance(single, Univariate)
        low, high = single.support()
        for q in 1e-9, 0.02, 0.6:
            x, y = single.ppf(q), single.isf(q)
            assert_allclose(single.cdf(x), quadrature(np.ones_like, single, low, x), rtol=1e-10)
            assert_allclose(single.sf(y), quadrature(np.ones_like, single, y, high), rtol=1e-10)

    def test_quantiles_invert_the_tails(self, single):
        q = np.concatenate([10.0 ** -np.arange(100, 0, -3), np.linspace(0.15, 0.99, 15)])
        assert_allclose(single.cdf(single.ppf(q)), q, rtol=1e-10)
        assert_allclose(single.sf(single.isf(q)), q, rtol=1e-10)
        assert_allclose(single.logsf(single.ppf(q)), np.log1p(-q), rtol=1e-10)
        assert_allclose(single.logcdf(single.isf(q)), np.log1p(-q), rtol=1e-10)

    def test_summaries(self, single):
        low, high = single.interval(0.9)
        assert_allclose(single.cdf([low, single.median(), high]), [0.05, 0.5, 0.95], rtol=1e-11)
        assert_allclose(single.hazard(high), single.pdf(high) / 0.05, rtol=1e-11)

    def test_ends_and_missing_values(self, single):
        x = [-np.inf, np.inf, np.nan]
        assert_array_equal(single.pdf(x), [0, 0, np.nan])
        assert_array_equal(single.cdf(x), [0, 1, np.nan])
        assert_array_equal(single.logsf(x), [0, -np.inf, np.nan])
        q, (low, high) = [0, 1, -0.1, 1.1, np.nan], single.support()
        assert_array_equal(single.ppf(q), [low, high, *[np.nan] * 3])
        assert_array_equal(single.isf(q), [high, low, *[np.nan] * 3])

    def test_the_cdf_rises_across_every_float(self, single):
        x = 10.0 ** np.arange(-300, 308.1, 0.5)
        x = np.concatenate([-x[::-1], x])
        assert not np.isnan(single.logpdf(x)).any()
        assert (np.diff(single.cdf(x)) > -1e-13).all()
        assert_allclose(single.cdf(x) + single.sf(x), 1, rtol=1e-13)

    def test_moments_are_integrals_of_the_density(self, single):
        def expect(function):
            return quadrature(function, single, *single.support())

        mean = expect(lambda x: x)
        assert_allclose([single.moment(0), single.mean()], [1, mean], rtol=1e-9)
        variance = expect(lambda x: (x - mean) ** 2)
        assert_allclose([single.var(), single.std() ** 2], variance, rtol=1e-9)
        if np.isfinite(single.moment(6)):
            assert_allclose(single.moment(5), expect(lambda x: x**5), rtol=1e-8)
            third, fourth = (expect(lambda x, k=k: (x - mean) ** k) for k in (3, 4))
            assert_allclose(single.skewness(), third / variance**1.5, atol=1e-8)
            assert_allclose(single.kurtosis(), fourth / variance**2 - 3, atol=1e-8)

    def test_draws_follow_the_cdf(self, single):
        assert stats.kstest(single.rvs(20_000, 3), single.cdf).pvalue > 1e-4

    def test_modes_are_the_peaks_of_a_fine_grid(self, single):
        x = np.linspace(single.ppf(1e-4), single.isf(1e-4), 20_001)
        height = np.pad(single.pdf(x), 1)
        peaks = x[(height[1:-1] > height[:-2]) & (height[1:-1] >= height[2:])]
        assert_allclose(single.modes(), peaks, atol=x[1] - x[0])

    @pytest.mark.parametrize("name", names(1))
    def test_a_batch_equals_its_elements(self, name):
        batch = example(name, batch=(3,))
        laws = [element(batch, index) for index in range(3)]
        q = np.array([1e-20, 0.3, 0.9, 0.999])
        for method in "pdf", "logpdf", "cdf", "logcdf", "sf", "logsf", "hazard", "ppf", "isf":
            expected = np.transpose([getattr(each, method)(q) for each in laws])
            assert_allclose(getattr(batch, method)(q[:, None]), expected, rtol=1e-11)
        for method in "mean", "var", "std", "skewness", "median", "support":
            expected = np.transpose([getattr(each, method)() for each in laws])
            assert_allclose(getattr(batch, method)(), expected, rtol=1e-11, atol=1e-13)
        draws = batch.rvs((3000, 3), 0)
        for each, column, modes in zip(laws, draws.T, batch.modes().T, strict=True):
            assert stats.kstest(column, each.cdf).pvalue > 1e-4
            assert_allclose(modes[~np.isnan(modes)], each.modes(), atol=1e-7)
        with pytest.raises(sk.DataError, match="broadcast"):
            batch.pdf(q)


def plane(law, upper=(np.inf, np.inf)):
    """Nodes, and their probabilities, of a product rule for the part of a plane below `upper`."""
    nodes, weights = special.roots_legendre(350 // (1 + len(kinks(law))))
    axes = []
    for mean, sd, end, cuts in zip(law.mean(), law.std(), upper, kinks(law).T, strict=True):
        edges = np.arcsinh(np.arcsinh((np.minimum([-np.inf, *sorted(cuts), end], end) - mean) / sd))
        edges = edges.clip(-4, 4)[:, None]
        half = np.diff(edges, axis=0) / 2
        t = (edges[:-1] + half * (nodes + 1)).ravel()
        x = mean + sd * np.sinh(np.sinh(t))
        axes.append((x, (half * weights).ravel() * sd * np.cosh(np.sinh(t)) * np.cosh(t)))
    (x, across), (y, down) = axes
    points = np.stack(np.meshgrid(x, y, indexing="ij"), axis=-1).reshape(-1, 2)
    return points, np.outer(across, down).ravel() * law.pdf(points)


class TestMultivariate:
    def test_mean_and_covariance_are_integrals_of_the_density(self, pair):
        points, mass = plane(pair)
        centred = points - mass @ points
        assert_allclose(mass.sum(), 1, rtol=1e-6)
        assert_allclose(pair.mean(), mass @ points, atol=1e-5)
        assert_allclose(pair.cov(), centred.T * mass @ centred, atol=1e-4)
        assert_allclose(pair.std() ** 2, pair.cov().diagonal())
        assert_allclose(pair.corr() * np.outer(pair.std(), pair.std()), pair.cov())

    def test_the_cdf_is_an_integral_of_the_density(self, pair):
        corners = [*pair.rvs(2, 0), [pair.mean()[0], np.inf], [np.inf, np.inf]]
        expected = [plane(pair, corner)[1].sum() for corner in corners]
        assert_allclose(pair.cdf(corners), expected, atol=3e-5)
        assert_array_equal(pair.cdf(corners), pair.cdf(corners))

    def test_draws_follow_the_cdf(self, pair):
        draws = pair.rvs(100_000, 0)
        shares = (draws[:, None] <= draws[:5]).all(axis=-1).mean(axis=0)
        assert_allclose(shares, pair.cdf(draws[:5]), atol=4 * 0.5 / np.sqrt(len(draws)))

    def test_ends_and_missing_values(self, pair):
        x = [[-np.inf, 0], [-np.inf, np.inf], [np.nan, 0], [np.inf, np.nan]]
        assert_array_equal(pair.pdf(x), [0, 0, np.nan, np.nan])
        assert_array_equal(pair.cdf(x), [0, 0, np.nan, np.nan])
        with pytest.raises(sk.DataError, match="2 columns"):
            pair.pdf([1, 2, 3])

    def test_a_marginal_integrates_the_other_column_out(self, pair):
        x = pair.mean()[1] + 0.3
        along = sum(
            integrate.quad(lambda other: pair.pdf([other, x]), *ends, epsabs=1e-11)[0]
            for ends in pairwise([-np.inf, *sorted(kinks(pair)[:, 0]), np.inf])
        )
        assert_allclose(pair.marginal(1).pdf(x), along, rtol=1e-8)
