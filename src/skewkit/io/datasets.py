"""Small classic data sets, bundled for examples."""

from pathlib import Path

import pandas as pd

from skewkit.io.tables import read_table

FOLDER = Path(__file__).parent / "data"


def iris() -> pd.DataFrame:
    """Sepal and petal lengths and widths, in centimetres, of 50 irises from each of 3 species.

    Measured by Edgar Anderson and published by R. A. Fisher (1936); as in base R's `iris`.
    """
    return read_table(FOLDER / "iris.csv")


def faithful() -> pd.DataFrame:
    """The length of 272 eruptions of the Old Faithful geyser and the wait after each, in minutes.

    From Yellowstone National Park; as in base R's `faithful`.
    """
    return read_table(FOLDER / "faithful.csv")
