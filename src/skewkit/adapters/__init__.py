"""scikit-learn estimators, for pipelines and grid searches."""

from importlib.util import find_spec

if not find_spec("sklearn"):
    raise ModuleNotFoundError(
        'skewkit.adapters needs scikit-learn: pip install ".[sklearn]" in skewkit\'s folder.',
        name="sklearn",
    )

from skewkit.adapters.mixture import SkewMixture
from skewkit.adapters.regressors import ProcessRegressor, SkewRegressor
from skewkit.adapters.transformer import KappaLogTransformer

__all__ = ["KappaLogTransformer", "ProcessRegressor", "SkewMixture", "SkewRegressor"]
