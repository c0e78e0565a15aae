"""A regression fitted by maximum likelihood."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.core.observations import Observations
from skewkit.core.results import Block, Heading, Table
from skewkit.distributions.registry import law_for
from skewkit.distributions.scale_mixture import ScaleMixture
from skewkit.distributions.warps import Warp
from skewkit.fitting.criteria import CRITERIA, Maximised
from skewkit.regression.design import Design
from skewkit.regression.ml.joint import JointPrediction, placed
from skewkit.regression.responses import on_data_scale
from skewkit.regression.result import Regression
from skewkit.regression.rows import NewRows


@dataclass(frozen=True, eq=False, repr=False)
class MLRegression(Regression, Maximised):
    """The result of `regress` with `method="ml"`.

    With skewed errors, "Intercept" in `params` is the location's, "Intercept (mean)" the mean's.

    Attributes:
        coefficients: (terms, responses), as in `params`.
        linear: The linear predictor of the rows that were used: (rows, responses).
        precision: Their precision weights, if any.
        dist: The law of a response less its linear predictor, at precision weight 1.
        loglik: The plain log-likelihood on the data's own scale: that of y in `log(y) ~ x`.
        status: As for a `Fit`.
    """

    family: str
    design: Design
    observed: Observations
    coefficients: Array
    linear: Array
    precision: Array | None
    dist: Any
    estimates: Table
    loglik: float
    n_params: int
    status: str
    notes: tuple[str, ...]

    method: ClassVar = "ml"
    reported: ClassVar = (
        *("formula", "family", "method", "dist", "params", "loglik", "n_params", "n_obs"),
        *CRITERIA,
        *("status", "notes"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        count, dim = self.observed.values.shape
        if not (
            isinstance(self.dist, ScaleMixture)
            and self.dist.dim == dim == len(self.design.responses)
            and np.shape(self.coefficients) == (len(self.design.terms), dim)
            and np.shape(self.linear) == (count, dim)
            and (self.precision is None or np.shape(self.precision) == (count,))
        ):
            raise DataError("A regression's coefficients, rows and law do not match its formula.")

    @property
    def icl(self) -> float:
        """BIC, since there is one component."""
        return self.bic

    @property
    def fitted(self) -> Array:
        """The mean of the response as written, in each row that was used."""
        shift, stretch = self._placing(self.linear, self.precision)
        mean = self.dist.mean()
        middle = np.where(np.isfinite(mean), mean, self.dist.loc)
        return self._columnwise(shift + np.outer(stretch, middle))

    @property
    def residuals(self) -> Array:
        """The response as written less `fitted`, or NaN where it is censored."""
        values = self._exact().T
        pairs = zip(values, self.design.warps, strict=True)
        response = [column if warp is None else warp.forward(column) for column, warp in pairs]
        return self._columnwise(np.transpose(response)) - self.fitted

    @property
    def pit(self) -> Array:
        """Each outcome's cdf under the fit, which is uniform if the model is right.

        It is NaN where the outcome is censored.
        """
        law, values = self.predict(), self._exact()
        if len(self.columns) == 1:
            return law.cdf(values[:, 0])
        return np.transpose([law.marginal(k).cdf(column) for k, column in enumerate(values.T)])

    def _predict(self, rows: NewRows | None, warps: tuple[Warp | None, ...]) -> Any:
        if rows is None:
            shift, stretch = self._placing(self.linear, self.precision)
        else:
            shift, stretch = self._placing(rows.linear(self.coefficients), rows.precision)
        if len(warps) > 1:
            return JointPrediction(errors=self.dist, shift=shift, stretch=stretch, warps=warps)
        return on_data_scale(placed(self.dist, shift[:, 0], stretch), warps[0])

    def _placing(self, linear: Array, precision: Array | None) -> tuple[Array, Array]:
        """Each row's response is shift + stretch * `dist`, which stretches it about its centre."""
        if precision is None:
            return linear, np.ones(len(linear))
        normal: Any = law_for("skew-normal", self.dist.dim)
        kept = {k: v for k, v in self.dist.state().items() if k in normal.__dataclass_fields__}
        stretch = precision**-0.5
        return linear + np.outer(1 - stretch, normal(**kept).mean()), stretch

    def _exact(self) -> Array:
        values, upper = self.observed.values, self.observed.upper
        return values if upper is None else np.where(values == upper, values, np.nan)

    def _columnwise(self, table: Array) -> Array:
        return table[:, 0] if len(self.columns) == 1 else table

    def blocks(self) -> list[Block]:
        censored = np.count_nonzero(np.isnan(self._exact()))
        return [
            Heading(f"{self.formula}: {self.family} errors, by maximum likelihood ({self.status})"),
            *self._figures(f", {censored:,} censored" if censored else ""),
        ]
