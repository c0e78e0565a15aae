import numpy as np
import pytest
from scipy import optimize

from skewkit.fitting.search.optimiser import Box, climb


def run(objective, starts, lower, upper, **options):
    size = starts.shape[1]
    box = Box(np.full(size, lower), np.full(size, upper), np.full(size, np.inf))
    metrics = np.eye(size) * np.ones((len(starts), 1, 1))
    return climb(objective, starts, metrics, box, tolerance=1e-14, steps=500, **options)


def rosenbrock(points):
    return -optimize.rosen(points.T), -np.ascontiguousarray(optimize.rosen_der(points.T).T)


def test_curved_valley_from_many_starts():
    points, values, _ = run(rosenbrock, np.random.default_rng(0).normal(size=(20, 3)), -9.0, 9.0)
    np.testing.assert_allclose(points, 1, atol=1e-5)
    np.testing.assert_allclose(values, 0, atol=1e-11)


@pytest.mark.parametrize("seed", range(20))
def test_bounded_least_squares_matches_scipy(seed):
    rng = np.random.default_rng(seed)
    matrix, target = rng.normal(size=(8, 6)) + 1, 3 * rng.normal(size=8)

    def objective(points):
        residuals = points @ matrix.T - target
        return -(residuals**2).sum(axis=1) / 2, -residuals @ matrix

    points, _, _ = run(objective, rng.normal(size=(3, 6)), -0.5, 0.5)
    expected = optimize.lsq_linear(matrix, target, (-0.5, 0.5), method="bvls").x
    np.testing.assert_allclose(points, np.tile(expected, (3, 1)), atol=1e-6)
    assert (abs(points) == 0.5).sum() == 3 * np.isclose(abs(expected), 0.5).sum()


def test_backs_away_from_points_without_a_value():
    def objective(points):
        x = np.where(points > 0, points, np.nan)
        return (np.log(x) - 10 * x)[:, 0], 1 / x - 10

    points, values, _ = run(objective, np.array([[3.0], [-1.0]]), -np.inf, np.inf)
    assert points[0, 0] == pytest.approx(0.1)
    assert values[1] == -np.inf


def test_an_abandoned_start_stops_while_others_go_on():
    starts = np.array([[-1.2, 1.0], [-5.0, 25.0]])
    _, values, _ = run(rosenbrock, starts, -99.0, 99.0, abandon=lambda at, *_: at[:, 0] < -2)
    assert values[0] > -1e-10
    assert values[1] < -1


def test_a_metric_of_nan_at_a_bound_ends_the_climb():
    def objective(points):
        return points.sum(axis=1), np.ones(points.shape)

    box = Box(np.zeros(2), np.ones(2), np.ones(2))
    starts, metrics = np.array([[0.0, 0.5]]), np.full((1, 2, 2), np.nan)
    points, values, _ = climb(objective, starts, metrics, box, tolerance=1e-9, steps=5)
    assert (points.tolist(), values.tolist()) == ([[0.0, 0.5]], [0.5])
