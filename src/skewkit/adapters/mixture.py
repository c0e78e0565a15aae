"""Mixtures as a density estimator and clusterer."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from skewkit.adapters.shared import named_columns, new_rows, seed_from, trusted
from skewkit.core.arrays import Array
from skewkit.core.errors import require_integer
from skewkit.core.observations import observe
from skewkit.fitting.criteria import charge
from skewkit.fitting.fit import checked
from skewkit.fitting.fitter import Fitter, Options
from skewkit.fitting.likelihood import Model
from skewkit.fitting.samples.sample import Sample


class _Fitter(Fitter):
    def _most_parameters(self, sample: Sample) -> float:
        """One for each value, not each row: scikit-learn expects small tables to be fitted."""
        return sample.count * sample.dim


class SkewMixture(DensityMixin, BaseEstimator):
    """`fit` with the methods of scikit-learn's `GaussianMixture`.

    Args:
        n_components: How many laws to mix.
        family: A name such as "skew-t".
        shared_tails, common_scale, penalty, starts: As in `fit`.
        random_state: Chooses the starts, and the draws of `sample`.

    Attributes:
        result_: The `Fit`.
        dist_: Its law.
        weights_: The share of each component.
        converged_: False if the fit is degenerate or did not converge, which also warns.
    """

    def __init__(
        self,
        n_components: int = 1,
        *,
        family: str = "skew-normal",
        shared_tails: bool = True,
        common_scale: bool = False,
        penalty: bool | None = None,
        starts: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_components, self.family = n_components, family
        self.shared_tails, self.common_scale = shared_tails, common_scale
        self.penalty, self.starts, self.random_state = penalty, starts, random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the mixture. `y` is ignored."""
        X = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        model = checked(Model(self.family, self.n_components, self.shared_tails, self.common_scale))
        options = Options(self.penalty, seed_from(self.random_state), self.starts)
        self.result_ = _Fitter(observe(named_columns(self, X)), options).fit(model)
        self.dist_, self.converged_ = self.result_.dist, trusted(self.result_)
        self.weights_ = np.array(getattr(self.dist_, "weights", [1.0]))
        return self

    def fit_predict(self, X: Any, y: Any = None) -> Array:
        """Fit, and label the same rows."""
        return self.fit(X).result_.predict()

    def predict_proba(self, X: Any) -> Array:
        """The probability that each row came from each component."""
        X = new_rows(self, X)
        return self.result_.predict_proba(X)

    def predict(self, X: Any) -> Array:
        """Each row's likeliest component."""
        return self.predict_proba(X).argmax(axis=1)

    def score_samples(self, X: Any) -> Array:
        """Each row's log density."""
        X = new_rows(self, X)
        return self.dist_.logpdf(X).reshape(len(X))

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log density."""
        return float(self.score_samples(X).mean())

    def aic(self, X: Any) -> float:
        """Akaike's criterion on these rows. Lower is better."""
        return self._criterion("aic", X)

    def bic(self, X: Any) -> float:
        """The Bayesian criterion on these rows. Lower is better."""
        return self._criterion("bic", X)

    def _criterion(self, name: str, X: Any) -> float:
        logs = self.score_samples(X)
        return charge(name, self.result_.n_params, len(logs)) - 2 * float(logs.sum())

    def sample(self, n_samples: int = 1) -> tuple[Array, Array]:
        """Random rows, in order of component, and the component of each."""
        check_is_fitted(self)
        rng = np.random.default_rng(seed_from(self.random_state))
        counts = rng.multinomial(require_integer("n_samples", n_samples, 1), self.weights_)
        laws = getattr(self.dist_, "components", [self.dist_])
        rows = np.concatenate([law.rvs(n, rng) for law, n in zip(laws, counts, strict=True)])
        return rows.reshape(n_samples, -1), np.arange(len(counts)).repeat(counts)
