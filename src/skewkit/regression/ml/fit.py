"""`fit_ml`: the search, penalty and statuses of `fit`, applied to a regression."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from skewkit.core import progress
from skewkit.core.errors import DataError, require_choice
from skewkit.core.text import counted, listed
from skewkit.fitting.families.scale_mixture.evaluation import MAX_PARAMETERS
from skewkit.fitting.families.scale_mixture.layout import FAMILIES
from skewkit.fitting.fit import checked
from skewkit.fitting.fitter import Fitter, Options
from skewkit.fitting.likelihood import Model
from skewkit.fitting.result import Fit
from skewkit.fitting.search.ascent import Ascent, Peak
from skewkit.numerics.blas import single_threaded_blas
from skewkit.regression.design import Design
from skewkit.regression.least_squares import least_squares
from skewkit.regression.ml.censoring import unbounded_terms
from skewkit.regression.ml.edges import widened
from skewkit.regression.ml.likelihood import RegressionLikelihood
from skewkit.regression.ml.result import MLRegression
from skewkit.regression.ml.sample import RegressionSample
from skewkit.regression.ml.standardise import normal_sample, regression_sample
from skewkit.regression.rows import Rows

_COLLAPSED = (
    "Every start collapsed onto rows that the terms fit exactly, where the likelihood has no true "
    "maximum. The parameters are a stand-in, not an estimate; try fewer terms, lighter tails, or "
    "giving values at a limit as `Censored`."
)
_WIDENED = "The coefficients' standard errors and limits also allow for milder skewness."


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
    model = checked(Model(family, fixed={} if fixed is None else fixed))
    for name in model.fixed:
        if name in design.terms or str(name).startswith("loc"):
            raise DataError(f"fixed cannot hold {name!r}; a known coefficient goes in offset().")
    if (count := len(design.terms) * len(design.responses)) > MAX_PARAMETERS:
        raise DataError(
            f"{counted(count, 'coefficient')} pass the limit of {MAX_PARAMETERS:,}; "
            "use fewer terms or responses."
        )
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
        fit = least_squares(design, rows)
        super().__init__(rows.observed, options)
        self._unbounded: list[str] = []
        if rows.upper is not None:
            bounds = rows.response[:, 0], rows.upper[:, 0]
            self._unbounded = unbounded_terms(design.terms, rows.matrix, *bounds)
        self._solved = (
            family == "normal" and rows.upper is None and options.information == "observed"
        )
        if self._solved:
            self.sample = normal_sample(design, rows, fit)
        else:
            heavy = family not in ("normal", "skew-normal")
            self.sample = regression_sample(design, rows, fit, resistant=heavy)

    def _searched(self, ascent: Ascent, others: Sequence[Fit], criterion: str | None) -> Fit:
        if not self._solved:
            return super()._searched(ascent, others, criterion)
        start = ascent.likelihood.stand_in(ascent.sample)  # That is least squares.
        return self._judged(ascent, ascent.from_point(start), [])

    def _prepared(self, logs: bool) -> RegressionSample:
        return self.sample

    def _likelihood(self, model: Model, sample: Any) -> RegressionLikelihood:
        return RegressionLikelihood(model, sample)

    def _result(self, ascent: Ascent, peak: Peak, status: str, notes: list[str]) -> Fit:
        likelihood: Any = ascent.likelihood
        likelihood.report_means()
        self.coefficients = likelihood.coefficients(peak.point[None])[0].T
        if status == "degenerate":
            return super()._result(ascent, peak, status, [_COLLAPSED])
        if not self.sample.exact.rows and peak.loglik > -1e-3:
            raise DataError(
                f"The terms can put {self.sample.names[0]!r} within its bounds in every row, "
                "which leaves no error to model."
            )
        found = super()._result(ascent, peak, status, notes)
        if status == "penalized" and len(self.sample.covariates):
            table = widened(ascent, peak, found.estimates, likelihood.coefficient_rows)
            found = replace(found, estimates=table, notes=(*found.notes, _WIDENED))
        return _without_estimates(found, self._unbounded) if self._unbounded else found


def _without_estimates(found: Fit, terms: list[str]) -> Fit:
    note = (
        f"No finite estimate exists for {listed(map(repr, terms))}, since the rows that decide it "
        "are all censored on one side; the table shows where the search ended."
    )
    rows = tuple(
        (*row[:2], *[np.nan] * 3) if re.sub(r" \((mean|term)\)", "", row[0]) in terms else row
        for row in found.estimates.rows
    )
    return replace(
        found,
        status="boundary" if found.status == "converged" else found.status,
        estimates=replace(found.estimates, rows=rows),
        notes=(*found.notes, note),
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
