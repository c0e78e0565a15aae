"""Each fast path against a slow, obvious one."""

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from scipy.spatial import KDTree, distance

import skewkit as sk
from skewkit.normality.battery import COLUMN_TESTS, TESTS
from skewkit.normality.neighbours import neighbour_distances
from skewkit.normality.ranks import mid_ranks, untied
from skewkit.normality.samples import Conventions, Samples


def whiten(x):
    centred = x - x.mean(axis=0)
    return centred @ np.linalg.inv(np.linalg.cholesky(centred.T @ centred / len(x))).T


def assert_neighbours(points, k, euclidean):
    found = neighbour_distances(points, k, euclidean=euclidean)
    for sample, distances in zip(points, found, strict=True):
        expected, _ = KDTree(sample.T).query(sample.T, [k + 1], p=2 if euclidean else np.inf)
        np.testing.assert_allclose(np.sort(distances), np.sort(expected[:, 0]), rtol=1e-6)


@given(
    rows=st.integers(2, 400),
    dim=st.integers(1, 7),
    k=st.integers(1, 40),
    levels=st.sampled_from([1, 2, 5, 10_000]),
    euclidean=st.booleans(),
)
def test_neighbours_with_any_amount_of_ties(rows, dim, k, levels, euclidean):
    points = np.random.default_rng(rows).integers(-levels, levels, (3, dim, rows))
    assert_neighbours(points, min(k, rows - 1), euclidean)


@pytest.mark.parametrize("euclidean", [False, True])
@pytest.mark.parametrize("shape", [(4, 2, 800), (1, 5, 2001), (1, 2, 20_011)])
def test_neighbours_in_deep_trees(random, shape, euclidean):
    assert_neighbours(random.standard_t(3, shape).astype(np.float32), 15, euclidean)


def test_ranks(random):
    values = random.integers(6, size=(3, 2, 40))
    ranks, tied = mid_ranks(values, np.sort(values))
    assert tied
    np.testing.assert_array_equal(ranks, stats.rankdata(values, axis=-1))
    broken = untied(ranks, random)
    assert (np.sort(broken) == np.arange(1, 41)).all()
    assert (np.diff(np.take_along_axis(values, broken.argsort(), -1)) >= 0).all()


@pytest.mark.parametrize(("rows", "dim"), [(9, 1), (700, 1), (257, 2), (900, 7), (40, 20)])
def test_sums_over_pairs_equal_the_full_matrices(random, rows, dim):
    x = random.standard_t(4, (rows, dim))
    statistic = sk.check_normality(x, replicates=0).table.statistic
    y = whiten(x)
    squares, radii = distance.cdist(y, y, "sqeuclidean"), (y**2).sum(axis=1)
    assert statistic["mardia-skewness"] == pytest.approx(
        ((y @ y.T) ** 3).sum() / (6 * rows), rel=1e-10
    )
    zirkler = (rows * (2 * dim + 1) / 4) ** (2 / (dim + 4)) / 2
    for name, q in ("henze-zirkler", zirkler), ("henze-wagner", 1):
        cross = (1 + q) ** (-dim / 2) * np.exp(-q * radii / (2 + 2 * q)).sum()
        expected = (
            np.exp(-q * squares / 2).sum() / rows - 2 * cross + rows * (1 + 2 * q) ** (-dim / 2)
        )
        assert statistic[name] == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize(("rows", "dim"), [(30, 1), (30, 4), (103, 100)])
def test_energy_equals_mpmaths(random, rows, dim):
    x = random.normal(size=(rows, dim))
    y = whiten(x) * np.sqrt(1 - 1 / rows)
    ratio = mpmath.rf(dim / 2, 0.5)
    cross = mpmath.fsum(mpmath.hyp1f1(-0.5, dim / 2, -r / 2) for r in (y**2).sum(axis=1))
    expected = 2 * ratio * (mpmath.sqrt(2) * cross - rows) - distance.cdist(y, y).sum() / rows
    found = sk.check_normality(x, "energy", 0).table.statistic["energy"]
    assert found == pytest.approx(float(expected), rel=1e-9)


def test_the_normal_scores_statistic(random):
    x = random.gamma(2, size=(200, 3)).cumsum(axis=1)
    y = whiten(special.ndtri(stats.rankdata(x, axis=0) / 201))
    reach = np.sort(distance.cdist(y, y))[:, 15]
    entropy = special.psi(200) - special.psi(15) + np.log(4 / 3 * np.pi * reach**3).mean()
    found = sk.check_normality(x, replicates=0).table.statistic["copula-entropy-scores"]
    assert found == pytest.approx(1.5 * np.log(2 * np.pi * np.e) - entropy, abs=1e-6)


@pytest.mark.parametrize(("rows", "dim"), [(10, 1), (2000, 1), (17, 2), (1000, 2), (600, 5)])
def test_rough_statistics_err_by_a_sliver_of_their_spread(random, rows, dim):
    values = random.normal(size=(20, dim, rows))
    exact, rough = (Samples.of(values, random, Conventions(), exact=flag) for flag in (True, False))
    for name, test in {**TESTS, **COLUMN_TESTS}.items():
        if not test.objection(rows, dim):
            truth = test.statistic(exact)
            error = test.statistic(rough) - truth
            # A constant error cancels, since the data is ranked by its rough statistic too.
            assert error.std() < 2e-3 * truth.std(), name
            assert abs(error.mean()) < 0.05 * truth.std(), name
