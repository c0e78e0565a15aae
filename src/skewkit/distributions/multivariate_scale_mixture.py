"""The normal, t, slash and contaminated families and their skew forms in several dimensions.

All the algebra is done on the correlation matrix, so the units of a column do not matter.
"""

from functools import cached_property

import numpy as np

from skewkit.core.arrays import Array, frozen
from skewkit.core.errors import DataError
from skewkit.distributions.base import Distribution, Multivariate, quietly
from skewkit.distributions.parameters import Values
from skewkit.distributions.registry import law_for
from skewkit.distributions.scale_mixture import FAR, HALF_NORMAL_MEAN, ScaleMixture
from skewkit.numerics.threads import in_parallel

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
        """From offsets to independent standard coordinates."""
        return np.linalg.inv(self._root) / self._scales

    @cached_property
    def _slant(self) -> Array:
        """The shape in whitened coordinates."""
        return np.full(self.dim, self._shape) @ self._root

    def _anchor(self) -> tuple[Values, Values]:
        return self.loc, self._scales

    @cached_property
    def _log_determinant(self) -> float:
        """Of the square root of `scatter`."""
        return float(np.log(self._scales * self._root.diagonal()).sum())

    def _logpdf(self, x: Array) -> Array:
        offsets, reach = x.reshape(-1, self.dim) - self.loc, np.float64(0)
        if not (distance := self._distance(offsets)).max(initial=0) <= FAR**2:
            z = offsets / self._scales
            reach = abs(z).max(axis=1)
            z = np.nan_to_num(z, nan=np.nan) * np.clip(FAR / reach, 1e-210, 1)[:, None]
            distance = self._distance(offsets := z * self._scales)
        projection = offsets @ (self._shape / self._scales) if self._skewed else None
        value = self._log_generator(distance, projection, reach) - self._log_determinant
        return value.reshape(x.shape[:-1])

    def _distance(self, offsets: Array) -> Array:
        """The squared Mahalanobis distance of each row."""
        white = self._whitener @ offsets.T
        return np.einsum("ij,ij->j", white, white)

    def _cdf(self, x: Array) -> Array:
        rows = list(x.reshape(-1, self.dim))
        return np.reshape(in_parallel(quietly(self._row_cdf), rows), x.shape[:-1])

    def _row_cdf(self, row: Array) -> float:
        z = (row - self.loc) / self._scales
        if not z.min() > -np.inf:
            return np.exp(z.min())
        bounded = np.flatnonzero(z < np.inf)
        if not len(bounded):
            return 1.0
        if len(bounded) == 1:
            return self.marginal(bounded).cdf(row[bounded[0]])
        if len(bounded) > _CDF_COLUMNS:
            raise DataError(
                f"cdf takes limits in at most {_CDF_COLUMNS} columns, not {len(bounded)}."
            )
        limits, loadings = z[bounded], self._root[bounded]
        if not self._slant.any():
            return self._orthant(limits, loadings, 1.0)
        # Skew is the condition that one more normal is below slant . W, which has chance 1/2.
        tilt = np.append(-self._slant, 1.0)
        loadings = np.vstack([np.c_[loadings, np.zeros(len(limits))], tilt / np.hypot.reduce(tilt)])
        return self._orthant(np.append(limits, 0.0), loadings, 2.0)

    def _draw(self, generator: np.random.Generator, size: tuple[int, ...]) -> Array:
        white = generator.standard_normal((*size, self.dim))
        stretch = self._draw_stretch(generator, size)
        if self._skewed:
            kept = generator.standard_normal(size) < white @ self._slant
            stretch = np.where(kept, stretch, -stretch)
        return self.loc + white @ (self._root.T * self._scales) * stretch[..., None]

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
