"""Many integrals of positive functions at once, in logs, to about 1e-12 relative at any depth.

The variable is u = log(1 + v / width), in which normal and power tails are both tame. Panels of a
Gauss-Legendre rule are halved until their last Legendre coefficients no longer matter.
"""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import ArrayLike

from skewkit.core.arrays import Array

_ORDER = 24
_ROOTS, _WEIGHTS = legendre.leggauss(_ORDER)
_NODES = (1 + _ROOTS) / 2
# From values at the nodes to their mean and their last two coefficients.
_RULE = legendre.legvander(_ROOTS, _ORDER - 1)[:, [0, -2, -1]] * _WEIGHTS[:, None]
_RULE *= [0.5, _ORDER, _ORDER]
_EDGES = np.array([0, 1.25, 2.5, 4, 8, 32, 256])
_TOLERANCE = 1e-10
_HALVINGS = 40
_CHUNK = 128


def log_integral(
    function: Callable[..., Array],
    width: ArrayLike,
    length: ArrayLike,
    *arguments: ArrayLike,
    added_to: ArrayLike = -np.inf,
) -> Array:
    """The log of exp(added_to) plus the integral of exp(function(v, *arguments)) on (0, length).

    Everything broadcasts. `function` must be smooth, and `width` is the scale of its finest detail
    near 0, apart from a steep fall, which is noticed. NaN from it counts as -inf.
    """
    cases = np.broadcast_arrays(np.minimum(width, length), length, added_to, *arguments)
    flat = np.array(cases, float).reshape(len(cases), -1)
    out = np.empty(flat.shape[1])
    for first in range(0, len(out), _CHUNK):
        out[first : first + _CHUNK] = _integrate(function, *flat[:, first : first + _CHUNK])
    return out.reshape(cases[0].shape)


def _integrate(
    function: Callable[..., Array], width: Array, length: Array, total: Array, *arguments: Array
) -> Array:
    def logs_at(u: Array, owners: Array) -> Array:
        unit = width[owners, None]
        logs = function(unit * np.expm1(u), *(each[owners, None] for each in arguments))
        return np.fmax(logs + (u + np.log(unit)), -np.inf)

    every = np.arange(len(total))
    near, further = logs_at(np.array([0.01, 0.02]), every).T
    width = width / (1 + 100 * np.fmin(np.fmax(near - further, 0), 1e200))
    edges = np.minimum(_EDGES, np.log1p(length / width)[:, None])

    # Past the last edge, whatever is left falls as a power.
    inner, outer = logs_at(_EDGES[-1] - np.array([16, 0]), every).T
    unfinished = (edges[:, -1] == _EDGES[-1]) & (inner > outer)
    total = np.logaddexp(total, np.where(unfinished, outer - np.log((inner - outer) / 16), -np.inf))

    owners, panels = np.nonzero(np.diff(edges) > 0)
    low, size = edges[owners, panels], np.diff(edges)[owners, panels]
    for halvings in range(_HALVINGS + 1):
        logs = logs_at(low[:, None] + size[:, None] * _NODES, owners)
        peak = np.maximum(logs.max(axis=1), -1e308)
        mean, *last = abs(np.exp(logs - peak[:, None]) @ _RULE).T
        value, error = peak + np.log(size * mean), peak + np.log(size * sum(last))
        estimate = total.copy()
        np.logaddexp.at(estimate, owners, value)
        # Large logs carry rounding errors in proportion.
        allowed = estimate + np.log(_TOLERANCE * (1 + abs(estimate) / 300))
        rough = (error > allowed[owners]) & (halvings < _HALVINGS)
        if not rough.any():
            break
        np.logaddexp.at(total, owners[~rough], value[~rough])
        owners, low, size = owners[rough], low[rough], size[rough] / 2
        owners, low, size = np.tile(owners, 2), np.append(low, low + size), np.tile(size, 2)
    return estimate
