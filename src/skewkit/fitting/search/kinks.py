"""Climbing a likelihood that has a kink at every data value.

A smooth optimiser stalls on a kink that points up, and is trapped between two that point down.
So hills are found with the kinks rounded off. The peak then settles on the best of the smooth
pieces of the true likelihood nearby, each of which is an ordinary climb within bounds.
"""

from abc import abstractmethod
from dataclasses import replace
from typing import cast

import numpy as np

from skewkit.core.arrays import Array
from skewkit.fitting.likelihood import PLAIN, Likelihood, Penalty
from skewkit.fitting.samples.sample import Sample
from skewkit.fitting.search.ascent import NEGLIGIBLE, Ascent, Peak, with_newton_metric
from skewkit.fitting.search.information import FLAT, Curvature, principal_axes
from skewkit.fitting.search.optimiser import Box, Objective

_WORTH_SETTLING = 1.0  # How far behind the best a peak may be, beyond what settling has gained.
_SAME_HILL = 5e-4  # Rounded maxima this close in value.
_MOST_MOVES = 40
_GUIDE_ROWS = 16384
_AT_THE_TOP = 0.01  # A start this close to the top of its own hill stays on that hill.


class KinkedLikelihood(Likelihood):
    """What a likelihood must add if it is `kinked`. It also overrides `evaluate_near`."""

    @abstractmethod
    def evaluate_rounded(
        self, points: Array, sample: Sample, penalty: Penalty
    ) -> tuple[Array, Array]:
        """`evaluate` with the kinks rounded off."""

    @abstractmethod
    def pieces(
        self, point: Array, curvature: Curvature, gradient: Array, sample: Sample
    ) -> list[tuple[Array, Box]]:
        """The smooth pieces near a point that promise most: a start in each, and its bounds."""

    @abstractmethod
    def kink_information(self, point: Array, sample: Sample) -> Array:
        """What the kinks add, on average, to the diagonal of minus the Hessian between them."""


def ascent_for(likelihood: Likelihood, sample: Sample, penalty: bool | None) -> Ascent:
    return (KinkedAscent if likelihood.kinked else Ascent)(likelihood, sample, penalty)


class KinkedAscent(Ascent):
    """Climbs the rounded likelihood, and leaves the pieces of the true one to a plain `Ascent`."""

    def __init__(self, likelihood: Likelihood, sample: Sample, penalty: bool | None) -> None:
        super().__init__(likelihood, sample, penalty)
        self._kinked = cast(KinkedLikelihood, likelihood)
        self._exact = Ascent(likelihood, sample, penalty)
        self._summits: list[tuple[float, Peak]] = []

    def objective(self, sample: Sample, penalty: Penalty) -> Objective:
        return lambda points: self._kinked.evaluate_rounded(points, sample, penalty)

    def finish(
        self, peaks: list[Peak], tolerance: float = 100 * NEGLIGIBLE, bar: float = -np.inf
    ) -> list[Peak | None]:
        ends = super().finish(peaks, tolerance, bar)
        for index in np.argsort([-self.merit(end) if end else 0.0 for end in ends]):
            if end := ends[index]:
                ends[index] = self._summit(end, peaks[index])
        return ends

    def _revalued(self, peak: Peak, penalty: Penalty) -> Peak:
        value, loglik = self._values_at(peak.point, penalty)
        return replace(peak, value=value, loglik=loglik, penalty=penalty)

    def _summit(self, rounded: Peak, origin: Peak) -> Peak:
        """The true maximum on a hill of the rounded likelihood. Many climbs reach the same hill."""
        for value, known in self._summits:
            if abs(value - rounded.value) < _SAME_HILL:
                return replace(known)
        start = self._revalued(rounded, rounded.penalty)
        best = max((self.merit(known) for _, known in self._summits), default=-np.inf)
        if max(self.merit(start), self.merit(rounded) + self.roughness) < best - _WORTH_SETTLING:
            return start
        peak = self._settled(start, hasty=True) or start
        self.roughness = max(self.roughness, peak.value - rounded.value)
        if peak.penalty.strength and self._choice is None:
            # Skewness ran away on the rounded likelihood, but the kinks may hold it back.
            finite = self._exact.finite_ends([replace(peak, box=origin.box), origin], PLAIN)
            top = max(finite, key=self.merit, default=None)
            peak = max(filter(None, [peak, top and self._settled(top, hasty=True)]), key=self.merit)
        self._summits.append((rounded.value, peak))
        return peak

    def _surveyed(self, peak: Peak) -> tuple[Peak, Array]:
        """`measure`, but with a large sample's curvature from a summary: it only guides a move."""
        if self.sample.rows < 3 * _GUIDE_ROWS:
            return self._exact.measure(peak)
        peak = Ascent(self.likelihood, self.sample.summary(_GUIDE_ROWS), self._choice).measure(
            peak
        )[0]
        assert peak.curvature
        gradient = self.likelihood.evaluate_near(peak.point[None], self.sample, peak.penalty)[1]
        return peak, gradient[0, peak.curvature.free]

    def _settled(self, peak: Peak, *, hasty: bool = False) -> Peak | None:
        """Move from piece to piece for as long as that gains. None if that finds no maximum.

        If `hasty`, stop as soon as the piece that promised most has proved the best.
        """
        least = peak.value - 10 * NEGLIGIBLE
        tried: set[bytes] = set()
        reached: list[Peak] = []
        for _ in range(_MOST_MOVES):
            measured, gradient = self._surveyed(replace(peak, box=self.likelihood.box))
            assert measured.curvature
            information, free, _ = measured.curvature
            firming = self._kinked.kink_information(peak.point, self.sample)[free].clip(0)
            aimed = with_newton_metric(peak, information + np.diag(firming), free)
            starts = [
                replace(aimed, point=point, box=box)
                for point, box in self._kinked.pieces(
                    peak.point, measured.curvature, gradient, self.sample
                )
                if box.lower.tobytes() not in tried
            ]
            tried |= {start.box.lower.tobytes() for start in starts}
            ends = self._exact.finite_ends(starts, peak.penalty)
            reached += [end for end in ends if end.value > least]
            best = max(ends, key=lambda end: end.value, default=None)
            if best is None or best.value < peak.value - NEGLIGIBLE:
                break
            peak = best
            if hasty and best.box is starts[0].box and self._way_up(best) is None:
                return best
        # A piece that rises into one where skewness runs away holds no maximum, however high.
        reached.sort(key=lambda end: -end.value)
        return next((end for end in reached if self._way_up(end) is None), None)

    def from_point(self, point: Array) -> Peak | None:
        """Climb both likelihoods, since the rounded one may lead below the start."""
        start = self.peaks_at(point[None], self.sample)
        near = self._exact.finish(start)[0]
        if near and near.value < self._values_at(point, near.penalty)[0] + _AT_THE_TOP:
            measured, gradient = self._exact.measure(near)
            assert measured.curvature
            curvatures, axes = principal_axes(measured.curvature.information)
            if (curvatures > FLAT).all() and (gradient @ axes) ** 2 @ (1 / curvatures) < 1e-5:
                proven = self._exact.examine(near)
                return proven and self.measure(proven)[0]
        ends = filter(None, [near and (self._settled(near) or near), *self.finish(start)])
        best = max(ends, key=self.merit, default=None)
        return best and self.examine(best)

    def _way_up(self, peak: Peak) -> Array | None:
        """A point just beyond the edge of the peak's piece, if the likelihood rises on from it."""
        whole, piece, point = self.likelihood.box, peak.box, peak.point
        above = (point >= piece.upper) & (piece.upper < whole.upper)
        below = (point <= piece.lower) & (piece.lower > whole.lower)
        moves = np.concatenate([np.eye(len(point))[above], -np.eye(len(point))[below]])
        if not len(moves):
            return None
        beyond = point + 1e-13 * (1 + abs(point)) * moves
        rises = (self.likelihood.evaluate(beyond, self.sample, peak.penalty)[1] * moves).sum(axis=1)
        return beyond[rises.argmax()] if rises.max() > 1e-3 * self.sample.count**0.5 else None

    def examine(self, peak: Peak) -> Peak | None:
        """Settle, and prove the peak within its piece and at its edges, until none moves it."""
        for _ in range(6):
            peak = self._settled(peak) or peak
            proven = further = self._exact.examine(peak)
            if proven and (beyond := self._way_up(proven)) is not None:
                start = self.peaks_at(beyond[None], self.sample.summary(1024))
                further = self._exact.resume(proven, start)
            if proven is None or further is None:
                return None
            if further.penalty == peak.penalty and further.value < peak.value + 10 * NEGLIGIBLE:
                return self.measure(proven)[0]
            peak = further
        return self.measure(replace(peak, converged=False))[0]

    def measure(self, peak: Peak) -> tuple[Peak, Array]:
        """A kink is not a limit, so a coordinate on one keeps its information.

        If a small sample leaves that indefinite, the outer product of the scores stands in.
        """
        peak, gradient = super().measure(replace(peak, box=self.likelihood.box))
        assert peak.curvature
        information, free, steps = peak.curvature
        information += np.diag(self._kinked.kink_information(peak.point, self.sample)[free])
        if (principal_axes(information)[0] < FLAT).any():
            products = self.likelihood.empirical_information(peak.point[None], self.sample)[0]
            information = products[free][:, free]
        return replace(peak, curvature=Curvature(information, free, steps)), gradient
