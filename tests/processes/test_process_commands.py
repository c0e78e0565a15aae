import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import skewkit as sk
from skewkit.cli.main import app

MODEL = "--kernel exponential --warp kappa"


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch, survey, series):
    monkeypatch.chdir(tmp_path)
    survey.to_csv("survey.csv", index=False)
    months = pd.date_range("2010-01-01", periods=120, freq="MS")
    pd.DataFrame({"flow": series[1], "month": months}).to_csv("flow.csv", index=False)


def run(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


def test_krige_writes_the_librarys_map(mapped):
    line = f"krige survey.csv --columns x,y,zinc {MODEL} --grid 7 --exceed 3 -o map.csv"
    printed = json.loads(run(f"{line} --json --save model.json").stdout)
    assert printed["loglik"] == pytest.approx(mapped.loglik)
    table, law = pd.read_csv("map.csv"), mapped.predict(mapped.grid(7))
    assert table[["x", "y"]].to_numpy() == pytest.approx(mapped.grid(7).to_numpy())
    expected = np.column_stack([law.mean(), *law.interval(0.95), law.sf(3)])
    assert table[["mean", "lower", "upper", "exceedance"]].to_numpy() == pytest.approx(expected)
    assert sk.load("model.json").predict(table).median() == pytest.approx(table["median"])


def test_sites_keep_their_rows_and_columns(survey):
    sites = survey[:3].assign(depth=[1, np.nan, 2], mean=["p", "q", "r"])
    sites.to_csv("sites.csv", index=False)
    line = f"krige survey.csv --coords x,y --columns zinc --covariates depth,soil {MODEL}"
    assert "1 new row with a missing" in run(f"{line} --sites sites.csv -o out.csv").stderr
    table = pd.read_csv("out.csv")
    assert table["input_mean"].tolist() == ["p", "q", "r"]
    assert table["median"].isna().tolist() == [False, True, False]


def test_forecast_continues_the_months():
    printed = json.loads(run("forecast flow.csv --steps 2 --json").stdout)
    assert [row["month"] for row in printed["predictions"]] == ["2020-01-01", "2020-02-01"]
    assert printed["params"]["period"]["estimate"] == pytest.approx(365, rel=0.1)
    assert "2 predictions" in run(f"forecast flow.csv --columns flow {MODEL} --steps 2").stdout


def test_printed_times_can_be_told_apart(series):
    pd.DataFrame({"year": 2000 + series[0] / 12, "flow": series[1]}).to_csv("y.csv", index=False)
    assert "2010.0833" in run(f"forecast y.csv {MODEL} --steps 2").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("krige survey.csv", "Name the coordinates"),
        ("krige survey.csv --columns zinc", "--columns takes"),
        ("krige survey.csv --columns x,y,zink", "did you mean 'zinc'"),
        ("krige survey.csv --columns x,y,zinc --covariates depth", "give --sites"),
        ("krige survey.csv --columns x,y,zinc -o survey.csv", "is an input"),
        ("krige survey.csv --columns x,y,zinc --level 95", "level must be"),
        ("forecast survey.csv", "Name the times"),
        ("forecast flow.csv --steps 0", "--steps must be"),
    ],
)
def test_bad_commands(line, message):
    result = run(line)
    assert result.exit_code == 2
    assert message in result.stderr
