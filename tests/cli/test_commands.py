import json
import subprocess
import sys
from importlib.resources import files

import pytest
from typer.testing import CliRunner

import skewkit as sk
from skewkit.cli.main import app

FAITHFUL = str(files("skewkit.io") / "data" / "faithful.csv")
IRIS = str(files("skewkit.io") / "data" / "iris.csv")


def run(*words, **options):
    return CliRunner().invoke(app, words, catch_exceptions=False, **options)


def as_json(*words, **options):
    return json.loads(run(*words, "--json", **options).stdout, parse_constant=pytest.fail)


def test_fit_gives_the_librarys_answer():
    printed = as_json("fit", FAITHFUL, "--family", "skew-t", "--components", "2", "--fixed", "df=5")
    fit = sk.fit(sk.datasets.faithful(), "skew-t", 2, fixed={"df": 5})
    assert printed == fit.to_dict()
    for name in "loglik", "n_params", "n_obs", "aic", "bic", "edc", "icl", "status":
        assert printed[name] == getattr(fit, name)
    assert printed["params"]["df"] == {"estimate": 5, "stderr": None, "lower": None, "upper": None}


def test_compare_with_weights_from_standard_input():
    counts = sk.datasets.faithful()["waiting"].value_counts().reset_index()
    options = "--families", "normal,t", "--components", "1,2", "--criterion", "aic"
    weighted = as_json(
        "compare", "-", "--weights", "count", *options, input=counts.to_csv(index=False)
    )
    plain = as_json("compare", FAITHFUL, "--columns", "waiting", *options)
    assert next(iter(plain["table"])) == "normal x2"
    assert weighted["best"]["aic"] == pytest.approx(plain["best"]["aic"])
    assert plain["fits"]["t"]["params"]["df"]["estimate"] == "inf"


def test_base_and_skewing_laws():
    family, columns = "skew-bimodal-power-normal", ["sepal_length", "sepal_width"]
    options = "--columns", ",".join(columns), "--base", "t,normal", "--skewing", "logistic"
    fit = sk.fit(sk.datasets.iris()[columns], family, base=["t", "normal"], skewing="logistic")
    assert as_json("fit", IRIS, "--family", family, *options) == fit.to_dict()
    assert as_json("compare", IRIS, "--families", family, *options)["best"] == fit.to_dict()
    refused = run("compare", IRIS, "--families", "normal,t", "--base", "laplace")
    assert refused.exit_code == 2
    assert "not to normal and t" in refused.stderr


def test_a_mixture_is_called_by_its_public_name():
    printed = as_json("fit", FAITHFUL, "--family", "normal", "--components", "2")
    assert printed["dist"]["type"] == "Mixture"


def test_normality_by_group():
    printed = as_json("normality", IRIS, "--by", "species", "--replicates", "0")
    statistic = printed["results"]["setosa"]["table"]["doornik-hansen"]["statistic"]
    assert statistic == pytest.approx(24.41449, abs=1e-5)


def test_analyze_says_which_won(data_folder):
    done = run("analyze", str(data_folder / "bmi.csv"), "--no-html")
    assert "The best model by BIC is a mixture of 2 skew-slash" in " ".join(done.stdout.split())
    assert "Note:" not in done.stdout


def test_notes_go_to_standard_error_and_names_stay_text(tmp_path):
    path = tmp_path / "odd.csv"
    path.write_text('"[red]a, b\x1b[2J",label\n' + "".join(f"{k * k},x\n" for k in range(20)))
    done = run("fit", str(path), "--family", "normal")
    assert "[red]a, b\\x1b[2J: a single normal" in done.stdout
    assert "Note: Left out 'label' (text).\n" in done.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["fit", "absent.csv"], "absent.csv"),
        (["fit", IRIS, "--family", "skewt"], "did you mean 'skew-t'"),
        (["fit", IRIS, "--columns", "species"], "'species' is not numeric"),
        (["fit", IRIS, "--fixed", "df"], "NAME=NUMBER"),
        (["fit", IRIS, "--fixed", "df=4,shape=nan"], "not 'shape=nan'"),
        (["compare", IRIS, "--starts", "0"], "starts must be"),
        (["fit", IRIS, "--weights", "w"], "no column 'w'"),
        (["compare", IRIS, "--components", "two"], "whole numbers"),
        (["analyze", IRIS, "--columns", "sepal_lenght"], "did you mean 'sepal_length'"),
        (["analyze", IRIS, "--by", "kind"], "no column 'kind'"),
    ],
)
def test_bad_input_exits_with_one_sentence(words, cause):
    done = run(*words)
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


def test_importing_loads_nothing_heavy():
    code = "import sys, skewkit.cli.main; print({'numpy', 'pandas', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_every_public_name_resolves():
    assert all(getattr(sk, name) for name in sk.__all__)
    assert {"fit", "SkewT", "Mixture", "datasets"} < set(dir(sk))
