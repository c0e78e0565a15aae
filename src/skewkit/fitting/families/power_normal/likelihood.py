"""The likelihood of the four power-normal families."""

from functools import cached_property
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.core.text import listed
from skewkit.distributions.base import Distribution
from skewkit.fitting.families.power_normal import nodes, recording, starts, sums
from skewkit.fitting.families.power_normal.cells import Column, promising_cells
from skewkit.fitting.families.power_normal.expectation import expected_sample
from skewkit.fitting.families.power_normal.layout import Layout
from skewkit.fitting.families.power_normal.sums import LOC, SCALE, SHAPE
from skewkit.fitting.likelihood import Model, Penalty
from skewkit.fitting.runaway import STEEPENINGS, runs_away, worth_testing
from skewkit.fitting.samples.sample import Sample
from skewkit.fitting.search.information import Curvature
from skewkit.fitting.search.kinks import KinkedLikelihood
from skewkit.fitting.search.optimiser import Box
from skewkit.numerics.blocks import sum_chunks
from skewkit.numerics.intervals import Density
from skewkit.numerics.symmetric import Symmetric

_COLUMN_COST = 12  # Rough nanoseconds for one value.
_LOG_LAST = np.array([1, 2, 3, 4, 0])  # From the lanes of `nodes` to those of `sums`.
_POWER_MARGIN = 10.0  # A bimodal power's standard error grows about as this plus the power.


class PowerNormalLikelihood(KinkedLikelihood):
    censors, correlates = True, False

    def __init__(self, model: Model, sample: Sample) -> None:
        self.model, self._whole = model, sample.exact
        self._layout = layout = Layout(model, sample)
        self.box = layout.box
        self.rows = tuple(
            row._replace(margin=_POWER_MARGIN)
            if layout.folded and row.name.startswith("power")
            else row
            for row in layout.keywords.rows
        )
        self.skewed = bool(layout.free[SHAPE].any())
        self._kinked_columns = layout.kinked_columns()[: None if sample.exact.rows else 0]
        self.kinked = bool(len(self._kinked_columns))
        #: Where the locations of those columns lie in a point.
        self._places = layout.slots.searchsorted(self._kinked_columns)
        self.row_cost = _COLUMN_COST * (sample.dim + 1) if sample.dim > 1 else 0.0
        self._rounded: dict[Sample, Array] = {}
        self.notes = _named("base", layout.bases) + _named("skewing", (layout.skewing,))

    def _totals(self, full: Array, sample: Sample, kinks: Array, shape: tuple[int, int]) -> Array:
        form, laws, exact = self._layout.form, self._layout.laws, sample.exact

        def add(cases: slice, first: int, last: int, out: Array) -> None:
            sums.add_rows(
                form, laws, kinks, full[cases], exact.values, exact.weights, first, last, out
            )

        totals = sum_chunks(add, (len(full), *shape), exact.rows, _COLUMN_COST * (sample.dim + 1))
        if sample.censoring and shape[0] == 1:
            totals += sample.censoring.totals(*self._integrand(full), 5)[..., _LOG_LAST]
        elif sample.censoring:
            totals += sample.censoring.products(*self._integrand(full), 5)[:, 1:, 1:]
        return totals

    def _integrand(self, full: Array) -> tuple[Density, Array]:
        """An integral is smooth in the location, so its kink is never rounded off."""
        layout, centred, outline = self._layout, full.copy(), np.empty((len(full), 1, 3))
        nodes.centre(not layout.folded and bool(layout.normal[0]), centred, outline)

        def density(cases: Array, offsets: Array) -> Array:
            lanes = np.empty((5, len(cases)))
            nodes.fill(layout.form, layout.laws, layout.kinks, centred, cases, offsets[None], lanes)
            return lanes

        return density, outline

    def _evaluate(
        self, points: Array, sample: Sample, penalty: Penalty, kinks: Array
    ) -> tuple[Array, Array]:
        full = self._layout.expand(points)
        totals = self._totals(full, sample, kinks, (1, 4 * sample.dim + 1))[:, 0]
        if penalty.strength:
            sums.penalize(full, *penalty, totals.reshape(len(full), -1))
        return totals[:, -1].copy(), totals.take(self._layout.slots, axis=1)

    def evaluate(self, points: Array, sample: Sample, penalty: Penalty) -> tuple[Array, Array]:
        return self._evaluate(points, sample, penalty, self._layout.kinks)

    def evaluate_near(self, points: Array, sample: Sample, penalty: Penalty) -> tuple[Array, Array]:
        kinks = self._layout.kinks.copy()
        kinks[self._kinked_columns, sums.ANCHOR] = points[0, self._places]
        return self._evaluate(points, sample, penalty, kinks)

    def evaluate_rounded(
        self, points: Array, sample: Sample, penalty: Penalty
    ) -> tuple[Array, Array]:
        """The rounding spans many rows, and more than the step to which they were recorded."""
        if sample not in self._rounded:
            least = 2 * (sample.coarseness / sample.count) ** 0.5
            widths = np.minimum(np.maximum(1.5 * sample.steps, least), 0.6)
            kinks = self._layout.kinks.copy()
            kinks[:, sums.WIDTH] = widths * self._layout.free[LOC]
            self._rounded[sample] = kinks
        return self._evaluate(points, sample, penalty, self._rounded[sample])

    def penalties(self, points: Array, penalty: Penalty) -> Array:
        totals = np.zeros((len(points), 4 * self._layout.dim + 1))
        if penalty.strength:
            sums.penalize(self._layout.expand(points), *penalty, totals)
        return -totals[:, -1]

    def empirical_information(self, points: Array, sample: Sample) -> Array:
        layout = self._layout
        upper = self._totals(layout.expand(points), sample, layout.kinks, (4 * layout.dim,) * 2)
        whole = np.where(np.tri(4 * layout.dim, dtype=bool), upper.mT, upper)
        return whole[:, layout.slots[:, None], layout.slots]

    def expected_information(self, point: Array, sample: Sample) -> Array:
        if sample.censoring:
            raise DataError("Censored values have no information 'expected'; choose 'observed'.")
        expected = expected_sample(self._layout, point, sample)
        return self.empirical_information(point[None], expected)[0]

    def kink_information(self, point: Array, sample: Sample) -> Array:
        layout, found = self._layout, np.zeros(self.size)
        full = layout.expand(point[None])[0]
        per_row = (
            -2 * layout.cusps(full) * layout.central_densities(full) * np.exp(-2 * full[SCALE])
        )
        count = sample.count * recording.exact_share(layout, point, sample)
        found[self._places] = count * per_row[self._kinked_columns]
        return found

    @cached_property
    def _columns(self) -> list[Column]:
        whole = self._whole
        return [Column.of(whole.values[j], whole.row_weights()) for j in self._kinked_columns]

    def pieces(
        self, point: Array, curvature: Curvature, gradient: Array, sample: Sample
    ) -> list[tuple[Array, Box]]:
        full = self._layout.expand(point[None])[0]
        scales = np.exp(full[SCALE])[self._kinked_columns]
        cusps = self._layout.cusps(full)[self._kinked_columns]
        own = zip(self._columns, scales, cusps, strict=True)
        kinked = dict(zip(self._places.tolist(), own, strict=True))
        return promising_cells(point, self.box, curvature, gradient, kinked, sample.rows)

    def rounding_gain(self, point: Array, sample: Sample) -> float:
        return recording.rounding_gain(self._layout, point, sample)

    def start_count(self) -> int:
        layout = self._layout
        if not layout.free[LOC].any():
            return 2
        return (
            min(12 + 2 * layout.dim, 24)
            if layout.form == sums.SKEW_BIMODAL
            else 3 + min(layout.dim, 5)
        )

    def persistence(self, sample: Sample) -> tuple[int, int]:
        if self._layout.form == sums.SKEW_BIMODAL and 1 < sample.dim <= 10:
            return 3, 3
        return 2, 2

    def starts(self, sample: Sample, rng: np.random.Generator, count: int) -> Array:
        return starts.fresh_starts(self._layout, sample, rng, count)

    def neighbours(self, point: Array, sample: Sample, rng: np.random.Generator) -> Array:
        return starts.neighbours(self._layout, point, sample, rng)

    def start_at(self, start: Any, sample: Sample) -> Array:
        layout = self._layout
        full = layout.coordinates_of(layout.keywords.read_start(start, self.contains))
        point = layout.contract(full[None])[0]
        return np.where(np.isnan(point), self.stand_in(sample), point)

    def collapsed(self, points: Array, sample: Sample, *, finished: bool) -> Array:
        return recording.collapsed(self._layout, points, sample, finished)

    def runaways(self, points: Array, sample: Sample, *, finished: bool) -> Array:
        layout, found = self._layout, np.zeros(points.shape, bool)
        if not self.skewed:
            return found
        full = layout.expand(points)
        shapes = np.sinh(full[:, SHAPE])
        steep = np.flatnonzero(worth_testing(np.linalg.norm(shapes, axis=1), finished))
        if len(steep):
            factors = np.where(layout.free[SHAPE], STEEPENINGS[:, None, None], 1.0)
            steeper = np.tile(full[steep], (3, 1, 1))
            steeper[:, SHAPE] = np.arcsinh(factors * shapes[steep]).reshape(-1, layout.dim)
            totals = self._totals(steeper, sample, layout.kinks, (1, 4 * layout.dim + 1))
            running = steep[runs_away(totals[:, 0, -1])]
            found[running] = (layout.slots < layout.dim) | (layout.slots >= SHAPE * layout.dim)
        return found

    def estimates(self, points: Array, *, centred: bool = False) -> Array:
        return self._layout.keywords.table(self._layout.values_at(points, centred))

    def distribution(self, point: Array) -> Distribution:
        layout = self._layout
        return layout.keywords.law(layout.values_at(point[None]), **layout.settings)

    def contains(self, family: str, components: int) -> bool:
        """Several columns are independent before skewing, so they hold no correlated normal."""
        layout, simpler = self._layout, {self.model.family}
        skewed = layout.form == sums.SKEW_BIMODAL
        if skewed:
            simpler.add("bimodal-power-normal")
        if layout.dim == 1 and layout.normal[0]:
            simpler.add("normal")
            if skewed and layout.skewing.name == "normal":
                simpler.add("skew-normal")
        return components == 1 and family in simpler


def _named(role: str, laws: tuple[Symmetric, ...]) -> tuple[str, ...]:
    """A note on any laws that are not the normal."""
    names = [f"t with df held at {law.df:g}" if law.name == "t" else law.name for law in laws]
    if len(set(names)) > 1:
        return (f"The {role} laws are {listed(names)}.",)
    return () if names[0] == "normal" else (f"The {role} law is {names[0]}.",)
