"""The kappa-lognormal likelihood, with a scale of 1 or one within the range of the data.

It is even in kappa, so kappa = 0 is always stationary and would trap a climb. The coordinate is
instead log1p((kappa reach)**2), where `reach` is the furthest that a log can lie from the scale's.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.distributions.normal import Normal
from skewkit.fitting.families.positive.likelihood import (
    PositiveLikelihood,
    mean_and_deviation,
    quantiles,
)
from skewkit.fitting.likelihood import PLAIN, Model
from skewkit.fitting.samples.sample import Sample
from skewkit.numerics.kappa import deform, log_cosh, terms, undeform
from skewkit.numerics.positive_sums import CENTRE, KAPPA, PIVOT, SQUARE, WIDTH, by_row

# The search limit of kappa times the reach. Squares of ln_kappa overflow a little beyond.
_MOST_BEND = 300.0
_BENDS = np.array([0.5, 1.2, 2.2, 3.5, 5.5, 9.0, 16.0, 40.0])  # Likewise, those that starts try.
_SPIKE = 0.1  # Log-likelihood per observation that a fit may owe to ties.
_UNITS = (
    "This law depends on the data's units, because the value 1 is special to it; "
    "scaled-kappa-lognormal does not."
)


class KappaLikelihood(PositiveLikelihood):
    kind = KAPPA

    def __init__(self, model: Model, sample: Sample) -> None:
        scaled = model.family == "scaled-kappa-lognormal"
        self.keywords = ("mu", "sigma", "kappa", "scale")[: 3 + scaled]
        super().__init__(model, sample)
        self.notes = () if scaled else (_UNITS,)
        if not scaled or (self._fixed.get("kappa") == 0 and "mu" not in self._fixed):
            self._fixed.setdefault("scale", 1.0)
        low, high = _recorded_range(sample)
        #: The standardised log of the scale, if that is held.
        self.pivot: float | None = None
        if "scale" in self._fixed:
            self.pivot = pivot = self._standardised(self._fixed["scale"])
            self._reach = max(high - pivot, pivot - low) or 1.0
        else:
            self._reach = high - low or 1.0
        self._scale_within = self.pivot is None or low - 1e-9 <= self.pivot <= high + 1e-9
        self.most_kappa = _MOST_BEND / (self._reach * self._spread)
        self.require_finite(self._fixed.get("kappa", 0.0))
        self._confine(
            np.array([-np.inf, -np.inf, 0.0, low]),
            np.array([np.inf, np.inf, np.log1p(_MOST_BEND**2), high]),
            np.array([np.inf, 2.0, 1.5, self._reach / 4]),
        )
        self._sample = sample

    def require_finite(self, kappa: float) -> None:
        if kappa > self.most_kappa * (1 + 1e-9):
            raise DataError(f"For this data, a kappa above {self.most_kappa:.4g} overflows.")

    def contains(self, family: str, components: int) -> bool:
        return (family, components) == ("lognormal", 1) and not self._fixed.get("kappa")

    def _coordinates(self, values: Mapping[str, Any]) -> Array:
        kappa = values.get("kappa", 0.0)
        log, pivot = undeform(values["mu"], kappa), self._standardised(values.get("scale", 1.0))
        width = np.log(values["sigma"] / self._spread) - log_cosh(kappa * log)
        bend = np.log1p(np.square(kappa * self._spread * self._reach))
        return np.array([pivot + log / self._spread, width, bend, pivot])

    def _values(self, laws: Array, centred: bool) -> dict[str, Array]:
        centre, width, square, pivot = laws.T
        k, offset = np.sqrt(np.maximum(square, 0)), centre - pivot
        mu = deform(offset, k)
        return {
            "mu": self._spread * (mu - offset + centre if centred and self.pivot else mu),
            "sigma": self._spread * np.exp(width) * np.cosh(k * offset),
            "kappa": k / self._spread,
            "scale": self._in_units(pivot, centred),
        }

    def _complete(self, laws: Array, slopes: Array) -> None:
        fixed, (centre, width, square, pivot) = self._fixed, laws.T
        if "kappa" in fixed:
            square[:] = (fixed["kappa"] * self._spread) ** 2
        else:
            slopes[:, SQUARE] *= np.exp(square)[:, None] / self._reach**2
            square[:] = np.expm1(square) / self._reach**2
        if self.pivot is not None:
            pivot[:] = self.pivot
        if "mu" not in fixed and "sigma" not in fixed:
            return
        for index, k in enumerate(np.sqrt(np.maximum(square, 0))):
            own = slopes[index]
            if "mu" in fixed:
                centre[index] = pivot[index] + undeform(fixed["mu"] / self._spread, k)
            at = terms(centre[index] - pivot[index], k)
            if "mu" in fixed:
                own[CENTRE] = own[PIVOT] - at.y_by_square / at.y_by_log * own[SQUARE]
            if "sigma" in fixed:
                width[index] = np.log(fixed["sigma"] / self._spread) - at.log_slope
                own[WIDTH] = at.log_slope_by_log * (own[PIVOT] - own[CENTRE])
                own[WIDTH] -= at.log_slope_by_square * own[SQUARE]

    def _widths(self, laws: Array, width: Array) -> tuple[Array, Array]:
        k, offset = np.sqrt(np.maximum(laws[:, SQUARE], 0)), abs(laws[:, CENTRE] - laws[:, PIVOT])
        # The body reaches a standard deviation towards the scale, past which may lie another mode.
        body = offset - undeform(deform(offset, k) - width * np.cosh(k * offset), k)
        return np.minimum(width, 1 / k), body

    def start_count(self) -> int:
        return 3 if self.pivot is not None else 8

    def persistence(self, sample: Sample) -> tuple[int, int]:
        return 4, 1

    def profiled(self, sample: Sample, pivot: Any, kappa: Any) -> Array:
        """All coordinates, along a last axis, with the best mu and sigma for exact values."""
        pivot, k = np.broadcast_arrays(pivot, kappa * self._spread)
        latent = deform(sample.values[0] - pivot[..., None], k[..., None])
        mean, deviation = mean_and_deviation(latent, sample)
        offset = undeform(mean, k)
        width, bend = np.log(deviation) - log_cosh(k * offset), np.log1p((k * self._reach) ** 2)
        return np.stack([pivot + offset, width, bend, pivot], axis=-1)

    def starts(self, sample: Sample, rng: np.random.Generator, count: int) -> Array:
        """The best of a grid in each of several stretches of scale, or a few at a held scale."""
        pivots = np.array([[[self.pivot]]])
        if self.pivot is None:
            # Each end has a stretch to itself. The others are even in rank and in the logs alike.
            levels = (np.arange(3 * count) + rng.random() - 3) / (3 * max(count - 2, 1))
            pivots = quantiles(sample, levels) + np.interp(
                levels, [0, 1], sample.values[0, [0, -1]]
            )
            pivots = pivots.reshape(count, 3, 1) / 2
        grid = _BENDS * np.exp(rng.uniform(-0.2, 0.2)) / (self._reach * self._spread)
        points = self.profiled(sample, pivots, self._fixed.get("kappa", grid))[..., self._free]
        logliks = self.evaluate(points.reshape(-1, self.size), sample, PLAIN)[0]
        order = np.argsort(-logliks.reshape(len(pivots), -1), axis=1)[:, : count // len(pivots)]
        points = points.reshape(len(pivots), -1, self.size)
        return np.take_along_axis(points, order[..., None], axis=1).reshape(-1, self.size)

    def _at_kappa_zero(self, point: Array) -> tuple[Array, float]:
        """The point moved to kappa = 0, and a slope that is positive if it gains by leaving.

        The scale is idle there, and the slope is linear in its log, so it goes to the better end.
        """
        ends, at = np.array([point, point]), self._free.searchsorted(SQUARE)
        ends[:, at] = 0.0
        if self.pivot is None and "mu" not in self._fixed:
            ends[:, -1] = self.box.lower[-1], self.box.upper[-1]
        slopes = self.evaluate(ends, self._sample, PLAIN)[1][:, at]
        better = int(slopes[1] > slopes[0] + 1e-9 * self._sample.count)
        return ends[better], slopes[better]

    def _bend(self, point: Array) -> float:
        return np.inf if "kappa" in self._fixed else point[self._free.searchsorted(SQUARE)]

    def start_at(self, start: Any, sample: Sample) -> Array:
        point = super().start_at(start, sample)
        return point if self._bend(point) else self._at_kappa_zero(point)[0]

    def limit_near(self, point: Array) -> Array:
        if self._bend(point) > 1e-4:
            return point
        limit, slope = self._at_kappa_zero(point)
        return point if slope > 0 else limit

    def collapsed(self, points: Array, sample: Sample, *, finished: bool) -> Array:
        """Whether a large kappa has closed a mode in on a point, or on tied values."""
        if not finished or "kappa" in self._fixed:
            return np.zeros(len(points), bool)
        laws = self._expand(points)[0]
        bends = np.sqrt(laws[:, SQUARE]) * self._reach
        spikes = (bends > 0.999 * _MOST_BEND) & self._scale_within
        for case in np.flatnonzero(bends > 3):
            spikes[case] |= self._owed_to_ties(laws[case], sample.exact) > _SPIKE * sample.count
        return spikes

    def _owed_to_ties(self, law: Array, exact: Sample) -> float:
        """The log-likelihood by which densities overstate the chances of the commonest values."""
        tied = np.flatnonzero(exact.weights > max(1, exact.count / 50))
        if not len(tied):
            return 0.0
        gaps = np.diff(exact.values[0], prepend=-np.inf, append=np.inf)
        values, gaps = exact.values[0, tied], np.minimum(gaps[tied], gaps[tied + 1])
        gaps = np.minimum(gaps, self._reach)
        centre, width, square, pivot = law
        k, sides = np.sqrt(square), values + np.array([[-0.5], [0.5]]) * gaps
        z = deform(sides - pivot, k) - deform(centre - pivot, k)
        z /= np.exp(width) * np.cosh(k * (centre - pivot))
        below, above = Normal().cdf(np.where(z[0] > 0, -z, z))
        density = by_row(KAPPA, law[None], self._spread, np.zeros(len(tied), np.int64), values)[0]
        return (density + np.log(gaps / abs(above - below))) @ exact.weights[tied]

    def stand_in(self, sample: Sample) -> Array:
        mean, deviation = mean_and_deviation(sample.values[0], sample)
        return np.array([mean, np.log(deviation), 0.0, 0.0])[self._free]


def _recorded_range(sample: Sample) -> tuple[float, float]:
    """Of the exact values and the finite bounds of censored ones."""
    values = sample.exact.values[0]
    marks = [values[:1], values[-1:]]
    if sample.censoring:
        marks += [sample.censoring.lower, sample.censoring.upper]
    finite = (every := np.concatenate(marks))[np.isfinite(every)]
    return finite.min(), finite.max()
