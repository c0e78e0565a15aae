"""The deformed logarithm as a transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, check_non_negative, validate_data

from skewkit.adapters.shared import named_columns, new_rows
from skewkit.core.arrays import Array
from skewkit.core.censored import Censored
from skewkit.core.errors import DataError
from skewkit.distributions.warps import KappaWarp
from skewkit.fitting.fit import fit

_MISSING = {"ensure_all_finite": "allow-nan"}


class KappaLogTransformer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Make each feature more nearly normal by ln_kappa(x / scale), fitted by maximum likelihood.

    Values may not be negative, and missing ones stay missing. Zeros are fitted as censored below
    the least positive value. A little below that value the curve runs straight on to 0, so that
    a zero has a finite image. A feature with under four distinct positive values gets the log.

    Args:
        kappa, scale: Values to hold instead of estimating them. `scale=1` is the paper's
            transform, which depends on units.
        standardize: Whether to give each output a mean of 0 and a deviation of 1.

    Attributes:
        kappas_, scales_: Those of each feature.
    """

    def __init__(
        self, kappa: float | None = None, *, scale: float | None = None, standardize: bool = True
    ) -> None:
        self.kappa, self.scale, self.standardize = kappa, scale, standardize

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        """Estimate each feature's kappa and scale. `y` is ignored."""
        X = self._not_negative(validate_data(self, X, dtype=np.float64, **_MISSING))
        found = [self._fit_column(*item) for item in named_columns(self, X).items()]
        self.kappas_, self.scales_, self._floors = np.transpose(found)
        self._centres, self._spreads = np.zeros(X.shape[1]), np.ones(X.shape[1])
        if self.standardize:
            known = np.ma.masked_invalid(self._forward(X))
            self._centres = known.mean(axis=0).filled(0.0)
            self._spreads = np.where(np.ma.ptp(known, axis=0).filled(0) > 0, known.std(axis=0), 1.0)
        return self

    def _fit_column(self, name: str, x: Array) -> tuple[float, float, float]:
        given = {"kappa": self.kappa, "scale": self.scale}
        fixed = {key: value for key, value in given.items() if value is not None}
        distinct = np.unique(x[x > 0])
        least = distinct[0] if len(distinct) else 1.0
        if len(distinct) < 4 or len(fixed) == 2:
            found = KappaWarp(**{"kappa": 0.0, "scale": least} | fixed)
        else:
            x = x[~np.isnan(x)]
            column = Censored(x, np.maximum(x, least), name)
            found = fit(column, "scaled-kappa-lognormal", fixed=fixed).dist
        return found.kappa, found.scale, least / 2 ** (1 / max(1, found.kappa))

    def _not_negative(self, X: Array) -> Array:
        check_non_negative(np.nan_to_num(X), type(self).__name__)
        return X

    def _curve(self) -> tuple[KappaWarp, Array, Array]:
        """The warp, its value at the floor, and how far its tangent there falls on the way to 0."""
        warp = KappaWarp(kappa=self.kappas_, scale=self.scales_)
        fall = np.exp(warp.log_slope(self._floors) + np.log(self._floors))
        return warp, warp.forward(self._floors), fall

    def _forward(self, X: Array) -> Array:
        warp, _, fall = self._curve()
        below = 1 - np.minimum(X, self._floors) / self._floors
        return warp.forward(np.maximum(X, self._floors)) - fall * below

    def transform(self, X: Any) -> Array:
        """The transformed features."""
        X = self._not_negative(new_rows(self, X, **_MISSING))
        return (self._forward(X) - self._centres) / self._spreads

    def inverse_transform(self, X: Any) -> Array:
        """The features on their own scale, where nothing is below 0."""
        check_is_fitted(self)
        X = check_array(X, dtype=np.float64, **_MISSING)
        if X.shape[1] != self.n_features_in_:
            raise DataError(f"X has {X.shape[1]} features, but {self.n_features_in_} were fitted.")
        latent, (warp, knee, fall) = X * self._spreads + self._centres, self._curve()
        straight = self._floors * np.clip(1 - (knee - latent) / fall, 0, 1)
        return np.where(latent < knee, straight, warp.inverse(latent))
