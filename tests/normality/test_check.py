"""The verdict as a user meets it."""

import dataclasses
import json
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest

import skewkit as sk
from skewkit.core.observations import observe
from skewkit.core.plain import from_plain, to_plain
from skewkit.numerics import threads


def assert_same_tests(result, other):
    assert result.p_value == other.p_value
    pd.testing.assert_frame_equal(result.table, other.table, rtol=1e-4)


def test_the_default_runs_ten_tests_and_no_p_value_is_zero(random):
    result = sk.check_normality(random.exponential(size=(300, 2)) ** 3)
    assert list(result.table.columns) == ["statistic", "p_value", "asymptotic_p_value"]
    assert len(result.table) == 10
    assert result.p_value == result.table.p_value.min() == 0.001
    assert (result.table.asymptotic_p_value.dropna() > 0).all()
    assert result.verdict.startswith("The data is not multivariate normal (p = 0.001).")


def test_without_replicates_there_is_no_verdict(examples):
    result = sk.check_normality(examples["setosa"], replicates=0)
    assert np.isnan(result.p_value)
    assert result.table.p_value.isna().all()
    assert "no verdict" in repr(result)


@pytest.mark.parametrize("name", ["setosa", "continuous"])
@pytest.mark.parametrize(
    ("scale", "shift"), [(1e-8, 0), (1e8, 0), (1, 1e8), (1e300, 0), (1e-300, 0)]
)
def test_units_do_not_matter(examples, name, scale, shift):
    changed = examples[name].copy()
    changed.iloc[:, 0] = changed.iloc[:, 0] * scale + shift
    assert_same_tests(*(sk.check_normality(x, replicates=99) for x in (changed, examples[name])))


@pytest.mark.parametrize(("rows", "digits"), [(100, 9), (100, 0), (2600, 1)])
def test_row_order_does_not_matter(random, rows, digits):
    x = random.normal(size=(rows, 2)).round(digits)
    shuffled = random.permutation(x)
    assert_same_tests(*(sk.check_normality(data, replicates=39) for data in (x, shuffled)))
    assert sk.copula_entropy(x) == pytest.approx(sk.copula_entropy(shuffled))


def test_containers_and_number_types_do_not_matter(random):
    x = random.integers(100, size=(40, 2))
    expected = sk.check_normality(x.astype(float), replicates=39)
    for data in x, x.astype("f4"), x.tolist(), pd.DataFrame(x), pl.DataFrame(x), observe(x):
        assert_same_tests(sk.check_normality(data, replicates=39), expected)


def test_only_the_seed_changes_the_answer(random, monkeypatch):
    x = random.normal(size=(600, 2)).round(1)
    results = []
    for count, seed in (1, 0), (3, 0), (1, 1):
        monkeypatch.setattr(threads, "thread_count", lambda count=count: count)
        results.append(sk.check_normality(x, replicates=199, seed=seed).to_dict())
    assert results[0] == results[1] != results[2]


def test_a_result_is_immutable_and_survives_saving(examples):
    result = sk.check_normality(examples["continuous"], replicates=39)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.p_value = 1
    table = result.table
    table.iloc[0, 0] = 0
    assert result.table.iloc[0, 0] > 0
    json.dumps(result.to_dict(), allow_nan=False)
    for copy in pickle.loads(pickle.dumps(result)), from_plain(to_plain(result)):
        assert copy.to_dict() == result.to_dict()
        assert repr(copy) == repr(result)


def test_groups_are_tested_apart_and_a_small_one_is_a_note(examples):
    iris = sk.datasets.iris()
    results = sk.check_normality(iris.iloc[:103], replicates=99, by="species")
    assert list(results) == ["setosa", "versicolor"]
    assert "'virginica'" in results.notes[0]
    assert_same_tests(results["setosa"], sk.check_normality(examples["setosa"], replicates=99))


@pytest.mark.parametrize(
    ("shape", "missing", "cause"),
    [
        ((50, 1), ["copula-entropy", "copula-entropy-scores"], "fewer than 2 columns"),
        ((10, 2), ["villasenor-gonzalez"], "fewer than 12 rows"),
        ((2500, 2), ["royston"], "more than 2,000 rows"),
    ],
)
def test_a_test_outside_its_range_is_left_out_with_the_reason(random, shape, missing, cause):
    result = sk.check_normality(random.normal(size=shape), replicates=0)
    assert len(result.table) == 10 - len(missing)
    assert f"Left out {' and '.join(missing)}: not valid for {cause}." in result.notes


def test_large_data_is_subsampled_but_its_moments_use_every_row(random):
    x = random.normal(size=(200_000, 3))
    x[:, 1] += 0.01 * x[:, 1] ** 2  # Too slight for the subsample to show.
    result = sk.check_normality(x, replicates=199)
    assert result.p_value <= 0.01
    assert result.reason == "'x1' has right skew."
    assert "subsample of 1,000 of the 200,000 rows" in result.notes[0]
    assert result.table.p_value["mardia-skewness"] == 1 / 200
    assert result.table.p_value["henze-zirkler"] > 0.05


def test_rounding_is_not_taken_for_light_tails_in_large_data(random):
    result = sk.check_normality(random.normal(scale=0.6, size=1_000_000).round(), replicates=199)
    assert result.p_value > 0.05


def test_a_column_that_the_subsample_finds_constant(random):
    x = np.column_stack([random.normal(size=50_000), np.arange(50_000) == 7])
    result = sk.check_normality(x, replicates=39)
    assert result.reason == "'x1' has ties."
    assert np.isfinite(result.table.statistic).all()


def test_no_matrix_of_all_pairs_is_built(random):
    x = random.normal(size=(20_000, 7))
    sk.check_normality(x[:50], "henze-zirkler", 0)
    tracemalloc.start()
    result = sk.check_normality(x, "henze-zirkler", 0)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20 * x.nbytes
    assert not result.notes


SPREAD = np.random.default_rng(0).normal(size=(200, 2))


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([3] * 10, {}, "'x' is constant"),
        (np.c_[SPREAD, SPREAD.sum(axis=1)], {}, "'x2' is collinear"),
        (SPREAD.T, {}, "more rows than columns"),
        (SPREAD[:3], {}, "at least 4 complete rows"),
        (np.eye(102, 101), {}, "at most 100"),
        (pd.Series(pd.interval_range(0, 9)), {}, "censored"),
        (observe(SPREAD, np.ones(200)), {}, "weights"),
        (SPREAD, {"tests": ["enrgy"]}, "did you mean 'energy'"),
        (SPREAD, {"tests": []}, "empty"),
        (SPREAD, {"tests": 99}, "no test 99"),
        (SPREAD[:, 0], {"tests": "copula-entropy"}, "fewer than 2 columns"),
        (SPREAD, {"replicates": 10**9}, "replicates must be"),
        (SPREAD, {"seed": -1}, "seed must be"),
        (SPREAD, {"subsample": 10}, "subsample must be"),
        (SPREAD, {"by": range(200)}, "No group"),
    ],
)
def test_bad_input_is_named(data, options, message):
    with pytest.raises(sk.DataError, match=message):
        sk.check_normality(data, **options)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (SPREAD[:, 0], {}, "two columns"),
        (SPREAD[:3], {}, "k must be"),
        (np.broadcast_to(1.0, (100_001, 20)), {}, "at most 100,000 rows"),
        (np.c_[SPREAD, np.ones(200)], {}, "'x2' is constant"),
    ],
)
def test_bad_input_to_copula_entropy_is_named(data, options, message):
    with pytest.raises(sk.DataError, match=message):
        sk.copula_entropy(data, **options)


def test_copula_entropy_estimates_minus_the_mutual_information(random):
    x = random.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 50_000)
    entropy = sk.copula_entropy(x)
    assert entropy == pytest.approx(0.5 * np.log(1 - 0.8**2), abs=0.02)
    assert sk.copula_entropy(np.exp(x)) == entropy
    rounded = [sk.copula_entropy(x.round(1), seed=seed) for seed in (0, 0, 1)]
    assert rounded[0] == rounded[1] != rounded[2]
    assert rounded[0] == pytest.approx(entropy, abs=0.02)
