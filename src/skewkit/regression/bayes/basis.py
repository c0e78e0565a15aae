"""The way between a user's regression and a `Problem`."""

import math
from dataclasses import dataclass

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.core.plain import Plain
from skewkit.numerics.elementary import LOG_2PI
from skewkit.regression.bayes.priors import Priors
from skewkit.regression.bayes.problem import Belief, Problem, pose
from skewkit.regression.design import Design
from skewkit.regression.least_squares import least_squares
from skewkit.regression.rows import Rows


@dataclass(frozen=True, eq=False, repr=False)
class Basis(Plain):
    """With the problem's coefficients b, the linear predictor is W @ (origin + unit * turn @ b).

    Attributes:
        shift, transform, level: The whitened columns W are (matrix - shift) @ transform + level.
        to_terms: Takes the coefficients of W to those of the terms.
        weight: The precision weight that counts as 1 in the problem.
    """

    shift: Array
    transform: Array
    level: Array
    to_terms: Array
    origin: Array
    turn: Array
    unit: float
    weight: float

    def __post_init__(self) -> None:
        super().__post_init__()
        line, square = self.shift.shape[:1], self.shift.shape[:1] * 2
        shapes = [np.shape(each) for each in self.state().values()]
        if shapes != [line, square, line, square, line, square, (), ()]:
            raise DataError("The parts of the regression's coordinates do not match in size.")

    @property
    def log_precision(self) -> float:
        """The user's log precision less the problem's."""
        return -2 * math.log(self.unit) - math.log(self.weight)

    def whitened(self, matrix: Array) -> Array:
        return (matrix - self.shift) @ self.transform + self.level

    def terms(self) -> tuple[Array, Array, Array]:
        """Each term's coefficient is centre + size * direction @ b: the three, term by term."""
        sizes = abs(self.to_terms).max(axis=1)
        directions = self.to_terms / sizes[:, None] @ self.turn
        return self.to_terms @ self.origin, sizes * self.unit, directions


def standardise(
    design: Design, rows: Rows, priors: Priors, skewed: bool
) -> tuple[Problem, Basis, Priors]:
    """The problem, the way back from it, and the priors with their defaults filled in.

    The problem takes over `rows.matrix`, which may be most of the memory in use.
    """
    fit, (count, width) = least_squares(design, rows), rows.matrix.shape
    unit, first = float(fit.residual_root[0, 0]), int(fit.constant is None)
    origin = np.append(fit.level, fit.slopes)[first:]
    transform = np.column_stack([np.zeros(width), fit.transform])[:, first:]
    level, to_terms = np.eye(1, width)[0] * (1 - first), fit.to_coefficients()[:, first:]
    weight = 1.0 if rows.precision is None else math.exp(np.log(rows.precision).mean())
    if not abs(2 * math.log(unit) + math.log(weight)) < 600:
        raise DataError(
            f"The errors of {design.responses[0]!r}, of about {unit:.0e}, have a precision that "
            "is beyond a float's range; rescale it."
        )
    matrix = rows.matrix
    fit.whiten(matrix, out=matrix.T[1 - first :])
    matrix[:, : 1 - first] = 1.0
    response = (rows.stand_ins()[:, 0] - level @ origin) / unit
    slopes = origin * (1 - level) / unit
    default, spread = _scaled_default(matrix, response, slopes)
    response -= matrix @ slopes

    priors = priors.completed(design.terms, 3 * spread * unit * math.sqrt(weight))
    belief = priors.of_coefficients(design.terms, to_terms @ origin, to_terms, unit, default)
    if rows.precision is not None:
        roots = np.sqrt(rows.precision / weight)
        matrix *= roots[:, None]
        response *= roots
    precision_prior = priors.of_log_precision(-2 * math.log(unit) - math.log(weight))
    problem = pose(
        matrix, response, belief, precision_prior, priors.skewness[1] if skewed else None
    )
    origin, turn = origin + unit * problem.origin, problem.basis / problem.unit
    basis = Basis(fit.shift, transform, level, to_terms, origin, turn, unit * problem.unit, weight)
    # The evidence of the rescaled response is the user's, less each row's log(basis.unit).
    return (
        problem._replace(constant=problem.constant + count * math.log(problem.unit)),
        basis,
        priors,
    )


def _scaled_default(matrix: Array, response: Array, origin: Array) -> tuple[Belief, float]:
    """The default prior of the coefficients less `origin`, and the response's spread.

    The spread is the standard deviation, plus any of the mean that the terms cannot form.
    """
    count, mean = len(response), response.mean()
    root = np.linalg.cholesky(matrix.T @ matrix / count).T
    constant = np.linalg.solve(root.T, np.full(count, 1 / count) @ matrix)
    spread = math.sqrt(response.var(ddof=1) + mean**2 * max(0, 1 - constant @ constant))
    rows = root / (10 * spread)
    volume = np.log(rows.diagonal()).sum() - len(rows) * LOG_2PI / 2
    return Belief(rows, mean * constant / (10 * spread) - rows @ origin, volume), spread
