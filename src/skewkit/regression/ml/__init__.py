"""Regression by maximum likelihood, on the likelihood and the search of `fit`."""

from skewkit.regression.ml.fit import fit_ml
from skewkit.regression.ml.result import MLRegression

__all__ = ["MLRegression", "fit_ml"]
