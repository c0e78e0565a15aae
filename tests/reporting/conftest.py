import numpy as np
import pytest
from matplotlib import pyplot

import skewkit as sk
from skewkit.reporting.plots.kinds import kinds_of

#: Names that some layer would like to read as markup.
HOSTILE = ("<script>alert(1)</script>", r"$x_1$ \frac{$", "[red]濃度")


@pytest.fixture(autouse=True)
def _no_figure_left():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@pytest.fixture
def check_every_kind():
    def check(result):
        for kind in kinds_of(result):
            ax = pyplot.figure().add_subplot()
            assert sk.plot(result, kind, ax) is ax.figure
            assert all([ax.get_xlabel(), ax.get_ylabel(), ax.get_title(), ax.has_data()]), kind
            pyplot.close()

    return check


@pytest.fixture(scope="session")
def faithful():
    return sk.analyze(sk.datasets.faithful())


@pytest.fixture(scope="session")
def hostile():
    """A report on two groups, whose every name is markup."""
    values = np.random.default_rng(1).normal(size=60) + np.repeat([0, 3], 30)
    table = {HOSTILE[0]: values, HOSTILE[1]: np.repeat(HOSTILE[1:], 30), "<img src=x>": ["a"] * 60}
    return sk.analyze(table, by=HOSTILE[1])
