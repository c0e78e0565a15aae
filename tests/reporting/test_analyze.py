import pickle
import re

import numpy as np
import pandas as pd
import pytest

import skewkit as sk
from skewkit.core.plain import from_plain, to_plain
from skewkit.reporting.measurements import measurements
from skewkit.reporting.wording import describe


@pytest.fixture(scope="module")
def faithful():
    return sk.analyze(sk.datasets.faithful())


def test_each_column_and_the_columns_together(faithful):
    assert list(faithful.columns) == ["eruptions", "waiting"]
    assert faithful.joint.comparison.best.loglik == pytest.approx(-1110.228, abs=1e-3)
    assert faithful.columns["waiting"].normality.p_value < 0.01
    text = " ".join(repr(faithful).split())
    assert text.index("not normal") < text.index("The best model by BIC is a mixture of 2")
    assert "Component 0 holds 36% of the data" in text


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


def test_a_stray_word_costs_only_its_column_and_is_reported():
    values = np.random.default_rng(0).normal(size=30)
    report = sk.analyze(pd.DataFrame({"<b>": values, "dirty": [*values[:-1], "oops"]}))
    assert (list(report.columns), report.joint) == (["<b>"], None)
    assert "row 30 holds 'oops'" in report.notes[0]
    assert "<b>" not in report._repr_html_()


def test_columns_that_are_not_measurements_are_named():
    table = pd.DataFrame(
        {"id": range(1, 41), "site": "a", "flag": [0, 1] * 20, "k": 2.5, "none": np.nan}
    )
    table["day"] = pd.date_range("2020", periods=40)
    with pytest.raises(sk.DataError, match="No column holds measurements"):
        measurements(table)
    chosen, (note,) = measurements(table.assign(y=np.arange(40) ** 2))
    assert list(chosen) == ["y"]
    assert all(repr(name) in note for name in table)
    assert list(measurements(table, ["flag"])[0]) == ["flag"]
    with pytest.raises(sk.DataError, match="did you mean 'flag'"):
        measurements(table, "flg")


def test_a_single_law_with_two_humps_is_described_so():
    law = sk.BimodalPowerNormal(loc=10, power=8)
    (sentence,) = describe(sk.fit(law.rvs(2000, 0), "bimodal-power-normal"))
    humps = re.search(r"humps at ([\d.]+) and ([\d.]+)", sentence).groups()
    assert list(map(float, humps)) == pytest.approx(law.modes(), abs=0.1)
