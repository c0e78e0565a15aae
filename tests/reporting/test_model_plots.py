import io

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from scipy import stats

import skewkit as sk
from skewkit.reporting.prediction import of_process


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    east, north = random.random((2, 80))
    zinc = np.exp(np.sin(4 * east) + north + 0.1 * random.normal(size=80))
    return pd.DataFrame({"east": east, "north": north, "zinc": zinc})


@pytest.fixture(scope="module")
def field(table):
    return sk.fit_process(table[["east", "north"]], table["zinc"], "exponential", "log")


def test_regressions(table, check_every_kind):
    bayes, ml = (sk.regress("log(zinc) ~ east", table, method=name) for name in ("bayes", "ml"))
    for result in bayes, ml, sk.compare([bayes, sk.regress("log(zinc) ~ north", table)]):
        check_every_kind(result)
    residuals, pit = sk.plot(ml).axes
    assert residuals.lines[1].get_xydata().sum(axis=1) == pytest.approx(np.log(table["zinc"]))
    counts = pit.patches[0].get_data().values
    band = [segment[0, 1] for segment in pit.collections[1].get_segments()]
    assert band == list(stats.binom(counts.sum(), 1 / len(counts)).interval(0.95))
    assert sk.plot(bayes, "marginals", terms="east").axes[0].get_xlabel() == "east"


def test_a_map_shows_each_cells_prediction(field):
    median, _, chance = sk.plot(field, limit=3, size=12).axes
    centres = median.collections[0].get_coordinates()
    centres = (centres[1:, 1:] + centres[:-1, :-1]).reshape(-1, 2) / 2
    law = field.predict(np.asarray(centres))
    for ax, expected in (median, law.median()), (chance, law.sf(3)):
        assert ax.collections[0].get_array().ravel().tolist() == pytest.approx(expected)
    with pytest.raises(sk.DataError, match="needs a limit"):
        sk.plot(field, "exceedance")


def test_what_else_a_process_gives(field, table, check_every_kind):
    check_every_kind(field.cross_validate())
    prediction = of_process(field, table, 0.9, 3.0, True)
    check_every_kind(prediction)
    assert sk.plot(prediction).axes[2].get_title() == "Chance of zinc above 3"


@pytest.mark.parametrize("steps", [1, 10])
def test_a_fan_over_dates(table, steps):
    days = pd.Series(pd.date_range("2020", periods=80), name="day")
    series = sk.fit_process(
        days, table.sort_values("east")["zinc"].to_numpy(), "exponential", "log"
    )
    figure = sk.plot(series, steps=steps)
    figure.savefig(io.BytesIO(), format="svg")
    assert figure.axes[0].lines[-1].get_ydata() == pytest.approx(series.forecast(steps).median())
    assert pyplot.get_fignums() == [figure.number]
