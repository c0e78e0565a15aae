"""What laws of any dimension share."""

import dataclasses
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError, require_integer
from skewkit.core.plain import Plain
from skewkit.distributions.parameters import Parameter, Values, common_shape
from skewkit.numerics.blas import single_threaded_blas
from skewkit.numerics.blocks import pieces
from skewkit.numerics.threads import in_parallel

quietly = np.errstate(all="ignore")
_CHUNK = 32768
_DRAWN_TOGETHER = 8 * _CHUNK
_MOST_DRAWS = 1_000_000_000


@dataclass_transform(kw_only_default=True, field_specifiers=(dataclasses.field,))
class Parametrised(Plain, ABC):
    """An immutable value. Every subclass is a frozen dataclass of its keywords."""

    parameters: ClassVar[tuple[Parameter, ...]] = ()

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        dataclasses.dataclass(frozen=True, kw_only=True, eq=False, repr=False)(cls)

    def __post_init__(self) -> None:
        values = vars(self)
        for parameter in self.parameters:
            values[parameter.name] = parameter.checked(values[parameter.name])

    def state(self) -> dict[str, Any]:
        """The constructor's keywords, in the order of `parameters`."""
        return {each.name: getattr(self, each.name) for each in self.parameters} | super().state()

    def __repr__(self) -> str:
        keywords = ", ".join(f"{name}={shown(value)}" for name, value in self.state().items())
        return f"{type(self).__name__}({keywords})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Parametrised):
            return NotImplemented
        return self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[Any, ...]:
        return type(self), *(
            (value.shape, *value.ravel().tolist()) if isinstance(value, np.ndarray) else value
            for value in self.state().values()
        )

    def _select(self, shape: tuple[int, ...], chosen: Array) -> Self:
        """The elements at the flat positions `chosen`, once the batch is broadcast to `shape`."""
        picked = {
            name: elements_at(value, shape, chosen)
            if isinstance(value, np.ndarray)
            else value._select(shape, chosen)
            for name, value in self.state().items()
            if isinstance(value, np.ndarray | Parametrised)
        }
        return type(self)(**self.state() | picked) if picked else self


class Distribution(Parametrised):
    """A probability law."""

    family: ClassVar[str]
    #: Other families that give this law, and differ only in how they are fitted.
    variants: ClassVar[tuple[str, ...]] = ()
    #: Those of its families whose fit depends on units, and which `compare` tries only if asked.
    unit_bound: ClassVar[tuple[str, ...]] = ()
    _point_axes: ClassVar[int] = 0

    @property
    @abstractmethod
    def dim(self) -> int:
        """The number of columns that the law describes."""

    @property
    def batch_shape(self) -> tuple[int, ...]:
        """The shape to which the parameters broadcast: one law for each element."""
        return ()

    @quietly
    def logpdf(self, x: Values) -> Values:
        """The log of the density, which stays accurate where the density underflows."""
        return self._map(lambda law, at: law._logpdf(at), self._points(x))

    @quietly
    def pdf(self, x: Values) -> Values:
        """The density."""
        return self._map(lambda law, at: np.exp(law._logpdf(at)), self._points(x))

    @quietly
    def cdf(self, x: Values) -> Values:
        """P(X <= x), in every column at once if there are several."""
        return self._map(lambda law, at: law._cdf(at), self._points(x))

    @quietly
    def mean(self) -> Values:
        """The mean, or NaN if the tails are too heavy for one."""
        return self._mean()[()]

    @quietly
    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Any = None) -> Values:
        """Random draws, shaped as `size`, with a last axis of columns if the law is multivariate.

        `random_state` is a seed or a NumPy generator. NumPy's global state is never used.
        """
        lengths = self.batch_shape if size is None else np.ravel(size).tolist()
        shape, batch = tuple(require_integer("size", n, 0) for n in lengths), self.batch_shape
        if batch and common_shape({"size": shape, "parameters": batch}) != shape:
            raise DataError(f"size {shape} must end in the parameters' shape, {batch}.")
        if math.prod(max(length, 1) for length in shape) * self.dim > _MOST_DRAWS:
            raise DataError(f"rvs gives at most {_MOST_DRAWS:,} numbers at once; draw in batches.")
        try:
            generator = np.random.default_rng(
                _unseeded(os.getpid()) if random_state is None else random_state
            )
        except (TypeError, ValueError):
            raise DataError(
                f"random_state must be a seed of 0 or more or a generator, not {random_state!r}."
            ) from None
        count, own = math.prod(shape), (self.dim,) * self._point_axes
        if count * self.dim <= _DRAWN_TOGETHER:
            return np.asarray(self._draw(generator, shape))[()]
        out = np.empty((count, *own))
        for piece in pieces(count, _DRAWN_TOGETHER // self.dim):
            out[piece] = self._piece(shape, piece)._draw(generator, (piece.stop - piece.start,))
        return out.reshape(shape + own)

    def _piece(self, shape: tuple[int, ...], piece: slice) -> Self:
        """A run of the elements, once the batch is broadcast to `shape` and flattened."""
        return self._select(shape, np.r_[piece]) if self.batch_shape else self

    def _map(self, formula: Callable[[Self, Array], Array], points: Array) -> Values:
        """`formula(self, points)`. Many points go in chunks, for the cache and for threads."""
        own = points.shape[points.ndim - self._point_axes :]
        shape = points.shape[: points.ndim - self._point_axes]
        size, step = math.prod(shape), max(_CHUNK // math.prod(own), 4096)
        # Points that many laws share stay as they are, since formulas make use of that.
        if size <= step or np.broadcast_shapes(shape, self.batch_shape) != shape:
            return formula(self, points)[()]
        flat, out = points.reshape(size, *own), np.empty(size)

        @quietly
        def fill(piece: slice) -> None:
            out[piece] = formula(self._piece(shape, piece), flat[piece])

        with single_threaded_blas():
            in_parallel(fill, pieces(size, step))
        return out.reshape(shape)

    @abstractmethod
    def _points(self, x: Values) -> Array: ...

    @abstractmethod
    def _logpdf(self, x: Array) -> Array: ...

    @abstractmethod
    def _cdf(self, x: Array) -> Array: ...

    @abstractmethod
    def _mean(self) -> Array: ...

    @abstractmethod
    def _draw(self, generator: np.random.Generator, size: tuple[int, ...]) -> Array: ...

    def _anchor(self) -> tuple[Values, Values]:
        """A point in the body of the law and a rough width, from which searches set out."""
        return 0.0, 1.0


@cache
def _unseeded(process: int) -> np.random.Generator:
    """Seeding takes longer than a thousand draws, so each process does it once."""
    return np.random.default_rng()


def elements_at(values: Array, shape: tuple[int, ...], chosen: Array) -> Array:
    """The values at the flat positions `chosen`, once they are broadcast to `shape`."""
    if values.shape == shape and values.flags.c_contiguous:
        return values.ravel()[chosen]
    return np.broadcast_to(values, shape).flat[chosen]


def binomial_terms(order: int, shift: Values, scale: Values) -> list[Values]:
    """The coefficients of (shift + scale z) ** order, in rising powers of z."""
    shifts, scales = [1.0], [1.0]
    for _ in range(order):
        shifts.append(shifts[-1] * shift)
        scales.append(scales[-1] * scale)
    return [float(math.comb(order, k)) * scales[k] * shifts[order - k] for k in range(order + 1)]


def anchor_of(law: Distribution) -> tuple[Values, Values]:
    """A point in the body of a law, and a rough width."""
    return law._anchor()


def elements_of(law: Any, positions: Array) -> Any:
    """The laws at these flat positions of a batch."""
    return law._select(law.batch_shape, positions)


def shown(value: Any) -> str:
    """A parameter on one line, to six digits, with the middle of a long array left out."""
    if not isinstance(value, float | np.ndarray):
        return repr(value)
    text = np.array2string(
        np.asarray(value), separator=", ", threshold=50, formatter={"all": "{:.6g}".format}
    )
    return " ".join(text.split())
