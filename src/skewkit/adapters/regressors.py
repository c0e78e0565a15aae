"""Regressions and processes as regressors, whose predictions are also whole laws."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import validate_data

from skewkit.adapters.shared import named_columns, new_rows, seed_from, trusted
from skewkit.core.arrays import Array
from skewkit.core.errors import DataError, require_choice
from skewkit.distributions.warps import NAMED_WARPS
from skewkit.processes.fit import fit_process
from skewkit.regression.regress import regress

_SUMMARIES = ("mean", "median", "mode")
_REDUNDANT = 1e-6  # The share of a feature's spread that earlier ones leave unexplained.
_EXACT = 1e-12  # Likewise of the target, by all the features.


class _Regressor(RegressorMixin, BaseEstimator, ABC):
    prediction: str

    @abstractmethod
    def _fit(self, X: Array, y: Array) -> Any: ...

    @abstractmethod
    def _law(self, X: Array) -> Any: ...

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the model, which is kept as `result_`."""
        require_choice("prediction", self.prediction, _SUMMARIES)
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        self.result_ = self._fit(X, y.astype(float))
        trusted(self.result_)
        return self

    def predict_dist(self, X: Any) -> Any:
        """The law of a new measurement in each row, with `interval`, `sf` and the rest."""
        return self._law(new_rows(self, X))

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The summary of that law which `prediction` names, and if asked its deviation."""
        law = self.predict_dist(X)
        values = getattr(law, require_choice("prediction", self.prediction, _SUMMARIES))()
        if not np.isfinite(values).all():
            raise DataError(
                f"The predictions have no finite {self.prediction}, as with heavy tails or a log "
                "of them; use prediction='median'."
            )
        return (values, law.std()) if return_std else values


class SkewRegressor(_Regressor):
    """`regress` on every feature, with an intercept.

    A feature that is constant or a combination of earlier ones, as after one-hot encoding, is
    left out and gets a coefficient of 0.

    Args:
        family, method, priors: As in `regress`.
        warp: A function of the target that is linear in the features: "log", "log2", "log10",
            "log1p" or "sqrt". Predictions are on the target's own scale.
        prediction: What `predict` gives: the "mean", "median" or "mode".
        random_state: Chooses the starts of maximum likelihood.

    Attributes:
        result_: What `regress` gave, with features named x0, x1 and so on. It is None if the
            features give the target exactly, so that there are no errors to model.
        coef_, intercept_: The line of the warped target's mean, or its location if it has none.
    """

    def __init__(
        self,
        family: str = "skew-normal",
        *,
        method: str = "auto",
        warp: str | None = None,
        priors: Any = None,
        prediction: str = "mean",
        random_state: Any = 0,
    ) -> None:
        self.family, self.method, self.warp, self.priors = family, method, warp, priors
        self.prediction, self.random_state = prediction, random_state

    def _fit(self, X: Array, y: Array) -> Any:
        response, latent = "y", y
        if self.warp is not None:
            response = f"{require_choice('warp', self.warp, NAMED_WARPS)}(y)"
            latent = NAMED_WARPS[self.warp].forward(y)
        self._kept, exact = _independent(X, latent)
        result = None
        if not exact:
            table = self._table(X)
            formula = f"{response} ~ {' + '.join(['1', *table])}"
            options = {"priors": self.priors, "seed": seed_from(self.random_state)}
            result = regress(formula, table | {"y": y}, self.family, self.method, **options)
        # The fitted values lie on the mean's line, whichever method and family gave them.
        line = latent if result is None else result.fitted
        centre, unit = X[:, self._kept].mean(axis=0), np.ptp(X[:, self._kept], axis=0)
        self.coef_ = np.zeros(X.shape[1])
        slopes = np.linalg.lstsq((X[:, self._kept] - centre) / unit, line - line.mean())[0] / unit
        self.coef_[self._kept], self.intercept_ = slopes, float(line.mean() - centre @ slopes)
        return result

    def _table(self, X: Array) -> dict[str, Array]:
        return {f"x{k}": X[:, k] for k in self._kept}

    def _law(self, X: Array) -> Any:
        if self.result_ is None:
            raise DataError("The features give the target exactly, so its errors have no law.")
        return self.result_.predict(self._table(X) or {"x0": X[:, 0]})

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The summary that `prediction` names, and if asked the standard deviation."""
        if getattr(self, "result_", True) is not None:
            return super().predict(X, return_std)
        line = new_rows(self, X) @ self.coef_ + self.intercept_
        values = line if self.warp is None else NAMED_WARPS[self.warp].inverse(line)
        return (values, np.zeros(len(values))) if return_std else values


def _independent(X: Array, y: Array) -> tuple[list[int], bool]:
    """The features that add to a constant and those before them, and whether they give `y`."""
    basis, kept = np.empty((X.shape[1], len(X))), list[int]()

    def unexplained(column: Array) -> Array:
        with np.errstate(all="ignore"):
            rest = (column - column[0]) / (np.ptp(column) or 1.0)
            rest = (rest - rest.mean()) / (rest.std() * np.sqrt(len(rest)) or 1.0)
            for _ in range(2):  # The second pass removes the rounding of the first.
                rest -= basis[: len(kept)] @ rest @ basis[: len(kept)]
        return rest

    for index, column in enumerate(X.T):
        if (share := np.linalg.norm(rest := unexplained(column))) > _REDUNDANT:
            basis[len(kept)] = rest / share
            kept.append(index)
    # With no row to spare, any target would fit exactly. That is for `regress` to refuse.
    return kept, len(kept) + 1 < len(X) and bool(np.linalg.norm(unexplained(y)) < _EXACT)


class ProcessRegressor(_Regressor):
    """`fit_process` with the features as coordinates.

    Args:
        kernel, warp, anisotropic, solver, mean, nugget, smoothness, neighbours, two_stage: As in
            `fit_process`.
        covariates: The names or positions of features that are covariates, not coordinates.
        prediction: What `predict` gives: the "mean", "median" or "mode".

    Attributes:
        result_: The `Process`.
    """

    def __init__(
        self,
        kernel: str = "matern",
        *,
        warp: str = "auto",
        anisotropic: bool = False,
        solver: str = "auto",
        covariates: Any = None,
        mean: str = "constant",
        nugget: float | bool | None = None,
        smoothness: float | None = None,
        neighbours: int | None = None,
        two_stage: bool = False,
        prediction: str = "mean",
    ) -> None:
        self.kernel, self.warp, self.anisotropic, self.solver = kernel, warp, anisotropic, solver
        self.covariates, self.mean, self.nugget = covariates, mean, nugget
        self.smoothness, self.neighbours, self.two_stage = smoothness, neighbours, two_stage
        self.prediction = prediction

    def _fit(self, X: Array, y: Array) -> Any:
        coords, options = named_columns(self, X), self.get_params()
        chosen = np.ravel(np.array([] if self.covariates is None else self.covariates, object))
        by_position = dict(enumerate(coords))
        names = [require_choice("feature", by_position.get(key, key), coords) for key in chosen]
        options["covariates"] = {name: coords.pop(name) for name in dict.fromkeys(names)} or None
        del options["prediction"]
        return fit_process(coords, y, **options)

    def _law(self, X: Array) -> Any:
        return self.result_.predict(named_columns(self, X))

    def sample_y(self, X: Any, n_samples: int = 1, random_state: Any = 0) -> Array:
        """Joint realisations at these rows, given the data: (rows, n_samples)."""
        table = named_columns(self, new_rows(self, X))
        return self.result_.simulate(table, n_samples, seed_from(random_state)).T
