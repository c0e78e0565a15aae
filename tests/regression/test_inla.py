"""pyINLA's call."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import skewkit as sk
from skewkit.inla import pyinla

DATA = Path(__file__).parent / "data"
REFERENCE = json.loads((DATA / "quadrature.json").read_text())
MODEL = {"response": "y", "fixed": ["1", "x"]}
PC_PRIOR = {"family": {"hyper": [{"id": "prec", "prior": "pc.prec", "param": [3, 0.01]}]}}


@pytest.fixture(scope="module")
def table():
    return pd.read_csv(DATA / "sn_regression.csv")


@pytest.mark.parametrize(
    ("case", "control"), [("example_pcprec", PC_PRIOR), ("example_default", {})]
)
def test_the_published_programs(table, case, control):
    control = {**control, "compute": {"dic": True, "cpo": True, "mlik": True}}
    result, known = pyinla(model=MODEL, family="sn", data=table, control=control), REFERENCE[case]
    columns = ["mean", "sd", "0.025quant", "0.5quant", "0.975quant", "mode"]
    assert list(result.summary_fixed) == list(result.summary_hyperpar) == columns
    for found, name in [
        (result.summary_fixed.loc["(Intercept)"], "Intercept"),
        (result.summary_hyperpar.loc["precision for skew-normal observations"], "precision"),
        (result.summary_hyperpar.loc["Skewness for skew-normal observations"], "skewness"),
    ]:
        assert found["mean"] == pytest.approx(known["summaries"][name][0], abs=found["sd"] / 500)
    for found, name in [
        (result.dic["dic"], "dic_inla"),
        (result.dic["p.eff"], "p_d_inla"),
        (result.dic["mean.deviance"], "mean_deviance"),
        (result.waic["waic"], "waic"),
        (np.log(result.cpo["cpo"]).sum(), "sum_log_cpo"),
        (result.mlik.loc["log marginal-likelihood (integration)"].item(), "log_mlik"),
    ]:
        assert found == pytest.approx(known["criteria"][name], abs=0.01)
    assert "(Intercept)" in str(result)
    assert list(result.marginals_fixed["x"]) == ["x", "y"]


def test_options_translate(table):
    data = table.rename(columns={"x": "a+b"}).assign(y=table.y.mask(table.index.isin([0, 5])))
    scale, fixed = np.arange(1.0, 301), {"prec": {"a+b": 400}, "mean": 2, "prec.intercept": 0.25}
    result = pyinla({"response": "y", "fixed": ["a+b"]}, "gaussian", data, {"fixed": fixed}, scale)
    priors = {"defaults": "inla", "coefficients": {"Intercept": (0, 2), "a+b": (2, 0.05)}}
    direct = sk.regress("y ~ `a+b`", data, "normal", priors=priors, precision_weights=scale)
    assert np.allclose(result.summary_fixed, direct.summary_fixed, rtol=1e-9)
    assert np.flatnonzero(np.isnan(result.cpo["pit"])).tolist() == [0, 5]
    assert list(pyinla({**MODEL, "fixed": ["-1", "x"]}, "sn", table).summary_fixed.index) == ["x"]


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"Ntrials": 3}, "Ntrials"),
        ({"family": "poisson"}, "poisson"),
        ({"model": {**MODEL, "random": []}}, "random"),
        ({"control": {"inla": {}}}, "inla"),
        ({"control": {"compute": {"config": True}}}, "config"),
        ({"control": {"family": {"link": "log"}}}, "link"),
        ({"control": {"family": {"hyper": [{"id": "prec", "fixed": True}]}}}, "fixed"),
        ({"control": {"family": {"hyper": [{"id": "skew", "prior": "normal"}]}}}, "normal"),
        ({"control": {"fixed": {"prec": -1}}}, "prec"),
    ],
)
def test_an_unsupported_option_is_named(table, options, name):
    with pytest.raises(sk.DataError, match=name):
        pyinla(**{"model": MODEL, "family": "sn", "data": table} | options)
