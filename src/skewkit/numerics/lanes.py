"""Sixteen numbers that compiled code treats as one.

Loops this short are ones that LLVM unrolls instead of vectorising, so kernels name their vectors
outright. Lanes do arithmetic with each other and with plain numbers. Loads, stores, arithmetic and
`root` take either precision; the rest is single precision only. Nothing here checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from skewkit.core.arrays import Array

WIDTH = 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)


def empty(count: int, dtype: Any = np.float32) -> Array:
    """Room for `count` sets of lanes, none of which straddles two cache lines."""
    room = np.empty((count + 1) * WIDTH, dtype)
    return room[-room.ctypes.data // room.itemsize % WIDTH :][: count * WIDTH]


class _Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        super().__init__(f"lanes({dtype})")
        self.dtype = dtype


def _vector(kind: _Lanes) -> Any:
    return ir.VectorType(ir.FloatType() if kind.dtype == types.float32 else ir.DoubleType(), WIDTH)


_LANES = _Lanes(types.float32)
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _vector(kind)))


def _among(*kinds: Any) -> _Lanes | None:
    return next((kind for kind in kinds if isinstance(kind, _Lanes)), None)


def _vectors(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """The arguments as vectors, with a plain number copied into every lane."""
    lanes = _among(*signature.args) or _LANES
    return [
        value
        if kind == lanes
        else _spread(builder, context.cast(builder, value, kind, lanes.dtype))
        for kind, value in zip(signature.args, values, strict=True)
    ]


def _spread(builder: Any, single: Any) -> Any:
    first = builder.insert_element(
        ir.VectorType(single.type, WIDTH)(None), single, ir.IntType(32)(0)
    )
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    return lambda context, builder, *call: emit(builder, *_vectors(context, builder, *call))


def _define_operator(symbol: Any, instruction: str) -> None:
    def typer(left: Any, right: Any) -> Any:
        return _among(left, right)

    def emit(builder: Any, left: Any, right: Any) -> Any:
        return getattr(builder, instruction)(left, right, flags=["contract"])

    type_callable(symbol)(lambda context: typer)
    lower_builtin(symbol, _Lanes, types.Any)(_lanewise(emit))
    lower_builtin(symbol, types.Number, _Lanes)(_lanewise(emit))


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _element(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.gep(array.data, [values[1]])


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = _vector(_Lanes(signature.args[0].dtype))
    return builder.bitcast(_element(context, builder, signature, values), kind.as_pointer())


def _call(builder: Any, name: str, returns: Any, *values: Any, **options: Any) -> Any:
    kind = ir.FunctionType(returns, [value.type for value in values])
    suffix = f"v{WIDTH}{values[-1].type.element.intrinsic_name}"
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.{suffix}")
    return builder.call(function, values, **options)


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """The lanes at flat position `start` of a contiguous array."""

    def emit(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load(_address(context, builder, *call), align=4)

    return _Lanes(array.dtype)(array, types.intp), emit


@intrinsic
def repeated(_: Any, array: Any, position: Any) -> Any:
    """The one number at a flat position, in every lane."""

    def emit(context: Any, builder: Any, *call: Any) -> Any:
        return _spread(builder, builder.load(_element(context, builder, *call)))

    return _Lanes(array.dtype)(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """The inverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return types.none(array, types.intp, lanes), emit


@intrinsic
def filled(_: Any, value: Any) -> Any:
    return _LANES(value), _lanewise(lambda builder, lanes: lanes)


def _picking(comparison: str) -> Callable[..., Any]:
    """Floats order as their bits do, unless both are negative, and integers compare faster."""

    def emit(builder: Any, *pair: Any) -> Any:
        x, y = (builder.bitcast(lanes, _INTEGERS) for lanes in pair)
        return builder.bitcast(builder.select(builder.icmp_signed(comparison, x, y), x, y), _VECTOR)

    return _lanewise(emit)


@intrinsic
def lesser(_: Any, left: Any, right: Any) -> Any:
    """The minimum in each lane, of which one side must not be negative."""
    return _LANES(left, right), _picking("<")


@intrinsic
def greater(_: Any, left: Any, right: Any) -> Any:
    """The maximum in each lane, of which one side must not be negative."""
    return _LANES(left, right), _picking(">")


@intrinsic
def any_below(_: Any, left: Any, right: Any) -> Any:
    def emit(builder: Any, x: Any, y: Any) -> Any:
        mask = builder.bitcast(builder.fcmp_ordered("<", x, y), ir.IntType(WIDTH))
        return builder.icmp_unsigned("!=", mask, mask.type(0))

    return types.boolean(left, right), _lanewise(emit)


@intrinsic
def magnitude(_: Any, lanes: Any) -> Any:
    return _LANES(lanes), _lanewise(lambda builder, x: _call(builder, "fabs", _VECTOR, x))


@intrinsic
def root(_: Any, lanes: Any) -> Any:
    return lanes(lanes), _lanewise(lambda builder, x: _call(builder, "sqrt", x.type, x))


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    def emit(builder: Any, x: Any) -> Any:
        zero = ir.FloatType()(0)
        return _call(builder, "vector.reduce.fadd", zero.type, zero, x, fastmath=["reassoc"])

    return types.float32(lanes), _lanewise(emit)
