"""Dask collections and joblib's Dask backend, on a cluster of two processes on loopback."""

import json
import os
import signal

import joblib
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import skewkit as sk
from skewkit.cli.main import app
from skewkit.core.cluster import spread
from skewkit.core.plain import from_plain, to_plain
from skewkit.fitting.partitioned import fitter, partitions

da, dd, distributed = map(pytest.importorskip, ["dask.array", "dask.dataframe", "distributed"])

TWO = sk.Mixture(
    [sk.SkewT(loc=20, scale=3, shape=2, df=8), sk.SkewT(loc=30, scale=6, shape=5, df=8)], [0.4, 0.6]
)
VALUES = TWO.rvs(60_000, 0)


@pytest.fixture(autouse=True)
def small_memory(monkeypatch):
    """Little is gathered, and the summary is far from all the rows."""
    monkeypatch.setattr(fitter, "MOST_GATHERED", 5000)
    monkeypatch.setattr(partitions, "_SUMMARY_ROWS", 2048)


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
    ) as started:
        yield started


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster) as connected:
        connected.wait_for_workers(2)
        yield connected


def assert_same(found, expected):
    assert (found.status, found.n_obs, found.columns) == (
        expected.status,
        expected.n_obs,
        expected.columns,
    )
    assert found.loglik == pytest.approx(expected.loglik, abs=1e-5)
    assert found.icl == pytest.approx(expected.icl, rel=1e-5)
    apart = (found.params["estimate"] - expected.params["estimate"]) / expected.params["stderr"]
    assert apart.abs().max() < 2e-3
    np.testing.assert_allclose(found.params["stderr"], expected.params["stderr"], rtol=1e-3)


@pytest.mark.parametrize(
    ("family", "options"),
    [
        ("skew-t", {"components": 2}),
        ("skew-normal", {"penalty": True, "information": "empirical"}),
        ("t", {"start": {"df": 3}, "fixed": {"loc": 29}}),
        ("gamma", {}),
        ("scaled-kappa-lognormal", {}),
        ("power-normal", {}),
    ],
)
def test_an_array_gives_the_estimate_in_memory(family, options):
    values = np.sort(abs(VALUES))  # No partition is like the whole.
    found = sk.fit(da.from_array(values, 7000), family, **options)
    assert found.observations.summarised
    assert_same(found, sk.fit(values, family, **options))


def test_parquet_with_weights_gaps_and_an_empty_file(tmp_path):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"a": VALUES, "b": 1e6 * (VALUES + rng.normal(0, 4, len(VALUES)))})
    frame["count"] = rng.integers(0, 4, len(frame))
    frame.loc[:9999, "a"] = np.nan
    for index, rows in enumerate([*np.array_split(frame.index, 6), []]):
        frame.loc[rows].to_parquet(tmp_path / f"{index}.parquet")
    stored = dd.read_parquet(tmp_path)
    found = sk.fit(stored[["a", "b"]], "skew-t", 2, weights=stored["count"])
    assert_same(found, sk.fit(frame[["a", "b"]], "skew-t", 2, weights=frame["count"]))
    lost = (frame["a"].isna() | (frame["count"] == 0)).sum()
    assert f"Dropped {lost:,} rows of 60,000" in found.notes[0]
    with pytest.raises(sk.DataError, match="only a summary"):
        found.goodness_of_fit()


def test_a_summarised_fit_answers_and_saves():
    found, expected = (sk.fit(x, "skew-t", 2) for x in (da.from_array(VALUES, 9000), VALUES))
    found = from_plain(to_plain(found))
    np.testing.assert_allclose(
        found.quantile(0.99).numbers(), expected.quantile(0.99).numbers(), 1e-3
    )
    assert found.predict([20, 40]).tolist() == [0, 1]
    with pytest.raises(sk.DataError, match="only a summary"):
        found.predict()


def test_comparison_and_piles():
    values = np.append(VALUES, np.zeros(4000))
    families = ["normal", "lognormal", "bimodal-power-normal", "skew-normal"]
    found = sk.compare(da.from_array(values, 9000), families, 1)
    expected = sk.compare(values, ["normal", "skew-normal"], 1)
    assert list(found.fits) == list(expected.fits)
    assert_same(found.best, expected.best)
    assert "tied at 0" in found.notes[-1]
    assert "positive values" in found.table.loc["lognormal", "reason"]
    assert "kink" in found.table.loc["bimodal-power-normal", "reason"]


def test_rounded_values_are_read_once_and_kept_as_counts():
    values, readings = VALUES.round(1), []
    array = da.from_array(values, 10_000).map_blocks(
        lambda x: readings.append(1) or x, meta=values[:0]
    )
    found = sk.fit(array, "bimodal-power-normal")
    assert len(readings) == 6
    assert_same(found, sk.fit(values, "bimodal-power-normal"))


def test_weights_of_an_array_may_be_split_otherwise():
    weights = 1 + np.arange(len(VALUES)) % 3
    found = sk.fit(da.from_array(VALUES, 9000), "t", weights=da.from_array(weights, 7000))
    assert_same(found, sk.fit(VALUES, "t", weights=weights))


def test_small_data_is_gathered():
    table = np.column_stack([VALUES[:500], VALUES[500:1000]])
    found = sk.fit(da.from_array(table, (100, 1)), "skew-normal")
    assert found.loglik == sk.fit(table, "skew-normal").loglik
    assert len(found.predict()) == 500


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.append(VALUES, np.inf), "In partition 6, column 'x' is infinite in row 1"),
        (np.full(20_000, 3.0), "constant"),
        (np.full(20_000, np.nan), "no complete rows"),
        (np.column_stack([VALUES, 2 * VALUES]), "collinear"),
        (np.full(20_000, "a"), "not numeric"),
        (np.resize([pd.Interval(0, 1), 2.0, 3.0], 6000), "censored values"),
    ],
)
def test_bad_partitions(values, message):
    with pytest.raises(sk.DataError, match=message):
        sk.fit(da.from_array(values, 10_000), "normal")


def test_a_worker_killed_in_the_middle_of_a_fit(client, tmp_path):
    readings, tester = tmp_path / "readings", os.getpid()

    def read(block):
        with readings.open("a") as log:
            log.write(".")
        if readings.stat().st_size > 15 and os.getpid() != tester:  # In the third pass.
            try:
                (tmp_path / "killed").touch(exist_ok=False)
            except FileExistsError:
                return block
            os.kill(os.getpid(), signal.SIGTERM)
        return block

    before = set(client.run(os.getpid).values())
    found = sk.fit(da.from_array(VALUES, 10_000).map_blocks(read, meta=VALUES[:0]), "skew-t", 2)
    client.wait_for_workers(2)
    assert len(before - set(client.run(os.getpid).values())) == 1
    assert_same(found, sk.fit(VALUES, "skew-t", 2))


def test_models_groups_and_replicates_spread(client):
    values = VALUES[:300]
    table = {"x": values, "half": np.arange(300) % 2}
    fit = sk.fit(values, "skew-normal")
    jobs = [
        lambda: sk.compare(values, ["normal", "t", "skew-normal"], (1, 2)).table["loglik"].head(2),
        lambda: [each.p_value for each in sk.check_normality(table, by="half").values()],
        lambda: sk.check_normality(values[:40]).table["p_value"],
        lambda: fit.quantile(0.9, method="bootstrap", replicates=99).numbers(),
        lambda: fit.goodness_of_fit(replicates=19).p_value,
    ]
    for job in jobs:
        expected = job()
        with joblib.parallel_config(backend="dask"), distributed.get_task_stream() as stream:
            np.testing.assert_allclose(job(), expected, rtol=1e-9)
        assert stream.data
    with joblib.parallel_config(backend="dask"):
        assert os.getpid() not in spread(lambda _: os.getpid(), range(4))


def test_the_command_line_takes_a_folder_and_a_scheduler(cluster, tmp_path):
    def run(*words):
        return CliRunner().invoke(app, ["fit", str(tmp_path), *words], catch_exceptions=False)

    assert "holds no Parquet files" in run().stderr
    frame = pd.DataFrame({"zinc": VALUES, "site": "a"})
    dd.from_pandas(frame, npartitions=3).to_parquet(tmp_path)
    expected = sk.fit(frame["zinc"], "skew-t").loglik
    for more in [], ["--scheduler", cluster.scheduler_address]:
        assert json.loads(run("--json", *more).stdout)["loglik"] == pytest.approx(
            expected, abs=1e-5
        )
    assert "is an input" in run("--save", str(tmp_path / "part.1.parquet")).stderr
