"""The likelihood of the eight families, with a location that is linear in covariates."""

from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.fitting.families.scale_mixture import guard
from skewkit.fitting.families.scale_mixture.layout import Components
from skewkit.fitting.families.scale_mixture.likelihood import ScaleMixtureLikelihood
from skewkit.fitting.likelihood import Model, Penalty, Row
from skewkit.numerics import mixture_sums as sums
from skewkit.numerics.generators import CONTAMINATED, NORMAL, SLASH, STUDENT
from skewkit.numerics.intervals import Density
from skewkit.numerics.regression_sums import regression_sums
from skewkit.numerics.student import student_table
from skewkit.regression.ml.layout import RegressionLayout
from skewkit.regression.ml.resistant import subset_fits
from skewkit.regression.ml.sample import RegressionSample

_POINTS_AT_ONCE = 64  # Bounds the memory of a Hessian by differences.


class RegressionLikelihood(ScaleMixtureLikelihood):
    """`rows` are the coefficients, response by response, and then the errors' parameters."""

    _layout_type = RegressionLayout
    _layout: RegressionLayout

    def __init__(self, model: Model, sample: RegressionSample) -> None:
        super().__init__(model, sample)
        self._sample, self.box = sample, self._layout.whole_box
        self._own_sums = self._sums
        self._sums += self.size - self._layout.own_size
        self._cost += (self.size - self._layout.own_size) / 2
        self._law_rows = self.rows[sample.dim :]  # Those after loc.
        self._mean_terms = np.zeros(0, int)
        self.rows = self._named_rows()

    @property
    def coefficient_rows(self) -> int:
        return len(self.rows) - len(self._law_rows)

    def report_means(self) -> None:
        """Add rows for the mean line's intercept, which skewness moves away from the location's."""
        constant = self._sample.basis.constant
        self._mean_terms = np.flatnonzero(self._layout.skewed * constant)
        self.rows = self._named_rows()

    def _named_rows(self) -> tuple[Row, ...]:
        responses, taken = self._sample.names, {row.name for row in self._law_rows}
        names = []
        for response in responses:
            tag = f"[{response}]" if len(responses) > 1 else ""
            terms = [f"{t} (term)" if t + tag in taken else t for t in self._sample.basis.terms]
            means = [f"{terms[index]} (mean)" for index in self._mean_terms]
            names += [name + tag for name in (*terms, *means)]
        return (*map(Row, names), *self._law_rows)

    def coefficients(self, points: Array, *, centred: bool = False, mean: bool = False) -> Array:
        """Those of the location or of the mean, less the rough fit's if `centred`."""
        layout, basis = self._layout, self._sample.basis
        terms = layout.terms(points)
        loc = terms[:, 0, sums.LOC, : layout.dim]
        if mean:
            loc = loc + layout.mean_shift(terms, points)
        moves = loc[..., None] * basis.constant + layout.slopes(points) @ basis.by_slope
        moves *= self._sample.spread[:, None] / basis.root_weight
        return moves if centred else basis.rough + moves

    def estimates(self, points: Array, *, centred: bool = False) -> Array:
        found = self.coefficients(points, centred=centred)
        if len(self._mean_terms):
            means = self.coefficients(points, centred=centred, mean=True)
            found = np.concatenate([found, means[..., self._mean_terms]], axis=-1)
        law = super().estimates(points)[:, self._layout.dim :]
        return np.hstack([found.reshape(len(points), -1), law])

    def distribution(self, point: Array) -> Any:
        """The law of the response less its linear predictor, in a row of precision weight 1."""
        layout, basis, values = self._layout, self._sample.basis, self._ordered(point[None])
        shift = layout.centre_shift(layout.terms(point[None]))
        # The coefficients are those of the location at the mean weight, or else of the centre.
        share = basis.constant.any() / basis.root_weight - 1
        return self._keywords.law(values | {"loc": share * shift * self._sample.spread + 0.0})

    def evaluate(self, points: Array, sample: Any, penalty: Penalty) -> tuple[Array, Array]:
        if len(points) <= _POINTS_AT_ONCE:
            return super().evaluate(points, sample, penalty)
        halves = (self.evaluate(half, sample, penalty) for half in np.array_split(points, 2))
        values, gradients = map(np.concatenate, zip(*halves, strict=True))
        return values, gradients

    def _add(
        self, terms: Array, sample: Any, first: int, last: int, out: Array, by_row: Array
    ) -> None:
        kind, skewed, rows = self._layout.kind, self._layout.skewed, (first, last)
        data = sample.values, sample.covariates, sample.weights
        regression_sums(kind, skewed, student_table(), terms, *data, *rows, out, by_row)

    def _integrand(self, terms: Array) -> tuple[Density, Array]:
        density, outline = super()._integrand(terms)
        slant, slopes = terms[:, :, sums.SLANT, :1], terms[self._layout.slope_terms]
        return density, np.concatenate([outline, slant, slopes], axis=-1)

    def _pull_back(self, terms: Array, totals: Array, penalty: Penalty) -> tuple[Array, Array]:
        values, gradients = super()._pull_back(terms, totals, penalty)
        layout, own = self._layout, totals[:, 0]
        inverse = terms[:, 0, sums.FACTOR + layout.dim :, : layout.dim].mT
        whitened = own[:, self._own_sums :].reshape(len(own), *layout.slope_shape)
        gradients[:, layout.own_size :] = (inverse @ whitened).reshape(len(own), -1)
        if layout.follows_centre:
            slant = terms[:, 0, sums.SLANT, : layout.dim]
            by_z = own[:, sums.VECTORS :][:, : layout.dim] - slant * own[:, sums.SUM_PULL, None]
            by_loc = inverse @ by_z[..., None]
            gradients[:, : layout.own_size] += (by_loc.mT @ terms[layout.loc_rates])[:, 0]
        return values, gradients

    def _point(self, parts: Components, near: Array | None = None) -> Array:
        points = np.zeros((len(parts.loc), self.size))
        points[:] = 0.0 if near is None else near
        points[:, : self._layout.own_size] = super()._point(parts)
        return points

    def neighbours(self, point: Array, sample: Any, rng: np.random.Generator) -> Array:
        """Heavy tails also have a maximum for each set of rows that they can treat as outliers."""
        found, layout = super().neighbours(point, sample, rng), self._layout
        if layout.kind == NORMAL or not layout.slope_count:
            return found
        own = 0 if sample.basis.centred else 1
        design = np.vstack([np.ones((own, sample.rows)), sample.covariates])
        fits, sizes = subset_fits(design, sample.values, rng, 3)
        loc, count = fits[:, None, :, :own].sum(axis=-1), len(fits)
        scatter = (sizes**2 + 1e-18)[:, None, :, None] * np.eye(layout.dim)
        tail = np.full((count, 1, 2), [0.5, 0.0])  # A df of about 1.5.
        if layout.kind == CONTAMINATED:  # A fifth of the rows, spread widely enough for the rest.
            spread = np.square((sample.values - fits @ design) / sizes[..., None]).mean(axis=(1, 2))
            tail[:, 0, 0], tail[:, 0, 1] = -1.4, -np.log(3 * spread)
        shape = 0.3 * rng.normal(size=loc.shape)
        points = self._point(Components(np.ones((count, 1)), loc, scatter, shape, tail))
        points[:, layout.own_size :] = layout.slope_coordinates(fits[..., own:])
        return np.vstack([found, points])

    def collapsed(self, points: Array, sample: Any, *, finished: bool) -> Array:
        layout, terms = self._layout, len(sample.basis.terms)
        spikes = guard.collapsed(layout, points, sample, finished, terms)
        if layout.kind in (STUDENT, SLASH) and layout.free_tails and finished:
            # With tails this heavy, a fit through as many rows as terms has no highest likelihood.
            df = layout.tail_keywords(layout.expand(points)[:, 0, layout.tail])["df"]
            index = df * (2 if layout.kind == SLASH else 1)
            spikes |= index * (sample.count - terms) < terms * layout.dim
        return spikes

    def runaways(self, points: Array, sample: Any, *, finished: bool) -> Array:
        found = super().runaways(points, sample, finished=finished)
        found[:, self._layout.own_size :] = found.any(axis=1, keepdims=True)
        return found
