"""The search for the highest maximum: rounds of starts, until the best keeps being found."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from skewkit.core.arrays import Array
from skewkit.fitting.samples.sample import Sample
from skewkit.fitting.search.ascent import Ascent, Peak
from skewkit.numerics.blocks import pieces
from skewkit.numerics.threads import in_parallel, thread_count

_RIVAL = 5.0  # Maxima within this log-likelihood of the best suggest that there are more.
_GUIDED_ROUNDS = 2  # Of a search that finds nothing much better than its guess.
_WARY = 0.2  # The damping of a rough start's metric.
_WORTH_A_THREAD = 150_000  # Nanoseconds of compiled work in each step of its climbs.
_METRIC_CELLS = 4_000_000  # Starts climb together only as far as their metrics fit in this.


@dataclass(eq=False)
class _Lead:
    """One distinct maximum on the coarsest summary."""

    rough: Peak
    #: Its log-likelihood on each summary that it has been climbed on.
    trail: list[float]
    hits: int = 0
    followed: bool = False
    varied: bool = False


def _ladder(sample: Sample, components: int, size: int) -> list[Sample]:
    """Ever finer summaries. A small sample is its own."""
    rows = (
        64 * (components + 1)
        if sample.binned
        else max(400, min(12 * size, 60 * sample.dim * components))
    )
    ladder = [sample.summary(rows)]
    while (rows := rows * (16 if sample.binned else 8)) * 4 < sample.rows:
        ladder.append(sample.summary(rows))
    return ladder


def _agree(close: list[tuple[_Lead, Peak]], wanted: int) -> bool:
    """Whether enough starts reached the first peak. Each rival to it calls for two more."""
    hits = sum(lead.hits for lead, end in close if abs(end.value - close[0][1].value) < 1e-4)
    rivals = len({round(end.value, 2) for _, end in close}) - 1
    return hits >= wanted + 2 * max(0, rivals)


class Search:
    """Finds maxima on a summary, and follows the promising ones to the whole sample."""

    def __init__(self, ascent: Ascent, rng: np.random.Generator) -> None:
        self._ascent, self._rng, self._likelihood = ascent, rng, ascent.likelihood
        components, size = self._likelihood.model.components, self._likelihood.size
        self._ladder = _ladder(ascent.sample, components, size)
        #: Whether enough starts reached the best peak to make a higher one unlikely.
        self.agreed = False
        self._leads: list[_Lead] = []
        #: Where the leads that were followed ended, the best first.
        self._ends: list[tuple[_Lead, Peak]] = []

    def run(
        self,
        starts: int | None,
        hints: Sequence[Array],
        relevant: float,
        guess: Array | None = None,
    ) -> Peak | None:
        """The best peak, or None if every start collapsed.

        `hints` are points worth varying. While the best log-likelihood is below `relevant`, the
        model is out of contention, and the search is brief. It is also short if it has a `guess`:
        a start like the best that a search found for a similar model.
        """
        likelihood, coarse, rng = self._likelihood, self._ladder[0], self._rng
        count = starts or likelihood.start_count()
        rounds, wanted = likelihood.persistence(coarse)
        rounds = 1 if starts else rounds
        fresh, nearby = count, [likelihood.neighbours(hint, coarse, rng) for hint in hints]
        guessed = -np.inf if guess is None or starts else self._try(guess, relevant)
        if -np.inf < guessed < relevant:
            fresh, nearby = -(-count // 4), []
        for done in range(1, rounds + 4):
            points = [likelihood.starts(coarse, rng, fresh)] if fresh else []
            self._screen(np.concatenate(points + nearby), fresh, penalized=False)
            # The penalised likelihood has maxima of its own, to which few runaways may lead.
            best_penalized = self._ends and self._ends[0][1].penalty.strength
            if nearby and best_penalized and coarse.coarseness <= 4:
                self._screen(np.concatenate(nearby), 0, penalized=True)
            self._follow(relevant)

            close = [(lead, end) for lead, end in self._ends if self._behind(end) < _RIVAL]
            self.agreed = _agree(close, min(wanted, count))
            minor = bool(close) and self._best() < relevant
            trusted = bool(close) and self._best() < guessed + 1
            out_of_reach = self._best() < relevant - likelihood.size / 4
            if minor and (done > 1 or trusted or out_of_reach):
                break
            enough = done >= (min(rounds, _GUIDED_ROUNDS) if trusted else rounds)
            fresh, nearby = 0 if self.agreed or minor or enough else count, []
            for lead, end in close[: 1 if minor else wanted // 2]:
                if not lead.varied or (fresh and end is close[0][1]):
                    lead.varied = True
                    nearby.append(likelihood.neighbours(end.point, coarse, rng))
            if not fresh + sum(map(len, nearby)):
                break
        if self._best() > relevant - _RIVAL * coarse.coarseness:
            self._challenge()
        return self._prove(relevant)

    def _challenge(self) -> None:
        """Climb from starts that draw on all the rows, passing over the coarsest summary."""
        ascent, (lead, best) = self._ascent, self._ends[0]
        points = self._likelihood.challengers(best.point, ascent.sample, self._rng)
        if not len(points):
            return
        starts = ascent.peaks_at(points, self._ladder[0], _WARY)
        if finest := len(self._ladder) - 1:
            bar = self._bar(finest)
            climbed = ascent.screen(starts, self._ladder[finest], bar - 1.0)
            starts = [peak for peak in climbed if peak and peak.loglik > bar]
        if starts:  # Each takes over the trail of the lead that it challenges.
            self._finish({replace(lead, rough=peak): peak for peak in starts})
        self.agreed &= self._behind(best) < 1e-3

    def _try(self, guess: Array, relevant: float) -> float:
        """The log-likelihood that a climb from the guess comes to."""
        self._screen(guess[None], 0, penalized=False)
        if self._ladder[0].coarseness > 1 and not self._ladder[0].binned:
            for lead in self._leads:  # So few rows may have led it off its hill.
                lead.rough = replace(lead.rough, point=guess, value=np.inf)
        self._follow(relevant)
        return self._best()

    def _best(self) -> float:
        return self._ends[0][1].loglik if self._ends else -np.inf

    def _behind(self, end: Peak) -> float:
        return self._ascent.merit(self._ends[0][1]) - self._ascent.merit(end)

    def _record(self, lead: _Lead, end: Peak | None) -> None:
        if end:
            self._ends.append((lead, end))
            self._ends.sort(key=lambda pair: -self._ascent.merit(pair[1]))

    def _screen(self, points: Array, fresh: int, *, penalized: bool) -> None:
        """Climb on the coarsest summary. Only the first `fresh` points count as hits."""
        coarse, together = self._ladder[0], max(1, _METRIC_CELLS // self._likelihood.size**2)
        damping, bar = _WARY if self._likelihood.size > 8 else 1e-3, self._bar(0) - 1.0

        def climbed(some: slice) -> list[Peak | None]:
            with np.errstate(all="ignore"):  # Each thread has its own.
                starts = self._ascent.peaks_at(points[some], coarse, damping)
                ends = self._ascent.screen(starts, coarse, bar, penalized=penalized)
            return [end if end and end.loglik > bar - _RIVAL else None for end in ends]

        # No climb depends on those beside it, so how they are shared out changes nothing.
        step = len(points) * coarse.rows * self._likelihood.row_cost
        if (threads := min(thread_count(), int(step / _WORTH_A_THREAD))) > 1:
            share = min(together, -(-len(points) // threads))
            batches = in_parallel(climbed, pieces(len(points), share))
        else:
            batches = [climbed(some) for some in pieces(len(points), together)]
        for index, peak in enumerate(chain.from_iterable(batches)):
            if peak:
                self._lead_to(peak).hits += index < fresh

    def _lead_to(self, peak: Peak) -> _Lead:
        same = 2e-4 * self._ladder[0].coarseness
        for lead in self._leads:
            if abs(lead.rough.value - peak.value) < same:
                return lead
        self._leads.append(_Lead(peak, [peak.loglik]))
        return self._leads[-1]

    def _bar(self, level: int) -> float:
        """The log-likelihood on a summary below which a lead cannot overtake the best so far."""
        if not self._ends:
            return -np.inf
        (lead, end), summary = self._ends[0], self._ladder[level]
        if summary is self._ascent.sample:
            return end.loglik - 1.0 - self._ascent.roughness
        noise = 0.05 if summary.binned else np.sqrt(self._likelihood.size)
        margin = 1.0 + noise * (summary.coarseness - 1) + (end.loglik - end.value)
        # A spike on one row of a summary scores far more there than the summary's error explains.
        error = 0 if summary.binned else 3 * np.sqrt(summary.values.size) + self._likelihood.size
        return min(lead.trail[level], end.loglik + error * summary.coarseness) - margin

    def _follow(self, relevant: float) -> None:
        """Take the promising leads to the whole sample, the best first."""
        minor = all(lead.trail[0] < relevant for lead in self._leads)
        together = 1 if self._ladder[0] is not self._ascent.sample else 3 if minor else 8
        for attempt in range(12):
            bar = self._bar(0)
            waiting = [lead for lead in self._leads if not lead.followed and lead.trail[0] > bar]
            if not waiting or (self._ends and attempt >= (1 if minor else 3)):
                return
            leads = sorted(waiting, key=lambda lead: -lead.rough.value)[:together]
            arrived = {lead: peak for lead in leads if (peak := self._refine(lead))}
            if arrived:
                self._finish(arrived)

    def _finish(self, arrived: dict[_Lead, Peak]) -> None:
        bar = self._best() - _RIVAL - 1.0 - self._ascent.roughness
        ends = self._ascent.finish(list(arrived.values()), bar=bar)
        for lead, end in zip(arrived, ends, strict=True):
            self._record(lead, end)

    def _refine(self, lead: _Lead) -> Peak | None:
        """Climb the ladder. None if the lead collapses, falls behind or joins another."""
        peak, lead.followed = lead.rough, True
        for level, summary in enumerate(self._ladder):
            if level:
                finer = self._ascent.screen([peak], summary, self._bar(level) - 1.0)[0]
                if finer is None or finer.loglik < self._bar(level):
                    return None
                peak = finer
                for other in (other for other in self._leads if level < len(other.trail)):
                    if abs(other.trail[level] - peak.loglik) < 2e-3 * summary.coarseness:
                        other.hits += lead.hits
                        return None
                lead.trail.append(peak.loglik)
            following = [*self._ladder, self._ascent.sample][level + 1]
            if following.rows > max(4096, 4 * summary.rows):
                peak = self._ascent.aim(peak, summary)
        return peak

    def _prove(self, relevant: float) -> Peak | None:
        """Examine the best peak. That can change it, and so which is the best."""
        while self._ends and not self._ends[0][1].curvature:
            lead, end = self._ends.pop(0)
            self._record(lead, self._ascent.examine(end))
            if not self._ends or self._behind(end) < -1:  # It fell, so others may now be worth it.
                self._follow(relevant)
        return self._ends[0][1] if self._ends else None
