"""What the search needs of the eight families besides their sums: starts, guards and laws."""

from typing import Any, ClassVar

import numpy as np

from skewkit.core.arrays import Array
from skewkit.distributions.base import Distribution
from skewkit.fitting.families.scale_mixture import censored, em, guard, hessian, neighbours, starts
from skewkit.fitting.families.scale_mixture.directions import other_skews
from skewkit.fitting.families.scale_mixture.evaluation import ScaleMixtureSums
from skewkit.fitting.families.scale_mixture.layout import Components
from skewkit.fitting.families.scale_mixture.moments import Moments, weighted_moments
from skewkit.fitting.likelihood import PLAIN
from skewkit.fitting.runaway import STEEPENINGS, runs_away, worth_testing
from skewkit.fitting.samples.sample import Sample
from skewkit.numerics import mixture_sums as sums
from skewkit.numerics.generators import CONTAMINATED, NORMAL


class ScaleMixtureLikelihood(ScaleMixtureSums):
    guides: ClassVar = {
        skew + family: f"{skew}t"
        for skew in ("", "skew-")
        for family in ("slash", "contaminated-normal")
    }

    @property
    def _sifting(self) -> int:
        """Candidates for each start. In a large mixture, EM steps sift them far more cheaply."""
        return min(1 + self.size // 60, 5) if self.model.components > 1 else 1

    def start_count(self) -> int:
        groups, dim, kind = self.model.components, self._layout.dim, self._layout.kind
        if groups > 1:
            each = (14 if kind == CONTAMINATED else 8) if dim == 1 else 16
            return -(-each * (groups - 1) // self._sifting)
        if self._layout.skewed and dim > 1:
            return 12
        return 1 if kind == NORMAL and not self._layout.skewed else 8 if kind == CONTAMINATED else 4

    def persistence(self, sample: Sample) -> tuple[int, int]:
        rounds = 10 if self._layout.dim == 1 else 16
        wanted = 3 if self._sifting >= 3 else min(max(3, self.start_count() * 3 // 8), 6)
        # Rough nanoseconds for one step of one start. A large model gets fewer rounds.
        step = sample.rows * self._cost + self.size**2
        affordable = 2e9 / (self.start_count() * (40 + self.size) * step)
        return int(np.clip(affordable, 1, rounds)), wanted

    def _point(self, parts: Components, near: Array | None = None) -> Array:
        """The points of these laws. Any coordinates that are not a law's come from `near`."""
        return self._layout.contract(self._layout.encode(parts))

    def em_step(self, points: Array, sample: Sample) -> tuple[Array, Array]:
        """The log-likelihoods at the points, and the points one step on."""
        layout = self._layout
        terms, tail = layout.terms(points), layout.expand(points)[..., layout.tail]
        totals = self._totals(terms, sample)
        further = self._point(em.em_step(layout, terms, totals, tail), points)
        return totals[:, 0, sums.LOGLIK], further

    def starts(self, sample: Sample, rng: np.random.Generator, count: int) -> Array:
        total = count * self._sifting
        batches = [min(64, total - first) for first in range(0, total, 64)]
        points = np.concatenate(
            [self._point(starts.fresh_starts(self._layout, sample, rng, some)) for some in batches]
        )
        rising, values = np.arange(total), np.full(total, -np.inf)
        for _ in range(1 + 7 * (self._sifting - 1)):
            before = values[rising]
            values[rising], points[rising] = self.em_step(points[rising], sample)
            # A start goes on while it gains, and fast enough to be among those that are kept.
            behind = -np.sort(-values)[count - 1] - values[rising]
            rising = rising[values[rising] - before > np.fmax(0.01, behind / 100)]
            if not len(rising):
                break
        if len(points) > count:
            values = self.evaluate(points, sample, PLAIN)[0]
            values[self.collapsed(points, sample, finished=True)] = -np.inf
            points = points[np.argsort(-values)[:count]]
        return points

    def neighbours(self, point: Array, sample: Sample, rng: np.random.Generator) -> Array:
        layout, runs = self._layout, []
        if layout.dim == 1 and layout.components > 1:
            blocks = self._by_row(layout.terms(point[None]), sample, 0, sample.rows)
            density = np.exp(np.concatenate([block[0, sums.LOGLIK] for _, block in blocks]))
            runs = neighbours.crowded_runs(sample, density)
        found = neighbours.neighbours(layout, layout.decode(point[None]), runs, rng)
        if not found:
            return np.empty((0, self.size))
        return self._point(Components(*map(np.concatenate, zip(*found, strict=True))), point)

    def challengers(self, point: Array, sample: Sample, rng: np.random.Generator) -> Array:
        if not (self.skewed and self._plain_columns):
            return super().challengers(point, sample, rng)
        layout, rows = self._layout, sample.summary(2**17)
        members = rows.row_weights()[None]
        if layout.components > 1:
            terms = layout.terms(point[None])[0]
            members = members * hessian.posteriors(layout, terms, rows.values)
        at = Moments.of(layout.decode(point[None]))
        return self._point(other_skews(at, rows.values, members, rng).components())

    def past_inflection(self, point: Array, sample: Sample) -> Array:
        """With normal tails, shape 0 is always stationary, but the likelihood rises on one side."""
        layout = self._layout
        steepness = np.linalg.norm(layout.own_terms(point[None])[0, :, sums.SLANT], axis=-1)
        for component in np.flatnonzero((steepness < 0.3) & layout.free_shapes):
            probes = neighbours.probes(layout.decode(point[None]), int(component))
            tried = self._point(probes, point)
            values = self.evaluate(np.vstack([point, tried]), sample, PLAIN)[0]
            if values[1:].max() > values[0] + 1e-8:
                point = tried[values[1:].argmax()]
        return point

    def start_at(self, start: Any, sample: Sample) -> Array:
        given = self._keywords.read_start(start, self.contains)
        if self._keywords.incomplete(given):
            point = self.starts(sample, np.random.default_rng(0), 1)
            given = self._keywords.completed(given, self._ordered(point))
        return self._layout.contract(self._layout.coordinates_of(given)[None])[0]

    def start_like(self, law: Distribution) -> Array:
        layout, given = self._layout, self._keywords.read_law(law, lambda *_: True)
        parts = layout.decode(layout.contract(layout.coordinates_of(given)[None]))
        dfs = np.array([part.df for part in getattr(law, "components", [law])], float)
        return self._point(starts.like_student(layout.kind, parts, dfs))[0]

    def stand_in(self, sample: Sample) -> Array:
        """Every component as the one normal law that fits all of the data."""
        summary = sample.summary(65536)
        mean, covariance, _ = weighted_moments(summary.values, summary.row_weights())
        one = np.ones(()), mean, covariance, 0 * mean, self._layout.normal_tail
        axes = (1, self.model.components)
        return self._point(Components(*(np.broadcast_to(x, axes + x.shape) for x in one)))[0]

    def collapsed(self, points: Array, sample: Sample, *, finished: bool) -> Array:
        return guard.collapsed(self._layout, points, sample, finished)

    def runaways(self, points: Array, sample: Sample, *, finished: bool) -> Array:
        layout, found = self._layout, np.zeros(points.shape, bool)
        if not self.skewed:
            return found
        terms = layout.terms(points)
        steepness = np.linalg.norm(terms[:, :, sums.SLANT], axis=-1)
        which, component = np.nonzero(worth_testing(steepness, finished) & layout.free_shapes)
        if not len(which):
            return found
        steeper = terms[which][None].repeat(3, axis=0)
        steeper[:, np.arange(len(which)), component, sums.SLANT] *= STEEPENINGS[:, None, None]

        def logliks(rows: Sample) -> Array:
            return self._totals(steeper.reshape(-1, *terms.shape[1:]), rows)[:, 0, sums.LOGLIK]

        # A summary usually shows cheaply that rows lie on the steep side.
        slack = 1 + 1e-5 * sample.count if sample.binned else 100 + 1e-3 * sample.count
        if sample.rows > 8192 and not runs_away(logliks(sample.summary(2048)), slack).any():
            return found
        running = runs_away(logliks(sample))
        which, component = which[running], component[running]
        for index, j in zip(which, component, strict=True):
            slots = np.concatenate([layout.slots[j, layout.loc], layout.slots[j, layout.shape]])
            found[index, slots[slots >= 0]] = True
        return found

    def hidden(self, point: Array, sample: Sample) -> Array:
        if self.model.components == 1:
            return super().hidden(point, sample)
        information = self.empirical_information(point[None], sample.summary(4096))[0]
        return censored.hidden(self._layout, point, information)

    def limit_near(self, point: Array) -> Array:
        layout = self._layout
        full = layout.expand(point[None])
        tail = full[0, :, layout.tail]
        if layout.kind == CONTAMINATED:  # The variance of the log of the mixing variable.
            near = tail[:, 1] ** 2 / (2 + 2 * np.cosh(tail[:, 0])) < 0.01
        else:
            near = tail[:, 0] < 0.01
        tail[near] = layout.normal_tail
        slots = layout.slots[near][:, layout.tail]
        moved = point.copy()
        moved[slots[slots >= 0]] = tail[near][slots >= 0]
        return moved

    def _ordered(self, points: Array, centred: bool = False) -> dict[str, Array]:
        """Keywords with the components by location in the first column, then by scale."""
        values = self._layout.keywords(points, centred)
        if not self._keywords.exchangeable:
            return values
        first = self._layout.expand(points[:1])[0]
        order = np.lexsort(first.T[[self._layout.factor.start, self._layout.loc.start]])
        return {name: array[:, order] for name, array in values.items()}

    def estimates(self, points: Array, *, centred: bool = False) -> Array:
        return self._keywords.table(self._ordered(points, centred))

    def distribution(self, point: Array) -> Distribution:
        return self._keywords.law(self._ordered(point[None]))

    @staticmethod
    def hidden_group(law: Any) -> str:
        for part in getattr(law, "components", [law]):
            if getattr(part, "contamination", 0) > 0.5 and part.precision_ratio < 0.05:
                return (
                    "Most of it is contamination around a narrow core. That core is a group of its "
                    "own, which the models with more components show."
                )
        return ""

    def contains(self, family: str, components: int) -> bool:
        own, plain = self.model.family, "skew-normal" if self._layout.skewed else "normal"
        simpler = own, own.removeprefix("skew-"), plain, "normal"
        return family in simpler and components <= self.model.components
