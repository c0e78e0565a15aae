"""`likelihood_ratio_test`: does the larger of two nested models fit better than chance allows?"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from skewkit.core.errors import DataError, require_choice
from skewkit.core.observations import Observations
from skewkit.core.results import Block, Heading, Result, Table
from skewkit.core.text import counted, listed, number
from skewkit.fitting.answers.resampling import bootstrap, recording_of, require_replicates
from skewkit.fitting.criteria import RANKED
from skewkit.fitting.families import likelihood_for, sample_for
from skewkit.fitting.fitter import Fitter, Options
from skewkit.fitting.likelihood import PLAIN
from skewkit.fitting.result import Fit, model_label
from skewkit.fitting.search.information import principal_axes

_NEARLY_SINGULAR = 0.02  # An eigenvalue of the information, scaled to a unit diagonal.
_ROWS_PER_PARAMETER = 50


@dataclass(frozen=True, eq=False, repr=False)
class LikelihoodRatio(Result):
    """The result of `likelihood_ratio_test`.

    Attributes:
        statistic: Twice the larger model's gain in log-likelihood.
        df: How many more parameters it has.
        p_value: By `method`, which is "chi-square" or "bootstrap".
        asymptotic_p_value: By the chi-square law, whether or not that holds.
        replicates: How many bootstrap samples the p-value rests on.
    """

    smaller: Fit
    larger: Fit
    statistic: float
    df: int
    p_value: float
    asymptotic_p_value: float
    method: str
    replicates: int
    notes: tuple[str, ...]

    reported: ClassVar = (
        *("statistic", "df", "p_value", "asymptotic_p_value", "method", "replicates"),
        *("smaller", "larger", "notes"),
    )

    def blocks(self) -> list[Block]:
        rows = tuple(
            (_label(fit), fit.n_params, f"{fit.loglik:.4f}") for fit in (self.smaller, self.larger)
        )
        source = (
            counted(self.replicates, "bootstrap replicate")
            if self.method == "bootstrap"
            else f"the chi-square law with {self.df} df"
        )
        verdict = "is rejected" if self.p_value <= 0.05 else "is not rejected"
        return [
            Heading(f"{listed(self.larger.columns)}: likelihood-ratio test"),
            Table(("model", "params", "loglik"), rows),
            f"The statistic is {self.statistic:.4f}, and p = {number(self.p_value, 3)} by "
            f"{source}. At the 5% level the smaller model {verdict}.",
        ]


def _label(fit: Fit) -> str:
    held = f" with {listed(fit.model.fixed)} fixed" if fit.model.fixed else ""
    return model_label(fit.family, fit.components) + held


def likelihood_ratio_test(
    smaller: Fit, larger: Fit, *, method: str = "auto", replicates: int = 199, seed: int = 0
) -> LikelihoodRatio:
    """Test a model against a larger one that contains it, both fitted to the same data.

    Args:
        smaller: A fit of a simpler family, or with fewer components or more fixed parameters.
        larger: The fit that contains it.
        method: "chi-square", "bootstrap", or "auto", which takes the bootstrap wherever the
            chi-square law cannot be trusted, and says why.
        replicates: How many samples the bootstrap draws from `smaller`, to refit both.
        seed: Chooses those samples.

    Raises:
        DataError: If the fits are not nested, are of different data, or either one failed.
    """
    require_choice("method", method, ("auto", "chi-square", "bootstrap"))
    require_replicates(replicates, seed)
    with np.errstate(all="ignore"):
        flaw = _irregularity(smaller, larger)
    from scipy.special import chdtrc

    statistic, df = _statistic(smaller, larger), larger.n_params - smaller.n_params
    p_value = asymptotic = float(chdtrc(df, statistic))
    notes: list[str] = []
    simulated: list[float] = []
    if flaw:
        notes.append(f"The chi-square law cannot be trusted here, because {flaw}.")
    if larger.loglik < smaller.loglik - 1e-4:
        notes.append("The larger model's fit is the worse, so the statistic is taken as 0.")
    if method == "auto":
        method = "bootstrap" if flaw else "chi-square"
    if method == "bootstrap":
        simulated, lost = bootstrap(
            smaller.dist,
            recording_of(smaller),
            smaller.n_obs,
            lambda data, _: _refitted(smaller, larger, data),
            replicates,
            seed,
        )
        notes += lost
        p_value = (1 + sum(each >= statistic - 1e-4 for each in simulated)) / (1 + len(simulated))
    return LikelihoodRatio(
        smaller, larger, statistic, df, p_value, asymptotic, method, len(simulated), tuple(notes)
    )


def _statistic(smaller: Fit, larger: Fit) -> float:
    return max(0.0, 2 * (larger.loglik - smaller.loglik))


def _refitted(smaller: Fit, larger: Fit, data: Observations) -> float | None:
    """The statistic of other data, by the searches that `fit` makes."""
    fits = [Fitter(data, Options(fit.penalty)).fit(fit.model) for fit in (smaller, larger)]
    return _statistic(*fits) if all(fit.status in RANKED for fit in fits) else None


def _irregularity(smaller: Fit, larger: Fit) -> str:
    """Why the chi-square law fails, or "". It first checks that there is a test to make."""
    for fit in smaller, larger:
        if not isinstance(fit, Fit):
            raise DataError(f"The test takes two results of fit, not a {type(fit).__name__}.")
        if fit.status not in RANKED:
            raise DataError(f"The {_label(fit)} fit is {fit.status}, so it cannot be tested.")
        fit.observations.require_whole("the test")
    own, sample = (sample_for(fit.observations, larger.family) for fit in (smaller, larger))
    parts = "values", "weights", "centre", "spread"
    if not all(np.array_equal(getattr(own, part), getattr(sample, part)) for part in parts):
        raise DataError("The two models were fitted to different data.")
    if smaller.n_params >= larger.n_params:
        raise DataError(
            f"The first fit must have fewer parameters than the second, but they have "
            f"{smaller.n_params} and {larger.n_params}."
        )
    # The models are nested if the larger can take the smaller's law without changing it.
    likelihood, point = likelihood_for(larger.model, sample), None
    if smaller.family == larger.family or likelihood.contains(smaller.family, smaller.components):
        point = likelihood.start_at(smaller.dist, sample)[None]
        loglik = likelihood.evaluate(point, sample, PLAIN)[0][0] + sample.log_jacobian
    if point is None or not abs(loglik - smaller.loglik) < 1e-6 * sample.count:
        raise DataError(
            f"The first model, {_label(smaller)}, is not a special case of the second, "
            f"{_label(larger)}; compare ranks models that are not nested."
        )

    if smaller.components < larger.components:
        return "the models have different numbers of components"
    if "penalized" in (smaller.status, larger.status):
        return "a fit is penalised"
    if ((point <= likelihood.box.lower + 1e-9) | (point >= likelihood.box.upper - 1e-9)).any():
        return "the smaller model lies on a limit of the larger one's range"
    information = likelihood.empirical_information(point, sample)[0]
    if not np.isfinite(information).all() or principal_axes(information)[0][0] < _NEARLY_SINGULAR:
        return "the larger model's information is singular, or nearly, at the smaller model"
    if max(smaller.rounding_gain, larger.rounding_gain) > 0.25:
        return "the density has a kink or an edge and the data is rounded"
    if sample.count < _ROWS_PER_PARAMETER * larger.n_params:
        return f"there are fewer than {_ROWS_PER_PARAMETER} observations for each parameter"
    return ""
