"""A saved model gives the same answers when loaded, in this release and every later one."""

import json
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import skewkit as sk
from skewkit.cli.main import app

#: Files as format version 1 wrote them, with their answers. They are never written again.
VERSION_1 = Path(__file__).parent / "version-1"

NEW = pd.DataFrame({"u": [1.0, 4.0], "v": [2.0, 7.0], "soil": ["clay", "sand"], "y": [3.0, 9.0]})


def table():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.uniform(0, 9, (40, 2)), columns=["u", "v"])
    rows["soil"] = rng.choice(["clay", "sand"], 40)
    rows["y"] = np.exp(1 + np.sin(rows.u / 2) + rng.gamma(3, 0.15, 40))
    rows["limited"] = sk.Censored(np.where(rows.y < 3, -np.inf, rows.y), rows.y.clip(3)).to_series()
    rows["day"] = pd.Timestamp(2020, 1, 1) + pd.to_timedelta(rows.u.rank(), "D")
    return rows


def spread(law):
    return [*law.median(), *law.sf(5.0)]


KINDS = {
    "distribution": (
        lambda _: sk.Mixture([sk.SkewT(shape=2, df=np.inf), sk.Gamma(shape=3)], [0.4, 0.6]),
        lambda law: law.logpdf([0.5, 4]),
    ),
    "fit": (
        lambda rows: sk.fit(rows[["u", "y"]], "skew-normal", 2),
        lambda fit: [*fit.predict_proba(NEW)[:, 0], fit.bic, *fit.dist.logpdf([[1, 3], [4, 9]])],
    ),
    "comparison": (
        lambda rows: sk.compare(rows["limited"], ["t", "scaled-kappa-lognormal", "weibull"], [1]),
        lambda ranked: [*ranked.table["bic"], ranked.best.dist.sf(12)],
    ),
    "bayesian-regression": (
        lambda rows: sk.regress("log(y) ~ poly(u, 2) + soil", rows),
        lambda fit: [*spread(fit.predict(NEW)), fit.waic, *fit.summary_fixed["sd"]],
    ),
    "ml-regression": (
        lambda rows: sk.regress("limited ~ center(u) * soil", rows, "skew-t"),
        lambda fit: [*spread(fit.predict(NEW)), fit.aic],
    ),
    "map": (
        lambda rows: sk.fit_process(rows[["u", "v"]], rows.y, covariates=rows[["soil"]]),
        lambda process: [*spread(process.predict(NEW)), process.bic],
    ),
    "forecast": (
        lambda rows: sk.fit_process(rows.day, rows.y, kernel="oscillator", warp="kappa"),
        lambda process: spread(process.forecast(2)),
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_loaded_model_is_identical(kind, tmp_path):
    make, ask = KINDS[kind]
    sk.save(model := make(table()), tmp_path / "model.json")
    json.loads((tmp_path / "model.json").read_text(), parse_constant=pytest.fail)
    loaded = sk.load(tmp_path / "model.json")
    assert list(ask(loaded)) == list(ask(model))
    assert (type(loaded), repr(loaded)) == (type(model), repr(model))


@pytest.mark.parametrize("kind", KINDS)
def test_version_1_still_opens(kind):
    expected = json.loads((VERSION_1 / "answers.json").read_text())[kind]
    found = KINDS[kind][1](sk.load(VERSION_1 / f"{kind}.json"))
    assert list(found) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("kind", ["comparison", "ml-regression", "map"])
def test_loading_needs_no_other_import(kind):
    code = "import sys, skewkit; skewkit.load(sys.argv[1])"
    subprocess.run([sys.executable, "-c", code, VERSION_1 / f"{kind}.json"], check=True)


def test_a_comparison_holds_its_data_once(tmp_path):
    values = sk.SkewT(shape=2, df=5).rvs(500, 0)
    sk.save(sk.compare(values, ["normal", "t", "skew-t"], [1]), tmp_path / "model.json")
    assert (tmp_path / "model.json").read_text().count(repr(values[7].item())) == 1


def rewritten(tmp_path, old, new, resealed):
    text = (VERSION_1 / "ml-regression.json").read_text()
    assert old in text
    saved = json.loads(text.replace(old, new))
    if resealed:
        content = {k: saved[k] for k in ("kind", "model", "arrays")}
        saved["checksum"] = sha256(json.dumps(content, separators=(",", ":")).encode()).hexdigest()
    (tmp_path / "model.json").write_text(json.dumps(saved, indent=1))
    return tmp_path / "model.json"


@pytest.mark.parametrize(
    ("old", "new", "resealed", "cause"),
    [
        ('"version":1', '"version":2', False, "newer skewkit"),
        ('"skewkit model"', '"table"', False, "not a model that skewkit saved"),
        ('"clay"', '"silt"', False, "changed since it was saved"),
        ('"Design"', '"Popen"', True, "unknown kind of object"),
        ('"levels"', '"level"', True, "is damaged"),
        ('"float64"', '"object"', True, "is damaged"),
    ],
)
def test_a_changed_file_is_refused(tmp_path, old, new, resealed, cause):
    with pytest.raises(sk.DataError, match=cause):
        sk.load(rewritten(tmp_path, old, new, resealed))


def test_a_formula_runs_no_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert sk.load(rewritten(tmp_path, "center(u)", "center(u)", False)).status
    with pytest.raises(sk.DataError):
        sk.load(rewritten(tmp_path, "~ center(u)", "~ I(open('ran', 'w').write('') + u)", True))
    assert not (tmp_path / "ran").exists()


def test_a_cut_file_is_refused(tmp_path):
    whole = (VERSION_1 / "fit.json").read_bytes()
    for length in 0, 1, 100, len(whole) - 1:
        (tmp_path / "model.json").write_bytes(whole[:length])
        with pytest.raises(sk.DataError, match="damaged"):
            sk.load(tmp_path / "model.json")


def test_an_interrupted_save_loses_nothing(tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    sk.save(sk.Normal(loc=1), tmp_path / "model.json")
    monkeypatch.setattr("os.fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        sk.save(sk.Normal(loc=2), tmp_path / "model.json")
    with pytest.raises(sk.DataError, match="not a list"):
        sk.save([1], tmp_path / "model.json")
    assert [sk.load(path).loc for path in tmp_path.iterdir()] == [1]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table().drop(columns="limited").to_csv("rows.csv", index=False)
    Path("new.csv").write_text("name,u,v,soil,y\n=a,1,2,clay,3\nb,,3,sand,\nc,4,7,sand,9\n")
    return lambda *words: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


@pytest.mark.parametrize(
    "words",
    [
        ["regress", "rows.csv", "log(y) ~ u + soil"],
        ["regress", "rows.csv", "y ~ u", "--family", "t"],
        ["krige", "rows.csv", "--columns", "u,v,y", "--grid", "3"],
    ],
)
def test_save_and_predict(run, words):
    assert run(*words, "--save", "model.json").exit_code == 0
    done = run(
        "predict", "model.json", "new.csv", "--exceed", 5, "-o", "out.csv", "--plot", "a.png"
    )
    assert "No prediction for 1 new row" in done.stderr
    written, law = pd.read_csv("out.csv"), sk.load("model.json").predict(NEW)
    assert list(written["name"]) == ["'=a", "b", "c"]
    assert [*written["median"].dropna(), *written["exceedance"].dropna()] == pytest.approx(
        spread(law)
    )
    rows = json.loads(run("predict", "model.json", "new.csv", "--json").stdout)["predictions"]
    assert [row["mean"] is None for row in rows] == [False, True, False]
    for taken in "model.json", "new.csv":
        assert "is an input" in run("predict", "model.json", "new.csv", "-o", taken).stderr


def test_new_rows_are_weighted_by_the_fits_own_column(run):
    run("regress", "rows.csv", "y ~ u", "--precision-weights", "v", "--save", "model.json")
    rows = json.loads(run("predict", "model.json", "new.csv", "--json").stdout)["predictions"]
    expected = sk.load("model.json").predict(NEW, precision_weights=NEW.v).std()
    assert [row["sd"] for row in rows[::2]] == pytest.approx(expected)


def test_other_models_predict_too(run):
    def column(model, name, *more):
        printed = json.loads(run("predict", model, "new.csv", "--json", *more).stdout)
        return [row[name] for row in printed["predictions"]][::2]

    assert column(VERSION_1 / "fit.json", "label") == list(
        sk.load(VERSION_1 / "fit.json").predict(NEW)
    )
    law = sk.load(VERSION_1 / "distribution.json")
    assert column(VERSION_1 / "distribution.json", "sf", "--columns", "y") == list(law.sf(NEW.y))
    assert min(column(VERSION_1 / "comparison.json", "tail_probability", "--columns", "y")) > 0
    sk.save(joint := sk.regress("y + v ~ u", table(), "normal"), "joint.json")
    assert column("joint.json", "mean[v]") == pytest.approx(joint.predict(NEW).mean()[:, 1])
    assert run("predict", VERSION_1 / "fit.json", "new.csv", "--exceed", 1).exit_code == 2
