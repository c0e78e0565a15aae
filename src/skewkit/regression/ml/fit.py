"""`fit_ml`: the search, penalty and statuses of `fit`, applied to a regression."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from skewkit.core import progress
from skewkit.core.errors import DataError, require_choice
from skewkit.core.text import counted
from skewkit.fitting.ascent import Ascent, Peak
from skewkit.fitting.families.scale_mixture.layout import FAMILIES
from skewkit.fitting.families.scale_mixture.likelihood import MAX_PARAMETERS
from skewkit.fitting.fit import Fitter, Options, checked
from skewkit.fitting.likelihood import Model
from skewkit.fitting.result import Fit
from skewkit.numerics.threads import single_threaded_blas
from skewkit.regression.design import Design, Rows
from skewkit.regression.ml.likelihood import RegressionLikelihood
from skewkit.regression.ml.result import MLRegression
from skewkit.regression.ml.sample import RegressionSample, regression_sample

_COLLAPSED = (
    "Every start collapsed onto rows that the terms fit exactly, where the likelihood has no true "
    "maximum. The parameters are a stand-in, not an estimate; try fewer terms, lighter tails, or "
    "giving values at a limit as `Censored`."
)


def fit_ml(
    design: Design,
    rows: Rows,
    family: str,
    *,
    penalty: bool | None = None,
    seed: int = 0,
    starts: int | None = None,
    fixed: Mapping[str, Any] | None = None,
    information: str = "observed",
) -> MLRegression:
    """Fit a regression by maximum likelihood. The options are those of `fit`."""
    require_choice("regression family", family, FAMILIES)
    if not isinstance(fixed, Mapping | None):
        raise DataError("fixed must map parameter names to values, as in {'df': 4}.")
    for name in fixed or ():
        if name in design.terms or str(name).startswith("loc"):
            raise DataError(f"fixed cannot hold {name!r}; a known coefficient goes in offset().")
    if (count := len(design.terms) * len(design.responses)) > MAX_PARAMETERS:
        raise DataError(
            f"{counted(count, 'coefficient')} pass the limit of {MAX_PARAMETERS:,}; "
            "use fewer terms or responses."
        )
    model = checked(Model(family, fixed=fixed or {}))
    with single_threaded_blas(), np.errstate(all="ignore"), progress.task(f"Fitting {family}"):
        fitter = _RegressionFitter(
            design, rows, family, Options(penalty, seed, starts, information)
        )
        found = fitter.fit(model)
    return MLRegression(
        family=family,
        design=design,
        observed=rows.observed,
        coefficients=fitter.coefficients,
        linear=rows.linear(fitter.coefficients),
        precision=rows.precision,
        dist=found.dist,
        estimates=found.estimates,
        loglik=found.loglik,
        n_params=found.n_params,
        status=found.status,
        notes=(*found.notes, *_mean_notes(found, fitter.sample)),
    )


class _RegressionFitter(Fitter):
    coefficients: Any

    def __init__(self, design: Design, rows: Rows, family: str, options: Options) -> None:
        fit = rows.least_squares(design)
        super().__init__(rows.observed, options)
        heavy = family not in ("normal", "skew-normal")
        self.sample = regression_sample(design, rows, fit, resistant=heavy)

    def _prepared(self, logs: bool) -> RegressionSample:
        return self.sample

    def _likelihood(self, model: Model, sample: Any) -> RegressionLikelihood:
        return RegressionLikelihood(model, sample)

    def _result(self, ascent: Ascent, peak: Peak, status: str, notes: list[str]) -> Fit:
        likelihood: Any = ascent.likelihood
        likelihood.report_means()
        self.coefficients = likelihood.coefficients(peak.point[None])[0].T
        return super()._result(
            ascent, peak, status, [_COLLAPSED] if status == "degenerate" else notes
        )


def _mean_notes(found: Fit, sample: RegressionSample) -> list[str]:
    notes = []
    if not np.isfinite(found.dist.mean()).all():
        notes.append("The errors' tails are too heavy for a mean, so `fitted` is the location.")
    if sample.basis.centred and found.family.startswith("skew-"):
        centre = "mean" if found.family == "skew-normal" else "centre (its mean with normal tails)"
        notes.append(
            f"Precision weights stretch each error about its {centre}, so the intercept is that "
            "of a row with the mean weight."
            if sample.basis.constant.any()
            else f"With no intercept, the terms give each row's {centre}, not its location."
        )
    return notes
