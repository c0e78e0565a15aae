"""Numbers that follow from a law, each with a scale on which its likelihood is nearly normal."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError, require_choice
from skewkit.core.text import listed
from skewkit.distributions.mixture import Mixture
from skewkit.distributions.parameters import as_numbers
from skewkit.fitting.ranges import from_line, line_slope, to_line
from skewkit.numerics.logs import log_complement

_MOST = 1000


class Quantity(ABC):
    """A function of a law. Its range, from `low` to `high`, is stretched over the whole line."""

    label: str
    low: Any = -np.inf
    high: Any = np.inf
    #: Whether `lines` also takes one univariate law whose parameters are arrays.
    takes_batch = False

    @abstractmethod
    def of(self, law: Any) -> float:
        """The quantity itself."""

    def lines(self, laws: Sequence[Any]) -> Array:
        """Where each law puts it on the line."""
        return to_line(np.array([self.of(law) for law in laws]), self.low, self.high)

    def value(self, line: Array) -> Array:
        return from_line(line, self.low, self.high)

    def slope(self, line: Array) -> Array:
        """The derivative of `value`."""
        return 1 / line_slope(self.value(line), self.low, self.high)


def _marginal(law: Any, column: int) -> Any:
    return law if law.dim == 1 else law.marginal(column)


def _stacked(laws: Sequence[Any]) -> Any:
    """Univariate laws of one model as a single law whose parameters are arrays."""
    first = laws[0]
    if isinstance(first, Mixture):
        parts = zip(*(law.components for law in laws), strict=True)
        return Mixture([_stacked(each) for each in parts], np.array([law.weights for law in laws]))
    names = [each.name for each in first.parameters]
    return type(first)(**first.state() | {k: [getattr(law, k) for law in laws] for k in names})


def _batches(laws: Sequence[Any], column: int) -> list[Any]:
    if laws[0].dim == 1 and len(laws) > 1:
        return [_stacked(laws)]
    return [_marginal(law, column) for law in laws]


class Exceedance(Quantity):
    """Its line is asinh(log odds), which keeps every digit and stays gentle in far tails."""

    low, high, takes_batch = 0.0, 1.0, True

    def __init__(self, limit: float, name: str, column: int) -> None:
        self.label, self._limit, self._column = f"P({name} > {limit:.10g})", limit, column

    def of(self, law: Any) -> float:
        return _marginal(law, self._column).sf(self._limit)

    def lines(self, laws: Sequence[Any]) -> Array:
        return np.arcsinh(np.hstack([*map(self._log_odds, _batches(laws, self._column))]))

    def _log_odds(self, law: Any) -> Array:
        above = law.logsf(self._limit)
        return above - (log_complement(above) if np.max(above) < -0.1 else law.logcdf(self._limit))

    def value(self, line: Array) -> Array:
        return np.exp(-np.logaddexp(0, -np.sinh(line)))

    def slope(self, line: Array) -> Array:
        return np.nan_to_num(self.value(line) * self.value(-line) * np.cosh(line))


class Quantile(Quantity):
    takes_batch = True

    def __init__(self, share: float, name: str, column: int, law: Any) -> None:
        if not 0 < share < 1:
            raise DataError(f"p must lie between 0 and 1, as in 0.99, but it is {share:g}.")
        self.label = f"{100 * share:.10g}% quantile of {name}"
        self._share, self._column = share, column
        self.low, self.high = _marginal(law, column).support()
        self._last: Any = np.nan

    def of(self, law: Any) -> float:
        self._last = _marginal(law, self._column).ppf(self._share)
        return self._last

    def lines(self, laws: Sequence[Any]) -> Array:
        found = np.hstack([*map(self._near, _batches(laws, self._column))])
        return to_line(found, self.low, self.high)

    def _near(self, law: Any) -> Array:
        """Newton's method from the last answer, since a search from nothing costs far more."""
        x, upper = self._last, self._share > 0.5
        target = np.log1p(-self._share) if upper else np.log(self._share)
        for _ in range(6):
            tail = law.logsf(x) if upper else law.logcdf(x)
            x = x + (tail - target) * np.exp(tail - law.logpdf(x)) * (1 if upper else -1)
            if not 1e-4 < (error := np.max(abs(tail - target))) < 3:
                break
        x = x if error <= 1e-4 else law.ppf(self._share)
        self._last = np.ravel(x)[0]
        return x


class Custom(Quantity):
    """One element of what a user's function returns."""

    def __init__(
        self, function: Callable[[Any], Any], index: int, label: str, bounds: Array
    ) -> None:
        self._function, self._index, self.label = function, index, label
        self.low, self.high = bounds

    def of(self, law: Any) -> float:
        return as_numbers(self._function(law), "The function's result").flat[self._index]


def several(values: Any, label: str) -> tuple[list[float], bool]:
    """One number or a few as a list, and whether it was one alone."""
    numbers = as_numbers(values, label)
    if numbers.ndim > 1 or not 0 < numbers.size <= _MOST:
        raise DataError(f"{label} must be one number or a list of up to {_MOST:,}.")
    if np.isnan(numbers).any():
        raise DataError(f"{label} is missing or not a number.")
    return numbers.ravel().tolist(), not numbers.ndim


def chosen_column(names: tuple[str, ...], column: str | None) -> tuple[str, int]:
    """The name and position of the column that a question is about."""
    if column is None and len(names) > 1:
        raise DataError(f"The model has the columns {listed(map(repr, names))}; give a `column`.")
    name = names[0] if column is None else require_choice("column", str(column), names)
    return name, names.index(name)
