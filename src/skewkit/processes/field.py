"""A process with known parameters, and the data that it is conditioned on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError, require_choice, require_integer
from skewkit.core.plain import Plain
from skewkit.distributions.base import Univariate
from skewkit.distributions.floored import FlooredNormal
from skewkit.distributions.normal import Normal
from skewkit.distributions.warped import Warped
from skewkit.distributions.warps import Warp
from skewkit.numerics.elementary import LOG_2PI
from skewkit.processes.inputs import Data
from skewkit.processes.kernels import Kernel
from skewkit.processes.solvers import Solver, choose_solver, make_solver
from skewkit.processes.solvers.base import NO_MOVES


@dataclass(frozen=True, eq=False)
class Field(Plain):
    """The warped values are `coefficients[0] + coefficients[1:] @ (terms - centre) + sd * z`.

    z has the covariance of `kernel`. A *table* holds the inputs of some rows, as in `Data`.
    """

    data: Data
    kernel: Kernel
    warp: Warp | None
    sd: float
    coefficients: Array
    centre: Array
    solver: str
    neighbours: int
    #: For Vecchia, the kernel whose metric chose the neighbours in the fit.
    guide: Kernel | None = None
    #: Whether, with no warp, a negative prediction counts as 0.
    floored: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("solver", self.solver, ("dense", "kalman", "vecchia"))
        require_integer("neighbours", self.neighbours, 1, 100)
        terms = len(self.data.inputs.terms)
        axes = {len(kernel.metric) for kernel in (self.kernel, self.guide or self.kernel)}
        shapes = self.coefficients.shape, self.centre.shape, axes
        if shapes != ((terms + 1,), (terms,), {self.data.coords.shape[1]}) or not self.sd > 0:
            raise DataError("The process's parameters do not match its data.")
        self.solver_name(self.solver, len(self.data))

    def solver_name(self, asked: str, rows: int) -> str:
        kernel = self.kernel
        return choose_solver(asked, kernel.name, kernel.shape, rows, len(kernel.metric))

    @cached_property
    def engine(self) -> Solver:
        return make_solver(
            self.solver, self.data.points, self.guide or self.kernel, self.neighbours
        )

    def points(self, table: Array) -> Array:
        return table[:, : len(self.kernel.metric)] - self.data.centre

    def trend(self, table: Array) -> Array:
        terms = self.data.inputs.design(table) - self.centre[:, None]
        return self.coefficients[0] + self.coefficients[1:] @ terms

    @cached_property
    def residuals(self) -> Array:
        """The data's z, in its sorted order."""
        values = self.data.values
        if self.warp and values.min() <= 0:
            raise DataError(f"The warp needs positive values, but one is {values.min():g}.")
        latent = self.warp.forward(values) if self.warp else values
        return (latent / self.sd - self.trend(self.data.table) / self.sd)[self.data.order]

    def latent_law(self, table: Array, means: Array, variances: Array) -> Normal:
        """From the means and variances of z."""
        scale = self.sd * np.sqrt(np.maximum(variances, self.kernel.floor))
        return Normal(loc=self.trend(table) + self.sd * means, scale=scale)

    def law(self, table: Array, means: Array, variances: Array) -> Univariate:
        latent = self.latent_law(table, means, variances)
        if self.floored:
            return FlooredNormal(loc=latent.loc, scale=latent.scale)
        return Warped(latent, self.warp) if self.warp else latent

    def predict(self, table: Array, noise: bool = True, known: Array | None = None) -> Univariate:
        means, variances = self.engine.predict(
            self.kernel, self.residuals[None], self.points(table), known
        )
        return self.law(table, means[0], variances + noise * self.kernel.noise)

    def logpdf(self) -> float:
        """The joint log density of the data."""
        if self.warp and self.data.values.min() <= 0:
            return -np.inf
        sums = self.engine.sums(self.kernel, self.residuals[None], NO_MOVES, 0)
        spent = len(self.data) * (LOG_2PI + 2 * np.log(self.sd)) + sums.logdet + sums.gram[0, 0]
        return float((self.warp.log_slope(self.data.values).sum() if self.warp else 0) - spent / 2)
