"""A transformed response, such as `log(y)`, as a warp of the outcome `y`."""

import ast
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.core.observations import Observations
from skewkit.distributions.floored_log import FlooredLogWarp
from skewkit.distributions.warped import Warped
from skewkit.distributions.warps import NAMED_WARPS, LogWarp, Warp
from skewkit.regression.expressions import function_name


def unwrap(node: ast.expr) -> tuple[ast.expr, Warp | None]:
    """A response's outcome, and the warp between them if there is one."""
    match node:
        case ast.Call(_, [inner], []) if function_name(node) == "I":
            return unwrap(inner)
        case ast.Call(_, [inner], []) if warp := NAMED_WARPS.get(function_name(node)):
            if isinstance(warp, LogWarp):
                inner, shift = _less_constant(inner)
                warp = replace(warp, shift=warp.shift + shift)
            return inner, warp
    return node, None


def _less_constant(node: ast.expr) -> tuple[ast.expr, float]:
    match node:
        case ast.BinOp(rest, ast.Add(), ast.Constant(int(shift) | float(shift))):
            return rest, shift
        case ast.BinOp(ast.Constant(int(shift) | float(shift)), ast.Add(), rest):
            return rest, shift
        case ast.BinOp(rest, ast.Sub(), ast.Constant(int(shift) | float(shift))):
            return rest, -shift
    return node, 0.0


def floored(warps: Sequence[Warp | None], observed: Observations) -> tuple[Warp | None, ...]:
    """The warps of predictions: under log(y + shift), a y that was never negative stops at 0."""

    def own(warp: Warp | None, lower: Array, upper: Array) -> Warp | None:
        if not isinstance(warp, LogWarp) or warp.shift <= 0:
            return warp
        negative = np.where(lower > -np.inf, lower, upper).min() < 0
        return warp if negative else FlooredLogWarp(base=warp.base, shift=warp.shift)

    return tuple(map(own, warps, observed.values.T, observed.ceilings.T))


def on_data_scale(law: Any, warp: Warp | None) -> Any:
    return law if warp is None else Warped(law, warp)


def warped(
    observed: Observations, warps: Sequence[Warp | None], labels: Sequence[str], kept: Array
) -> tuple[Array, Array | None, Array | None]:
    """The responses' lower and upper bounds, and each row's log Jacobian.

    `kept` holds each row's position in the user's table.
    """
    if not any(warps):
        return observed.values, observed.upper, None
    lower = observed.values.copy(order="F")
    upper = lower if observed.upper is None else observed.upper.copy(order="F")
    log_jacobian = np.zeros(len(lower))
    for index, warp in enumerate(warps):
        if warp is None:
            continue
        low, high, least = lower[:, index], upper[:, index], warp.inverse(-np.inf)
        slopes = np.where(low == high, warp.log_slope(low), 0.0)
        root = not isinstance(warp, LogWarp)
        if (bad := (high <= (0 if root else least)) | ~np.isfinite(slopes)).any():
            name, row = observed.names[index], bad.argmax()
            advice = f"; I({name}**0.5) models the root itself" if root and not high[row] else ""
            raise DataError(
                f"The response {labels[index]!r} gives {name!r} no density where it is "
                f"{high[row]:.6g}, as in row {kept[row] + 1}{advice}."
            )
        log_jacobian += slopes
        bounds = np.where(low > least, warp.forward(low), -np.inf), warp.forward(high)
        lower[:, index], upper[:, index] = bounds
    return lower, None if observed.upper is None else upper, log_jacobian
