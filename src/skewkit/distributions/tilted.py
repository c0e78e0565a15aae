"""Independent bimodal columns, tilted by the factor 2 G(w(z)).

The argument w changes sign with z, or with some of its columns, so the tilt moves mass between
mirror images and leaves their sum alone. A family is a choice of w.
"""

import itertools
import math
from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError, require_integer
from skewkit.core.text import counted
from skewkit.distributions.base import Multivariate, binomial_terms, quietly
from skewkit.distributions.elliptical import Elliptical, is_vector, settings_of
from skewkit.distributions.parameters import Values, as_numbers
from skewkit.distributions.registry import law_for
from skewkit.numerics import bimodal
from skewkit.numerics.orthant_peaks import orthant_peaks
from skewkit.numerics.sobol import sobol_points, sobol_probability
from skewkit.numerics.symmetric import Symmetric

_CDF_COLUMNS = 100
_MODE_COLUMNS = 8
_MOMENT_TERMS = 256


class Tilted(Elliptical, Multivariate):
    """The methods that do not depend on the choice of w."""

    def __post_init__(self) -> None:
        values = vars(self)
        # If no parameter is a vector, the settings give the number of columns.
        lengths = [len(each) for each in (self.base, self.df) if is_vector(each)]
        if lengths and not any(is_vector(values[each.name]) for each in self.parameters):
            values["loc"] = [self.loc] * lengths[0]
        super().__post_init__()

    @abstractmethod
    def _argument(self, z: Array) -> Array:
        """w, with the columns of z along its last axis."""

    @abstractmethod
    def _argument_gradient(self, z: Array) -> Array:
        """The gradient of w, along the last axis."""

    @abstractmethod
    def _mirror(self) -> Values:
        """Signs for the columns that change the sign of w."""

    @abstractmethod
    def _signed_share(self, orders: tuple[int, ...]) -> float:
        """E[prod(Z ** orders)] / E[prod(|Z| ** orders)], where some order is odd."""

    @cached_property
    def _columns(self) -> list[tuple[Symmetric, float]]:
        """The base and the power of each column."""
        powers = np.full(self.dim, vars(self).get("power", 1.0))
        return list(zip(self.bases, powers.tolist(), strict=True))

    def _subset(self, family: str, chosen: list[int], **keywords: Any) -> Any:
        """A law of `family` with the chosen columns' own parameters and bases."""
        law: Any = law_for(family, len(chosen))
        for each in law.parameters:
            if each.axes and each.name in vars(self):
                keywords.setdefault(each.name, getattr(self, each.name)[chosen].squeeze())
        base, df = settings_of(tuple(self.bases[j] for j in chosen))
        return law(base=base, df=df, **keywords)

    def _standard_logpdf(self, z: Array) -> Array:
        logs = (bimodal.logpdf(f, z[..., j], power) for j, (f, power) in enumerate(self._columns))
        return np.asarray(sum(logs) + self._log_skew(self._argument(z)))

    def _logpdf(self, x: Array) -> Array:
        return self._standard_logpdf((x - self.loc) / self.scale) - np.log(self.scale).sum()

    def _untilted(self, q: Array) -> Array:
        """The columns' quantiles before the tilt, for probabilities along the last axis."""
        each = [bimodal.quantile(f, q[..., j], power) for j, (f, power) in enumerate(self._columns)]
        return np.stack(each, axis=-1)

    def _draw(self, generator: np.random.Generator, size: tuple[int, ...]) -> Array:
        z = self._untilted(generator.random((*size, self.dim)))
        kept = self._kept(generator, self._argument(z))
        return self.loc + self.scale * np.where(kept[..., None], z, z * self._mirror())

    def _cdf(self, x: Array) -> Array:
        z = (x - self.loc) / self.scale
        tails = [bimodal.log_tail(f, abs(z[..., j]), p) for j, (f, p) in enumerate(self._columns)]
        beyond = np.exp(np.stack(tails, axis=-1))
        shares = np.where(z > 0, 1 - beyond, beyond)
        if not np.any(self._shape):
            return np.asarray(shares.prod(axis=-1))
        rows = map(self._row_cdf, x.reshape(-1, self.dim), shares.reshape(-1, self.dim))
        return np.reshape(list(rows), x.shape[:-1])

    def _row_cdf(self, row: Array, shares: Array) -> float:
        """The untilted probability, times the mean tilt over Sobol points below the limits."""
        bounded = np.flatnonzero(row < np.inf)
        if not (shares.prod() > 0 and len(bounded)):
            return shares.prod()
        if len(bounded) == 1:
            return self.marginal(bounded).cdf(row[bounded[0]])
        if self.dim > _CDF_COLUMNS:
            raise DataError(f"cdf takes at most {_CDF_COLUMNS} columns, not {self.dim}.")

        def tilted(first: int, last: int) -> Array:
            z = self._untilted(sobol_points(self.dim, first, last).T * shares)
            return shares.prod() * np.exp(self._log_skew(self._argument(z)))

        return sobol_probability(tilted)

    def _standard_moment(self, orders: tuple[int, ...]) -> float:
        odd = any(order % 2 for order in orders)
        used = [
            (*column, order) for column, order in zip(self._columns, orders, strict=True) if order
        ]
        if any(order >= base.df for base, _, order in used):
            return np.nan if odd else np.inf
        share = 1.0
        if odd:
            share = self._signed_share(orders) if np.any(self._shape) else 0.0
        if not share:
            return 0.0
        return share * float(np.exp(sum(bimodal.log_absolute_moment(*each) for each in used)))

    def _orders(self, *columns: int) -> tuple[int, ...]:
        return tuple(columns.count(j) for j in range(self.dim))

    @cached_property
    def _standard_mean(self) -> Array:
        return np.array([self._standard_moment(self._orders(j)) for j in range(self.dim)])

    def _mean(self) -> Array:
        return self.loc + self.scale * self._standard_mean

    def _cov(self) -> Array:
        products = np.empty((self.dim, self.dim))
        for j, k in itertools.combinations_with_replacement(range(self.dim), 2):
            products[j, k] = products[k, j] = self._standard_moment(self._orders(j, k))
        standard = products - np.outer(self._standard_mean, self._standard_mean)
        return standard * np.outer(self.scale, self.scale)

    @quietly
    def moment(self, orders: Any) -> float:
        """The product moment E[prod(X ** orders)], with a whole order for each column.

        One that diverges is inf if every order is even, and NaN otherwise.
        """
        if not is_vector(orders) or len(orders := list(orders)) != self.dim:
            raise DataError(f"orders must hold {counted(self.dim, 'whole number')}.")
        orders = tuple(require_integer("An order", order, 0, 100) for order in orders)
        if math.prod(order + 1 for order in orders) > _MOMENT_TERMS:
            raise DataError(f"The orders, each plus 1, must multiply to at most {_MOMENT_TERMS}.")
        if not np.isfinite(highest := self._standard_moment(orders)):
            return highest
        terms = list(map(binomial_terms, orders, self.loc, self.scale))
        total = 0.0
        for lower in np.ndindex(*map(len, terms)):
            if weight := math.prod(each[k] for each, k in zip(terms, lower, strict=True)):
                total += weight * self._standard_moment(lower)
        return total

    @quietly
    def conditional_mean(self, x: Values, given: int = 0) -> Values:
        """Of two columns, the mean of the other one where column `given` equals `x`."""
        if self.dim != 2:
            raise DataError(f"conditional_mean needs a law of 2 columns, not {self.dim}.")
        given = require_integer("given", given, -2, 1) % 2
        other = 1 - given
        z = (as_numbers(x, "x") - self.loc[given]) / self.scale[given]
        base, power = self._columns[other]
        if base.df <= 1:
            return np.full(z.shape, np.nan)[()]
        # Along the other column, w is linear.
        point = np.where(np.arange(2) == given, np.expand_dims(z, -1), 0.0)
        offset, shape = self._argument(point), self._argument_gradient(point)[..., other]
        weight = self.skewing_law.logcdf
        masses, (right, left) = (
            [
                bimodal.log_half_moment(base, power, order, weight, offset, s)
                for s in (shape, -shape)
            ]
            for order in (0, 1)
        )
        mass = np.logaddexp(*masses)
        if (lost := (mass < -1e9) & ~np.isnan(z) | np.isinf(z)).any():
            raise DataError(f"x is too far out: {abs(z[lost][0]):.3g} scales from loc.")
        mean = np.exp(right - mass) - np.exp(left - mass)
        return self.loc[other] + self.scale[other] * (mean + 0 * z)

    @quietly
    def modes(self) -> Array:
        """Every local maximum of the density, as (modes, columns), the highest first."""
        if self.dim > _MODE_COLUMNS:
            raise DataError(f"modes takes at most {_MODE_COLUMNS} columns, not {self.dim}.")
        humps = [
            self._subset("bimodal-power-normal", [j], loc=0, scale=1).modes()
            for j in range(self.dim)
        ]
        if not np.any(self._shape):
            return self.loc + self.scale * np.array(list(itertools.product(*humps)))

        def gradient(h: Array, signs: Array) -> Array:
            own = [bimodal.outward_slope(f, h[j], p) for j, (f, p) in enumerate(self._columns)]
            pull = self.skewing_law.logcdf_slope(self._argument(signs * h))
            return own + signs * pull * self._argument_gradient(signs * h)

        starts = np.array([[max(each[-1], 1.0) for each in humps], [0.05] * self.dim])
        return self.loc + self.scale * orthant_peaks(self._standard_logpdf, gradient, starts)
