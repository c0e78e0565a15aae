"""Three solvers behind one contract, and the choice between them."""

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError, require_choice
from skewkit.processes.kernels import Kernel, damping_of
from skewkit.processes.solvers.base import Solver
from skewkit.processes.solvers.dense import Dense
from skewkit.processes.solvers.kalman import Kalman
from skewkit.processes.solvers.repeats import approximate

_DENSE_BY_DEFAULT, _DENSE_AT_MOST = 2000, 6000


def choose_solver(name: str, kernel: str, shape: float | None, rows: int, dim: int) -> str:
    """The solver's name, with "auto" resolved. `shape` is None if it is to be estimated."""
    require_choice("solver", name, ("auto", "dense", "kalman", "vecchia"))
    filters = dim == 1 and damping_of(kernel, shape) is not None
    if name == "auto":
        return "kalman" if filters else "dense" if rows <= _DENSE_BY_DEFAULT else "vecchia"
    if name == "kalman" and not filters:
        raise DataError(
            "The Kalman solver needs one coordinate, and an exponential or oscillator kernel or a "
            "Matern of smoothness 0.5 or 1.5; leave the solver as 'auto'."
        )
    if name == "dense" and rows > _DENSE_AT_MOST:
        raise DataError(
            f"The dense solver takes up to {_DENSE_AT_MOST:,} rows, not {rows:,}; "
            "leave the solver as 'auto'."
        )
    return name


def make_solver(name: str, points: Array, kernel: Kernel, neighbours: int) -> Solver:
    if name == "vecchia":
        return approximate(points, kernel, neighbours)
    return Kalman(points) if name == "kalman" else Dense(points)
