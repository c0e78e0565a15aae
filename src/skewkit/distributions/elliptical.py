"""What the power-normal families share: the symmetric laws that stand in for the normal."""

import math
from abc import abstractmethod
from collections.abc import Sized
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError, require_choice
from skewkit.core.text import counted
from skewkit.distributions.base import Distribution, LocationScale
from skewkit.distributions.parameters import Parameter, Values
from skewkit.numerics.blurred import Blurred
from skewkit.numerics.elementary import LOG_2
from skewkit.numerics.integrals import log_integral
from skewkit.numerics.symmetric import KINDS, Symmetric

_DEFAULT_DF = 4.0
_LARGEST = {"power": 1e15, "shape": 1e50}
_DEFAULTS = {"base": "normal", "df": None, "skewing": "normal", "skewing_df": None}


def is_vector(value: Any) -> bool:
    return isinstance(value, Sized) and np.iterable(value) and not isinstance(value, str)


def symmetric_laws(
    names: Any, df: Any, count: int, labels: tuple[str, str] = ("base", "df")
) -> tuple[Symmetric, ...]:
    """`count` laws, from a name and a df that are each one value or one per column."""
    settings = []
    for label, value in zip(labels, (names, df), strict=True):
        values = list(value) if is_vector(value) else [value] * count
        if len(values) != count:
            raise DataError(f"{label} must hold {counted(count, 'value')}, not {len(values)}.")
        settings.append(values)
    allowed = Parameter(labels[1], low=1.0, high=1e9, low_allowed=True, high_allowed=True)
    laws = []
    for name, given in zip(*settings, strict=True):
        name = str(require_choice(f"{labels[0]} law", name, KINDS))
        if name == "t":
            if is_vector(given):
                raise DataError(f"{labels[1]} must hold one number for each column.")
            laws.append(Symmetric(name, allowed.checked(_DEFAULT_DF if given is None else given)))
        else:
            laws.append(Symmetric(name, 1.0 if name == "cauchy" else math.inf))
    if "t" not in settings[0] and any(each is not None for each in settings[1]):
        raise DataError(f"{labels[1]} applies only if {labels[0]} is 't'.")
    return tuple(laws)


def settings_of(laws: tuple[Symmetric, ...]) -> tuple[Any, Any]:
    """The shortest name and df that `symmetric_laws` reads as `laws`."""
    names = tuple(law.name for law in laws)
    dfs = tuple(law.df if law.name == "t" else None for law in laws)
    used = set(dfs) - {None}
    df = dfs if len(used) > 1 else next(iter(used), None)
    return names if len(set(names)) > 1 else names[0], df


class Elliptical(Distribution):
    """A law whose columns rest on the symmetric laws `base`. A t among them has `df`."""

    loc: Values = 0.0
    scale: Values = 1.0
    base: Any = "normal"
    df: Any = None

    def __post_init__(self) -> None:
        values = vars(self)
        # Settings are not parameters, so the base classes must not take them for a batch.
        names, df = values.pop("base"), values.pop("df")
        super().__post_init__()
        for name, largest in _LARGEST.items():
            if np.any(abs(values.get(name, 0.0)) > largest):
                raise DataError(f"{name} must be at most {largest:g} in size.")
        values["_bases"] = symmetric_laws(names, df, self.dim)
        values["base"], values["df"] = settings_of(self.bases)

    def state(self) -> dict[str, Any]:
        """The constructor's keywords, less the settings that are at their defaults."""
        state = super().state()
        return {k: v for k, v in state.items() if k not in _DEFAULTS or v != _DEFAULTS[k]}

    @property
    def bases(self) -> tuple[Symmetric, ...]:
        """The base law of each column."""
        return vars(self)["_bases"]

    @property
    def skewing_law(self) -> Symmetric | Blurred:
        """The law whose cdf does the skewing."""
        return vars(self).get("_skewing_law", Symmetric())

    @property
    def _shape(self) -> Values:
        return vars(self).get("shape", 0.0)

    def _anchor(self) -> tuple[Values, Values]:
        return self.loc, self.scale

    def _log_skew(self, argument: Array) -> Values:
        """log(2 G). An argument of NaN comes from a point whose density is 0 or NaN anyway."""
        if not np.any(self._shape):
            return np.zeros(np.shape(argument))
        return LOG_2 + self.skewing_law.logcdf(np.where(np.isnan(argument), 0.0, argument))

    def _kept(self, generator: np.random.Generator, argument: Array) -> Array:
        """Which symmetric draws keep their sign: each with probability G."""
        return np.log(2 * generator.random(np.shape(argument))) < self._log_skew(argument)


class Skewed(Elliptical):
    """A law that is skewed by the cdf of `skewing`. If that is a t, it has `skewing_df`."""

    shape: Values = 0.0
    skewing: Any = "normal"
    skewing_df: Any = None

    def __post_init__(self) -> None:
        values = vars(self)
        law, df = values.pop("skewing"), values.pop("skewing_df")
        super().__post_init__()
        if isinstance(law, Blurred):  # A marginal's
            values.update(_skewing_law=law, skewing=law, skewing_df=None)
        else:
            laws = symmetric_laws(law, df, 1, ("skewing", "skewing_df"))
            values["_skewing_law"] = laws[0]
            values["skewing"], values["skewing_df"] = settings_of(laws)


class UnivariateElliptical(Elliptical, LocationScale):
    """One column."""

    power: Values = 1.0

    @abstractmethod
    def _log_density(self, z: Array, power: Values, shape: Values) -> Array:
        """The standard log density at any parameters, as a quadrature needs it."""

    @abstractmethod
    def _slope(self, z: Array) -> Array:
        """The slope of the standard log density."""

    def _tail_index(self) -> Values:
        return self.bases[0].df

    def _standard_logpdf(self, z: Array) -> Array:
        return self._log_density(z, self.power, self._shape)

    def _standard_moment(self, order: int) -> Array:
        def integrand(v: Array, side: Array, power: Array, shape: Array) -> Array:
            return order * np.log(v) + self._log_density(side * v, power, shape)

        width = 1 / (1 + abs(self._shape))
        right, left = (
            np.exp(log_integral(integrand, width, np.inf, side, self.power, self._shape))
            for side in (1, -1)
        )
        return right + (-1) ** order * left

    def _mode_grid(self, axes: int) -> Array:
        """Points on both sides of `loc` that crowd towards it, where there may be a cusp."""
        steps = np.linspace(0, 1, 1000).reshape(-1, *[1] * axes)
        nearest = 1e-8 / (1 + abs(self._shape))
        side = nearest * (1e16 / nearest) ** steps
        return self.loc + self.scale * np.concatenate([-side[::-1], side])

    def _searched_modes(self) -> Array:
        """Of the standard law, whose slope is known."""
        grid = self._mode_grid(len(self.batch_shape))
        rising = self._slope(grid) > 0
        peaks = rising[:-1] & ~rising[1:]
        places = np.argsort(~peaks, axis=0, kind="stable")[: peaks.sum(axis=0).max(initial=0)]
        low, high = (np.take_along_axis(ends, places, 0) for ends in (grid[:-1], grid[1:]))
        for _ in range(50):
            middle = (low + high) / 2
            rising = self._slope(middle) > 0
            low, high = np.where(rising, middle, low), np.where(rising, high, middle)
        z = np.where(low * high > 0, low, 0.0)
        return np.where(np.take_along_axis(peaks, places, 0), z, np.nan)
