"""The kernels against their formulas, and every solver against plain linear algebra."""

from dataclasses import replace

import mpmath
import numpy as np
import pytest
from scipy import linalg, special

from skewkit.numerics import cholesky
from skewkit.numerics.correlations import SHAPE, STRETCH
from skewkit.numerics.nearest import Tree
from skewkit.processes.kernels import Kernel
from skewkit.processes.solvers import Dense, Kalman, approximate
from skewkit.processes.solvers.vecchia import Vecchia

LINE, PLANE = np.array([[0.7]]), np.array([[0.9, 0.3], [-0.2, 0.5]])
ALONG = [
    Kernel("exponential", LINE, nugget=0.1),
    Kernel("matern", LINE, 1.5, 0.02),
    *(Kernel("oscillator", LINE, damping, 0.05) for damping in (0.05, 1.0, 1 + 1e-7, 6.0)),
]
ACROSS = [
    Kernel("exponential", PLANE, nugget=0.1),
    Kernel("matern", PLANE, 0.8, 0.01),
    Kernel("squared-exponential", PLANE, nugget=0.2),
]
CASES = [(kernel, kind) for kernel in ALONG for kind in (Dense, Kalman, Vecchia, approximate)]
CASES += [(kernel, kind) for kernel in ACROSS for kind in (Dense, Vecchia, approximate)]
each_case = pytest.mark.parametrize(("kernel", "kind"), CASES)
ROWS = 37


def setting(kernel, kind):
    """A solver (Vecchia with every neighbour is exact), its covariance, columns and targets."""
    rng, dim = np.random.default_rng(1), len(kernel.metric)
    points = rng.uniform(0, 30 if dim == 1 else 8, (ROWS, dim))
    points[4:6], points[9] = points[6], points[10]
    points = points[points[:, 0].argsort()]
    solver = kind(points) if kind in (Dense, Kalman) else kind(points, kernel, ROWS)
    matrix = kernel.between(points, points) + kernel.noise * np.eye(ROWS)
    targets = np.vstack([rng.uniform(-3, 33 if dim == 1 else 9, (20, dim)), points[:2]])
    return solver, matrix, rng.normal(size=(3, ROWS)), targets


def along(kernel, lags):
    return kernel.between(np.zeros((1, 1)), np.asarray(lags)[:, None])[0]


@pytest.mark.parametrize("smoothness", [0.1, 0.5, 0.93, 1.0, 2.5, 10.0, 20.0])
def test_matern_table_is_the_bessel_form(smoothness):
    lags = np.geomspace(1e-9, 300, 2000)
    expected = 2 ** (1 - smoothness) * lags**smoothness * special.kv(smoothness, lags)
    found = along(Kernel("matern", np.eye(1), smoothness), lags)
    assert found == pytest.approx(expected / special.gamma(smoothness), abs=5e-11)


@pytest.mark.parametrize("damping", [1e-3, 0.3, 1 - 1e-9, 1.0, 1.2, 300.0])
def test_oscillator_solves_its_equation(damping):
    lags = [0.0, 1e-4, 0.5, 1.9, 2.2, 7.0, 900.0]
    with mpmath.workdps(40):
        drift = mpmath.matrix([[0, 1], [-1, -2 * damping]])
        expected = [float(mpmath.expm(drift * lag)[0, 0]) for lag in lags]
    assert along(Kernel("oscillator", np.eye(1), damping), lags) == pytest.approx(
        expected, abs=1e-12
    )


@each_case
def test_sums_and_their_slopes(kernel, kind):
    solver, matrix, columns, _ = setting(kernel, kind)
    dim, step = len(kernel.metric), 1e-5
    moves = [(STRETCH, STRETCH)] + [(0, 0), (0, 1)] * (dim > 1)
    if kernel.name == "oscillator" or (kernel.name == "matern" and kind is not Kalman):
        moves.append((SHAPE, SHAPE))

    def parts(move, by):
        if move is None:
            moved = replace(kernel, nugget=kernel.nugget + by)
        elif move[0] == SHAPE:
            moved = replace(kernel, shape=kernel.shape * np.exp(by))
        else:
            change = np.eye(dim) if move[0] == STRETCH else np.outer(*np.eye(dim)[list(move)])
            moved = replace(kernel, metric=linalg.expm(by * change) @ kernel.metric)
        whole = moved.between(solver.points, solver.points) + moved.noise * np.eye(ROWS)
        gram = columns[:2] @ np.linalg.solve(whole, columns[:2].T)
        return np.append(gram, np.linalg.slogdet(whole)[1])

    sums = solver.sums(kernel, columns, np.array(moves), 2)
    assert sums.logdet == pytest.approx(np.linalg.slogdet(matrix)[1], abs=1e-9)
    assert sums.gram == pytest.approx(columns @ np.linalg.solve(matrix, columns.T), rel=1e-8)
    for move, gram, logdet in zip(
        [*moves, None], sums.gram_slopes, sums.logdet_slopes, strict=True
    ):
        expected = (parts(move, step) - parts(move, -step)) / (2 * step)
        assert np.append(gram, logdet) == pytest.approx(expected, rel=1e-5, abs=1e-5)


@each_case
def test_prediction(kernel, kind):
    solver, matrix, columns, targets = setting(kernel, kind)
    cross = kernel.between(solver.points, targets)
    weights = np.linalg.solve(matrix, cross)
    joint = kernel.between(targets, targets) - cross.T @ weights
    means, variances = solver.predict(kernel, columns, targets)
    assert means == pytest.approx(columns @ weights, abs=1e-9)
    assert variances == pytest.approx(joint.diagonal(), abs=1e-9)
    assert solver.covariance(kernel, targets) == pytest.approx(joint, abs=1e-9)


@each_case
def test_leave_one_out_and_draws(kernel, kind):
    solver, matrix, columns, _ = setting(kernel, kind)
    inverse = np.linalg.inv(matrix)
    means, variances = solver.leave_one_out(kernel, columns[0])
    assert variances == pytest.approx(1 / inverse.diagonal())
    assert means == pytest.approx(columns[0] - inverse @ columns[0] * variances, abs=1e-9)
    root = solver.draw(kernel, np.eye(ROWS))
    assert root.T @ root == pytest.approx(matrix, abs=1e-9)


@pytest.mark.parametrize(("kernel", "kind"), CASES[: 4 * len(ALONG)])
def test_forecasts_use_only_what_is_known(kernel, kind):
    solver, matrix, columns, _ = setting(kernel, kind)
    times = solver.points[:, 0]
    known = np.append(times.searchsorted(times[[0, 1, 9, 30]]), ROWS)
    targets = solver.points[np.maximum(known - 1, 0)] + 0.8
    means, variances = solver.predict(kernel, columns[:1], targets, known)
    for count, target, mean, variance in zip(known, targets, means[0], variances, strict=True):
        cross = kernel.between(target[None], solver.points)[0, :count]
        weights = np.linalg.solve(matrix[:count, :count], cross)
        assert mean == pytest.approx(weights @ columns[0, :count], abs=1e-9)
        assert variance == pytest.approx(1 - weights @ cross, abs=1e-9)


@pytest.mark.parametrize(("rows", "dim"), [(1, 1), (30, 1), (700, 2), (300, 5)])
def test_tree_finds_the_nearest_earlier_points(rows, dim):
    rng = np.random.default_rng(2)
    points, ranks, found = (
        rng.normal(size=(rows, dim)),
        rng.permutation(rows),
        np.empty((rows, 6), np.int32),
    )
    Tree(points, ranks).nearest(points, ranks, found, 6)
    for point, rank, row in zip(points, ranks, found, strict=True):
        order = np.linalg.norm(points - point, axis=1).argsort()
        assert row[row >= 0].tolist() == order[ranks[order] < rank][:6].tolist()


def test_tree_is_exact_where_its_guesses_are_poor():
    """Clusters of very different sizes, repeated points, ties on a grid, and distant targets."""
    rng = np.random.default_rng(3)
    points = rng.normal(size=(900, 2)) * 10.0 ** rng.integers(-4, 2, (900, 1))
    points[:200], points[200:400] = points[0], np.indices((10, 20)).reshape(2, -1).T
    targets = np.vstack([points[::3], 1e3 * points[::9]])
    ranks, limits = rng.permutation(900), rng.integers(0, 901, len(targets))
    found = np.empty((len(targets), 25), np.int32)
    Tree(points, ranks).nearest(targets, limits, found, 25)
    for target, limit, row in zip(targets, limits, found, strict=True):
        distances, row = np.linalg.norm(points - target, axis=1), row[row >= 0]
        assert len(set(row[ranks[row] < limit])) == min(limit, 25)
        assert distances[row] == pytest.approx(np.sort(distances[ranks < limit])[:25], rel=1e-6)


def test_a_factor_and_an_inverse_in_steps(monkeypatch):
    monkeypatch.setattr(cholesky, "_AT_ONCE", 10)
    monkeypatch.setattr(cholesky, "_STEP", 8)
    matrix = setting(ACROSS[0], Dense)[1]
    factor = cholesky.factorise(np.asfortranarray(np.triu(matrix)))
    assert np.triu(factor) == pytest.approx(linalg.cholesky(matrix), abs=1e-12)
    assert np.triu(cholesky.invert(factor)) == pytest.approx(np.triu(linalg.inv(matrix)), abs=1e-11)
    matrix[30, 30] = 0
    assert np.isnan(cholesky.factorise(np.asfortranarray(matrix))).all()
