import pickle

import numpy as np
import pytest

import skewkit as sk
from skewkit.core.plain import from_plain, to_plain
from skewkit.fitting.families.scale_mixture.layout import FAMILIES


@pytest.fixture(scope="module")
def bmi(external):
    return sk.compare(external("bmi"), FAMILIES)


def test_bmi_ranking(bmi):
    table = bmi.table
    assert len(table) == 24
    assert list(table.index[:3]) == ["skew-slash x2", "skew-t x2", "skew-contaminated-normal x2"]
    assert list(table["loglik"][:3]) == pytest.approx(
        [-6855.1570, -6855.3346, -6854.3646], abs=1e-4
    )
    assert bmi.best is bmi.fits["skew-slash x2"]
    assert "a mixture of 2 skew-slash components" in bmi.verdict
    assert "cannot tell it from skew-t x2" in bmi.verdict


def test_differences_ratios_and_weights(bmi):
    table = bmi.table
    difference = table["bic"] - table["bic"].min()
    assert difference.is_monotonic_increasing
    np.testing.assert_allclose(table["difference"], difference)
    np.testing.assert_allclose(table["evidence_ratio"], np.exp(difference / 2))
    np.testing.assert_allclose(
        table["weight"], np.exp(-difference / 2) / np.exp(-difference / 2).sum()
    )


def test_a_comparison_survives_pickle_and_plain_data(bmi):
    for copy in pickle.loads(pickle.dumps(bmi)), from_plain(to_plain(bmi)):
        assert copy.to_dict() == bmi.to_dict()


@pytest.mark.parametrize("criterion", ["aic", "edc", "ICL"])
def test_other_criteria(criterion):
    found = sk.compare(sk.datasets.faithful()["waiting"], ["normal", "skew-t"], criterion=criterion)
    assert found.table[criterion.lower()].is_monotonic_increasing
    assert found.table["difference"].iloc[1] == pytest.approx(
        np.diff(found.table[criterion.lower()])[0]
    )


@pytest.mark.parametrize("seed", range(8))
def test_no_model_scores_below_one_nested_in_it(seed):
    rng = np.random.default_rng(seed)
    data = rng.gamma([1, 3, 50, 8][seed % 4], size=(80, 1 + seed // 6))
    table = sk.compare(data.round(seed % 2 * 9), FAMILIES).table.dropna(subset="loglik")
    for large in table.itertuples():
        tails = "skew-normal" if "skew" in large.family else "normal"
        simpler = [large.family, large.family.removeprefix("skew-"), tails, "normal"]
        nested = table[table["family"].isin(simpler) & (table["components"] <= large.components)]
        assert large.loglik >= nested["loglik"].max() - 1e-5


@pytest.mark.parametrize("family", ["skew-slash", "skew-contaminated-normal"])
def test_a_search_guided_by_the_t_matches_a_full_one(family):
    data = sk.datasets.faithful()
    guided = sk.compare(data, ["skew-t", family], 2).fits[f"{family} x2"]
    assert guided.loglik == pytest.approx(sk.fit(data, family, 2).loglik, abs=1e-5)


def test_one_skew_normal_is_not_split():
    best = sk.compare(sk.SkewNormal(shape=5).rvs(1000, random_state=0)).best
    assert (best.family, best.components) == ("skew-normal", 1)


@pytest.mark.parametrize("seed", range(3))
def test_rounding_adds_no_component(seed):
    data = np.round(2 * np.random.default_rng(seed).normal(size=500))
    assert sk.compare(data).best.components == 1


@pytest.mark.parametrize("dim", [1, 3])
def test_a_narrow_group_is_a_component_and_not_a_contaminated_core(dim):
    data = np.random.default_rng(0).normal(size=(500, dim))
    data[:50] = 0.5 + 0.02 * data[:50]
    found = sk.compare(data, ["normal", "skew-contaminated-normal"], (1, 2))
    assert found.best.components == 2
    assert "narrow core" in found.table.loc["skew-contaminated-normal", "reason"]


def test_a_disguised_group_carries_no_weight_even_when_it_does_not_lead():
    data = np.random.default_rng(0).normal(size=500)
    data[:100] = 0.04 + 0.1 * data[:100]
    found = sk.compare(data, ["normal", "contaminated-normal"], (1, 2), "aic")
    disguised = found.fits["contaminated-normal"]
    assert disguised.dist.contamination > 0.5
    assert 0 < disguised.aic - found.best.aic < 14
    assert disguised.status == "degenerate"
    assert "contaminated-normal" not in found.quantile(0.9).models


def test_failing_and_degenerate_candidates_are_rows_with_reasons():
    found = sk.compare(np.repeat([0.0, 1.0, 2.0], [2, 8, 2]), "normal")
    table = found.table
    assert list(table["status"]) == ["converged", "degenerate", "failed"]
    assert table["bic"].isna().tolist() == table["weight"].isna().tolist() == [False, True, True]
    assert "collapsed" in table["reason"].iloc[1]
    assert "12 observations cannot support 3 components" in repr(found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"criterion": "dic"}, "no criterion"),
        ({"families": ["normal", "skewnormal"]}, "did you mean 'skew-normal'"),
        ({"components": []}, "nothing to compare"),
        ({"components": 5}, "No model could be ranked"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(sk.DataError, match=message):
        sk.compare(np.arange(20.0), **options)
