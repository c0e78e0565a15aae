"""A fitted process, and all that can be asked of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError, require_flag, require_integer, require_level
from skewkit.core.results import Block, Heading, Table
from skewkit.core.text import listed
from skewkit.distributions.base import Univariate
from skewkit.fitting.criteria import Maximised
from skewkit.numerics.blas import single_threaded_blas
from skewkit.processes import joint, sites, validation
from skewkit.processes.estimates import squarable
from skewkit.processes.field import Field
from skewkit.processes.inputs import Data
from skewkit.processes.settings import Settings
from skewkit.processes.validation import Validation
from skewkit.processes.variogram import variogram

if TYPE_CHECKING:
    import pandas as pd


@contextmanager
def _computing() -> Iterator[None]:
    with single_threaded_blas(), np.errstate(all="ignore"):
        yield


def _require_flags(**flags: bool) -> None:
    for name, value in flags.items():
        require_flag(name, value)


@dataclass(frozen=True, eq=False, repr=False)
class Process(Maximised):
    """The result of `fit_process`.

    Methods take new rows as a table with the columns in `inputs`, or as arrays of coordinates and
    `covariates` in the order of the fit. They treat the parameters as known.

    Attributes:
        warp: The name of the warp that was used.
        loglik: On the data's own scale.
        status: "converged", "boundary" or "not-converged". `notes` gives the cause.
    """

    field: Field
    settings: Settings
    warp: str
    estimates: Table
    loglik: float
    n_params: int
    status: str
    notes: tuple[str, ...]

    reported: ClassVar = (
        *("response", "coordinates", "covariates", "kernel", "warp", "solver", "params", "loglik"),
        *("n_params", "n_obs", "aic", "bic", "edc", "status", "notes"),
    )

    @property
    def kernel(self) -> str:
        return self.settings.kernel

    @property
    def solver(self) -> str:
        return self.field.solver

    @property
    def response(self) -> str:
        return self.field.data.response

    @property
    def coordinates(self) -> tuple[str, ...]:
        return self.field.data.inputs.coordinates

    @property
    def covariates(self) -> tuple[str, ...]:
        return self.field.data.inputs.covariates

    @property
    def inputs(self) -> tuple[str, ...]:
        """The names of the columns that new rows need."""
        return self.field.data.inputs.names

    @property
    def coords(self) -> Array:
        """The coordinates of the rows used, (rows, axes). Dates are days since 1970."""
        return self.field.data.coords

    @property
    def values(self) -> Array:
        return self.field.data.values

    @property
    def data(self) -> "pd.DataFrame":
        """The rows used, indexed by their positions in the data that was given."""
        data = self.field.data
        frame = data.inputs.frame(data.table).set_index(data.positions)
        frame[self.response] = data.values
        return frame

    @property
    def n_obs(self) -> int:
        return len(self.field.data)

    def _table(self, coords: Any, covariates: Any) -> Array:
        data = self.field.data
        unset = coords is None and covariates is None
        return data.table if unset else data.inputs.read(coords, covariates)

    @_computing()
    def predict(
        self, coords: Any = None, covariates: Any = None, *, noise: bool = True
    ) -> Univariate:
        """The law of a new measurement in each row, by default at the data's own.

        Without `noise` it is that of the process itself, which leaves out the nugget.
        """
        _require_flags(noise=noise)
        return self.field.predict(self._table(coords, covariates), noise)

    def grid(self, size: int = 100) -> "pd.DataFrame":
        """A grid over the sites, `size` along the longest side. The last axis varies fastest."""
        return sites.grid(self.field.data, size, not self.settings.anisotropic)

    def future(self, steps: int | None = None) -> "pd.DataFrame":
        """The times that continue the series, by default for a tenth of its length."""
        return sites.future(self.field.data, steps)

    def forecast(
        self, steps: int | None = None, covariates: Any = None, *, noise: bool = True
    ) -> Univariate:
        """The laws at the next `steps` times of `future`, all from the end of the data."""
        return self.predict(self.future(steps), covariates, noise=noise)

    def _with(self, data: Data) -> Field:
        large = self.solver == "dense" and len(data) > 2 * self.n_obs + 2000
        solver = self.field.solver_name("auto", len(data)) if large else self.solver
        return replace(self.field, data=data, solver=solver)

    @_computing()
    def one_step_ahead(
        self, times: Any = None, values: Any = None, covariates: Any = None
    ) -> Univariate:
        """The law of each value given all earlier ones: the data's, and these new rows'."""
        data = self.field.data
        validation.require_times(data, "A forecast")
        if times is None and values is None:
            return validation.ahead(self.field, data.table, 1)
        new, table = data.like(times, values, covariates)[0], self._table(times, covariates)
        return validation.ahead(self._with(data.joined(new)), table, 1)

    @_computing()
    def logpdf(
        self,
        coords: Any = None,
        values: Any = None,
        covariates: Any = None,
        *,
        conditional: bool = False,
    ) -> float:
        """The joint log density of some values, by default the data's, on their own scale.

        If `conditional`, it is that of new values given the data.
        """
        _require_flags(conditional=conditional)
        data = self.field.data
        if coords is None and values is None:
            return self.field.logpdf()
        new = data.like(coords, values, covariates)[0]
        if len(new.dropped):
            raise DataError(f"New row {new.dropped[0] + 1} has a missing value; leave it out.")
        if not conditional:
            return self._with(new).logpdf()
        whole = self._with(data.joined(new))
        return whole.logpdf() - replace(whole, data=data).logpdf()

    @_computing()
    def covariance(
        self,
        coords: Any = None,
        covariates: Any = None,
        *,
        conditional: bool = True,
        noise: bool = True,
    ) -> Array:
        """The covariance of new measurements on their scale, given the data if `conditional`."""
        _require_flags(conditional=conditional, noise=noise)
        return joint.covariance(self.field, self._table(coords, covariates), conditional, noise)

    @_computing()
    def simulate(
        self,
        coords: Any = None,
        size: int = 1,
        seed: int = 0,
        *,
        covariates: Any = None,
        conditional: bool = True,
        noise: bool = True,
    ) -> Array:
        """Joint realisations, (size, rows), which agree with the data if `conditional`."""
        _require_flags(conditional=conditional, noise=noise)
        size, seed = require_integer("size", size, 1), require_integer("seed", seed, 0)
        return joint.simulate(
            self.field, self._table(coords, covariates), size, seed, conditional, noise
        )

    @_computing()
    def cross_validate(
        self,
        method: str | None = None,
        *,
        folds: int | None = None,
        horizon: int = 1,
        refit: bool = False,
        level: float = 0.95,
        seed: int = 0,
    ) -> Validation:
        """Predict rows of the data from the others.

        Args:
            method: "leave-one-out", "k-fold", or for times "rolling", which forecasts each of the
                later half from those before it. The default is the first, unless `folds` is given.
            folds: 10 by default. For "rolling", how many times to refit (5).
            horizon: How many steps ahead "rolling" forecasts.
            refit: Estimate the warp and parameters afresh without the rows that are predicted.
            level: Of the intervals.
            seed: Chooses the folds.
        """
        from skewkit.processes.model import fit_data

        _require_flags(refit=refit)
        again = (lambda data: fit_data(data, self.settings, []).field) if refit else None
        method = method or ("leave-one-out" if folds is None else "k-fold")
        return validation.cross_validate(self.field, method, folds, horizon, level, seed, again)

    @_computing()
    def validate(
        self, coords: Any, values: Any, covariates: Any = None, *, level: float = 0.95
    ) -> Validation:
        """Score the predictions of values that were kept out of the fit."""
        new, notes = self.field.data.like(coords, values, covariates)
        laws = [(np.arange(len(new)), self.field.predict(new.table))]
        return validation.scored("hold-out", new, laws, require_level(level), notes)

    @_computing()
    def variogram(self, bins: int = 15) -> "pd.DataFrame":
        """The latent residuals' semivariance by `distance`: `pairs`, `empirical` and `fitted`.

        Under anisotropy, distance is stretched to that along the longest axis. Where the variance
        is beyond the floats, and `params` has `sd` instead, semivariances are shares of it.
        """
        field = self.field
        return variogram(
            field.kernel,
            field.data.points,
            field.residuals,
            field.sd if squarable(field.sd) else 1.0,
            require_integer("bins", bins, 1, 1000),
        )

    def blocks(self) -> list[Block]:
        subject = f"{self.response} over {listed(self.coordinates)}"
        warp = "no warp" if self.warp == "none" else f"{self.warp} warp"
        return [
            Heading(f"{subject}: {self.kernel} process, {warp} ({self.status})"),
            *self._figures(f", by the {self.solver} solver"),
        ]
