"""Agreement with maxima found independently, and with R's sn."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import skewkit as sk

REFERENCE = json.loads((Path(__file__).parent / "reference.json").read_text())


def case_name(case):
    return "-".join([case["family"], *case["columns"]])


def variations(frame):
    """Ten seeds, each with its own order of rows; and what each does to the log-likelihood."""
    for seed in range(10):
        factor = (1.0, 1e-9, 1e9)[seed % 3]
        changed = frame.sample(frac=1, random_state=seed)
        changed[frame.columns[-1]] = changed[frame.columns[-1]] * factor
        yield seed, changed, len(frame) * np.log(factor)


@pytest.mark.parametrize("family", REFERENCE["bmi"])
@pytest.mark.parametrize("information", ["observed", "empirical"])
def test_bmi(external, family, information):
    expected = REFERENCE["bmi"][family]
    fit = sk.fit(external("bmi"), family, 2, information=information)
    assert (fit.status, fit.n_params, fit.notes) == ("converged", expected["n_params"], ())
    for name in "loglik", "aic", "bic", "edc":
        assert getattr(fit, name) == pytest.approx(expected[name], abs=1e-6)
    assert fit.icl == pytest.approx(expected["icl"], abs=0.01)
    params = fit.params.drop("weights[1]")
    assert params["estimate"].to_dict() == pytest.approx(expected["estimate"], rel=1e-4)
    assert params["stderr"].to_dict() == pytest.approx(expected[information], rel=1e-3)


@pytest.mark.parametrize("family", REFERENCE["bmi"])
def test_bmi_for_any_seed_order_and_units(external, family):
    expected = REFERENCE["bmi"][family]
    for seed, data, jacobian in variations(external("bmi")):
        fit = sk.fit(data, family, 2, seed=seed)
        assert fit.loglik + jacobian == pytest.approx(expected["loglik"], abs=1e-6)
        stderr = fit.params.loc["loc[1]", "stderr"] / np.exp(jacobian / len(data))
        assert stderr == pytest.approx(expected["observed"]["loc[1]"], rel=1e-3)


@pytest.mark.parametrize("case", REFERENCE["mixtures"], ids=case_name)
def test_multivariate_mixtures_for_any_seed_order_and_units(external, case):
    frame = sk.datasets.faithful() if case["data"] == "faithful" else external(case["data"])
    found = [
        sk.fit(data, case["family"], 2, seed=seed).loglik + jacobian
        for seed, data, jacobian in variations(frame[case["columns"]])
    ]
    assert min(found) > case["loglik"] - 1e-6
    assert np.ptp(found) < 1e-4


def test_iris_sepals_pass_the_maximum_at_which_sn_stops():
    for seed, data, jacobian in variations(sk.datasets.iris().iloc[:, :2]):
        fit = sk.fit(data, "skew-normal", seed=seed)
        assert fit.loglik + jacobian == pytest.approx(-264.4890685, abs=1e-6)
        assert fit.dist.shape == pytest.approx([-1.452408, 2.48422], abs=1e-3)


@pytest.mark.parametrize("case", REFERENCE["sn"], ids=case_name)
def test_sn_on_ais(external, case):
    fit = sk.fit(external("ais")[case["columns"]], case["family"])
    assert fit.loglik == pytest.approx(case["loglik"], abs=1e-6)
    assert list(fit.params["estimate"]) == pytest.approx(case["estimate"], rel=1e-3)
    if (case["columns"], case["family"]) != (["Fe"], "skew-t"):  # See the next test.
        assert list(fit.params["stderr"]) == pytest.approx(case["stderr"], rel=0.01)


@pytest.mark.parametrize(("name", "column"), [("ais", "Fe"), ("frontier", "frontier")])
def test_skew_t_standard_errors_where_sn_is_off(external, name, column):
    """For df, sn gives 4.348 and 6.717. The Hessian of scipy's t functions gives ours."""
    data = external(name)[column].to_numpy()
    fit = sk.fit(data, "skew-t")

    def objective(at):
        loc, scale, shape, df = at
        z = (data - loc) / scale
        tilt = stats.t.logcdf(shape * z * np.sqrt((df + 1) / (df + z * z)), df + 1)
        e1, e2 = (df + 2) * (df + 3) / (df + 1) ** 2 / 3, 0.2854166 * (1 + 4 / (df + 0.57721))
        penalty = np.log1p(e2 / e1 * shape**2) / (4 * e2) * (fit.status == "penalized")
        return (stats.t.logpdf(data, df, loc, scale) + tilt).sum() - penalty

    at, steps = fit.params["estimate"].to_numpy(), fit.params["stderr"].to_numpy() * 1e-3
    moves = np.diag(steps)
    hessian = [
        [
            sum(s * t * objective(at + s * a + t * b) for s in (1, -1) for t in (1, -1))
            for a in moves
        ]
        for b in moves
    ] / np.outer(2 * steps, 2 * steps)
    np.testing.assert_allclose(
        fit.params["stderr"], np.linalg.inv(-hessian).diagonal() ** 0.5, 1e-3
    )


@pytest.mark.parametrize(
    ("family", "loglik", "estimate"),
    [
        ("skew-normal", -49.8733966, [-0.03360765, 1.16541644, 6.25557967]),
        ("skew-t", -49.9854857, [-0.04348527, 1.03507665, 7.19579438, 6.85028654]),
    ],
)
def test_frontier_is_penalized_as_in_sn(external, family, loglik, estimate):
    for seed, data, jacobian in variations(external("frontier")):
        fit = sk.fit(data, family, seed=seed)
        assert fit.status == "penalized"
        assert fit.loglik + jacobian == pytest.approx(loglik, abs=1e-4)
    assert list(fit.params["estimate"]) == pytest.approx(estimate, rel=1e-4)


def test_frontier_standard_errors_and_supremum(external):
    stderr = sk.fit(external("frontier"), "skew-normal").params["stderr"]
    assert list(stderr) == pytest.approx([0.10003787, 0.13732416, 4.30844718], rel=1e-3)
    for family in "skew-normal", "skew-t":
        raw = sk.fit(external("frontier"), family, penalty=False)
        assert (raw.status, raw.loglik) == ("boundary", pytest.approx(-47.0369039, abs=1e-5))
        assert "infinite skewness" in raw.notes[0]


@pytest.mark.parametrize(
    ("family", "sn", "supremum"),
    [("skew-normal", -2842.9706, -2841.2282), ("skew-t", -2843.6978, -2836.1216)],
)
def test_four_ais_columns_whose_skewness_runs_away(external, family, sn, supremum):
    data = external("ais")[["BMI", "LBM", "Ht", "Fe"]]
    assert sk.fit(data, family).status == "penalized"
    raw = sk.fit(data, family, penalty=False)
    assert raw.status == "boundary"
    assert raw.loglik > max(sn, supremum - 1e-3)


def test_exponential_quantiles():
    data = stats.expon.ppf((np.arange(50) + 0.5) / 50)
    assert sk.fit(data, "skew-normal").dist.shape == pytest.approx(16.97, abs=0.005)
    assert sk.fit(data, "skew-normal", penalty=False).loglik == pytest.approx(-52.2783, abs=1e-4)
