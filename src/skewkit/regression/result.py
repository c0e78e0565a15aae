"""What every fitted regression offers, whichever method gave it."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from skewkit.core.errors import DataError
from skewkit.core.observations import Observations
from skewkit.core.results import Result
from skewkit.distributions.base import quietly
from skewkit.distributions.warps import Warp
from skewkit.regression.design import Design
from skewkit.regression.responses import floored
from skewkit.regression.rows import NewRows

if TYPE_CHECKING:
    from skewkit.regression.ranking import Ranking


class Regression(Result):
    """The result of `regress`. It also has `fitted`, `residuals` and `pit`, row by row.

    Attributes:
        method: "bayes" or "ml".
        observed: The outcomes of the rows that were used, and which rows were dropped.
    """

    method: ClassVar[str]
    family: str
    design: Design
    observed: Observations

    @property
    def formula(self) -> str:
        return self.design.formula

    @property
    def columns(self) -> tuple[str, ...]:
        """The outcomes, such as "y" in `log(y) ~ x`."""
        return self.observed.names

    @property
    def n_obs(self) -> int:
        """The number of rows that were used."""
        return len(self.observed.values)

    @quietly
    def predict(self, data: Any = None, precision_weights: Any = None) -> Any:
        """The law of a new measurement, on the data's own scale, with one element for each row.

        A Bayesian one allows for the doubt in the parameters. Maximum likelihood takes them as
        known.

        Args:
            data: A table with the formula's covariates. The default is the rows that were used,
                with their weights.
            precision_weights: For the new rows: a number, one for each, or a column's name. The
                default is the fit's column of weights if the table has it, and otherwise 1.
        """
        if data is None and precision_weights is not None:
            raise DataError("precision_weights needs the new rows that it belongs to.")
        rows = None if data is None else self.design.new_rows(data, precision_weights)
        return self._predict(rows, floored(self.design.warps, self.observed))

    @abstractmethod
    def _predict(self, rows: NewRows | None, warps: tuple[Warp | None, ...]) -> Any:
        """The law of the responses in `rows`, or in those that were used, seen through `warps`."""

    def rank_among(self, models: Sequence[Any], criterion: str | None) -> "Ranking":
        """What `compare` does with a list of regressions."""
        from skewkit.regression.ranking import rank

        return rank(models, criterion)
