import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import skewkit as sk


@pytest.fixture(scope="session")
def survey():
    """A skewed field over a long, tilted ellipse, with a covariate and a category."""
    rng = np.random.default_rng(3)
    sites, depth, soil = rng.random((130, 2)), rng.normal(size=130), rng.choice(["a", "b"], 130)
    scaled = sites @ [[0.8, -0.6], [0.6, 0.8]] / [0.5, 0.15]
    root = np.linalg.cholesky(np.exp(-cdist(scaled, scaled)) + 0.15 * np.eye(130))
    latent = 1 + 0.4 * depth + 0.5 * (soil == "b") + root @ rng.normal(size=130)
    columns = {"x": sites[:, 0], "y": sites[:, 1], "depth": depth, "soil": soil}
    return pd.DataFrame(columns | {"zinc": sk.exp_kappa(latent, 0.7)})


@pytest.fixture(scope="session")
def mapped(survey):
    return sk.fit_process(survey[["x", "y"]], survey["zinc"], "exponential", "kappa")


@pytest.fixture(scope="session")
def series():
    """Times and values of a noisy, skewed wave of period 12."""
    times, rng = np.arange(120.0), np.random.default_rng(4)
    lags = abs(times[:, None] - times)
    matrix = np.exp(-lags / 40) * (
        np.cos(lags * np.pi / 6) + np.sin(lags * np.pi / 6) * 6 / 40 / np.pi
    )
    return times, np.exp(
        0.5 * np.linalg.cholesky(matrix + 0.03 * np.eye(120)) @ rng.normal(size=120)
    )
