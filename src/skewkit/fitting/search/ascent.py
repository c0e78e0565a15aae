"""Taking starts to proven maxima: through ever finer summaries, past runaways and saddles."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from skewkit.core.arrays import Array
from skewkit.fitting.likelihood import PENALIZED, PLAIN, Likelihood, Penalty
from skewkit.fitting.samples.sample import Sample
from skewkit.fitting.search.gauge import DEAR, Gauge, safe_steps
from skewkit.fitting.search.information import (
    FLAT,
    Curvature,
    damped_inverse,
    observed_information,
    principal_axes,
)
from skewkit.fitting.search.optimiser import Box, Objective, climb

#: Log-likelihoods closer than this are equally good.
NEGLIGIBLE = 1e-7


@dataclass
class Peak:
    """Where a climb ended. `value` is what it maximised, and `loglik` leaves out the penalty."""

    point: Array
    metric: Array
    value: float
    loglik: float
    penalty: Penalty
    #: The limits that it climbed within.
    box: Box
    curvature: Curvature | None = None
    converged: bool = False


def with_newton_metric(peak: Peak, information: Array, free: Array) -> Peak:
    curvatures, axes = principal_axes(information)
    metric = np.diag(abs(peak.metric.diagonal()))
    metric[np.ix_(free, free)] = (axes / np.maximum(abs(curvatures), 1e-6)) @ axes.T
    return replace(peak, metric=metric)


class Ascent:
    """Climbs one likelihood. `penalty` is the user's choice: always, never, or None if needed.

    A `hasty` ascent suspects only a large shape of running away.
    """

    def __init__(
        self, likelihood: Likelihood, sample: Sample, penalty: bool | None, *, hasty: bool = False
    ) -> None:
        self.likelihood, self.sample, self._choice = likelihood, sample, penalty
        self._hasty = hasty
        self._goal = PENALIZED if penalty and likelihood.skewed else PLAIN
        self.always_penalized = bool(penalty)
        #: How much `finish` may gain on the maximum of the objective that `screen` climbs.
        self.roughness = 0.0
        self._last: tuple[object, tuple[Array, Array]] | None = None

    def merit(self, peak: Peak) -> float:
        """What peaks are ranked by: the log-likelihood, less a penalty only if all must pay it."""
        return peak.value if self._choice else peak.loglik

    def objective(self, sample: Sample, penalty: Penalty) -> Objective:
        def evaluate(points: Array) -> tuple[Array, Array]:
            if sample.rows < DEAR:
                return self.likelihood.evaluate(points, sample, penalty)
            # A peak is examined where its climb ended, which need not cost a second pass.
            case, last = (sample, penalty, points.tobytes()), self._last
            if last is None or last[0] != case:
                self._last = last = case, self.likelihood.evaluate(points, sample, penalty)
            return last[1]

        return evaluate

    def peaks_at(self, points: Array, sample: Sample, damping: float = 1e-3) -> list[Peak]:
        """Starts, ready to climb on `sample`. The more `damping`, the warier their first steps."""
        if (metrics := self.likelihood.quick_metrics(points, sample)) is None:
            metrics = damped_inverse(self.likelihood.empirical_information(points, sample), damping)
        return [
            Peak(point, metric, -np.inf, -np.inf, PLAIN, self.likelihood.box)
            for point, metric in zip(points, metrics, strict=True)
        ]

    def _climb(
        self,
        peaks: list[Peak],
        sample: Sample,
        penalty: Penalty,
        tolerance: float,
        bar: float = -np.inf,
    ) -> list[Peak]:
        """Climb from each peak within its limits, stopping those that crawl below `bar`."""
        if not peaks:
            return []
        likelihood, box = self.likelihood, peaks[0].box
        if peaks[-1].box is not box:
            box = Box(*np.array([peak.box for peak in peaks]).swapaxes(0, 1))
        watch_shapes = penalty == PLAIN and self._choice is None

        def hopeless(points: Array, values: Array, gains: Array) -> Array:
            stop = (gains < 30 * tolerance) | likelihood.collapsed(points, sample, finished=False)
            if bar > -np.inf:
                stop |= values + likelihood.penalties(points, penalty) + 10 * gains < bar
            if watch_shapes:
                stop |= likelihood.runaways(points, sample, finished=False).any(axis=1)
            return stop

        points, values, metrics = climb(
            self.objective(sample, penalty),
            np.array([peak.point for peak in peaks]),
            np.array([peak.metric for peak in peaks]),
            box,
            tolerance=tolerance,
            steps=150 + 5 * likelihood.size,
            abandon=hopeless,
        )
        logliks = values + likelihood.penalties(points, penalty)
        ends = zip(points, metrics, values.tolist(), logliks.tolist(), strict=True)
        return [Peak(*end, penalty, peak.box) for end, peak in zip(ends, peaks, strict=True)]

    def _sound(self, peaks: list[Peak], sample: Sample, *, finished: bool) -> list[Peak | None]:
        """The peaks, with None in place of each that collapsed."""
        points = np.array([peak.point for peak in peaks])
        spikes = self.likelihood.collapsed(points, sample, finished=finished)
        return [
            peak if np.isfinite(peak.loglik) and not spike else None
            for peak, spike in zip(peaks, spikes, strict=True)
        ]

    def screen(
        self, peaks: list[Peak], sample: Sample, bar: float, *, penalized: bool = False
    ) -> list[Peak | None]:
        """Climb roughly, by default under a penalty so mild that it only keeps skewness finite."""
        penalty = PENALIZED if penalized else self._goal
        # Fine bins are as good as their rows. Any step saved on the whole sample repays many here.
        coarseness = 1.0 if sample.binned and sample.rows > 1000 else sample.coarseness
        if self.likelihood.skewed and (penalty == PLAIN or coarseness > 4):
            # Suprema at infinite skewness lie close together, so seeking one takes a milder still.
            raw = self._choice is False and sample.coarseness == 1
            penalty = Penalty(coarseness, 1e-6 if raw else 1 / 400)
        climbed = self._climb(peaks, sample, penalty, 1e-5 * coarseness, bar)
        return self._sound(climbed, sample, finished=False)

    def _ran_away(self, peaks: list[Peak]) -> Array:
        points = np.array([peak.point for peak in peaks])
        return np.any(
            self.likelihood.runaways(points, self.sample, finished=not self._hasty), axis=1
        )

    def _past_inflection(self, peak: Peak, tolerance: float) -> Peak:
        point = self.likelihood.past_inflection(peak.point, self.sample)
        if point is peak.point:
            return peak
        start = replace(self.peaks_at(point[None], self.sample.summary(1024))[0], box=peak.box)
        return self._climb([start], self.sample, PLAIN, tolerance)[0]

    def finish(
        self, peaks: list[Peak], tolerance: float = NEGLIGIBLE, bar: float = -np.inf
    ) -> list[Peak | None]:
        """Climb on the whole sample. Where skewness runs away, climb again under the penalty."""
        climbed = self._climb(peaks, self.sample, self._goal, tolerance, bar)
        if self._goal == PLAIN and self.likelihood.skewed:
            climbed = [self._past_inflection(peak, tolerance) for peak in climbed]
        if self._choice is None:
            again = np.flatnonzero(self._ran_away(climbed))
            refits = self._climb(
                [peaks[index] for index in again], self.sample, PENALIZED, tolerance, bar
            )
            for index, refit in zip(again, refits, strict=True):
                climbed[index] = refit
        return self._sound(climbed, self.sample, finished=True)

    def finite_ends(self, starts: list[Peak], penalty: Penalty) -> list[Peak]:
        """Where climbs on the whole sample end, less those that collapse or would need a refit."""
        climbed = self._climb(starts, self.sample, penalty, NEGLIGIBLE)
        if climbed and self._choice is None and penalty == PLAIN:
            climbed = list(compress(climbed, ~self._ran_away(climbed)))
        return (
            list(filter(None, self._sound(climbed, self.sample, finished=True))) if climbed else []
        )

    def resume(self, peak: Peak, starts: list[Peak]) -> Peak | None:
        """The best that climbs from `starts`, all near `peak`, come to under the same penalty."""
        if peak.penalty.strength:
            climbed = self._climb(starts, self.sample, peak.penalty, NEGLIGIBLE / 100)
            found = self._sound(climbed, self.sample, finished=True)
        else:
            found = self.finish(starts, NEGLIGIBLE / 100)
        return max(filter(None, found), key=lambda end: end.value, default=None)

    def aim(self, peak: Peak, summary: Sample) -> Peak:
        """The peak with a summary's Hessian as its metric, so that few dearer steps remain."""
        free, gauge = np.ones(len(peak.point), bool), self._gauge(peak)
        if self.likelihood.has_hessian:
            return with_newton_metric(peak, gauge.in_one_pass(summary, free), free)
        objective = self.objective(summary, peak.penalty)
        found = observed_information(objective, peak.point, gauge.steps, free, central=False)
        return with_newton_metric(peak, found[0], free)

    def _gauge(self, peak: Peak) -> Gauge:
        steps = safe_steps(peak.point, peak.metric, self.sample.count)
        return Gauge(self.likelihood, peak.point, peak.penalty, steps)

    def _values_at(self, point: Array, penalty: Penalty) -> tuple[float, float]:
        value = float(self.likelihood.evaluate(point[None], self.sample, penalty)[0][0])
        return value, value + float(self.likelihood.penalties(point[None], penalty)[0])

    def held_at(self, point: Array, penalty: Penalty) -> Peak:
        """A point taken as it is, without a climb."""
        value, loglik = self._values_at(point, penalty)
        peak = self.peaks_at(point[None], self.sample.summary(1024))[0]
        return replace(peak, value=value, loglik=loglik, penalty=penalty)

    def _at_limit(self, peak: Peak) -> Peak:
        """The peak held on a limit that it was approaching, if that is as good."""
        limit = self.likelihood.limit_near(peak.point)
        moved = (limit != peak.point) & (peak.box.lower < peak.box.upper)
        if not moved.any():
            return peak
        start = self.peaks_at(limit[None], self.sample.summary(1024))[0]
        held = self.resume(peak, [replace(start, box=peak.box.pinned(limit, moved))])
        return held if held and held.value > peak.value - 10 * NEGLIGIBLE else peak

    def from_point(self, point: Array) -> Peak | None:
        """The examined maximum above one point, or None if it collapses."""
        peak = self.finish(self.peaks_at(point[None], self.sample))[0]
        return peak and self.examine(peak)

    def measure(self, peak: Peak) -> tuple[Peak, Array]:
        """The peak with its information filled in, and its gradient."""
        free = (peak.box.lower < peak.point) & (peak.point < peak.box.upper)
        if self._choice is False:
            free &= ~self.likelihood.runaways(peak.point[None], self.sample, finished=True)[0]
        gauge, objective = self._gauge(peak), self.objective(self.sample, peak.penalty)
        information, gradient = gauge.measure(self.sample, free, objective)
        return replace(peak, curvature=Curvature(information, free, gauge.steps)), gradient

    def _sharpened(self, peak: Peak, newton_step: Array) -> Peak:
        """A last step. At a penalised maximum the plain log-likelihood needs those digits."""
        assert peak.curvature
        point = peak.point.copy()
        point[peak.curvature.free] += newton_step
        value, loglik = self._values_at(point, peak.penalty)
        inside = (peak.box.lower <= point) & (point <= peak.box.upper)
        if value > peak.value - 1e-14 * abs(value) and inside.all():
            return replace(peak, point=point, value=value, loglik=loglik)
        return peak

    def examine(self, peak: Peak) -> Peak | None:
        """Prove a peak to be a maximum by its Hessian, climbing on for as long as it is not."""
        for _ in range(12):
            peak, gradient = self.measure(self._at_limit(peak))
            assert peak.curvature
            information, free, _ = peak.curvature
            curvatures, axes = principal_axes(information)
            slopes = gradient @ axes
            examined = replace(peak, converged=True)
            to_gain = slopes @ (slopes / curvatures) / 2 if (curvatures > FLAT).all() else np.inf
            dear = self.sample.rows > DEAR and not peak.penalty.strength
            if to_gain < (NEGLIGIBLE if dear else 1e-15 * self.sample.count):
                return examined
            if to_gain < 2 * NEGLIGIBLE:
                peak = self._sharpened(examined, axes @ (slopes / curvatures))
                # With very few rows, even so short a step changes the curvature.
                return self.measure(peak)[0] if to_gain > 5e-10 * self.sample.count else peak
            starts = [with_newton_metric(peak, information, free)]
            if curvatures[0] <= FLAT:  # A saddle or a ridge: try a little way along it.
                along = np.zeros(len(free))
                along[free] = axes[:, 0] / np.sqrt(max(abs(curvatures[0]), 0.01)) / 3
                along /= max(1, (abs(along) / peak.box.stride).max())
                starts += [replace(starts[0], point=peak.point + way) for way in (along, -along)]
            further = self.resume(peak, starts)
            if further is None:
                return None
            if further.penalty == peak.penalty and further.value < peak.value + NEGLIGIBLE:
                return examined
            peak, examined.converged = further, False
        return examined
