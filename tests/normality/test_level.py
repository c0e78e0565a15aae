"""Quick checks of calibration. validation/normality_level.py makes the precise ones."""

import numpy as np
import pytest

import skewkit as sk
from skewkit.normality.calibration import combined_p, from_all_rows, monte_carlo_p
from skewkit.normality.rounding import Grid
from skewkit.normality.samples import Shape, standardised, whitened


def test_p_values_are_ranks_and_equals_share_one():
    statistics = np.array([3.0, 1, 2, 2 + 1e-15, 5])
    assert (5 * monte_carlo_p(statistics, "upper")).tolist() == [2, 5, 3.5, 3.5, 1]
    assert (5 * monte_carlo_p(statistics, "lower")).tolist() == [4, 1, 2.5, 2.5, 5]
    assert (5 * monte_carlo_p(statistics, "both")).tolist() == [4, 2, 5, 5, 2]


def test_the_combined_p_value_is_uniform_over_equal_samples(random):
    statistics = random.normal(size=(8, 40)) + random.normal(size=40)
    p_values = np.array([monte_carlo_p(row, "upper") for row in statistics])
    combined = [combined_p(np.roll(p_values, -first, axis=1)) for first in range(40)]
    assert sorted(combined) == pytest.approx(np.arange(1, 41) / 40)


@pytest.mark.parametrize("asymptotic", [0.001, 0.31, 1.0])
def test_an_asymptotic_p_value_takes_its_place_among_the_ranks(random, asymptotic):
    p_values = from_all_rows(
        monte_carlo_p(random.normal(size=20), "upper"), asymptotic, "upper", 0.5
    )
    assert asymptotic <= p_values[0] < asymptotic + 0.05
    assert sorted(p_values) == pytest.approx(np.arange(1, 21) / 20)


@pytest.mark.parametrize(
    ("rows", "dim", "correlation", "step"), [(20, 2, -0.9, 0), (100, 1, 0, 1), (60, 3, 0.5, 0.5)]
)
def test_p_values_of_normal_data_are_uniform(random, rows, dim, correlation, step):
    covariance = correlation + (1 - correlation) * np.eye(dim)
    samples = random.multivariate_normal(np.full(dim, 10.3), covariance, (300, rows))
    samples = np.round(samples / step) if step else samples
    p = np.array([sk.check_normality(x, None, 19, seed).p_value for seed, x in enumerate(samples)])
    # Three standard errors.
    assert np.mean(p <= 0.05) == pytest.approx(0.05, abs=0.038)
    assert np.mean(p <= 0.5) == pytest.approx(0.5, abs=0.087)


@pytest.mark.parametrize(
    ("record", "step"),
    [
        (lambda x: x.round(1), 0.1),
        (lambda x: x.round(1).astype(np.float32), 0.1),
        (lambda x: x.round(1) + 1e8, 0.1),
        (
            lambda x: (
                (x + 50).round(1)
                - (50 * np.sin(1e4 * x)).round(1)
                + (50 * np.sin(1e4 * x)).round(1)
            ),
            0.1,
        ),
        (lambda x: (40 + 12 * x).round() + 0.5, 1),
        (lambda x: ((3 * x).round() * 2.54).round(1), 2.54),
        (lambda x: np.append(x.round(1), 0.0123), 0.1),
        (lambda x: x, np.nan),
        (lambda x: np.append(x, x[:5]), np.nan),
        (lambda x: np.sign(x), np.nan),
        (lambda x: np.log((20 + 4 * x).round()), np.nan),
        (lambda x: np.tile(x[:150] / 100 + np.arange(150) % 3, 2), np.nan),
    ],
)
def test_the_step_is_recognised(random, record, step):
    result = sk.check_normality(record(random.normal(size=400)), replicates=0)
    assert result.columns.step["x"] == pytest.approx(step, rel=2e-3, nan_ok=True)
    assert any("recorded to a step" in note for note in result.notes) != np.isnan(step)


def test_rounded_replicates_sit_on_the_grid_and_keep_the_covariance(random):
    x = random.multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], 1000).T
    x[0] = x[0].round()
    standard, mean, spread = standardised(x)
    noise = whitened(random.normal(size=(20, 2, 1000)))
    replicates = Grid.find(np.sort(standard)).replicates(noise, Shape(standard)) * spread + mean
    np.testing.assert_allclose(replicates[:, 0], replicates[:, 0].round(), atol=1e-9)
    assert len(np.unique(replicates[0, 1])) == 1000
    for replicate in replicates:
        np.testing.assert_allclose(np.cov(replicate), np.cov(x), atol=0.02)
