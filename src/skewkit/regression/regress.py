"""`regress`: the one way in to regression."""

from collections.abc import Mapping
from typing import Any

from skewkit.core.errors import DataError, require_choice
from skewkit.core.text import listed
from skewkit.regression.design import read_formula

_BAYESIAN = ("skew-normal", "normal")
_MOST_TERMS = 500


def regress(
    formula: str,
    data: Any,
    family: str = "skew-normal",
    method: str = "auto",
    *,
    priors: Any = None,
    precision_weights: Any = None,
    fixed: Mapping[str, Any] | None = None,
    penalty: bool | None = None,
    starts: int | None = None,
    seed: int = 0,
    information: str = "observed",
) -> Any:
    """Fit a linear regression whose errors may be skewed or heavy-tailed.

    Args:
        formula: Such as "log(y) ~ x + group". Rows with a missing value are dropped, with a note.
        data: A table that has the formula's columns.
        family: The law of the errors: normal, t, slash, contaminated-normal or a skew form.
        method: "bayes" or "ml". "auto" is Bayesian for one uncensored response with skew-normal
            or normal errors, unless an option that only maximum likelihood has is set.
        priors: For "bayes": a `Priors`, a dict of its attributes, or "inla". The defaults follow
            the data's units.
        precision_weights: What multiplies each row's precision, or the name of such a column.
        fixed: For "ml", like the rest: as in `fit`.
        penalty: As in `fit`.
        starts: As in `fit`.
        seed: As in `fit`.
        information: As in `fit`.

    Returns:
        A `BayesianRegression` or an `MLRegression`.
    """
    require_choice("method", method, ["auto", "bayes", "ml"])
    design, rows = read_formula(formula, data, precision_weights)
    options: dict[str, Any] = {"fixed": fixed, "penalty": penalty, "starts": starts}
    obstacles = [f"the option {name}" for name, value in options.items() if value is not None]
    obstacles += ["the option information"] * (information != "observed")
    obstacles += ["several responses"] * (len(design.responses) > 1)
    obstacles += ["censored values"] * (rows.upper is not None)
    obstacles += [f"over {_MOST_TERMS} coefficients"] * (len(design.terms) > _MOST_TERMS)
    if not isinstance(family, str) or family not in _BAYESIAN:
        from skewkit.fitting.families.scale_mixture.layout import FAMILIES

        known = require_choice("regression family", family, FAMILIES)
        obstacles.append(f"the family {known!r}")

    if method != "ml" and not obstacles:
        from skewkit.regression.bayes.fit import fit_bayes

        return fit_bayes(design, rows, family, priors)
    if method == "ml" and priors is not None:
        raise DataError("Maximum likelihood takes no priors; leave them out or use method='bayes'.")
    if method == "bayes" or priors is not None:
        advice = "use method='ml'" + ("" if priors is None else " without priors")
        raise DataError(f"A Bayesian regression cannot take {listed(obstacles)}; {advice}.")
    from skewkit.regression.ml import fit_ml

    return fit_ml(design, rows, family, seed=seed, information=information, **options)
