"""A table as a regression sees it: a matrix, with any offset, weights and responses."""

from dataclasses import dataclass

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.observations import Observations


@dataclass(frozen=True, eq=False)
class NewRows:
    """Rows to predict.

    Attributes:
        matrix: (rows, terms), stored column by column.
        offset: What the formula adds to the linear predictor, if anything.
        precision: What multiplies each row's precision, if anything.
    """

    matrix: Array
    offset: Array | None
    precision: Array | None

    def linear(self, coefficients: Array) -> Array:
        """The linear predictor with its offset, for coefficients (terms, ...): (rows, ...)."""
        product = self.matrix @ coefficients
        return product if self.offset is None else (product.T + self.offset).T


@dataclass(frozen=True, eq=False)
class Rows(NewRows):
    """The complete rows of the data, in their order.

    Attributes:
        observed: The outcomes before any warp, with the rows that were dropped and why.
        response: (rows, responses), after any warp. For a censored value, its lower bound.
        upper: The upper bounds likewise, or None if nothing is censored.
        log_jacobian: Each row's log density on the data's scale less that of `response`, if
            there is a warp. It is 0 for a censored row.
    """

    observed: Observations
    response: Array
    upper: Array | None
    log_jacobian: Array | None

    def stand_ins(self) -> Array:
        """The response less its offset, with a censored value's middle or its one finite bound."""
        values = self.response
        if self.upper is not None:
            low = np.where(np.isinf(values), self.upper, values)
            values = low / 2 + np.where(np.isinf(self.upper), low, self.upper) / 2
            if not (known := np.isfinite(values)).all():
                values[~known] = np.median(values[known]) if known.any() else 0.0
        return values if self.offset is None else values - self.offset[:, None]
