"""The result of a Bayesian regression."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError, require_integer
from skewkit.core.observations import Observations
from skewkit.core.results import Block, Heading, Table
from skewkit.core.text import counted, number
from skewkit.distributions.base import quietly
from skewkit.distributions.warps import Warp
from skewkit.numerics.blas import single_threaded_blas
from skewkit.regression.bayes.basis import Basis
from skewkit.regression.bayes.draws import draw
from skewkit.regression.bayes.marginals import COLUMNS, Blend, Curve, as_law, hyperparameters
from skewkit.regression.bayes.nodes import Nodes, standardised
from skewkit.regression.bayes.priors import Priors
from skewkit.regression.bayes.problem import blocks
from skewkit.regression.bayes.scores import LaterScores, Scores
from skewkit.regression.bayes.surface import Surface
from skewkit.regression.design import Design
from skewkit.regression.responses import on_data_scale
from skewkit.regression.result import Regression
from skewkit.regression.rows import NewRows

if TYPE_CHECKING:
    import pandas as pd

_MOST_DRAWN = 10**8  # Numbers.


@dataclass(frozen=True, eq=False, repr=False)
class BayesianRegression(Regression):
    """The posterior of a regression with skew-normal or normal errors.

    Densities and criteria are on the data's own scale: those of `log(y) ~ x` are densities of y.
    The criteria and the rows' scores are computed on first use.

    Attributes:
        priors: The priors that were used.
        fitted: The posterior mean of each row's mean response, as the formula writes it.
        residuals: The response less `fitted`.
        log_marginal_likelihood: The log density of the data under the priors.
        covariates, precision: The matrix of the rows that were used, in the coordinates of
            `nodes` and times the root of their relative weights; and any precision weights.
    """

    design: Design
    family: str
    priors: Priors
    observed: Observations
    fitted: Array
    residuals: Array
    log_marginal_likelihood: float
    basis: Basis
    surface: Surface
    nodes: Nodes
    fewer: Nodes  # For predictions.
    moments: Array  # Each coefficient's at each of `nodes`, as a `Blend` takes them.
    row_scores: Scores | LaterScores
    notes: tuple[str, ...]
    covariates: Array | None = None
    precision: Array | None = None

    method = "bayes"
    reported = (
        "formula",
        "family",
        "method",
        "n_obs",
        "summary_fixed",
        "summary_hyperpar",
        "dic",
        "p_dic",
        "waic",
        "p_waic",
        "loo",
        "log_marginal_likelihood",
        "cpo",
        "pit",
        "priors",
        "notes",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        width = len(self.design.terms)
        widths = {len(self.basis.shift), len(self.nodes.anchors), len(self.fewer.anchors)}
        shapes = [(order, self.nodes.weights.size, width) for order in (3, 4)]
        if widths != {width} or self.moments.shape not in shapes:
            raise DataError("The posterior does not match the formula's terms.")
        own = self.fitted, self.residuals, self.precision
        if any(part is not None and part.shape != (self.n_obs,) for part in own) or (
            self.covariates is not None and self.covariates.shape != (self.n_obs, width)
        ):
            raise DataError("A regression's rows do not match in size.")

    @property
    def summary_fixed(self) -> "pd.DataFrame":
        """Each coefficient's posterior mean, sd, quantiles and mode."""
        return self._fixed.frame()

    @property
    def summary_hyperpar(self) -> "pd.DataFrame":
        """The same for the errors' precision and skewness."""
        return self._hyperpar.frame()

    @property
    def marginals_fixed(self) -> "dict[str, pd.DataFrame]":
        """Each coefficient's posterior density, as a frame with columns `x` and `density`."""
        blend = self._blend
        # Some points follow the quantiles, so that a narrow peak is not missed.
        low, *inner, high = blend.quantiles(np.linspace(1e-5, 1 - 1e-5, 62))
        points = np.sort([*inner, *np.linspace(low, high, 141)], axis=0)
        curves = (blend.mean + blend.sd * points).T, (blend.density(points) / blend.sd).T
        return dict(zip(self.design.terms, map(_density_frame, *curves), strict=True))

    @property
    def marginals_hyperpar(self) -> "dict[str, pd.DataFrame]":
        """The same for the precision and the skewness."""
        return {name: _density_frame(c.values, c.density) for name, c in self._curves.items()}

    @property
    def scores(self) -> Scores:
        """The parts of the criteria, and which rows were `refitted` or remain `doubtful`."""
        return (
            self.row_scores.ready if isinstance(self.row_scores, LaterScores) else self.row_scores
        )

    @property
    def dic(self) -> float:
        """The deviance information criterion, with posterior means plugged in. Lower is better."""
        return self.scores.mean_deviance + self.p_dic

    @property
    def p_dic(self) -> float:
        """DIC's effective number of parameters."""
        return self.scores.mean_deviance - self.scores.at_mean

    @property
    def waic(self) -> float:
        """Watanabe's criterion, on the scale of a deviance. Lower is better."""
        return 2 * (self.p_waic - self.scores.log_density)

    @property
    def p_waic(self) -> float:
        """WAIC's effective number of parameters."""
        return self.scores.p_waic

    @property
    def log_cpo(self) -> Array:
        """The log density of each row's value, given all the other rows."""
        return self.scores.log_cpo

    @property
    def cpo(self) -> Array:
        """The density of each row's value, given all the other rows."""
        return quietly(np.exp)(self.log_cpo)

    @property
    def loo(self) -> float:
        """The leave-one-out score: the sum of `log_cpo`. Higher is better."""
        return float(self.log_cpo.sum())

    @property
    def pit(self) -> Array:
        """The probability of a value below each row's, given all the other rows."""
        return self.scores.pit

    @single_threaded_blas()
    def _predict(self, rows: NewRows | None, warps: tuple[Warp | None, ...]) -> Any:
        basis, nodes = self.basis, self.fewer
        count, given = (self.n_obs, self) if rows is None else (len(rows.matrix), rows)
        precision = (np.ones(count) if given.precision is None else given.precision) / basis.weight
        moments = np.empty((3, nodes.weights.size, count))
        for block in blocks(count):
            if rows is not None:
                whitened = basis.whitened(rows.matrix[block])
                covariates, origin = whitened @ basis.turn, whitened @ basis.origin
                origin += 0 if rows.offset is None else rows.offset[block]
            elif self.covariates is not None:
                covariates = self.covariates[block] / np.sqrt(precision[block, None])
                origin = self.fitted[block] - basis.unit * covariates @ nodes.centre()
            else:
                raise DataError("This regression was saved without its rows; pass a table.")
            part = standardised(nodes.predictive(covariates, precision[block]))
            part[:2] *= basis.unit
            part[0] += origin
            moments[..., block] = part
        if not (finite := np.isfinite(moments).all(axis=(0, 1))).all():
            raise DataError(f"Row {finite.argmin() + 1} is too far from the data to be predicted.")
        return on_data_scale(as_law(nodes.weights, moments), warps[0])

    @quietly
    def draws(self, size: int = 4000, seed: int = 0) -> "pd.DataFrame":
        """Independent joint draws of the coefficients, the precision and the skewness."""
        import pandas as pd

        size = require_integer("size", size, 0, _MOST_DRAWN // (len(self.design.terms) + 2))
        generator = np.random.default_rng(require_integer("seed", seed, 0))
        with single_threaded_blas():
            values = draw(self.surface, self.nodes, self.moments, self.basis, size, generator)
        return pd.DataFrame(values, columns=[*self.design.terms, *self._curves])

    def blocks(self) -> list[Block]:
        criteria = (
            f"DIC {number(self.dic, 6)}, WAIC {number(self.waic, 6)}, leave-one-out score "
            f"{number(self.loo, 6)}, log marginal likelihood "
            f"{number(self.log_marginal_likelihood, 6)}."
        )
        if self.p_dic < 0:
            criteria += " DIC is unsound here, as its effective number of parameters is negative."
        if doubtful := len(self.scores.doubtful):
            criteria += f" The leave-one-out score is rough for {counted(doubtful, 'row')}."
        return [
            Heading(f"Bayesian {self.family} regression: {self.formula}"),
            f"{counted(self.n_obs, 'row')}. The coefficients give the mean of "
            f"{self.design.responses[0]}.",
            self._fixed,
            self._hyperpar,
            criteria,
        ]

    @cached_property
    def _blend(self) -> Blend:
        return Blend(self.nodes.weights, self.moments)

    @cached_property
    def _curves(self) -> dict[str, Curve]:
        return hyperparameters(self.surface, self.basis.log_precision)

    @cached_property
    @single_threaded_blas()
    def _fixed(self) -> Table:
        return _table("term", self.design.terms, self._blend.summary())

    @cached_property
    def _hyperpar(self) -> Table:
        return _table("errors", self._curves, [each.summary() for each in self._curves.values()])


def _table(title: str, names: Any, rows: Any) -> Table:
    cells = tuple((name, *row.tolist()) for name, row in zip(names, rows, strict=True))
    return Table((title, *COLUMNS), cells)


def _density_frame(values: Array, density: Array) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame({"x": values, "density": density})
