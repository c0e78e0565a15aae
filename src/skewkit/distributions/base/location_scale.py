"""Laws of loc + scale Z.

Quantiles, modes and moments are worked out for Z. In a batch that differs only in `loc` and
`scale`, as predictions do, that is one law's work.
"""

from abc import abstractmethod
from functools import cached_property, lru_cache
from typing import Any, ClassVar

import numpy as np

from skewkit.core.arrays import Array
from skewkit.distributions.base.distribution import binomial_terms
from skewkit.distributions.base.univariate import Univariate
from skewkit.distributions.parameters import Values
from skewkit.numerics.elementwise import patched
from skewkit.numerics.tables import LogTable

_WORTH_A_TABLE = 2000  # Values of one law.


class LocationScale(Univariate):
    """A family supplies the formulas of Z, the standard law, which is smooth on each side of 0."""

    #: Whether a tail costs so much that many are better read from a table.
    _costly_tails: ClassVar[bool] = False
    loc: Values = 0.0
    scale: Values = 1.0

    @abstractmethod
    def _standard_logpdf(self, z: Array) -> Array: ...

    @abstractmethod
    def _standard_log_tail(self, z: Array, upper: bool) -> Array: ...

    @abstractmethod
    def _standard_moment(self, order: int) -> Values:
        """E[Z ** order], for an order below the tail index."""

    @abstractmethod
    def _tail_index(self) -> Values:
        """The order from which moments diverge."""

    @property
    @abstractmethod
    def _shape(self) -> Values:
        """The skewing parameter, or 0. The law bends within 1 / (1 + |shape|) of 0."""

    @cached_property
    def _standard(self) -> Any:
        law = type(self)(**self.state() | {"loc": 0.0, "scale": 1.0})
        return law if law.batch_shape else _shared(law)

    def _anchor(self) -> tuple[Values, Values]:
        return self.loc, self.scale

    def _logpdf(self, x: Array) -> Array:
        return self._standard_logpdf((x - self.loc) / self.scale) - np.log(self.scale)

    def _log_tail(self, x: Array, upper: bool) -> Array:
        z = (x - self.loc) / self.scale
        if not self._costly_tails or z.size < _WORTH_A_TABLE or self._standard.batch_shape:
            return self._standard_log_tail(z, upper)
        log_odds, known = self._standard._odds_table.at(np.arcsinh(z * (1 + abs(self._shape))))
        tail = np.minimum(-log_odds if upper else log_odds, 0) - np.log1p(np.exp(-abs(log_odds)))
        return patched(tail, ~known, lambda z: self._standard_log_tail(z, upper), z)

    @cached_property
    def _odds_table(self) -> LogTable:
        """The log of the odds of Z <= z, which holds both tails, against asinh(steepness z)."""
        steepness = 1 + abs(self._shape)

        def log_odds(u: Array) -> Array:
            z = np.sinh(u) / steepness
            return self._standard_log_tail(z, False) - self._standard_log_tail(z, True)

        edges = np.log(steepness) * np.linspace(0, 1, 8) + [0, 0.5, 1, 1.5, 2, 3, 6, 14]
        return LogTable.of(log_odds, np.append(-edges[:0:-1], edges), 2e-13, halvings=4)

    def _quantile(self, q: Array, upper: bool) -> Array:
        return np.asarray(self.loc + self.scale * self._standard_quantile(q, upper))

    def _standard_quantile(self, q: Array, upper: bool) -> Array:
        return Univariate._quantile(self._standard, q, upper)

    def _modes(self) -> Array:
        z = Univariate._modes(self._standard)
        missing = len(self.batch_shape) + 1 - z.ndim
        return self.loc + self.scale * z.reshape(len(z), *[1] * missing, *z.shape[1:])

    def _mode_grid(self, axes: int) -> Array:
        return self.loc + self.scale * Univariate._mode_grid(self._standard, axes)

    def _moment(self, order: int, about: Values, unit: Values) -> Values:
        return self._shifted_moment(order, (self.loc - about) / unit, self.scale / unit)

    def _central_moment(self, order: int) -> Values:
        return self._shifted_moment(order, -self._shifted_moment(1, 0.0, 1.0), 1.0)

    def _shifted_moment(self, order: int, shift: Values, scale: Values) -> Values:
        """E[(shift + scale * Z) ** order]."""
        total, *terms = binomial_terms(order, shift, scale)
        known = vars(self).setdefault("_standard_moments", {})
        for power, term in enumerate(terms, 1):
            if np.count_nonzero(term):
                if power not in known:
                    known[power] = self._standard_moment(power)
                total = total + term * known[power]
        divergent = np.nan if order % 2 else np.inf + 0 * shift
        return np.where(order < self._tail_index(), total, divergent)


@lru_cache(maxsize=32)
def _shared(law: LocationScale) -> LocationScale:
    """One object for equal laws, so that the chunks of a batch share its tables."""
    return law
