"""The reason, the next step and the outliers."""

import numpy as np
import pandas as pd
import pytest

import skewkit as sk


@pytest.mark.parametrize(
    ("draw", "finding", "advice"),
    [
        (lambda r: r.gamma(3, size=500), "right skew", "skew-normal"),
        (lambda r: -r.gamma(3, size=500), "left skew", "skew-normal"),
        (lambda r: r.standard_t(3, 500), "heavy tails", "the t."),
        (lambda r: r.standard_cauchy(500), "heavy tails", "the t."),
        (lambda r: r.random(500), "light tails", "flat top"),
        (lambda r: r.normal(size=500) + 5 * (r.random(500) < 0.3), "several humps", "mixture"),
        (lambda r: r.normal(size=500).clip(-0.5), "ties and right skew", "censoring"),
        (lambda r: r.normal(size=500).clip(-0.5).round(1), "ties and right skew", "censoring"),
        (lambda r: r.random(500) // 0.5, "ties", "categories"),
        (lambda r: np.append(r.normal(size=499), 9), "outliers", "outlying rows"),
        (lambda r: np.append(r.normal(size=499), 1e300), "outliers", "outlying rows"),
    ],
)
def test_the_column_that_is_off_is_named_and_described(random, draw, finding, advice):
    result = sk.check_normality({"fine": random.normal(size=500), "odd": draw(random)}, None, 199)
    assert result.p_value <= 0.02
    assert result.reason == f"'odd' has {finding}."
    assert result.verdict.endswith(result.reason)
    assert result.columns.finding.tolist() == ["", finding]
    assert advice in result.next_step


def test_normal_margins_with_odd_dependence(random):
    x = random.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 400)
    x[::2, 0] *= -1
    result = sk.check_normality(x, replicates=199)
    assert result.p_value <= 0.01
    assert "how the columns depend on each other" in result.reason


def test_normal_data_passes(random):
    result = sk.check_normality(random.normal(size=200))
    assert result.verdict.startswith("The data is consistent with a normal distribution")
    assert result.n_outliers == 0
    assert result.outliers.empty


def test_a_cluster_of_outliers_cannot_mask_itself(random):
    x = random.multivariate_normal([0, 0, 0], 0.9 + 0.1 * np.eye(3), 200)
    x[:30] = [2, -2, 0] + 0.2 * random.normal(size=(30, 3))
    result = sk.check_normality(x, replicates=0)
    assert sorted(result.outliers.index) == list(range(30))
    assert result.outliers.distance.is_monotonic_decreasing
    centred = x - x.mean(axis=0)
    plain = np.sqrt(np.sum(centred @ np.linalg.inv(np.cov(x.T)) * centred, axis=1))
    assert plain.max() < result.outlier_distance


def test_outliers_are_placed_in_the_data_as_given(random):
    table = pd.DataFrame(random.random((200, 2)), columns=["a", "b"], index=range(500, 700))
    table.iloc[[3, 4, 51], 0], table.iloc[[100, 151], 1] = np.nan, [40, 20]
    result = sk.check_normality(table, replicates=0)
    assert list(result.outliers.index) == [100, 151]
    assert result.n_obs == 197
    assert "Dropped 3 rows" in result.notes[0]
    groups = sk.check_normality(table, replicates=0, by=["even", "odd"] * 100)
    assert [list(group.outliers.index) for group in groups.values()] == [[100], [151]]


def test_a_long_list_of_outliers_is_cut_and_says_so(random):
    result = sk.check_normality(random.standard_cauchy(50_000), "mardia-kurtosis", 0)
    assert result.n_outliers > len(result.outliers) == 1000
    assert "Only the furthest 1,000" in result.notes[-1]


def test_outliers_are_not_sought_among_ties(random):
    result = sk.check_normality(random.normal(size=100).clip(1.2), replicates=0)
    assert np.isnan(result.outlier_distance)
    assert result.notes[-1].startswith("Outliers were not sought")
