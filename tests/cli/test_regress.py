import json

import pytest
from typer.testing import CliRunner

import skewkit as sk
from skewkit.cli.main import app

TABLE, FORMULA = sk.datasets.faithful(), "waiting ~ eruptions"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("data.csv", index=False)
    return lambda words: CliRunner().invoke(
        app, ["regress", "data.csv", FORMULA, *words.split()], catch_exceptions=False
    )


def test_priors_reach_the_fit_and_the_fit_is_saved(run):
    words = "--priors inla --prior eruptions=10,0.5 --prior precision=pc.prec,30,0.01"
    printed = json.loads(run(f"{words} --json --save fit.json").stdout)
    priors = sk.Priors(
        ("pc.prec", 30, 0.01), coefficients={"eruptions": (10, 0.5)}, defaults="inla"
    )
    fit = sk.regress(FORMULA, TABLE, priors=priors)
    assert printed == fit.to_dict()
    assert (sk.load("fit.json").predict(TABLE).mean() == fit.predict(TABLE).mean()).all()


def test_maximum_likelihood(run):
    printed = json.loads(run("--family t --fixed df=4 --json").stdout)
    assert printed["loglik"] == sk.regress(FORMULA, TABLE, "t", fixed={"df": 4}).loglik


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--prior 1,2", "NAME=VALUES"),
        ("--prior eruptions=a,2", "needs a number"),
        ("--columns waiting", "no column 'eruptions'"),
    ],
)
def test_bad_options(run, words, message):
    result = run(words)
    assert (result.exit_code, message in result.stderr) == (2, True)
