"""How the data was recorded, so that simulated values can be rounded and censored alike."""

from typing import NamedTuple

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.observations import Observations
from skewkit.fitting.samples.ties import find_grid, find_ties


class _Limits(NamedTuple):
    """The law of the limit above which a row is censored: rising values and their cdf."""

    values: Array
    cumulative: Array

    @classmethod
    def of(cls, seen: Array, beyond: Array, weights: Array) -> "_Limits":
        """Kaplan and Meier's estimate: a row that is not `beyond` had a limit above `seen`."""
        values, which = np.unique(seen[beyond], return_inverse=True)
        # A row is still at risk at each limit that it reached.
        reached = np.where(
            beyond, values.searchsorted(seen, "right"), values.searchsorted(seen, "left")
        )
        at_risk = np.bincount(reached, weights, len(values) + 1)[::-1].cumsum()[-2::-1]
        hazards = np.bincount(which, weights[beyond]) / at_risk
        return cls(np.append(values, np.inf), 1 - np.cumprod(1 - hazards))

    def draw(self, generator: np.random.Generator, count: int) -> Array:
        return self.values[self.cumulative.searchsorted(generator.random(count), "right")]


class _Censor:
    """Censors new values of one column as its bounds suggest that the old ones were.

    Rows that share the lowest bound lie below a limit, and likewise above. Other intervals are
    bins if nothing overlaps them. If not, a value is recorded as widely as the row of its rank.
    """

    def __init__(self, lower: Array, upper: Array, weights: Array) -> None:
        self._floor, self._ceiling = lower.min(), upper.max()
        left = (lower < upper) & (lower == self._floor)
        right = (lower < upper) & (upper == self._ceiling) & ~left
        middle = lower / 2 + upper / 2
        self._below = _Limits.of(-np.where(left, upper, middle), left, weights)
        self._above = _Limits.of(np.where(right, lower, middle), right, weights)
        inner = ~(left | right)
        #: If no value lies between limits, each row was looked at once: these are when.
        self._looks = None if inner.any() else (np.where(left, upper, lower), weights.cumsum())
        lower, upper, weights = lower[inner], upper[inner], weights[inner]
        order = np.argsort(lower / 2 + upper / 2)
        self._widths, self._ranks = (upper - lower)[order], weights[order].cumsum()
        cells = np.unique(lower + 1j * upper)
        binned = (cells.imag[:-1] <= cells.real[1:] + 1e-9 * np.diff(cells.real)).all()
        self._bins = cells[cells.real < cells.imag] if binned else None

    def __call__(self, values: Array, generator: np.random.Generator) -> tuple[Array, Array]:
        count = len(values)
        if self._looks:
            times, ranks = self._looks
            low = high = times[ranks.searchsorted(ranks[-1] * generator.random(count))]
        else:
            low, high = -self._below.draw(generator, count), self._above.draw(generator, count)
        left = (self._floor <= values) & (values < low)
        right = (high < values) & (values <= self._ceiling) & ~left
        lower, upper = np.where(left, self._floor, values), np.where(left, low, values)
        lower[right], upper[right] = high[right], self._ceiling
        if (inner := ~(left | right)).any() and self._widths.any():
            lower[inner], upper[inner] = self._intervals(values[inner], generator)
        return lower, upper

    def _intervals(self, values: Array, generator: np.random.Generator) -> tuple[Array, Array]:
        if self._bins is not None:
            bins = self._bins[self._bins.real.searchsorted(values) - 1]
            inside = (bins.real < values) & (values <= bins.imag)
            return np.where(inside, bins.real, values), np.where(inside, bins.imag, values)
        ranks = (values.argsort().argsort() + generator.random(len(values))) / len(values)
        widths = self._widths[self._ranks.searchsorted(ranks * self._ranks[-1])]
        room = np.where(values > self._floor, values - self._floor, np.inf)
        lower = values - np.minimum(widths, room) * generator.random(len(values))
        return lower, lower + widths


class Rounding:
    """The step of one column's exact values, which grows if they keep only a few digits."""

    def __init__(self, values: Array, weights: Array) -> None:
        self._origin, self.step, self._digits = 0.0, 0.0, np.inf
        distinct, which = np.unique(values, return_inverse=True)
        counts = np.bincount(which, weights)
        if len(distinct) < 2 or not (ties := find_ties(distinct, counts)).step:
            return
        step, origin = find_grid(distinct, counts, 1e-6 * ties.spread, np.inf)
        self.step, self._origin = (step, origin) if step else (ties.step, ties.median)
        finest = np.diff(distinct).min()
        for digits in 1, 2, 3:  # Significant ones, if five values or more show a coarser step.
            steps = _last_digit(distinct, digits)
            places = np.round(distinct / steps)
            # Values that crowd round one place, as 1001 and 1002 do, count as one.
            coarse = np.unique((places * steps)[steps > 1.5 * finest])
            if len(coarse) >= 5 and (abs(distinct / steps - places) < 0.01).all():
                self._origin, self.step, self._digits = 0.0, finest, digits
                break

    def steps(self, values: Array) -> Array:
        """The step to which each of `values` is rounded, or 0."""
        if self._digits == np.inf:
            return np.full(values.shape, self.step)
        return np.maximum(self.step, _last_digit(values, self._digits))

    def __call__(self, values: Array, least: float) -> Array:
        """The values rounded, but not as far down as `least`."""
        if not self.step:
            return values
        steps = self.steps(values)
        rounded = self._origin + steps * np.round((values - self._origin) / steps)
        return rounded + steps * (rounded <= least + 1e-6 * steps)


def _last_digit(values: Array, digits: float) -> Array:
    return 10 ** (np.floor(np.log10(abs(values).clip(1e-300)) + 1e-9) + 1 - digits)


class Recording:
    """Turns draws from a law into observations like those that it was fitted to.

    `least` is the lower end of the law's support. Unless it `rounds`, it only censors.
    """

    def __init__(self, observations: Observations, least: float, rounds: bool) -> None:
        self._names, self._least = observations.names, least
        lower, upper, weights = observations.values, observations.upper, observations.weights
        weights = np.ones(len(lower)) if weights is None else weights
        self._censoring = None if upper is None else _Censor(lower[:, 0], upper[:, 0], weights)
        exact = slice(None) if upper is None else lower[:, 0] == upper[:, 0]
        exact = exact if rounds else slice(0)
        self.roundings = [Rounding(column[exact], weights[exact]) for column in lower.T]

    def as_intervals(self, data: Observations) -> Observations:
        """Each rounded value of one column as the interval of all that would be rounded to it."""
        lower, upper = data.values, data.ceilings
        half = self.roundings[0].steps(lower) / 2 * (lower == upper)
        return Observations(lower - half, data.names, upper + half) if half.any() else data

    def __call__(self, values: Array, generator: np.random.Generator) -> Observations:
        """`values` (rows, columns) as they would have been recorded."""
        pairs = zip(self.roundings, values.T, strict=True)
        rounded = np.array([rounding(column, self._least) for rounding, column in pairs]).T
        if self._censoring:
            lower, upper = (side[:, None] for side in self._censoring(values[:, 0], generator))
            if (censored := lower < upper).any():
                lower, upper = np.where(censored, [lower, upper], rounded)
                return Observations(lower, self._names, upper)
        return Observations(rounded, self._names)
