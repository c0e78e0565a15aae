"""Several new rows at once: realisations, and their covariance on the data's scale."""

from dataclasses import replace

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.numerics.elementary import NORMAL_PEAK
from skewkit.processes.field import Field
from skewkit.processes.solvers import make_solver

_MOST_DRAWN, _MOST_COVARIED = 200_000_000, 3000
_DRAW_NEIGHBOURS = 40
_HERMITE_TERMS = 120


def simulate(
    field: Field, table: Array, size: int, seed: int, conditional: bool, noise: bool
) -> Array:
    """(size, rows). A free realisation is conditioned by kriging its misfit to the data."""
    kernel, targets, rng = field.kernel, field.points(table), np.random.default_rng(seed)
    known = field.data.points[: None if conditional else 0]
    if size * (len(known) + len(targets)) > _MOST_DRAWN:
        raise DataError(
            f"A simulation holds up to {_MOST_DRAWN:,} values, the data's sites included; "
            "ask for fewer realisations at a time, with different seeds."
        )
    sites, places = _distinct(np.vstack([known, targets]))
    name = field.solver_name("auto", len(sites))
    solver = make_solver(name, sites, kernel, max(field.neighbours, _DRAW_NEIGHBOURS))
    draws = solver.draw(replace(kernel, nugget=0.0), rng.standard_normal((size, len(sites))))
    at_data, draws = draws[:, places[: len(known)]], draws[:, places[len(known) :]]
    if conditional:
        at_data += np.sqrt(kernel.nugget) * rng.standard_normal(at_data.shape)
        draws += field.engine.predict(kernel, field.residuals - at_data, targets)[0]
    if noise:
        draws += np.sqrt(kernel.nugget) * rng.standard_normal(draws.shape)
    latent = field.trend(table) + field.sd * draws
    if field.floored:
        return np.maximum(latent, 0.0)
    return field.warp.inverse(latent) if field.warp else latent


def _distinct(points: Array) -> tuple[Array, Array]:
    """As `np.unique` of rows with its inverse, which is ten times slower."""
    order, places = np.lexsort(points.T[::-1]), np.empty(len(points), int)
    points = points[order]
    new = np.append(True, (points[1:] != points[:-1]).any(axis=1))
    places[order] = new.cumsum() - 1
    return points[new], places


def covariance(field: Field, table: Array, conditional: bool, noise: bool) -> Array:
    """By Mehler's series in the latent correlation, whose coefficients come from quadrature."""
    if len(table) > _MOST_COVARIED:
        raise DataError(
            f"A covariance matrix takes up to {_MOST_COVARIED:,} rows, not {len(table):,}; "
            "use `simulate` for more."
        )
    kernel, targets = field.kernel, field.points(table)
    means, latent = np.zeros(len(table)), kernel.between(targets, targets)
    if conditional:
        means = field.engine.predict(kernel, field.residuals[None], targets)[0][0]
        latent = field.engine.covariance(kernel, targets)
    variances = np.maximum(latent.diagonal() + noise * kernel.noise, kernel.floor)
    np.fill_diagonal(latent, variances)
    if not (field.warp or field.floored):
        return latent * field.sd * field.sd
    law = field.latent_law(table, means, variances)
    correlations = latent / np.sqrt(np.outer(variances, variances))
    z, step = np.linspace(-12, 22, 3401, retstep=True)
    centre, width = np.asarray(law.loc)[:, None], np.asarray(law.scale)[:, None]
    if field.warp:
        rises = np.sign(z) * np.exp(field.warp.log_rise(centre, width * z) - z * z / 2)
    else:
        rises = np.maximum(width * z, -centre) * np.exp(-z * z / 2)
    hermite = [np.ones_like(z), z]
    for order in range(1, _HERMITE_TERMS):
        hermite.append((z * hermite[-1] - np.sqrt(order) * hermite[-2]) / np.sqrt(order + 1))
    total = np.zeros_like(latent)
    for weights in np.array(hermite[:0:-1]) @ rises.T * (step * NORMAL_PEAK):
        total += np.outer(weights, weights)
        total *= correlations
    np.fill_diagonal(total, field.law(table, means, variances).var())
    return total
