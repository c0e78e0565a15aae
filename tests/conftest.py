import os
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_folder():
    """The folder of data sets whose licences keep them out of this repository."""
    folder = Path(os.environ.get("SKEWKIT_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"the GPL data sets are not in {folder}; set SKEWKIT_DATA")
    return folder


@pytest.fixture(scope="session")
def external(data_folder):
    """Read one of those data sets by name."""
    return lambda name: pd.read_csv(data_folder / f"{name}.csv")
