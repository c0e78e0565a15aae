"""`fit_process`, and its choice of a kernel and a mean."""

from dataclasses import replace
from typing import Any

import numpy as np

from skewkit.core.errors import DataError, require_choice, require_flag
from skewkit.core.text import counted, listed, number
from skewkit.fitting.samples.ties import pile_in
from skewkit.processes.inputs import Data, read_data
from skewkit.processes.kernels import KERNELS
from skewkit.processes.model import fit_data
from skewkit.processes.process import Process
from skewkit.processes.seasons import with_season
from skewkit.processes.settings import Settings


def fit_process(
    coords: Any,
    values: Any,
    kernel: str = "matern",
    warp: str = "auto",
    anisotropic: bool = False,
    solver: str = "auto",
    *,
    covariates: Any = None,
    mean: str = "constant",
    nugget: float | bool | None = None,
    smoothness: float | None = None,
    neighbours: int | None = None,
    two_stage: bool = False,
) -> Process:
    """Fit a warped Gaussian process to values at times or sites, by maximum likelihood.

    The warped values are a mean, a stationary Gaussian process and independent noise.

    Args:
        coords: One column of times or dates, or several of coordinates. Dates count in days.
        values: One value for each row. Rows with anything missing are dropped.
        kernel: "exponential", "matern", "squared-exponential", or for times "oscillator".
            "auto" is the Matern, unless BIC strongly favours the oscillator.
        warp: "none", "log", "kappa" (which depends on units), "scaled-kappa", or "auto" to choose
            by BIC among the three that do not. Values that are not all positive have no warp.
            Under "auto", values that are never negative get predictions that are never negative.
        anisotropic: Let the correlation length depend on direction. Past three coordinates, each
            has its own length and there is no rotation.
        solver: "dense", "kalman" or "vecchia". "auto" is the Kalman filter where it applies, and
            otherwise dense up to 2,000 rows.
        covariates: Columns in which the latent mean is linear. Text columns are categories.
        mean: "constant", "linear" in the coordinates, or "auto", which adds a linear term, and for
            times a season, if BIC strongly favours them.
        nugget: The variance of the noise on the latent scale: None or True to estimate it.
        smoothness: The Matern's, or None to estimate it.
        neighbours: For Vecchia. The default is 30, or 20 from 10,000 rows.
        two_stage: Fit the warp to the values as if they were independent, and then hold it.

    Raises:
        DataError: If the data is censored, constant, or has too few rows for the model.
    """
    linear = require_choice("mean", mean, ("constant", "linear", "auto")) == "linear"
    require_flag("anisotropic", anisotropic)
    require_flag("two_stage", two_stage)
    data, notes = read_data(coords, values, covariates, linear)
    if pile := pile_in(data.values):
        notes.append(
            f"Column {data.response!r} has {counted(pile.rows, 'row')} tied at "
            f"{number(pile.value)}, which a continuous process describes only roughly."
        )
    if neighbours is None:
        neighbours = 30 if len(data) < 10_000 else 20
    nugget = None if nugget is True or nugget is np.True_ else nugget
    choose = require_choice("kernel", kernel, (*KERNELS, "auto")) == "auto"
    cyclic = choose and data.coords.shape[1] == 1 and smoothness is None
    kernel = kernel if not choose else "oscillator" if cyclic and solver == "kalman" else "matern"
    settings = Settings(
        kernel, warp, bool(anisotropic), solver, nugget, smoothness, neighbours, bool(two_stage)
    )
    return _chosen(data, settings, notes, cyclic and kernel == "matern", mean == "auto")


def _chosen(
    data: Data, settings: Settings, notes: list[str], any_kernel: bool, any_mean: bool
) -> Process:
    """A cycle, trend or season is carried far beyond the data, so each needs strong evidence."""
    taken: list[str] = []
    strong = 10 + 200 / len(data)  # In BIC, which flatters a rich model of a short series.

    def attempt(data: Data | None, kernel: str) -> Process | None:
        try:
            return fit_data(data, replace(settings, kernel=kernel), [*notes]) if data else None
        except DataError:  # Too few rows for the richer model, say.
            return None

    def richer(plain: Process, rich: Process | None, name: str) -> Process:
        if not rich or rich.status == "not-converged" or plain.bic - rich.bic < strong:
            return plain
        taken.append(f"{name} by {plain.bic - rich.bic:.1f}")
        return rich

    # The oscillator chooses the mean, as it is quick and can explain a cycle by itself.
    wave = attempt(data, "oscillator") if any_kernel else None
    best = wave or fit_data(data, settings, [*notes])
    if any_mean:
        sloped = replace(data, inputs=replace(data.inputs, linear=True))
        best = richer(best, attempt(sloped, best.kernel), "a linear mean")
        if data.coords.shape[1] == 1:
            seasonal = with_season(best.field.data, best.field.residuals)
            best = richer(best, attempt(seasonal, best.kernel), "a seasonal mean")
    if wave:
        best = richer(fit_data(best.field.data, settings, [*notes]), best, "the oscillator")
    return replace(best, notes=(*best.notes, f"BIC favours {listed(taken)}.")) if taken else best
