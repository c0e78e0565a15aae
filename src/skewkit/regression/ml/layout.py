"""A regression's coordinates: those of the errors' law, and then each response's slopes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.distributions.registry import law_for
from skewkit.distributions.scale_mixture import HALF_NORMAL_MEAN
from skewkit.fitting.families.scale_mixture.layout import TAIL_LIMITS, Layout
from skewkit.fitting.likelihood import Model
from skewkit.fitting.search.optimiser import Box
from skewkit.numerics import mixture_sums as sums
from skewkit.regression.ml.sample import RegressionSample

_STEP = 1e-5


class RegressionLayout(Layout):
    """Terms gain the slopes as further columns, as `regression_sums` reads them."""

    def __init__(self, model: Model, sample: RegressionSample, fixed: Mapping[str, Array]) -> None:
        held = {"loc": np.zeros((1, sample.dim))} if sample.basis.centred else {}
        super().__init__(model, sample, {**fixed, **held})
        self._law: Any = law_for(model.family, 1)
        self.own_size, self.slope_count = len(self.box.lower), len(sample.covariates)
        self.slope_shape = self.dim, self.slope_count
        self.follows_centre = sample.basis.centred and self.skewed
        unbounded = np.array([[-np.inf], [np.inf], [np.inf]]).repeat(self.dim * self.slope_count, 1)
        # Further columns of the terms hold the rates at which loc moves, and then the slopes.
        rows, first = slice(sums.FACTOR, sums.FACTOR + self.dim), sums.term_shape(self.dim)[1]
        last = first + self.own_size * self.follows_centre
        self.loc_rates, self.slope_terms = np.s_[:, 0, rows, first:last], np.s_[:, 0, rows, last:]
        self._width = last + self.slope_count
        self.whole_box = Box(*np.hstack([self.box, unbounded]))

    def slopes(self, points: Array) -> Array:
        """Those of the sample's own columns: (points, responses, covariates)."""
        own = points[:, self.own_size :].reshape(len(points), *self.slope_shape)
        return own if self._root is None else self._root @ own

    def slope_coordinates(self, slopes: Array) -> Array:
        own = slopes if self._inverse_root is None else self._inverse_root @ slopes
        return own.reshape(len(own), -1)

    def own_terms(self, points: Array) -> Array:
        own = super().own_terms(points)
        terms = np.zeros((*own.shape[:-1], self._width))
        terms[..., : own.shape[-1]] = own
        terms[self.slope_terms] = self.slopes(points)
        if self.follows_centre:
            terms[:, 0, sums.LOC, : self.dim] = -self.centre_shift(own)
            terms[self.loc_rates] = self._loc_rates(points).mT
        return terms

    def centre_shift(self, terms: Array) -> Array:
        """The errors' centre, the mean that they would have with normal tails, less their loc."""
        slant = terms[:, 0, sums.SLANT, : self.dim]
        factor = terms[:, 0, sums.FACTOR : sums.FACTOR + self.dim, : self.dim]
        length = np.sqrt(1 + np.square(slant).sum(axis=1, keepdims=True))
        return HALF_NORMAL_MEAN * (factor @ slant[..., None])[..., 0] / length

    def mean_shift(self, terms: Array, points: Array) -> Array:
        """Their mean less their loc, or NaN if they have none: (points, responses)."""
        tails = self.tail_keywords(
            self.expand(points)[:, 0, self.tail].clip(*TAIL_LIMITS[self.kind])
        )
        own = {each.name: tails[each.name] for each in self._law.parameters if each.name in tails}
        stretch = self._law(shape=1e10, **own).mean() / HALF_NORMAL_MEAN
        return np.reshape(stretch, (-1, 1)) * self.centre_shift(terms)

    def _loc_rates(self, points: Array) -> Array:
        """The slopes of minus `centre_shift`: (points, the law's coordinates, responses)."""
        size = self.own_size
        moved = points[:, None, :size] + np.multiply.outer([[_STEP], [-_STEP]], np.eye(size))
        terms = super().own_terms(moved.reshape(2 * len(points) * size, size))
        up, down = self.centre_shift(terms).reshape(*moved.shape[:-1], self.dim)
        return (down - up) / (2 * _STEP)
