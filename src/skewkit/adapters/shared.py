"""What the estimators share."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from skewkit.core.arrays import Array
from skewkit.fitting.criteria import RANKED


def seed_from(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))


def new_rows(estimator: Any, X: Any, **options: Any) -> Array:
    check_is_fitted(estimator)
    return validate_data(estimator, X, dtype=np.float64, reset=False, **options)


def named_columns(estimator: Any, X: Array) -> dict[str, Array]:
    """By the names that were seen in `fit`, or scikit-learn's x0, x1 and so on."""
    names = getattr(estimator, "feature_names_in_", [f"x{k}" for k in range(X.shape[1])])
    return dict(zip(names, X.T, strict=True))


def trusted(result: Any) -> bool:
    """Whether a result's status allows it to be ranked. If not, it warns."""
    if (status := getattr(result, "status", "converged")) not in RANKED:
        warnings.warn(f"The fit is {status}. {' '.join(result.notes)}", ConvergenceWarning, 3)
    return status in RANKED
