"""The values on the latent scale, as a function of the warp's free coordinates."""

from copy import copy
from typing import NamedTuple

import numpy as np

from skewkit.core.arrays import Array
from skewkit.distributions.warps import KappaWarp, LogWarp, Warp
from skewkit.numerics.blocks import pieces
from skewkit.numerics.kappa import deform, log_cosh, log_ratio, terms
from skewkit.processes.inputs import middle

# Limits on kappa times the range of the logs, and times the largest log, whose square must fit.
_MOST_BEND, _MOST_EXPONENT = 40.0, 200.0


class Jacobian(NamedTuple):
    """The log Jacobian of some rows, its gradient, and the sum of the rows' squared gradients."""

    total: float
    slopes: Array
    products: Array


class Latent:
    """Latent values, less that of the median.

    The coordinates are log(1 + (kappa reach)**2), in which 0 is no trap, and the log of the scale
    over the median in reaches. A reach is half the range of the logs.
    """

    def __init__(self, values: Array, name: str, held: Warp | None = None) -> None:
        self.name, self._held = name, held
        self._median = float(middle(values[:: 1 + len(values) // 1000]))
        self.size = 0 if held else {"kappa": 1, "scaled-kappa": 2}.get(name, 0)
        #: How much of the latent scale one of the columns' units is.
        self.unit = 1.0
        if name == "none":
            self.unit = float(abs(values / 2 - self._median / 2).max())
            self._plain = values / self.unit - self._median / self.unit
            self._logs = np.broadcast_to(np.log(self.unit), len(values))
        else:
            self._plain = log_ratio(values, self._median)
            self._logs = self._plain + np.log(self._median)
        low, high = self._plain.min(), self._plain.max()
        self.reach = (high - low) / 2
        largest = abs(self._logs).max() if name == "kappa" else high - low
        most = min(_MOST_BEND / 2, _MOST_EXPONENT * self.reach / largest)
        self.lower = np.array([0.0, low / self.reach])[: self.size]
        self.upper = np.array([np.log1p(most**2), high / self.reach])[: self.size]

    def take(self, rows: Array | slice) -> "Latent":
        part = copy(self)
        part._plain, part._logs = self._plain[rows], self._logs[rows]
        return part

    def parameters(self, point: Array) -> tuple[float, float]:
        """Kappa, and the log of the scale over the median."""
        if isinstance(self._held, KappaWarp):
            return float(self._held.kappa), float(log_ratio(self._held.scale, self._median))
        kappa = np.sqrt(np.expm1(point[0])) / self.reach if self.size else 0.0
        return kappa, point[1] * self.reach if self.size == 2 else -np.log(self._median)

    def scale(self, point: Array) -> float:
        return float(np.exp(self.parameters(point)[1] + np.log(self._median)))

    def warp(self, point: Array) -> Warp | None:
        if self._held or not self.size:
            return self._held or (LogWarp() if self.name == "log" else None)
        scale = self.scale(point) if self.size == 2 else 1.0
        return KappaWarp(kappa=self.parameters(point)[0], scale=scale)

    def offset(self, point: Array) -> float:
        """The latent value of the median."""
        if self.name == "none":
            return self._median
        kappa, shift = self.parameters(point)
        return float(deform(-shift, kappa))

    def fill(self, point: Array, out: Array, described: Array | slice) -> Jacobian:
        """Put the latent values and their derivatives in the rows of `out`."""
        total = -self._logs[described].sum()
        if not self.name.endswith("kappa"):
            out[0] = self._plain
            return Jacobian(total, np.empty(0), np.empty((0, 0)))
        kappa, shift = self.parameters(point)
        chain = np.array([kappa**2 + self.reach**-2, -self.reach])[: self.size]
        origin = np.array(terms(np.array([-shift]), kappa))[: 1 + self.size]
        counted, sums, products = np.zeros(len(self._plain)), np.zeros(3), np.zeros((2, 2))
        counted[described] = 1.0
        for some in pieces(len(counted), 8192):
            found = terms(self._plain[some] - shift, kappa)
            for row, factor in enumerate((1.0, *chain)):
                np.multiply(found[row] - origin[row], factor, out=out[row, some])
            slopes = np.array(found[3:]) * counted[some]
            sums += slopes.sum(axis=1)
            products += [[left @ right for left in slopes[1:]] for right in slopes[1:]]
        products = products[: self.size, : self.size] * np.outer(chain, chain)
        return Jacobian(total + sums[0], sums[1 : 1 + self.size] * chain, products)

    def residuals(self, point: Array, design: Array) -> Array:
        """From least squares on a design whose rows are orthogonal, with a mean square of 1."""
        out = np.empty((1 + self.size, len(self._plain)))
        self.fill(point, out, slice(None))
        return out[0] - (design @ out[0] / len(self._plain)) @ design

    def unstuck(self, point: Array) -> Array:
        """A start from which the scale can be felt, as it cannot while kappa is near 0."""
        return np.array([0.1, 0.0]) if self.size == 2 and point[0] < 0.1 else point

    def starts(self) -> Array:
        """Coordinates that suit the values if they are independent: the best, then others."""
        if not self.size:
            return np.empty((1, 0))
        logs = self._plain[:: 1 + len(self._plain) // 500]
        bends = np.minimum(np.log1p(np.geomspace(0.3, 10, 9) ** 2), self.upper[0])
        places = [(self.lower[-1],), (0.0,), (self.upper[-1],)] if self.size == 2 else [()]
        grid = np.array([[(bend, *place) for bend in bends] for place in places])
        kappa, shift = np.array([[self.parameters(point) for point in row] for row in grid]).T
        kappa, logs = kappa.T[..., None], logs - shift.T[..., None]
        scores = log_cosh(kappa * logs).mean(axis=2) - np.log(deform(logs, kappa).std(axis=2))
        best = grid[np.arange(len(grid)), scores.argmax(axis=1)][(-scores.max(axis=1)).argsort()]
        if self.size == 2:
            return best
        other = 1 if best[0] > bends[3] else 5  # A bend from the other half of the grid.
        return np.vstack([best, grid[0, [other]]])
