"""scikit-learn estimators, for pipelines and grid searches."""

# ruff: noqa: E402
from skewkit.core.errors import require_extra

require_extra("sklearn", "sklearn", "skewkit.adapters")

from skewkit.adapters.mixture import SkewMixture
from skewkit.adapters.regressors import ProcessRegressor, SkewRegressor
from skewkit.adapters.transformer import KappaLogTransformer

__all__ = ["KappaLogTransformer", "ProcessRegressor", "SkewMixture", "SkewRegressor"]
