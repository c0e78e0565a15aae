"""The compiled likelihood against the distributions' own densities, and its scores against it."""

import numpy as np
import pytest

from skewkit.core.observations import observe
from skewkit.fitting.families import likelihood_for
from skewkit.fitting.families.scale_mixture.layout import FAMILIES
from skewkit.fitting.likelihood import PENALIZED, PLAIN, Model
from skewkit.fitting.samples.sample import prepare

pytestmark = pytest.mark.parametrize("family", FAMILIES)
SETTINGS = [(1, 1, {}), (1, 3, {"shared_tails": False}), (3, 2, {}), (2, 2, {"common_scale": True})]


@pytest.fixture(autouse=True)
def quiet():
    with np.errstate(all="ignore"):
        yield


def setting(family, dim, components, options):
    rng = np.random.default_rng(dim + components)
    data = rng.standard_t(4, (300, dim)) * [3, 0.01, 50][:dim] + 4 * rng.integers(2, size=(300, 1))
    sample = prepare(observe(data, rng.uniform(0.5, 2, 300)))
    likelihood = likelihood_for(Model(family, components, **options), sample)
    return likelihood, sample, likelihood.starts(sample, rng, 4)[0]


def log_densities(likelihood, sample, point):
    data = sample.values.T * sample.spread + sample.centre
    return likelihood.distribution(point).logpdf(data.squeeze())


def differences(function, point):
    moves = 1e-6 * np.eye(len(point))
    return np.array([function(point + move) - function(point - move) for move in moves]) / 2e-6


@pytest.mark.parametrize(("dim", "components", "options"), SETTINGS)
def test_value_scores_and_empirical_information(family, dim, components, options):
    likelihood, sample, point = setting(family, dim, components, options)
    value, gradient = likelihood.evaluate(point[None], sample, PLAIN)
    expected = log_densities(likelihood, sample, point) @ sample.weights
    assert value[0] + sample.log_jacobian == pytest.approx(expected, rel=1e-11)

    scores = differences(lambda at: log_densities(likelihood, sample, at), point)
    np.testing.assert_allclose(gradient[0], scores @ sample.weights, rtol=1e-5, atol=1e-5)
    information = likelihood.empirical_information(point[None], sample)[0]
    np.testing.assert_allclose(
        information, scores * sample.weights @ scores.T, rtol=1e-5, atol=1e-4
    )


def test_penalized_gradient(family):
    likelihood, sample, point = setting(family, 3, 2, {})
    expected = differences(lambda at: likelihood.evaluate(at[None], sample, PENALIZED)[0][0], point)
    found = likelihood.evaluate(point[None], sample, PENALIZED)[1][0]
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(
    ("dim", "components", "options"),
    [*SETTINGS[1:], (3, 1, {}), (2, 2, {"fixed": {"loc[0][x1]": 0.5}})],
)
def test_the_hessian_of_one_pass_is_the_slope_of_the_gradient(family, dim, components, options):
    likelihood, sample, point = setting(family, dim, components, options)
    expected = differences(lambda at: likelihood.evaluate(at[None], sample, PENALIZED)[1][0], point)
    found = likelihood.hessian(point, np.full(len(point), 1e-7), sample, PENALIZED)
    sizes = np.sqrt(abs(expected).max(axis=0))
    np.testing.assert_allclose((found - expected) / sizes / sizes[:, None], 0, atol=2e-5)


@pytest.mark.parametrize(("dim", "components", "options"), SETTINGS[:3])
def test_em_never_lowers_the_likelihood(family, dim, components, options):
    likelihood, sample, point = setting(family, dim, components, options)
    points = [point[None]]
    for _ in range(15):
        points.append(likelihood.em_step(points[-1], sample)[1])
    gains = np.diff(likelihood.evaluate(np.concatenate(points), sample, PLAIN)[0])
    assert gains.min() > -1e-6
    assert gains.sum() > 0 or (family, components) == ("normal", 1)
