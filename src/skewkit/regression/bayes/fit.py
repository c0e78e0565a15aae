"""Bayesian regression, from a formula's rows to the result."""

import math
from typing import Any

import numpy as np

from skewkit.core.errors import DataError
from skewkit.core.progress import task
from skewkit.core.text import counted
from skewkit.fitting.samples.ties import pile_in
from skewkit.numerics.blas import single_threaded_blas
from skewkit.regression.bayes.basis import standardise
from skewkit.regression.bayes.posterior import integrate, locate
from skewkit.regression.bayes.priors import Priors
from skewkit.regression.bayes.problem import Problem
from skewkit.regression.bayes.result import BayesianRegression
from skewkit.regression.bayes.scores import LaterScores
from skewkit.regression.bayes.skewness import SLANT_LIMIT
from skewkit.regression.bayes.surface import Surface, first_box
from skewkit.regression.design import Design
from skewkit.regression.rows import Rows


@np.errstate(all="ignore")
def fit_bayes(design: Design, rows: Rows, family: str, priors: Any) -> BayesianRegression:
    """The posterior of one exact response, with normal or skew-normal errors."""
    with single_threaded_blas(), task("Integrating the posterior"):
        problem, basis, priors = standardise(design, rows, Priors.read(priors), family != "normal")
        centres, sizes, directions = basis.terms()
        engine, surface = locate(problem, directions)
        nodes, fewer, moments = integrate(engine, surface, directions)
        residuals = problem.response - problem.matrix @ nodes.centre()
    moments[:2] *= sizes
    moments[0] += centres
    if not (sound := (np.isfinite(moments).all(axis=0) & (moments[1] > 0)).all(axis=0)).all():
        term = design.terms[sound.argmin()]
        raise DataError(f"The coefficient of {term!r} is beyond a float's range; rescale it.")

    notes = (*rows.observed.notes, *_doubts(problem, surface))
    if pile := pile_in(rows.observed.values[:, 0]):
        notes += (pile.describe(design.outcomes[0]),)
    if not engine.settled:
        notes += ("The integration did not fully converge, so the summaries may be rough.",)
    if pooled := len(residuals) - len(engine.sites.alone):
        notes += (f"{counted(pooled, 'row')} of low leverage were pooled by their residuals.",)
    offsets = np.full(len(residuals), -math.log(basis.unit))
    if rows.precision is not None:
        offsets += np.log(rows.precision / basis.weight) / 2
    residuals *= np.exp(-offsets)
    if rows.log_jacobian is not None:
        offsets += rows.log_jacobian
    return BayesianRegression(
        design=design,
        family=family,
        priors=priors,
        observed=rows.observed,
        fitted=rows.response[:, 0] - residuals,
        residuals=residuals,
        log_marginal_likelihood=float(surface.totals[0] + offsets.sum()),
        basis=basis,
        surface=surface,
        nodes=nodes,
        fewer=fewer,
        moments=moments,
        row_scores=LaterScores(engine, surface, offsets),
        notes=notes,
        covariates=problem.matrix,
        precision=rows.precision,
    )


def _doubts(problem: Problem, surface: Surface) -> list[str]:
    """Signs that the model or the priors do not suit the data."""
    notes, (count, width) = [], problem.matrix.shape
    if abs(surface.slants[surface.totals[1].argmax()]) > 0.99 * SLANT_LIMIT:
        notes.append(
            "The skewness is likeliest at its limit, 0.988 in size. The errors may be more skewed "
            "than a skew-normal can be: try a log of the response, or family='skew-t'."
        )
    # Under normal errors, nothing but the priors parts the posterior from least squares.
    log_precision, spare = first_box(problem)[1], count - width
    mean = problem.normal_mean(log_precision)
    gap = mean @ mean * spare / count + np.square(problem.stiffness * mean - problem.target).sum()
    moved = abs(log_precision - math.log(spare / count)) > 0.5 + 7 / math.sqrt(spare)
    if moved or gap > width + 6 * math.sqrt(width) + 10:
        notes.append("The priors conflict with the data, and have moved the estimates.")
    return notes
