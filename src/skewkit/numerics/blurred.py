"""A skewing cdf G, averaged over columns that are integrated out, one column at a time.

Dropping a bimodal column Y of shape b turns G(s) into E[G(s + b Y)], which is again a symmetric
cdf. Each step is tabulated, so d columns cost d single integrals and not one of dimension d.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.plain import Plain
from skewkit.numerics import bimodal
from skewkit.numerics.logs import log_complement
from skewkit.numerics.symmetric import Symmetric
from skewkit.numerics.tables import LogTable

_EDGES = (0.0, 1.0, 2.0, 3.0, 4.0, 6.0, 10.0, 18.0)
_TOLERANCE = 1e-11
_HALVINGS = 12


@dataclass(frozen=True)
class Blurred(Plain):
    """The function P with 2 P(s) - 1 = E[Y ** order (2 inner(s + shape Y) - 1)] / E[|Y| ** order].

    Y has the bimodal law of `base` and `power`. Order 0 gives the marginal's cdf. Other orders
    serve product moments; P is then still a probability, though not a cdf.
    """

    inner: "Symmetric | Blurred"
    base: Symmetric
    power: float
    shape: float
    order: int = 0

    @property
    def _even(self) -> bool:
        """Whether P(-s) is P(s) rather than 1 - P(s)."""
        return (isinstance(self.inner, Blurred) and self.inner._even) != (self.order % 2 == 1)

    @property
    def _spread(self) -> float:
        """The scale of the widest of the terms."""
        inner = self.inner._spread if isinstance(self.inner, Blurred) else 1.0
        return max(inner, abs(self.shape) * (1 + self.power))

    def integrated(self, s: Array) -> Array:
        """log P(s) by quadrature, without the table."""
        law = self.base, self.power, self.order
        mirrored = self.inner.logsf if self.order % 2 else self.inner.logcdf
        right = bimodal.log_half_moment(*law, self.inner.logcdf, s, self.shape)
        left = bimodal.log_half_moment(*law, mirrored, s, -self.shape)
        return np.logaddexp(right, left) - bimodal.log_absolute_moment(*law)

    def logcdf(self, s: Array) -> Array:
        """log P(s)."""
        left = self._left(abs(s))
        return left if self._even else np.where(s > 0, log_complement(left), left)

    def logsf(self, s: Array) -> Array:
        """log(1 - P(s))."""
        return log_complement(self.logcdf(s)) if self._even else self.logcdf(-s)

    def logcdf_slope(self, s: Array) -> Array:
        step = 1e-4 * (1 + abs(s))
        return (self.logcdf(s + step) - self.logcdf(s - step)) / (2 * step)

    def _left(self, h: Array) -> Array:
        """log P(-h). Past the table it goes on as a power of h if it is vast, else as a log."""
        table, u = _tabulate(self), np.log1p(h)
        end = table.edges[-1]
        value = table.at(np.minimum(u, end))[0]
        if np.any(u > end):
            before, last = table.at(np.array([end - 1, end]))[0]
            vast = last < -1e13
            far = (
                last * (last / before) ** (u - end) if vast else last + (last - before) * (u - end)
            )
            value = np.where(u > end, far, value)
        return np.minimum(value, 0.0)


@lru_cache(maxsize=512)
def _tabulate(blurred: Blurred) -> LogTable:
    """log P(-h) against log(1 + h)."""
    edges = np.array([*_EDGES, np.log(1e16 * blurred._spread)])
    return LogTable.of(lambda u: blurred.integrated(-np.expm1(u)), edges, _TOLERANCE, _HALVINGS)
