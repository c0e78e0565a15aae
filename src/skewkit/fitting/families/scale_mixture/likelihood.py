"""The likelihood of the eight families: one model, in any dimension, with any number of parts."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.core.text import counted
from skewkit.distributions.base import Distribution
from skewkit.fitting.families.scale_mixture import censored, em, guard, hessian, neighbours, starts
from skewkit.fitting.families.scale_mixture.chain import pull_back
from skewkit.fitting.families.scale_mixture.directions import other_skews
from skewkit.fitting.families.scale_mixture.layout import Components, Layout
from skewkit.fitting.families.scale_mixture.moments import Moments, weighted_moments
from skewkit.fitting.keywords import Keywords
from skewkit.fitting.likelihood import PLAIN, Likelihood, Model, Penalty
from skewkit.fitting.runaway import STEEPENINGS, runs_away, worth_testing
from skewkit.fitting.samples.sample import Sample
from skewkit.numerics import mixture_sums as sums
from skewkit.numerics.blocks import sum_chunks
from skewkit.numerics.generators import BLOCK, CONTAMINATED, NORMAL
from skewkit.numerics.intervals import Density
from skewkit.numerics.student import student_table

MAX_PARAMETERS = 1500
_LARGE = 100  # Parameters.
_NO_ROWS = np.empty(0)
_ROW_COST = (8, 20, 50, 20)  # Rough nanoseconds for each kind's generator.


class ScaleMixtureLikelihood(Likelihood):
    mixes = censors = True
    guides: ClassVar = {
        skew + family: f"{skew}t"
        for skew in ("", "skew-")
        for family in ("slash", "contaminated-normal")
    }
    _layout_type: Any = Layout

    def __init__(self, model: Model, sample: Sample) -> None:
        least = guard.least_count(sample.dim)
        if model.components > 1 and sample.count < model.components * least:
            raise DataError(
                f"{counted(sample.count, 'observation')} cannot support {model.components} "
                f"components, which need {least} each."
            )
        size = model.components * (sample.dim + 1) * (sample.dim + 4) // 2
        if size > MAX_PARAMETERS:
            raise DataError(
                f"{counted(model.components, 'component')} in {sample.dim} columns pass the limit "
                f"of {MAX_PARAMETERS:,} parameters; use fewer of either."
            )
        self.model = model
        self._keywords = Keywords(model, sample.names)
        self._layout = layout = self._layout_type(model, sample, self._keywords.fixed)
        self.box, self.rows = layout.box, self._keywords.rows
        self.skewed = bool(layout.free_shapes.any())
        # In a large mixture EM steps are far cheaper than climbs, so they sift the starts first.
        self._sifting = min(1 + self.size // 60, 5) if model.components > 1 else 1
        self._sums = sums.sum_count(sample.dim)
        self._plain_columns = self._layout_type is Layout and sample.dim > 1  # No regression.
        self.has_hessian = self._plain_columns and self.size >= 20
        self._cost = model.components * (_ROW_COST[layout.kind] + self._sums / 3)
        self.row_cost = self._cost if sample.dim > 1 else 0.0

    def _add(
        self, terms: Array, sample: Sample, first: int, last: int, out: Array, by_row: Array
    ) -> None:
        kind, skewed, table = self._layout.kind, self._layout.skewed, student_table()
        sums.mixture_sums(
            kind, skewed, table, terms, sample.values, sample.weights, first, last, out, by_row
        )

    def _totals(self, terms: Array, sample: Sample) -> Array:
        shape = (*terms.shape[:2], self._sums)
        no_rows, exact = _NO_ROWS.reshape(*shape, 0), sample.exact

        def add(cases: slice, first: int, last: int, out: Array) -> None:
            self._add(terms[cases], exact, first, last, out, no_rows)

        totals = sum_chunks(add, shape, exact.rows, self._cost)
        if sample.censoring:
            totals += sample.censoring.totals(*self._integrand(terms), self._sums)
        return totals

    def _integrand(self, terms: Array) -> tuple[Density, Array]:
        return censored.integrand(self._layout.kind, self._layout.skewed, terms)

    def _pull_back(self, terms: Array, totals: Array, penalty: Penalty) -> tuple[Array, Array]:
        values, gradients = totals[:, 0, sums.LOGLIK].copy(), np.zeros((len(terms), self.size))
        pull_back(self._layout.kind, terms, totals, self._layout.slots, *penalty, values, gradients)
        return values, gradients

    def evaluate(self, points: Array, sample: Sample, penalty: Penalty) -> tuple[Array, Array]:
        own = self._layout.own_terms(points)
        return self._pull_back(own, self._totals(self._layout.recorrelated(own), sample), penalty)

    def label_loglik(self, point: Array, sample: Sample) -> float:
        if self.model.components == 1:
            return 0.0
        terms = self._layout.terms(point[None])
        total = self._totals(terms, sample.exact)[0, 0, sums.LABEL_LOGLIK]
        if sample.censoring:
            for counts, found in sample.censoring.by_interval(*self._integrand(terms)):
                total += np.log(found[0, :, sums.COUNT].max(axis=0)) @ counts
        return float(total)

    def _by_row(
        self, terms: Array, sample: Sample, first: int, last: int
    ) -> Iterator[tuple[slice, Array]]:
        """Blocks of rows, with their own terms of the sums: (points, every sum, rows)."""
        for start in range(first, last, BLOCK):
            stop = min(start + BLOCK, last)
            by_row = np.zeros((*terms.shape[:2], self._sums, stop - start))
            self._add(terms, sample, start, stop, np.zeros(by_row.shape[:-1]), by_row)
            yield slice(start, stop), by_row.reshape(len(terms), -1, stop - start)

    def empirical_information(self, points: Array, sample: Sample) -> Array:
        terms, width = self._layout.terms(points), self.model.components * self._sums
        if len(points) > 1 and len(points) * width**2 > 2e6:  # Bounds the memory.
            halves = np.array_split(points, 2)
            return np.concatenate([self.empirical_information(half, sample) for half in halves])
        exact = sample.exact
        weights = exact.weights if len(exact.weights) else np.broadcast_to(1.0, exact.rows)

        def add(cases: slice, first: int, last: int, out: Array) -> None:
            for rows, block in self._by_row(terms[cases], exact, first, last):
                block *= weights[rows] ** -0.5
                out += block @ block.mT

        products = sum_chunks(add, (len(terms), width, width), exact.rows, self._cost)
        if sample.censoring:
            products += sample.censoring.products(*self._integrand(terms), self._sums)
        return self._chained(points, products)

    def _chained(self, points: Array, products: Array) -> Array:
        """Products of the sums' terms, turned into products of scores."""
        # A row's score is linear in its own terms of the sums, and unit sums give that map.
        count, width, _ = products.shape
        units = np.tile(np.eye(width), (count, 1)).reshape(-1, self.model.components, self._sums)
        own = self._layout.own_terms(points).repeat(width, axis=0)
        linear = self._pull_back(own, units, PLAIN)[1].reshape(count, width, self.size)
        return linear.mT @ products @ linear

    def hessian(self, point: Array, steps: Array, sample: Sample, penalty: Penalty) -> Array:
        layout, width = self._layout, self.model.components * self._sums
        points = np.vstack([point, point + np.diag(steps)])
        own, terms = layout.own_terms(points), layout.terms(point[None])
        together = 4096 if self._sums < 64 else 1024  # Rows whose terms stay in the cache.

        def add(_: slice, first: int, last: int, out: Array) -> None:
            for start in range(first, last, together):
                rows = slice(start, min(last, start + together))
                values = sample.values[:, rows]
                weights = sample.weights[rows] if len(sample.weights) else np.ones(values.shape[1])
                found = hessian.coefficient_products(layout, terms[0], values, weights)
                out += found.reshape(out.shape)

        totals = self._totals(terms, sample)
        gradients = self._pull_back(own, hessian.moved_sums(layout, own, totals[0]), penalty)[1]
        found = (gradients[1:] - gradients[0]) / steps[:, None]
        products = sum_chunks(add, (1, width, width), sample.rows, 10 * self._cost)
        found += self._chained(point[None], products)[0]
        if len(tails := np.setdiff1d(layout.slots[:, layout.tail], [-1])):
            moved = self.evaluate(points[1 + tails], sample, penalty)[1]
            found[tails] = (moved - self._pull_back(own[:1], totals, penalty)[1]) / steps[
                tails, None
            ]
            found[:, tails] = found[tails].T
        return found

    def quick_metrics(self, points: Array, sample: Sample) -> Array | None:
        # Skewed mixtures find higher maxima with the information itself.
        if (
            not self.has_hessian
            or self.size < _LARGE
            or (self.skewed and self.model.components > 1)
        ):
            return None
        return self._layout.normal_covariances(points) / sample.count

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

    def penalties(self, points: Array, penalty: Penalty) -> Array:
        if not penalty.strength:
            return np.zeros(len(points))
        nothing = np.zeros((len(points), self.model.components, self._sums))
        return -self._pull_back(self._layout.own_terms(points), nothing, penalty)[0]

    def _point(self, parts: Components, near: Array | None = None) -> Array:
        """The points of these laws. Any coordinates that are not a law's come from `near`."""
        return self._layout.contract(self._layout.encode(parts))

    def em_step(self, points: Array, sample: Sample) -> tuple[Array, Array]:
        """The log-likelihoods at the points, and the points one step on."""
        layout = self._layout
        terms, tail = layout.terms(points), layout.expand(points)[..., layout.tail]
        totals = self._totals(terms, sample)
        return totals[:, 0, sums.LOGLIK], self._point(
            em.em_step(layout, terms, totals, tail), points
        )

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
        at = Moments.of(self._layout.decode(point[None]))
        rows = sample.summary(2**17)
        members = hessian.posteriors(self._layout, self._layout.terms(point[None])[0], rows.values)
        return self._point(
            other_skews(at, rows.values, members * rows.row_weights(), rng).components()
        )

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
