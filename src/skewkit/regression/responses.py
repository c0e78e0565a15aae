"""A transformed response, such as `log(y)`, as a warp of the outcome `y`."""

import ast
from collections.abc import Sequence
from typing import Any

from skewkit.core.arrays import Array
from skewkit.core.observations import Observations


def unwrap(node: ast.expr) -> tuple[ast.expr, Any]:
    """A response's outcome, and the warp between them or None."""
    return node, None


def on_data_scale(law: Any, warp: Any) -> Any:
    return law


def warped(
    observed: Observations, warps: Sequence[Any], labels: Sequence[str], kept: Array
) -> tuple[Array, Array | None, Array | None]:
    """The responses' lower and upper bounds, and each row's log Jacobian."""
    return observed.values, observed.upper, None
