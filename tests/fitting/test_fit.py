"""What every fit promises."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import optimize, stats

import skewkit as sk
from skewkit.core.plain import from_plain, to_plain
from skewkit.fitting.families.scale_mixture.layout import FAMILIES

TWO = sk.Mixture(
    [sk.SkewT(loc=0, scale=1, shape=3, df=4), sk.SkewT(loc=9, scale=2, shape=-2, df=4)], [0.4, 0.6]
)
COLUMN = TWO.rvs(400, random_state=1)
PAIR = pd.DataFrame({"a": COLUMN, "b": np.random.default_rng(2).standard_t(4, 400) + COLUMN / 3})


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("data", [COLUMN, PAIR], ids=["column", "pair"])
def test_loglik_and_labels_are_those_of_the_returned_law(family, data):
    fit = sk.fit(data, family, 2)
    assert fit.status == "converged"
    assert fit.loglik == pytest.approx(fit.dist.logpdf(np.asarray(data)).sum(), abs=1e-8)
    joint = (
        np.array([part.pdf(np.asarray(data)) for part in fit.dist.components]).T * fit.dist.weights
    )
    np.testing.assert_allclose(fit.predict_proba(), joint / joint.sum(axis=1)[:, None], atol=1e-12)
    assert (fit.predict(data) == joint.argmax(axis=1)).all()
    assert fit.icl == pytest.approx(
        -2 * np.log(joint.max(axis=1)).sum() + fit.n_params * np.log(400)
    )
    assert np.ravel(fit.dist.components[0].loc)[0] < np.ravel(fit.dist.components[1].loc)[0]
    table = fit.params
    assert ((table["lower"] < table["estimate"]) & (table["estimate"] < table["upper"])).all()


@pytest.mark.parametrize("family", FAMILIES)
def test_another_optimiser_cannot_improve_a_converged_fit(family):
    data = sk.SkewT(shape=2, df=3).rvs(300, random_state=3)
    fit = sk.fit(data, family)
    law, names = type(fit.dist), list(fit.params.index)
    assert (fit.status, names) == ("converged", list(fit.dist.state()))

    def cost(values):
        return -law(**dict(zip(names, values, strict=True))).logpdf(data).sum()

    other = optimize.minimize(cost, fit.params["estimate"], method="Nelder-Mead", tol=1e-9)
    assert -other.fun < fit.loglik + 1e-6


def test_normal_has_its_closed_form():
    fit = sk.fit(PAIR, "normal")
    np.testing.assert_allclose(fit.dist.loc, PAIR.mean())
    np.testing.assert_allclose(fit.dist.scatter, PAIR.cov(ddof=0), rtol=1e-7)
    assert fit.params.loc["loc[b]", "stderr"] == pytest.approx(PAIR["b"].std(ddof=0) / 20, rel=1e-6)


@pytest.mark.parametrize("rows", [3000, 40_000])
def test_summaries_lead_to_the_maximum_of_the_whole_sample(rows):
    data = TWO.rvs(rows, random_state=4)
    assert sk.fit(data, "skew-t", 2).loglik == pytest.approx(
        sk.fit(data, "skew-t", 2, start=TWO).loglik, abs=1e-6
    )
    law = sk.MultivariateSkewNormal(loc=[0, 0, 0], scatter=np.eye(3) + 0.5, shape=[3, -2, 1])
    data = law.rvs(rows, random_state=5)
    assert sk.fit(data, "skew-normal").loglik == pytest.approx(
        sk.fit(data, "skew-normal", start=law).loglik, abs=1e-6
    )


@pytest.mark.parametrize("data", [COLUMN, PAIR.to_numpy()], ids=["column", "pair"])
def test_weights_are_repeated_rows(data):
    counts = np.random.default_rng(6).integers(0, 4, 400)
    weighted = sk.fit(data, "skew-t", 2, weights=counts)
    repeated = sk.fit(data.repeat(counts, axis=0), "skew-t", 2)
    assert (weighted.n_obs, weighted.bic) == (counts.sum(), pytest.approx(repeated.bic))
    pd.testing.assert_frame_equal(weighted.params, repeated.params)


@pytest.mark.parametrize(
    ("factor", "shift"), [(1e-8, 0), (1e8, 0), (1, 1e8), (1e-140, 0), (1e140, 0)]
)
def test_units_do_not_matter(factor, shift):
    base = sk.fit(PAIR, "skew-t", 2)
    fit = sk.fit(PAIR.assign(b=PAIR["b"] * factor + shift), "skew-t", 2)
    assert fit.loglik + 400 * np.log(factor) == pytest.approx(base.loglik, abs=1e-4)
    for row, unit in (
        ("shape[0][b]", 1),
        ("df", 1),
        ("loc[1][b]", factor),
        ("scatter[0][a, b]", factor),
    ):
        assert fit.params.loc[row, "stderr"] / unit == pytest.approx(
            base.params.loc[row, "stderr"], rel=1e-4
        )


def test_number_types_and_row_order_change_nothing():
    whole = np.round(COLUMN * 100).astype(int)
    forms = (
        whole,
        whole.astype("float32"),
        whole.tolist(),
        pd.Series(whole),
        pl.Series(whole),
        whole[::-1],
    )
    assert len({sk.fit(form, "skew-t", 2).dist for form in forms}) == 1


def test_a_rerun_is_identical_and_global_random_state_is_untouched():
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    assert to_plain(sk.fit(PAIR, "skew-normal", 2)) == to_plain(sk.fit(PAIR, "skew-normal", 2))
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002


def test_threads_do_not_change_the_result(monkeypatch):
    data = "sk.SkewT(shape=3, df=5).rvs(50_000, 1)"
    code = f"import skewkit as sk; print(sk.fit({data}, 'skew-t').to_dict())"
    printed = set()
    for threads in "13":
        monkeypatch.setenv("SKEWKIT_THREADS", threads)
        printed.add(subprocess.check_output([sys.executable, "-c", code]))
    assert len(printed) == 1


def test_a_fit_is_immutable_and_survives_pickle_and_plain_data():
    fit = sk.fit(PAIR, "skew-t", 2)
    with pytest.raises(AttributeError):
        fit.loglik = 0
    table = fit.params
    table.iloc[0, 0] = -1
    assert fit.params.iloc[0, 0] > 0
    for copy in pickle.loads(pickle.dumps(fit)), from_plain(to_plain(fit)):
        assert (copy.to_dict(), repr(copy)) == (fit.to_dict(), repr(fit))
        assert (copy.predict() == fit.predict()).all()


def test_labels_keep_the_users_rows_and_match_columns_by_name():
    holed = PAIR.copy()
    holed.loc[[0, 1, 399], "a"] = np.nan
    fit = sk.fit(holed, "t", 2)
    assert fit.n_obs == 397
    assert "3 rows" in fit.notes[0]
    labels = fit.predict(PAIR[["b", "a"]].assign(note="x"))
    labels[[0, 1, 399]] = -1
    assert (fit.predict() == labels).all()
    with pytest.raises(sk.DataError, match="fitted to 'a' and 'b'"):
        fit.predict(PAIR.rename(columns={"b": "c"}))


class TestConstraints:
    def test_fixed_parameters_match_scipy(self):
        data = stats.t.rvs(3, 2, 5, size=300, random_state=7)
        fit = sk.fit(data, "t", fixed={"df": 4})
        assert (fit.dist.df, fit.n_params, fit.status) == (4, 2, "converged")
        assert [fit.dist.loc, fit.dist.scale] == pytest.approx(
            stats.t.fit(data, fdf=4)[1:], rel=1e-3
        )
        assert np.isnan(fit.params.loc["df", "stderr"])

    @pytest.mark.parametrize(
        ("fixed", "nested"), [({"shape": 0}, "t"), ({"df": np.inf}, "skew-normal")]
    )
    def test_fixing_gives_the_nested_family(self, fixed, nested):
        held, plain = sk.fit(PAIR, "skew-t", 2, fixed=fixed), sk.fit(PAIR, nested, 2)
        assert (held.loglik, held.n_params) == (pytest.approx(plain.loglik), plain.n_params)

    def test_fixing_anything_at_its_estimate_keeps_the_maximum(self):
        free = sk.fit(PAIR, "skew-t", 2)
        first, second = free.dist.components
        for fixed, count in [
            ({"weights": free.dist.weights}, 1),
            ({"loc[1][b]": second.loc[1]}, 1),
            ({"shape": [first.shape, [None, None]]}, 2),
            ({"scatter": [first.scatter, second.scatter]}, 6),
            (free.params["estimate"].to_dict(), free.n_params),
        ]:
            held = sk.fit(PAIR, "skew-t", 2, fixed=fixed)
            assert held.loglik == pytest.approx(free.loglik, abs=1e-6)
            assert held.n_params == free.n_params - count

    def test_components_with_their_own_fixed_values_keep_the_users_order(self):
        fit = sk.fit(COLUMN, "normal", 2, fixed={"loc": [8, 1]})
        assert [part.loc for part in fit.dist.components] == [8, 1]

    def test_own_tails_and_common_scale(self):
        shared = sk.fit(PAIR, "t", 2)
        own, common = (
            sk.fit(PAIR, "t", 2, shared_tails=False),
            sk.fit(PAIR, "t", 2, common_scale=True),
        )
        assert common.loglik < shared.loglik < own.loglik
        assert (common.n_params, shared.n_params, own.n_params) == (9, 12, 13)
        assert {"df[0]", "df[1]"} < set(own.params.index)
        assert (common.dist.components[0].scatter == common.dist.components[1].scatter).all()

    def test_a_start_climbs_its_own_hill(self):
        sepals = sk.datasets.iris().iloc[:, :2]
        start = {"loc": [4.9, 3.05], "scatter": [[1.54, -0.04], [-0.04, 0.19]], "shape": [2.5, 0.2]}
        fit = sk.fit(sepals, "skew-normal", start=start)
        assert fit.loglik == pytest.approx(-268.2815, abs=1e-4)
        assert sk.fit(sepals, "skew-normal", start=fit).loglik == pytest.approx(fit.loglik)

    def test_a_partial_or_nested_start(self):
        best = sk.fit(COLUMN, "skew-t", 2).loglik
        for start in {"loc": [9, 0]}, sk.fit(COLUMN, "skew-normal", 2):
            assert sk.fit(COLUMN, "skew-t", 2, start=start).loglik == pytest.approx(best)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([3] * 10, {}, "constant"),
        (PAIR.assign(c=PAIR["a"] - 2 * PAIR["b"]), {}, "'c' is collinear"),
        ([1.0, 2.0, 4.0], {}, "3 observations cannot determine 4"),
        (COLUMN[:9], {"components": 2}, "cannot support 2 components"),
        (COLUMN, {"family": "skewt"}, "did you mean 'skew-t'"),
        (COLUMN, {"components": 0}, "components must be"),
        (COLUMN, {"components": 2.5}, "components must be"),
        (COLUMN, {"weights": np.full(400, 1 / 400)}, "weights add up to 1"),
        (COLUMN, {"fixed": {"nu": 4}}, "no parameter 'nu'"),
        (COLUMN, {"fixed": {"scale": -1}}, "scale must be above 0"),
        (COLUMN, {"fixed": {"loc": [1, 2, 3]}, "components": 2}, "does not suit"),
        (COLUMN, {"fixed": {"weights": [0.5, 0.6]}, "components": 2}, "sum to 1"),
        (PAIR, {"fixed": {"scatter": [[1, 2], [2, 1]]}}, "positive definite"),
        (PAIR, {"fixed": {"scatter[a, b]": 0}}, "whole of a scatter"),
        (COLUMN, {"fixed": {"df[0]": 3}, "components": 2}, "shared_tails=False"),
        (COLUMN, {"fixed": {"scale[0]": 3}, "components": 2, "common_scale": True}, "common scale"),
        (COLUMN, {"start": TWO}, "start must be a skew-t law with 1 component"),
        (COLUMN, {"start": sk.Slash(df=2)}, "start must be"),
        (COLUMN, {"start": [0, 1]}, "start must be"),
        (COLUMN, {"information": "expected"}, "no information"),
        (COLUMN, {"seed": -1}, "seed must be"),
        (np.append(COLUMN, 1e200), {}, "1e100 times"),
        (np.eye(60, 51), {}, "51 columns"),
        ({"a": pd.arrays.IntervalArray.from_breaks(range(401)), "b": COLUMN}, {}, "censored"),
    ],
)
def test_bad_input_names_its_cause(data, options, message):
    with pytest.raises(sk.DataError, match=message):
        sk.fit(data, **{"family": "skew-t"} | options)
