"""The methods of a law of several columns."""

from abc import abstractmethod
from typing import Any

import numpy as np

from skewkit.core.arrays import Array, frozen
from skewkit.core.errors import DataError, require_integer
from skewkit.core.text import counted
from skewkit.distributions.base.distribution import Distribution, quietly
from skewkit.distributions.parameters import Parameter, Values, as_numbers, common_shape


class Multivariate(Distribution):
    """A law of several columns, which lie along the last axis of every argument."""

    _point_axes = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        values = vars(self)
        lengths = [
            len(values[each.name])
            for each in sorted(self.parameters, key=lambda each: -each.axes)
            if each.axes and np.ndim(values[each.name])
        ]
        values["_dim"] = dim = lengths[0] if lengths else 1
        if not dim:
            raise DataError("A multivariate law needs at least one column.")
        for parameter in self.parameters:
            value, shape = values[parameter.name], (dim,) * parameter.axes
            if isinstance(value, float):
                if shape:
                    spread = np.full(dim, value)
                    values[parameter.name] = frozen(np.diag(spread) if shape[1:] else spread)
            elif value.shape != shape:
                wanted = ("one number", counted(dim, "number"), f"a {dim} by {dim} matrix")
                raise DataError(
                    f"{parameter.name} must be {wanted[len(shape)]}, not of shape {value.shape}."
                )

    @property
    def dim(self) -> int:
        return vars(self)["_dim"]

    @quietly
    def cov(self) -> Array:
        """The covariance matrix. Where variances diverge they are inf, and the rest is NaN."""
        return self._cov()

    def var(self) -> Array:
        """The variance of each column."""
        return self.cov().diagonal(axis1=-2, axis2=-1).copy()

    def std(self) -> Array:
        """The standard deviation of each column."""
        return np.sqrt(self.var())

    @quietly
    def corr(self) -> Array:
        """The correlation matrix, with NaN for a column whose variance diverges."""
        cov = self._cov()
        std = np.sqrt(cov.diagonal(axis1=-2, axis2=-1))
        std = np.where(std < np.inf, std, np.nan)
        return np.clip(cov / std[..., None] / std[..., None, :], -1, 1)

    def to_scipy(self) -> Any:
        """The same law as one of scipy's, which has only the multivariate normal and t."""
        raise DataError("scipy has no such multivariate law; convert one column's marginal().")

    def marginal(self, indices: Any) -> Any:
        """The law of the columns at `indices`, in that order. One column has a univariate law."""
        chosen = [
            require_integer("A column's index", index, -self.dim, self.dim - 1) % self.dim
            for index in np.ravel(indices).tolist()
        ]
        if not chosen or len(set(chosen)) < len(chosen):
            raise DataError("indices must name at least one column, and none of them twice.")
        return self._marginal(chosen)

    @quietly
    def affine(self, matrix: Values, offset: Values = 0.0) -> Any:
        """The law of `matrix @ X + offset`. A vector or a single row gives a univariate law."""
        matrix = np.atleast_2d(Parameter("matrix").checked(matrix))
        offset = Parameter("offset").checked(offset)
        if matrix.shape[1:] != (self.dim,) or not 0 < len(matrix) <= self.dim:
            raise DataError(
                f"matrix must have {counted(self.dim, 'column')} and no more rows than that, "
                f"but its shape is {matrix.shape}."
            )
        if np.shape(offset) not in ((), (len(matrix),)):
            raise DataError(f"offset must hold one number for each of {len(matrix)} rows.")
        return self._affine(matrix, offset)

    @abstractmethod
    def _cov(self) -> Array: ...

    def _marginal(self, chosen: list[int]) -> Distribution:
        return self._affine(np.eye(self.dim)[chosen], 0.0)

    def _affine(self, matrix: Array, offset: Values) -> Distribution:
        raise DataError(f"A linear map of a {type(self).__name__} has no law in closed form.")

    def _points(self, x: Values) -> Array:
        points = as_numbers(x, "x")
        if self.dim == 1 and points.shape[1:][-1:] != (1,):
            points = points[..., None]
        if points.shape[-1:] != (self.dim,):
            raise DataError(f"x must have {self.dim} columns, but its shape is {points.shape}.")
        if self.batch_shape:
            common_shape({"rows of x": points.shape[:-1], "parameters": self.batch_shape})
        return points
