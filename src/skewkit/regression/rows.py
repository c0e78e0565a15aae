"""A table as a regression sees it: a matrix, with any offset, weights and responses."""

from dataclasses import dataclass

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.core.observations import Observations
from skewkit.core.plain import Plain


@dataclass(frozen=True, eq=False)
class NewRows(Plain):
    """Rows to predict.

    Attributes:
        matrix: (rows, terms), stored column by column.
        offset: What the formula adds to the linear predictor, if anything.
        precision: What multiplies each row's precision, if anything.
    """

    matrix: Array
    offset: Array | None
    precision: Array | None

    def __post_init__(self) -> None:
        super().__post_init__()
        own = (np.shape(part) for part in (self.offset, self.precision) if part is not None)
        if np.ndim(self.matrix) != 2 or any(shape != self.matrix.shape[:1] for shape in own):
            raise DataError("A regression's matrix, offset and weights do not match in size.")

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

    def __post_init__(self) -> None:
        super().__post_init__()
        shape = self.observed.values.shape
        tables = (np.shape(part) for part in (self.response, self.upper) if part is not None)
        rows = (len(part) for part in (self.matrix, self.log_jacobian) if part is not None)
        if any(own != shape for own in tables) or any(own != shape[0] for own in rows):
            raise DataError("A regression's matrix and response do not match in size.")

    def stand_ins(self) -> Array:
        """The response less its offset, with a censored value's middle or its one finite bound."""
        values = self.response
        if self.upper is not None:
            low = np.where(np.isinf(values), self.upper, values)
            values = low / 2 + np.where(np.isinf(self.upper), low, self.upper) / 2
            if not (known := np.isfinite(values)).all():
                values[~known] = np.median(values[known]) if known.any() else 0.0
        return values if self.offset is None else values - self.offset[:, None]
