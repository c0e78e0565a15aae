"""The value, gradient and information of the eight families, from sums over the rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.core.text import counted
from skewkit.fitting.families.scale_mixture import censored, guard, hessian
from skewkit.fitting.families.scale_mixture.chain import pull_back
from skewkit.fitting.families.scale_mixture.layout import Layout
from skewkit.fitting.keywords import Keywords
from skewkit.fitting.likelihood import PLAIN, Likelihood, Model, Penalty
from skewkit.fitting.samples.sample import Sample
from skewkit.numerics import mixture_sums as sums
from skewkit.numerics.blocks import sum_chunks
from skewkit.numerics.generators import BLOCK
from skewkit.numerics.intervals import Density
from skewkit.numerics.student import student_table

MAX_PARAMETERS = 1500
_LARGE = 100  # Parameters.
_NO_ROWS = np.empty(0)
_ROW_COST = (8, 20, 50, 20)  # Rough nanoseconds for each kind's generator.


class ScaleMixtureSums(Likelihood):
    """One model, in any dimension, with any number of components."""

    mixes = censors = True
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
            moved -= self._pull_back(own[:1], totals, penalty)[1]
            found[tails] = moved / steps[tails, None]
            found[:, tails] = found[tails].T
        return found

    def quick_metrics(self, points: Array, sample: Sample) -> Array | None:
        # Skewed mixtures find higher maxima with the information itself.
        simple = self.model.components == 1 or not self.skewed
        if not (self._plain_columns and simple and self.size >= _LARGE):
            return None
        return self._layout.normal_covariances(points) / sample.count

    def penalties(self, points: Array, penalty: Penalty) -> Array:
        if not penalty.strength:
            return np.zeros(len(points))
        nothing = np.zeros((len(points), self.model.components, self._sums))
        return -self._pull_back(self._layout.own_terms(points), nothing, penalty)[0]
