"""The questions that a `Fit` and a `Comparison` both answer."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from skewkit.core.errors import DataError
from skewkit.distributions.parameters import as_numbers
from skewkit.fitting.answers.quantities import (
    Custom,
    Exceedance,
    Quantile,
    Quantity,
    chosen_column,
    several,
)

if TYPE_CHECKING:
    from skewkit.fitting.answers.intervals import Question
    from skewkit.fitting.result import Fit

Answer = TypeVar("Answer")


class Questions(ABC, Generic[Answer]):
    """A fit answers with an `Estimate`, and a comparison with an `AveragedEstimate`."""

    @abstractmethod
    def _leading_fit(self) -> "Fit": ...

    @abstractmethod
    def _answer(self, question: "Question") -> Answer: ...

    def _ask(self, *question: Any) -> Answer:
        from skewkit.fitting.answers.intervals import Question

        return self._answer(Question(*question))

    def exceedance(
        self,
        limit: Any,
        *,
        column: str | None = None,
        level: float = 0.95,
        method: str = "auto",
        replicates: int = 999,
        seed: int = 0,
    ) -> Answer:
        """The probability that a new value is above `limit`, with an interval.

        Args:
            limit: One number or a list.
            column: Which column, if the model has several.
            level: The confidence of the interval.
            method: "profile", "delta" or "bootstrap". "auto" is the profile likelihood, which
                holds its coverage best, unless the model has over 40 parameters.
            replicates: How many samples the bootstrap refits.
            seed: Chooses those samples.

        Raises:
            DataError: If an argument cannot be used, or the fit is degenerate.
        """
        limits, single = several(limit, "limit")
        place = chosen_column(self._leading_fit().columns, column)

        def quantities(law: Any) -> list[Quantity]:
            return [Exceedance(each, *place) for each in limits]

        return self._ask(quantities, single, level, method, replicates, seed)

    def quantile(
        self,
        p: Any,
        *,
        column: str | None = None,
        level: float = 0.95,
        method: str = "auto",
        replicates: int = 999,
        seed: int = 0,
    ) -> Answer:
        """The value with probability `p` below it, with an interval.

        `p` is one number or a list. The other arguments are those of `exceedance`.
        """
        shares, single = several(p, "p")
        place = chosen_column(self._leading_fit().columns, column)

        def quantities(law: Any) -> list[Quantity]:
            return [Quantile(each, *place, law) for each in shares]

        return self._ask(quantities, single, level, method, replicates, seed)

    def quantity(
        self,
        function: Callable[[Any], Any],
        *,
        name: str = "quantity",
        bounds: tuple[float, float] = (-np.inf, np.inf),
        level: float = 0.95,
        method: str = "auto",
        replicates: int = 999,
        seed: int = 0,
    ) -> Answer:
        """Any smooth function of the distribution, such as `lambda law: law.mean()`.

        Args:
            function: Takes a distribution, and returns one number or a list.
            name: Labels the result.
            bounds: The range of the result, such as (0, 1) for a probability. The interval keeps
                to it, and is precise close to its ends.

        The other arguments are those of `exceedance`.
        """
        if not callable(function):
            raise DataError("function must take a distribution, as `lambda law: law.mean()` does.")
        values, single = several(function(self._leading_fit().dist), "The function's result")
        limits = as_numbers(bounds, "bounds")
        if limits.shape != (2,) or not limits[0] <= min(values) <= max(values) <= limits[1]:
            raise DataError("bounds must be a lowest and a highest value, around the estimate.")
        labels = [str(name)] if single else [f"{name}[{k}]" for k in range(len(values))]

        def quantities(law: Any) -> list[Quantity]:
            return [Custom(function, k, label, limits) for k, label in enumerate(labels)]

        return self._ask(quantities, single, level, method, replicates, seed)
