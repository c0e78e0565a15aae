"""The normal, t, slash and contaminated families and their skew forms in several dimensions.

All the algebra is done on the correlation matrix, so the units of a column do not matter.
"""

from functools import cached_property

import numpy as np

from skewkit.core.arrays import Array, frozen
from skewkit.core.errors import DataError
from skewkit.distributions.base import Distribution, Multivariate
from skewkit.distributions.parameters import Values
from skewkit.distributions.registry import law_for
from skewkit.distributions.scale_mixture import FAR, HALF_NORMAL_MEAN, ScaleMixture
from skewkit.numerics.blocks import pieces
from skewkit.numerics.orthants import orthant_probability

_BLOCK = 16384
_CDF_COLUMNS = 100


class MultivariateScaleMixture(ScaleMixture, Multivariate):
    loc: Values = 0.0
    scatter: Values = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.scatter.diagonal() > 0).all():
            raise DataError("scatter must be positive definite, but its diagonal is not positive.")
        scales = np.sqrt(self.scatter.diagonal())
        with np.errstate(all="ignore"):
            correlation = self.scatter / scales / scales[:, None]
            if not abs(correlation - correlation.T).max() <= 1e-8:
                raise DataError("scatter must be symmetric.")
        try:
            root = np.linalg.cholesky(correlation)
        except np.linalg.LinAlgError:
            raise DataError("scatter must be positive definite.") from None
        vars(self)["_factors"] = frozen(scales), frozen(root)

    @property
    def _scales(self) -> Array:
        return vars(self)["_factors"][0]

    @property
    def _root(self) -> Array:
        """The lower Cholesky factor of the correlation matrix."""
        return vars(self)["_factors"][1]

    @cached_property
    def _whitener(self) -> Array:
        return np.linalg.inv(self._root).T

    @cached_property
    def _slant(self) -> Array:
        """The shape in whitened coordinates."""
        return np.full(self.dim, self._shape) @ self._root

    def _anchor(self) -> tuple[Values, Values]:
        return self.loc, self._scales

    def _logpdf(self, x: Array) -> Array:
        rows = x.reshape(-1, self.dim)
        value = np.empty(len(rows))
        for some in pieces(len(rows), _BLOCK):
            value[some] = self._block_logpdf(rows[some])
        value -= np.log(self._scales * self._root.diagonal()).sum()
        return value.reshape(x.shape[:-1])

    def _block_logpdf(self, rows: Array) -> Array:
        z = (rows - self.loc) / self._scales
        reach = abs(z).max()
        if not reach <= FAR:
            reach = abs(z).max(axis=1)
            z = np.nan_to_num(z, nan=np.nan) * np.clip(FAR / reach, 1e-210, 1)[:, None]
        white = z @ self._whitener
        distance = np.einsum("ij,ij->i", white, white)
        return self._log_generator(distance, z @ self._shape if self._skewed else None, reach)

    def _cdf(self, x: Array) -> Array:
        rows = x.reshape(-1, self.dim)
        return np.array([self._row_cdf(row) for row in rows]).reshape(x.shape[:-1])

    def _row_cdf(self, row: Array) -> float:
        z = (row - self.loc) / self._scales
        if not z.min() > -np.inf:
            return np.exp(z.min())
        bounded = np.flatnonzero(z < np.inf)
        if not len(bounded):
            return 1.0
        if len(bounded) > _CDF_COLUMNS:
            raise DataError(
                f"cdf takes limits in at most {_CDF_COLUMNS} columns, not {len(bounded)}."
            )
        law = self.marginal(bounded)
        if len(bounded) == 1:
            return law.cdf(row[bounded[0]])
        return orthant_probability(z[bounded], law._root, law._slant, self._stretch_quantile)

    def _draw(self, generator: np.random.Generator, size: tuple[int, ...]) -> Array:
        white = generator.standard_normal((*size, self.dim))
        stretch = self._draw_stretch(generator, size)
        if self._skewed:
            kept = generator.standard_normal(size) < white @ self._slant
            stretch = np.where(kept, stretch, -stretch)
        return self.loc + white @ self._root.T * self._scales * np.expand_dims(stretch, -1)

    def _shift(self) -> Array:
        """The mean less loc."""
        if self._tail_index() <= 1:
            return np.full(self.dim, np.nan)
        direction = self._root @ self._slant / np.hypot.reduce(self._slant, initial=1.0)
        return HALF_NORMAL_MEAN * self._stretch_moment(1) * self._scales * direction

    def _mean(self) -> Array:
        return self.loc + self._shift()

    def _cov(self) -> Array:
        shift = self._shift()
        if self._tail_index() <= 2:
            return np.where(np.eye(self.dim), np.inf + shift, np.nan)
        return self._stretch_moment(2) * self.scatter - np.outer(shift, shift)

    def _affine(self, matrix: Array, offset: Values) -> Distribution:
        rows = len(matrix)
        loadings = matrix * self._scales @ self._root
        scales = np.hypot.reduce(loadings, axis=1, initial=0.0)
        basis, triangle = np.linalg.qr((loadings / scales[:, None]).T, mode="complete")
        if not (abs(triangle.diagonal()) > 1e-8).all():
            raise DataError("The rows of matrix must be linearly independent.")
        # Slant in the directions that the map drops acts as noise on the slant that it keeps.
        kept, dropped = np.split(self._slant @ basis, [rows])
        shape = np.linalg.solve(triangle[:rows], kept / np.hypot.reduce(dropped, initial=1.0))
        loc = matrix @ self.loc + offset
        if rows == 1:
            keywords = {"loc": loc[0], "scale": scales[0], "shape": shape[0]}
        else:
            keywords = {"loc": loc, "scatter": loadings @ loadings.T, "shape": shape}
        if not self._skewed:
            del keywords["shape"]
        law = law_for(self.family, rows)
        assert law is not None
        return law(**keywords, **self._tails())
