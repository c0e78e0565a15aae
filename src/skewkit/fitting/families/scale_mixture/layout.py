"""From a point's coordinates (see `chain`) to the components' parameters, and back."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.fitting.families.scale_mixture.chain import recorrelate, unpack
from skewkit.fitting.likelihood import Model
from skewkit.fitting.samples.sample import Sample
from skewkit.fitting.search.optimiser import Box
from skewkit.numerics import mixture_sums as sums
from skewkit.numerics.generators import CONTAMINATED, NORMAL, SLASH, STUDENT

KINDS = {"normal": NORMAL, "t": STUDENT, "slash": SLASH, "contaminated-normal": CONTAMINATED}
FAMILIES = (*KINDS, *(f"skew-{name}" for name in KINDS))

#: The search limits of the two tail coordinates: df of at least 0.1 for the t and 0.05 for the
#: slash, contamination up to 0.99. At the first coordinate's lower limit the tail is normal.
TAIL_LIMITS = {
    NORMAL: np.zeros((2, 2)),
    STUDENT: np.array([[0.0, 0.0], [np.log1p(1 / 0.1), 0.0]]),
    SLASH: np.array([[0.0, 0.0], [np.log1p(1 / 0.05), 0.0]]),
    CONTAMINATED: np.array([[-60.0, -60.0], [np.log(99.0), 0.0]]),
}
SHAPE_LIMIT = 20.0  # asinh(2.4e8)


class Components(NamedTuple):
    """Standardised parameters. Each array begins with the axes (points, components)."""

    weights: Array
    loc: Array
    scatter: Array
    shape: Array
    tail: Array  # The two coordinates themselves.


class Layout:
    """Which coordinates are free, shared or held.

    `fixed` holds parameters by keyword in the data's units, (components, ...), NaN where free.

    Coordinates describe the law of decorrelated columns, which keeps the likelihood well
    conditioned, unless a fixed value refers to the columns as they are.
    """

    def __init__(self, model: Model, sample: Sample, fixed: Mapping[str, Array]) -> None:
        self.kind = KINDS[model.family.removeprefix("skew-")]
        self.skewed = model.family.startswith("skew-")
        self.components, self.dim = count, dim = model.components, sample.dim
        self._centre, self._spread = sample.centre, sample.spread
        self._root = self._inverse_root = None
        if dim > 1 and not {"loc", "scatter", "shape"} & set(fixed):
            self._root = sample.correlation_root
            self._inverse_root = np.tril(np.linalg.inv(self._root))
        self._term_shape = (count, *sums.term_shape(dim))
        self.triangle = np.nonzero(np.tri(dim, dtype=bool))
        self.normal_tail = np.array([TAIL_LIMITS[self.kind][0, 0], 0.0])

        width = 3 + 2 * dim + len(self.triangle[0])
        self.loc, self.factor = slice(1, 1 + dim), slice(1 + dim, width - 2 - dim)
        self.shape, self.tail = slice(width - 2 - dim, width - 2), slice(width - 2, width)
        self._diagonal = 1 + dim + np.flatnonzero(np.equal(*self.triangle))

        held = self.coordinates_of(fixed) if fixed else np.full((count, width), np.nan)
        held[0, 0] = 0.0
        if not self.skewed:
            held[:, self.shape] = 0.0
        held[:, width - 2 + (0, 1, 1, 2)[self.kind] :] = 0.0
        names = np.arange(count * width).reshape(count, width)
        if model.shared_tails:
            names[:, self.tail] = names[0, self.tail]
            if np.ptp(np.isnan(held[:, self.tail]).astype(int), axis=0).any():
                raise DataError(
                    "To fix the tails of only some components, pass shared_tails=False."
                )
        if model.common_scale:
            names[:, self.factor] = names[0, self.factor]
            if not np.allclose(held[:, self.factor], held[0, self.factor], equal_nan=True):
                raise DataError("With a common scale, it cannot be fixed differently by component.")
        self._free = free = np.isnan(held)
        kept, places = np.unique(names[free], return_inverse=True)
        self.slots = np.full((count, width), -1)
        self.slots[free] = places
        self.free_scales = free[:, self.factor].any(axis=1)
        self.free_shapes = free[:, self.shape].any(axis=1)
        self.free_tails = bool(free[:, width - 2].any())
        self.held = np.where(free, 0.0, held)
        self._pool = (places[:, None] == np.arange(len(kept))) / np.bincount(places)

        limits = np.array([[-np.inf], [np.inf], [np.inf]]).repeat(width, axis=1)
        limits[2, 0] = limits[2, self._diagonal] = limits[2, self.shape.start :] = 1.5
        limits[:2, self.shape] = [[-SHAPE_LIMIT], [SHAPE_LIMIT]]
        limits[:2, self.tail] = TAIL_LIMITS[self.kind]
        self.size = len(kept)
        self.box = Box(*np.ascontiguousarray(limits[:, kept % width]))

    def expand(self, points: Array) -> Array:
        """Every component's coordinates: (points, components, width)."""
        full = self.held[None].repeat(len(points), axis=0)
        full[:, self._free] = points[:, self.slots[self._free]]
        return full

    def contract(self, full: Array) -> Array:
        """The nearest points that meet the constraints: shared coordinates are averaged."""
        full = full.copy()
        full[:, :, 0] -= full[:, :1, 0]
        free = np.fmin(np.fmax(full[:, self._free], -1e150), 1e150) @ self._pool
        return np.minimum(np.maximum(free, self.box.lower), self.box.upper)

    def own_terms(self, points: Array) -> Array:
        """The terms of the law that the coordinates describe, as the chain rule wants them."""
        terms = np.zeros((len(points), *self._term_shape))
        unpack(self.kind, np.ascontiguousarray(points), self.slots, self.held, terms)
        return terms

    def recorrelated(self, own: Array) -> Array:
        """The same terms for the sample's columns. Whitened rows are the same for both."""
        if self._root is None or self._inverse_root is None:
            return own
        terms, cases = own.copy(), (-1, *own.shape[2:])
        recorrelate(own.reshape(cases), self._root, self._inverse_root, terms.reshape(cases))
        return terms

    def terms(self, points: Array) -> Array:
        return self.recorrelated(self.own_terms(points))

    def normal_covariances(self, points: Array) -> Array:
        """The covariance of the coordinates' estimates from one row, were the groups known.

        It is that of normal components, with a plain guess for shapes and tails.
        """
        dim, (rows, columns), width = self.dim, self.triangle, self.slots.shape[1]
        found = np.zeros((len(points), self.size + 1, self.size + 1))  # The last is for held slots.
        for covariance, terms in zip(found, self.own_terms(points), strict=True):
            for own, slots in zip(terms, self.slots, strict=True):
                # Errors are independent after whitening, and `root` carries them back.
                factor, root = own[sums.FACTOR : sums.FACTOR + dim, :dim], np.eye(width)
                root[self.loc, self.loc] = factor
                root[self.factor, self.factor] = factor[rows][:, rows] * (
                    columns[:, None] == columns
                )
                root[self._diagonal] /= factor.diagonal()[:, None]
                root[:, self._diagonal] /= np.sqrt(2)
                covariance[np.ix_(slots, slots)] += root @ root.T / own[0, sums.WEIGHT]
        sharing = np.bincount(self.slots[self._free])
        return found[:, :-1, :-1] / np.outer(sharing, sharing)

    def vector_sums(self, totals: Array) -> tuple[Array, Array, Array]:
        """The sums of u z, of pull z and of the whole matrix u z z'."""
        dim, (rows, columns) = self.dim, self.triangle
        vectors = totals[..., sums.VECTORS : sums.sum_count(dim)]
        uzz = np.empty((*totals.shape[:-1], dim, dim))
        uzz[..., rows, columns] = uzz[..., columns, rows] = vectors[..., 2 * dim :]
        return vectors[..., :dim], vectors[..., dim : 2 * dim], uzz

    def decode(self, points: Array) -> Components:
        terms = self.terms(points)
        part, tail = terms[..., : self.dim], self.expand(points)[..., self.tail]
        factor = part[:, :, sums.FACTOR : sums.FACTOR + self.dim]
        weights, shape = terms[:, :, 0, sums.WEIGHT], part[:, :, sums.TILT] * part[:, :, sums.SD]
        return Components(weights, part[:, :, sums.LOC], factor @ factor.mT, shape, tail)

    def encode(self, parts: Components) -> Array:
        """Every component's coordinates. The scatters must be positive definite."""
        loc, factor, shape = parts.loc, np.linalg.cholesky(parts.scatter), parts.shape
        if self._root is not None and self._inverse_root is not None:
            tilt = shape / np.linalg.norm(factor, axis=-1) @ self._root
            loc, factor = loc @ self._inverse_root.T, self._inverse_root @ factor
            shape = tilt * np.linalg.norm(factor, axis=-1)
        factor = factor[..., self.triangle[0], self.triangle[1]]
        columns = np.log(parts.weights)[..., None], loc, factor, np.arcsinh(shape)
        full = np.concatenate([*columns, parts.tail], axis=-1)
        full[..., self._diagonal] = np.log(full[..., self._diagonal])
        return full

    def coordinates_of(self, given: Mapping[str, Array]) -> Array:
        """Every component's coordinates from keywords in the data's units; NaN stays NaN."""
        count, dim = self.components, self.dim

        def get(name: str, *shape: int) -> Array:
            return np.reshape(given.get(name, np.full((count, *shape), np.nan)), (count, *shape))

        if dim == 1:
            scatter = (get("scale", 1, 1) / self._spread) ** 2
        else:
            scatter = get("scatter", dim, dim) / self._spread / self._spread[:, None]
        absent = np.isnan(scatter).any(axis=(1, 2))
        scatter[absent] = np.eye(dim)
        if self.kind == CONTAMINATED:
            share = get("contamination")
            tail = [np.log(share) - np.log1p(-share), np.log(get("precision_ratio"))]
        else:
            tail = [np.log1p(1 / get("df")), np.zeros(count)]
        weights, loc = get("weights"), (get("loc", dim) - self._centre) / self._spread
        full = self.encode(Components(weights, loc, scatter, get("shape", dim), np.transpose(tail)))
        full[absent, self.factor] = np.nan
        full[:, 0] -= full[0, 0]
        return full

    def keywords(self, points: Array, centred: bool) -> dict[str, Any]:
        """The laws' keywords in the data's units, each (points, components, ...)."""
        parts = self.decode(points)
        return {
            "weights": parts.weights,
            "loc": (0.0 if centred else self._centre) + self._spread * parts.loc,
            "scale": np.sqrt(parts.scatter[..., 0]) * self._spread,
            "scatter": parts.scatter * (self._spread * self._spread[:, None]),
            "shape": parts.shape,
        } | self.tail_keywords(parts.tail)

    def tail_keywords(self, tail: Array) -> dict[str, Array]:
        first, second = tail[..., 0], tail[..., 1]
        return {
            "df": 1 / np.expm1(first),
            "contamination": np.where(first > self.normal_tail[0], 1 / (1 + np.exp(-first)), 0.0),
            "precision_ratio": np.exp(second),
        }
