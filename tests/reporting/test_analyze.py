import pickle
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import skewkit as sk
from skewkit.core.plain import from_plain, to_plain
from skewkit.reporting.wording import describe


def test_each_column_and_the_columns_together(faithful):
    assert list(faithful.columns) == ["eruptions", "waiting"]
    assert faithful.joint.comparison.best.loglik == pytest.approx(-1110.228, abs=1e-3)
    assert faithful.columns["waiting"].normality.p_value < 0.01
    text = " ".join(repr(faithful).split())
    assert text.index("Conclusions") < text.index("not normal") < text.index("a mixture of 2")
    assert "Cluster 0 holds 36% of the rows" in text
    assert "finds clusters of rows in eruptions, waiting and the columns together" in text


def test_the_figures_are_the_best_models_and_close_to_the_datas(faithful):
    table, waiting = sk.datasets.faithful(), faithful.columns["waiting"]
    found = waiting.quantiles
    assert found["estimate"].to_numpy() == pytest.approx(waiting.best.dist.ppf(found.index))
    assert found["lower"][0.5] < table["waiting"].median() < found["upper"][0.5]
    assert faithful.table.loc["waiting", "median"] == found["estimate"][0.5]
    ranks = table.rank()
    assert faithful.related["correlation"].item() == pytest.approx(np.corrcoef(ranks.T)[0, 1])


def test_a_report_survives_pickle_and_plain_data(faithful):
    for copy in pickle.loads(pickle.dumps(faithful)), from_plain(to_plain(faithful)):
        assert (copy.to_dict(), repr(copy)) == (faithful.to_dict(), repr(faithful))


def test_groups_and_one_too_small():
    iris = sk.datasets.iris().iloc[:101]
    found = sk.analyze(iris, "sepal_length", by="species")
    assert list(found) == ["setosa", "versicolor"]
    assert found["setosa"].columns["sepal_length"].comparison.best.dist.mean() == pytest.approx(
        5.006
    )
    assert "virginica" in found.notes[0]
    assert "from 5 in setosa to 5.9" in found.conclusions[0]


def test_a_stray_word_costs_only_its_column_and_is_reported():
    values = np.random.default_rng(0).normal(size=30)
    report = sk.analyze(pd.DataFrame({"<b>": values, "dirty": [*values[:-1], "oops"]}))
    assert (list(report.columns), report.joint) == (["<b>"], None)
    assert "row 30 holds 'oops'" in report.notes[0]
    assert "<b>" not in report._repr_html_()


def test_a_single_law_with_two_humps_is_described_so():
    law = sk.BimodalPowerNormal(loc=10, power=8)
    (sentence,) = describe(sk.fit(law.rvs(2000, 0), "bimodal-power-normal"))
    humps = re.search(r"humps at ([\d.]+) and ([\d.]+)", sentence).groups()
    assert list(map(float, humps)) == pytest.approx(law.modes(), abs=0.1)


def test_a_typing_mistake_is_found_by_its_row_in_the_whole_table():
    values = np.random.default_rng(2).normal(50, 5, 120)
    values[[3, 101]] = np.nan, 5000
    groups = sk.analyze({"mass": values, "lab": ["a", "b"] * 60}, by="lab")
    assert groups["a"].columns["mass"].n_outliers == 0
    assert groups["b"].columns["mass"].outliers["mass"].to_dict() == {101: 5000}
    assert "Row 102 (5000)" in " ".join(repr(groups["b"]).split())
    assert "no more than chance explains" in groups.conclusions[0]
    assert "outliers in b (row 102)" in groups.conclusions[-1]


def test_clusters_are_traced_to_the_column_that_explains_them():
    iris = sk.datasets.iris().assign(coin=np.random.default_rng(0).choice(["h", "t"], 150))
    report = sk.analyze(iris, "petal_length")
    assert report.columns["petal_length"].matches == {"species": 1}
    assert "line up with 'species'" in " ".join(report.conclusions)
    # Kruskal and Wallis's statistic is the same ratio of sums of squares.
    statistic = stats.kruskal(*(part for _, part in iris.groupby("species")["petal_length"]))[0]
    share = pytest.approx((statistic - 2) / 147)
    assert report.splits.to_numpy().tolist() == [["petal_length", "species", share]]


def test_a_best_model_that_fits_badly_is_called_so():
    random = np.random.default_rng(0)
    report = sk.analyze(10 * random.integers(6, size=300) + random.normal(size=300))
    assert report.columns["x"].fits_badly
    assert any("fits badly" in sentence for sentence in report.conclusions)


def test_a_censored_column_is_fitted_and_ranked_on_its_own():
    logs, other = np.random.default_rng(3).normal(size=(2, 120))
    values = np.exp(logs)
    low = values < 1.2
    lead = sk.Censored(np.where(low, -np.inf, values), np.where(low, 1.2, values))
    report = sk.analyze(pd.DataFrame({"lead": lead.to_series(), "other": other}))
    part = report.columns["lead"]
    assert (part.normality, report.joint) == (None, None)
    assert part.best.dist.cdf(1.2) == pytest.approx(low.mean(), abs=0.05)
    text = " ".join(repr(report).split())
    assert f"{low.sum()} of the 120 values are censored" in text
    assert "beyond a censoring limit are extrapolated" in text


def test_a_few_rows_are_said_to_prove_little():
    conclusions = " ".join(sk.analyze([1.0, 2.0, 4.0]).conclusions)
    assert "cannot tell one shape from another" in conclusions
    assert "clusters" not in conclusions


def test_columns_of_unequal_length_are_refused():
    with pytest.raises(sk.DataError, match="'b' has 3 rows but 'a' has 4"):
        sk.analyze({"a": [1.5, 2, 3, 5], "b": [1.5, 2, 4]})


def test_a_table_on_its_side_is_refused_at_once():
    with pytest.raises(sk.DataError, match="rows are observations"):
        sk.analyze(np.random.default_rng(0).normal(size=(3, 2500)))
