"""Curvature of a log-likelihood: as a metric to climb with, and as standard errors."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import require_level
from skewkit.core.results import Table
from skewkit.fitting.likelihood import Likelihood
from skewkit.fitting.ranges import from_line, line_slope, to_line
from skewkit.fitting.search.optimiser import Objective

FLAT = 1e-9  # Of a unit-diagonal information matrix: an eigenvalue that may as well be 0.


def normal_score(level: float) -> float:
    """How many standard errors an interval of this level reaches on each side."""
    return -NormalDist().inv_cdf((1 - require_level(level)) / 2)


class Curvature(NamedTuple):
    """An information matrix in the `free` coordinates, and safe steps for differences in all."""

    information: Array
    free: Array
    steps: Array


def observed_information(
    objective: Objective, point: Array, steps: Array, free: Array, *, central: bool
) -> tuple[Array, Array]:
    """Minus the Hessian in the `free` coordinates, by differences of the gradient; the gradient."""
    moves = np.diag(steps)[free]
    points = point + np.concatenate([0 * point[None], moves, -moves[: len(moves) * central]])
    slopes = objective(points)[1][:, free]
    up, down = slopes[1 : len(moves) + 1], slopes[len(moves) + 1 :] if central else slopes[0]
    change = (down - up) / (steps[free, None] * (1 + central))
    change[~np.isfinite(change)] = 0.0
    return (change + change.T) / 2, slopes[0]


def _unit_diagonal(information: Array) -> tuple[Array, Array]:
    scale = np.maximum(abs(information.diagonal(axis1=-2, axis2=-1)), 1e-200) ** -0.5
    return information * scale[..., None] * scale[..., None, :], scale


def damped_inverse(information: Array, damping: float = 1e-3) -> Array:
    """A safe inverse of positive semidefinite matrices (..., size, size)."""
    identity = np.eye(information.shape[-1])
    usable = np.isfinite(information).all(axis=(-2, -1), keepdims=True)
    unit, scale = _unit_diagonal(np.where(usable, information, identity) + 1e-30 * identity)
    return np.linalg.inv(unit + damping * identity) * scale[..., None] * scale[..., None, :]


def principal_axes(information: Array) -> tuple[Array, Array]:
    """Rising curvatures, and the axes (columns) along which `information` has them.

    Each coordinate is first scaled to unit curvature, so that units do not matter.
    """
    unit, scale = _unit_diagonal(information)
    curvatures, axes = np.linalg.eigh(unit.clip(-1e3, 1e3))
    return curvatures, axes * scale[:, None]


def standard_errors(jacobian: Array, information: Array) -> Array:
    """The delta method for each row of `jacobian`; NaN if it is 0 or leans along a flat axis."""
    curvatures, axes = principal_axes(information)
    loadings = jacobian @ axes
    size = abs(loadings).max(axis=1, initial=0)
    loadings /= size[:, None]  # Squares of the data's own units could overflow.
    flat = curvatures < FLAT
    stderr = size * np.sqrt((loadings[:, ~flat] ** 2 / curvatures[~flat]).sum(axis=1))
    return np.where((abs(loadings[:, flat]) > 1e-3).any(axis=1) | ~(stderr > 0), np.nan, stderr)


def parameter_table(
    likelihood: Likelihood, point: Array, curvature: Curvature
) -> tuple[Table, list[str]]:
    """Estimates, standard errors and 95% intervals. Also the parameters that the data leaves open.

    Those, and any that are fixed or at a limit, have NaN for all but the estimate.
    An interval is symmetric in the log or logit of a bounded parameter, so it keeps to the range.
    """
    information, free, steps = curvature
    moves = np.diag(steps)[free]
    values = likelihood.estimates(
        point + np.concatenate([0 * point[None], moves, -moves]), centred=True
    )
    estimate = likelihood.estimates(point[None])[0]
    up, down = values[1 : len(moves) + 1], values[len(moves) + 1 :]
    jacobian = np.where(up == down, 0.0, up - down).T / (2 * steps[free])
    stderr = standard_errors(jacobian, information)
    undetermined = np.isnan(stderr) & jacobian.any(axis=1) & np.isfinite(jacobian).all(axis=1)

    names, *limits = zip(*likelihood.rows, strict=True)
    least, high, margin = np.array(limits)
    low = least - margin
    reach = normal_score(0.95) * stderr * line_slope(estimate, low, high)
    lower, upper = from_line(to_line(estimate, low, high) + np.array([-reach, reach]), low, high)
    columns = np.array([estimate, stderr, np.maximum(lower, least), upper]).tolist()
    header = ("parameter", "estimate", "stderr", "lower", "upper")
    table = Table(header, tuple(zip(names, *columns, strict=True)))
    return table, [names[index] for index in np.flatnonzero(undetermined)]
