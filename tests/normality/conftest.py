from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import skewkit as sk


@pytest.fixture
def random():
    return np.random.default_rng(2024)


@pytest.fixture(scope="session")
def examples():
    """Setosa, the sepals of all irises, and 300 simulated rows whose third column is skewed."""
    iris = sk.datasets.iris()
    return {
        "setosa": iris.iloc[:50, :4],
        "sepals": iris.iloc[:, :2],
        "continuous": pd.read_csv(Path(__file__).with_name("continuous.csv")),
    }
