"""Fits any univariate family from its `logpdf` alone, with scores by central differences."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError, require_choice
from skewkit.distributions.base import Distribution, anchor_of
from skewkit.distributions.registry import law_for
from skewkit.fitting.likelihood import Likelihood, Model, Penalty, Row
from skewkit.fitting.ranges import from_line, to_line
from skewkit.fitting.samples.sample import Sample
from skewkit.fitting.search.optimiser import Box

_STEP = 1e-5
_LIMIT = 30.0


class GenericLikelihood(Likelihood):
    """Each range is stretched over the whole line; `loc` and `scale` follow the data's units."""

    censors = True

    def __init__(self, model: Model, sample: Sample) -> None:
        law: Any = law_for(model.family, 1)
        if sample.dim > 1 or law is None:
            raise DataError(f"The {model.family} family can be fitted to one column only.")
        self.model, self._law = model, law
        self.rows = tuple(Row(each.name, each.low, each.high) for each in law.parameters)
        names = [row.name for row in self.rows]
        self._low, self._high = np.array([(row.low, row.high) for row in self.rows]).T
        self._shift = np.where(np.isin(names, "loc"), sample.centre[0], 0.0)
        self._unit = np.where(np.isin(names, ["loc", "scale"]), sample.spread[0], 1.0)
        self._fixed = self._read(model.fixed)
        self._free = np.isnan(self._fixed)
        bounded = (np.isfinite(self._low) | np.isfinite(self._high))[self._free]
        limit = np.where(bounded, _LIMIT, np.inf)
        self.box = Box(-limit, limit, np.where(bounded, 1.5, np.inf))

    def _read(self, given: Any) -> Array:
        known = {each.name: each for each in self._law.parameters}
        values = {require_choice("parameter", name, known): value for name, value in given.items()}
        return np.array([known[k].checked(values[k]) if k in values else np.nan for k in known])

    def estimates(self, points: Array, *, centred: bool = False) -> Array:
        line = np.zeros((len(points), len(self.rows)))
        line[:, self._free] = points
        shift = 0.0 if centred else self._shift
        natural = shift + self._unit * from_line(line, self._low, self._high)
        return np.where(self._free, natural, self._fixed)

    def distribution(self, point: Array) -> Distribution:
        values = self.estimates(point[None])[0]
        return self._law(**{row.name: value for row, value in zip(self.rows, values, strict=True)})

    def _scores(self, point: Array, sample: Sample, values: Array) -> Array:
        """The log density of standardised values, and then their scores: (1 + size, values)."""
        data = sample.centre[0] + sample.spread[0] * values
        steps = _STEP * np.eye(self.size)
        up, down = (
            [self.distribution(point + s).logpdf(data) for s in by] for by in (steps, -steps)
        )
        scores = np.subtract(up, down).reshape(self.size, len(data)) / (2 * _STEP)
        return np.vstack([self.distribution(point).logpdf(data) + np.log(sample.spread[0]), scores])

    def _by_row(self, point: Array, sample: Sample) -> Iterator[tuple[Array, Array]]:
        """Blocks of rows, exact or censored: their weights and `_scores`."""
        yield sample.exact.row_weights(), self._scores(point, sample, sample.exact.values[0])
        if sample.censoring:
            centre, width = anchor_of(self.distribution(point))
            outline = np.array([[[centre - sample.centre[0], width, width]]]) / sample.spread[0]

            def density(cases: Array, offsets: Array) -> Array:
                return self._scores(point, sample, outline[0, 0, 0] + offsets)

            for counts, found in sample.censoring.by_interval(density, outline):
                yield counts, found[0, 0]

    def evaluate(self, points: Array, sample: Sample, penalty: Penalty) -> tuple[Array, Array]:
        totals = np.array(
            [sum(rows @ weights for weights, rows in self._by_row(at, sample)) for at in points]
        )
        return totals[:, 0].copy(), totals[:, 1:].copy()

    def empirical_information(self, points: Array, sample: Sample) -> Array:
        every = (self._by_row(point, sample) for point in points)
        return np.array([sum(rows[1:] * w @ rows[1:].T for w, rows in own) for own in every])

    def starts(self, sample: Sample, rng: np.random.Generator, count: int) -> Array:
        low, high = np.array([each.typical for each in self._law.parameters]).T
        typical = rng.uniform(low, high, (count, len(low)))
        typical[0] = (low + high) / 2
        return to_line(typical, self._low, self._high)[:, self._free]

    def start_at(self, start: Any, sample: Sample) -> Array:
        given = self._read(start.state() if isinstance(start, Distribution) else start)
        line = to_line((given - self._shift) / self._unit, self._low, self._high)[self._free]
        return np.where(np.isnan(line), self.stand_in(sample), line)
