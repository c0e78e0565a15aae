"""Fitting one model: a kernel and a mean, under each warp that is to be tried."""

from collections.abc import Iterator

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.core.observations import Observations
from skewkit.core.text import counted, listed, number
from skewkit.distributions.warps import KappaWarp
from skewkit.numerics.blas import single_threaded_blas
from skewkit.processes.estimates import Estimates, MeanTerms
from skewkit.processes.field import Field
from skewkit.processes.inputs import Data, middle
from skewkit.processes.latent import Latent
from skewkit.processes.layout import Layout
from skewkit.processes.process import Process
from skewkit.processes.search import LOST, Found, Search, parameter_count
from skewkit.processes.settings import Settings
from skewkit.processes.solvers import choose_solver
from skewkit.processes.starts import has_cycle

_MOST_AXES = 50


@np.errstate(all="ignore")
def fit_data(data: Data, settings: Settings, notes: list[str]) -> Process:
    _check(data, settings)
    dim = data.coords.shape[1]
    solver = choose_solver(settings.solver, settings.kernel, settings.smoothness, len(data), dim)
    with single_threaded_blas():
        layout, design = Layout(data, settings), _design(data)
        latents = _latents(data, settings, layout, design, notes)
        search = Search(data.points, design.columns, layout, settings, solver)
        best, behind = search.run(latents)
        at, latent = best.peak.at, best.likelihood.latent
        if not np.isfinite(at.loglik):
            raise DataError(
                f"The likelihood of {data.response!r} cannot be computed under this model; "
                "try a nugget or another warp."
            )
        estimates = Estimates(best, design)
        table, status, remarks = estimates.report()
        remarks += _doubts(data, settings, solver, best, design)
    floored = settings.warp == "auto" and latent.name == "none" and bool(data.values.min() >= 0)
    if behind:
        notes.append(_choice(latent.name, behind, search.rough))
    if solver == "vecchia":
        notes.append(
            f"The likelihood is Vecchia's approximation with {settings.neighbours} neighbours, "
            "and each prediction uses about twice as many."
        )
    field = Field(
        data=data,
        kernel=layout.kernel(at.point),
        warp=latent.warp(at.point[layout.size :]),
        sd=estimates.sd,
        coefficients=estimates.mean(),
        centre=design.centre,
        solver=solver,
        neighbours=settings.neighbours,
        guide=getattr(best.likelihood.solver, "guide", None),
        floored=floored,
    )
    if floored and field.trend(data.table).min() < 4 * field.sd * np.sqrt(1 + field.kernel.noise):
        notes.append(
            "No value is negative, so predictions stop at 0; the warp 'none' lets them pass it."
        )
    return Process(
        field, settings, latent.name, table, at.loglik, best.n_params, status, (*notes, *remarks)
    )


def _doubts(
    data: Data, settings: Settings, solver: str, best: Found, design: MeanTerms
) -> Iterator[str]:
    """Notes on a model that may not suit the values."""
    likelihood, at, layout = best.likelihood, best.peak.at, best.likelihood.layout
    spare = np.inf if settings.nugget else likelihood.gain_from_correlation(at) - 1.5 * layout.size
    if spare < 0:
        yield (
            "The values show little or no correlation, so the kernel's parameters mean little "
            "and predictions stay near the mean."
        )
    elif spare < layout.chance_gain(at.point):
        yield (
            "So high a ratio can come from a few sites that line up by chance; "
            "compare a fit without anisotropy."
        )
    if layout.dim == 1 and settings.kernel == "matern" and solver != "kalman":
        residuals = likelihood.latent.residuals(at.point[layout.size :], design.columns)
        if has_cycle(data.points[:, 0] / layout.units[0], residuals / abs(residuals).max()):
            yield "The values have a cycle, which the Matern kernel does not forecast."


def _check(data: Data, settings: Settings) -> None:
    names = data.inputs.coordinates
    if len(names) > _MOST_AXES:
        raise DataError(f"A process takes up to {_MOST_AXES} coordinates, not {len(names):,}.")
    if settings.kernel == "oscillator" and len(names) > 1:
        raise DataError(
            f"The oscillator kernel takes one coordinate, such as time, not {len(names)}."
        )
    if len(data) < 4:
        raise DataError(
            f"The data has {counted(len(data), 'distinct complete row')}; a process needs more."
        )
    Observations(data.values[:, None], (data.response,)).require_spread()
    if settings.anisotropic and len(names) > 1:
        Observations(data.coords, names).require_spread()
    if settings.nugget == 0 and (same := (np.diff(data.points, axis=0) == 0).all(axis=1)).any():
        first, second = np.sort(data.positions[data.order[same.argmax() :][:2]] + 1)
        raise DataError(
            f"Rows {first} and {second} differ but are at one site or time, which needs a nugget; "
            "let it be estimated."
        )


def _design(data: Data) -> MeanTerms:
    names, terms = data.inputs.terms, data.inputs.design(data.table)[:, data.order]
    ones = np.ones((1, len(data)))
    if not names:
        return MeanTerms(names, ones, np.empty(0), np.empty((0, 0)))
    Observations(terms.T, tuple(names)).require_spread()
    centre = middle(terms)
    terms -= centre[:, None]
    units = abs(terms).max(axis=1)
    terms /= units[:, None]
    shift = terms.mean(axis=1)
    basis, triangle = np.linalg.qr(terms.T - shift)
    transform = np.linalg.inv(triangle).T * np.sqrt(len(data)) / units
    columns = np.vstack([ones, basis.T * np.sqrt(len(data))])
    return MeanTerms(names, np.ascontiguousarray(columns), centre + shift * units, transform)


def _latents(
    data: Data, settings: Settings, layout: Layout, design: MeanTerms, notes: list[str]
) -> list[Latent]:
    """The warps to try."""
    values, warps = data.values[data.order], [settings.warp]
    low = int(np.sum(values <= 0))
    if settings.warp == "auto":
        warps = ["none"] if low or settings.nugget else ["none", "log", "scaled-kappa"]
        if len(warps) == 1:
            cause = "some values are not positive" if low else "the nugget was given as a number"
            notes.append(f"There is no warp, as {cause}.")
    elif low and settings.warp != "none":
        raise DataError(
            f"The {settings.warp} warp needs positive values, but {data.response!r} has {low:,} "
            f"zero or negative (the lowest is {number(values.min())}); use the warp 'none'."
        )
    counts = {warp: parameter_count(layout, design.columns, warp, settings) for warp in warps}
    if counts[warps[0]] >= len(data):
        raise DataError(
            f"The data has {counted(len(data), 'distinct complete row')}, "
            f"too few for a process of {counts[warps[0]]} parameters."
        )
    if short := [warp for warp in warps if counts[warp] >= len(data)]:
        notes.append(f"There are too few rows to try the {short[0]} warp.")
    latents = [_latent(values, warp, settings.two_stage) for warp in warps if warp not in short]
    for latent in latents if design.names else ():
        if not latent.size:
            residuals = latent.residuals(np.empty(0), design.columns)
            if abs(residuals).max() < 1e-7 * latent.reach:
                raise DataError(
                    f"The mean's terms fit {data.response!r} exactly"
                    f"{'' if latent.name == 'none' else ' once it is warped'}, "
                    "which leaves no process."
                )
    return latents


def _latent(values: Array, warp: str, two_stage: bool) -> Latent:
    if not (two_stage and warp.endswith("kappa")):
        return Latent(values, warp)
    from skewkit.fitting.fit import fit

    law = fit(values, f"{warp}-lognormal").dist
    return Latent(values, warp, KappaWarp(kappa=law.kappa, scale=law.scale))


def _choice(warp: str, behind: dict[str, float], rough: bool) -> str:
    figure = "about {:.0f}" if rough else "{:.1f}"
    gaps = [
        f"{name} by more than {LOST:g}" if gap > LOST else f"{name} by {figure.format(gap)}"
        for name, gap in behind.items()
        if not np.isnan(gap)
    ]
    note = f"BIC chose the warp {warp!r}, ahead of {listed(gaps)}."
    if len(gaps) < len(behind):
        note += " The scaled-kappa warp was left out, as ties or a stray value drove it to a limit."
    return note
