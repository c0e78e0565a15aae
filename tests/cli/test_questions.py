import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import skewkit as sk
from skewkit.cli.main import app

WAITING = sk.datasets.faithful()["waiting"].astype(float).mask(np.arange(272) == 3)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"who": "=me", "waiting": WAITING}).to_csv("data.csv", index=False)
    return lambda words: CliRunner().invoke(app, words.split(), catch_exceptions=False)


def test_fit_answers_in_json_and_writes_labels(run):
    options = "--exceed 90 --quantile 0.5,0.9 --goodness --labels rows.csv --save fit.json --json"
    printed = json.loads(run(f"fit data.csv --family t --components 2 {options}").stdout)
    fit = sk.load("fit.json")
    assert printed["loglik"] == fit.loglik
    assert printed["exceedance"] == fit.exceedance(90).to_dict()
    assert printed["quantile"] == fit.quantile([0.5, 0.9]).to_dict()
    assert printed["goodness_of_fit"] == fit.goodness_of_fit().to_dict()
    rows = pd.read_csv("rows.csv")
    assert (rows["label"].fillna(-1) == fit.predict()).all()
    assert (rows["who"][0], rows["label"].isna().sum()) == ("'=me", 1)


def test_compare_prints_each_models_answer(run):
    text = run("compare data.csv --families normal --exceed 90 --level 0.9 --interval delta").stdout
    for words in "P(waiting > 90)", "average", "normal x2", "90% limits by the delta method":
        assert words in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--exceed high", "--exceed takes numbers"),
        ("--quantile 99", "between 0 and 1"),
        ("--level 95", "level must be"),
        ("--labels data.csv", "is an input"),
    ],
)
def test_bad_questions(run, options, message):
    result = run(f"fit data.csv {options}")
    assert (result.exit_code, message in result.stderr) == (2, True)
