"""`fit`: one model, by maximum likelihood."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from skewkit.core import progress
from skewkit.core.errors import DataError, require_choice, require_integer
from skewkit.core.observations import Observations, observe
from skewkit.core.text import counted, listed
from skewkit.distributions.registry import family_names
from skewkit.fitting.ascent import NEGLIGIBLE, Ascent, Peak
from skewkit.fitting.families import forms_mixtures, likelihood_for
from skewkit.fitting.information import Curvature, parameter_table
from skewkit.fitting.likelihood import PENALIZED, PLAIN, Model
from skewkit.fitting.result import Fit, model_label, model_phrase
from skewkit.fitting.sample import prepare
from skewkit.fitting.search import Search
from skewkit.fitting.status import degenerate_notes, judge
from skewkit.numerics.threads import single_threaded_blas

MAX_COMPONENTS = 20
MAX_COLUMNS = 50


def fit(
    data: Any,
    family: str,
    components: int = 1,
    *,
    weights: Any = None,
    fixed: Mapping[str, Any] | None = None,
    start: Any = None,
    penalty: bool | None = None,
    seed: int = 0,
    starts: int | None = None,
    shared_tails: bool = True,
    common_scale: bool = False,
    information: str = "observed",
) -> Fit:
    """Fit a law, or a mixture of them, by maximum likelihood from many starts.

    Args:
        data: One column or several. Rows with a missing value are dropped, with a note.
        family: A name such as "skew-t".
        components: How many of them to mix.
        weights: How many times each row counts.
        fixed: Parameters to hold, by keyword (`{"df": 4}`, `{"loc": [0, None]}`) or by the name
            of a row of `params`.
        start: A law, a fit or a mapping like `fixed`. The search then climbs from there alone.
        penalty: Whether to penalise skewness: always, never, or by default where it runs to
            infinity.
        seed: Chooses the starts.
        starts: How many to try. By default, rounds of them run until several agree.
        shared_tails: Whether the components share their tail parameters.
        common_scale: Whether the components share one scale or scatter matrix.
        information: The source of standard errors: "observed" (the Hessian) or "empirical"
            (the outer product of the scores, as in Basso et al., 2010).

    Raises:
        DataError: If the data or an argument cannot be used. Trouble in the fit itself is
            reported by the result's `status`.
    """
    if not isinstance(fixed, Mapping | None):
        raise DataError("fixed must map parameter names to values, as in {'df': 4}.")
    model = checked(Model(family, components, shared_tails, common_scale, fixed or {}))
    options = Options(penalty, seed, starts, information)
    fitter = Fitter(observe(data, weights), options)
    with progress.task(f"Fitting {model_label(family, components)}"):
        return fitter.fit(model, start=start.dist if isinstance(start, Fit) else start)


def checked(model: Model) -> Model:
    require_choice("family", model.family, family_names())
    return replace(
        model, components=require_integer("components", model.components, 1, MAX_COMPONENTS)
    )


@dataclass(frozen=True)
class Options:
    """How to search and report, whatever the model."""

    penalty: bool | None = None
    seed: int = 0
    starts: int | None = None
    information: str = "observed"

    def __post_init__(self) -> None:
        if self.penalty not in (None, True, False):
            raise DataError(f"penalty must be None, True or False, not {self.penalty!r}.")
        require_integer("seed", self.seed, 0)
        if self.starts is not None:
            require_integer("starts", self.starts, 1, 10_000)
        require_choice("information", self.information, ("observed", "empirical"))


class Fitter:
    """Fits models to one set of observations, which it prepares once."""

    def __init__(self, observations: Observations, options: Options) -> None:
        if observations.dim > MAX_COLUMNS:
            raise DataError(
                f"The data has {observations.dim:,} columns and a fit takes up to {MAX_COLUMNS}; "
                "choose some, or check that rows are observations."
            )
        observations.require_exact("a fit")
        observations.require_spread()
        if observations.count <= observations.dim + 1e-9:
            raise DataError(
                f"The weights add up to {observations.count:.4g}, too few observations to fit; "
                "each weight is the number of times that its row counts."
            )
        self._observations, self._options = observations, options
        with np.errstate(all="ignore"):
            self._sample = prepare(observations)
        #: What holds for every model of this data.
        self.notes = (*observations.notes, *self._sample.piles)

    def fit(self, model: Model, *, start: Any = None, others: Sequence[Fit] = ()) -> Fit:
        """Fit `model`, and do no worse than any of `others` that is nested in it."""
        if model.components > 1 and not forms_mixtures(model.family):
            raise DataError(f"The {model.family} family can only be fitted as one component.")
        with single_threaded_blas(), np.errstate(all="ignore"):
            likelihood = likelihood_for(model, self._sample)
            if likelihood.size > self._sample.count:
                raise DataError(
                    f"{counted(self._sample.count, 'observation')} cannot determine the "
                    f"{likelihood.size:,} parameters of {model_phrase(model.family, model.components)}."
                )
            ascent = Ascent(likelihood, self._sample, self._options.penalty)
            nested = [f for f in others if likelihood.contains(f.family, f.components)]
            nested.sort(key=lambda other: -other.loglik)
            peak = self._maximise(ascent, start, nested)
            if peak is None:
                stand_in = ascent.held_at(likelihood.stand_in(self._sample), PLAIN)
                return self._result(ascent, stand_in, "degenerate", degenerate_notes(ascent))
            if nested and not peak.penalty.strength and self._short_of(peak, nested[0]):
                return self._as_nested(ascent, nested[0])
            return self._result(ascent, peak, *judge(ascent, peak))

    def _short_of(self, peak: Peak, other: Fit) -> bool:
        return (
            peak.loglik + self._sample.log_jacobian
            < other.loglik - 20 * NEGLIGIBLE - 1e-13 * abs(other.loglik)
        )

    def _maximise(self, ascent: Ascent, start: Any, nested: list[Fit]) -> Peak | None:
        likelihood, sample = ascent.likelihood, self._sample
        if not likelihood.size:
            return replace(ascent.measure(ascent.held_at(np.empty(0), PLAIN))[0], converged=True)
        if start is not None:
            return ascent.from_point(likelihood.start_at(start, sample))
        alike = [other for other in nested if other.components == likelihood.model.components]
        hints = [likelihood.start_at(other.dist, sample) for other in alike[:1]]
        rng = np.random.default_rng(self._options.seed)
        peak = Search(ascent, rng).run(self._options.starts, hints)
        floor = nested[:1] if peak else alike[:1]
        if floor and (peak is None or self._short_of(peak, floor[0])):
            found = filter(
                None, [peak, ascent.from_point(likelihood.start_at(floor[0].dist, sample))]
            )
            return max(found, key=ascent.merit, default=None)
        return peak

    def _as_nested(self, ascent: Ascent, other: Fit) -> Fit:
        """The nested model's own law, as a fit of the larger model."""
        penalized = other.status == "penalized"
        point = ascent.likelihood.start_at(other.dist, self._sample)
        peak = ascent.measure(ascent.held_at(point, PENALIZED if penalized else PLAIN))[0]
        note = (
            f"No start improved on {model_phrase(other.family, other.components)} without "
            "collapsing, so this is that law."
        )
        return self._result(ascent, peak, "penalized" if penalized else "boundary", [note])

    def _result(self, ascent: Ascent, peak: Peak, status: str, notes: list[str]) -> Fit:
        likelihood, sample, point = ascent.likelihood, self._sample, peak.point
        curvature = peak.curvature or Curvature(np.empty((0, 0)), np.zeros(len(point), bool), point)
        if self._options.information == "empirical":
            empirical = likelihood.empirical_information(point[None], sample)[0]
            curvature = curvature._replace(information=empirical[curvature.free][:, curvature.free])
        estimates, undetermined = parameter_table(likelihood, point, curvature)
        if undetermined:
            notes.append(
                f"The likelihood is flat in {listed(undetermined)}, so there is no standard error."
            )
        return Fit(
            family=likelihood.model.family,
            components=likelihood.model.components,
            dist=likelihood.distribution(point),
            estimates=estimates,
            loglik=peak.loglik + sample.log_jacobian,
            label_loglik=likelihood.label_loglik(point, sample),
            n_params=likelihood.size,
            status=status,
            observations=self._observations,
            notes=(*self.notes, *notes),
        )
