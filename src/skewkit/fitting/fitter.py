"""Fitting models to one set of observations: from the search to the `Fit`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from skewkit.core.errors import DataError, require_choice, require_flag, require_integer
from skewkit.core.observations import Observations
from skewkit.core.text import counted, listed
from skewkit.fitting.criteria import charge
from skewkit.fitting.families import forms_mixtures, likelihood_for, on_logs
from skewkit.fitting.likelihood import PENALIZED, PLAIN, Likelihood, Model
from skewkit.fitting.result import Fit, model_phrase
from skewkit.fitting.samples import sufficient
from skewkit.fitting.samples.sample import Sample, prepare
from skewkit.fitting.search.ascent import NEGLIGIBLE, Ascent, Peak
from skewkit.fitting.search.information import Curvature, parameter_table
from skewkit.fitting.search.kinks import ascent_for
from skewkit.fitting.search.rounds import Search
from skewkit.fitting.search.status import degenerate_notes, few_agreed, judge
from skewkit.numerics.blas import single_threaded_blas

MAX_COLUMNS = 50
_CONTENTION = 6.0  # The log-likelihood that a longer search might still find.
_FEW_ROWS = 200  # No summary of them would save time.
_NOTABLE_GAIN = 1.0  # Of log-likelihood, from rounding.


@dataclass(frozen=True)
class Options:
    """How to search and report, whatever the model."""

    penalty: bool | None = None
    seed: int = 0
    starts: int | None = None
    information: str = "observed"

    def __post_init__(self) -> None:
        require_flag("penalty", self.penalty, or_none=True)
        require_integer("seed", self.seed, 0)
        if self.starts is not None:
            require_integer("starts", self.starts, 1, 10_000)
        require_choice("information", self.information, ("observed", "empirical", "expected"))


class Fitter:
    """Fits models to one set of observations, which it prepares once."""

    def __init__(self, observations: Observations, options: Options) -> None:
        if observations.dim > MAX_COLUMNS:
            raise DataError(
                f"The data has {observations.dim:,} columns and a fit takes up to {MAX_COLUMNS}; "
                "choose some, or check that rows are observations."
            )
        if observations.dim > 1:
            observations.require_exact("a fit of several columns")
        observations.require_spread()
        if observations.count <= observations.dim + 1e-9:
            raise DataError(
                f"The weights add up to {observations.count:.4g}, too few observations to fit; "
                "each weight is the number of times that its row counts."
            )
        self.observations, self._options = observations, options
        self._samples: dict[bool, Sample] = {}

    @property
    def notes(self) -> tuple[str, ...]:
        """What holds for every model of this data."""
        return (*self.observations.notes, *self._sample(next(iter(self._samples), False)).piles)

    def _sample(self, logs: bool) -> Sample:
        if logs not in self._samples:
            with np.errstate(all="ignore"):
                self._samples[logs] = self._prepared(logs)
        return self._samples[logs]

    def _prepared(self, logs: bool) -> Sample:
        return prepare(self.observations, logs=logs)

    def _most_parameters(self, sample: Sample) -> float:
        return sample.count

    def _likelihood(self, model: Model, sample: Sample) -> Likelihood:
        return likelihood_for(model, sample)

    def fit(
        self,
        model: Model,
        start: Any = None,
        others: Sequence[Fit] = (),
        criterion: str | None = None,
    ) -> Fit:
        """Fit `model`, doing no worse than any of `others` that is nested in it.

        The search is brief if the model lies far behind the best of those by `criterion`, if any.
        """
        if model.components > 1 and not forms_mixtures(model.family):
            raise DataError(f"The {model.family} family can only be fitted as one component.")
        with single_threaded_blas(), np.errstate(all="ignore"):
            sample = self._sample(on_logs(model.family))
            if sample.dim > 1 and (extreme := abs(np.log10(sample.spread)) > 145).any():
                raise DataError(
                    f"Column {sample.names[extreme.argmax()]!r} is too large or too small for "
                    "its variance to be a float; change its units."
                )
            likelihood = self._likelihood(model, sample)
            if not likelihood.censors:
                self.observations.require_exact(f"the {model.family} family")
            if likelihood.size > self._most_parameters(sample):
                raise DataError(
                    f"{counted(sample.count, 'observation')} cannot determine "
                    f"{counted(likelihood.size, 'parameter')}."
                )
            if sample.censoring and sample.binned:  # Covariates would tell rows apart.
                sample.censoring.require_room_for(likelihood.size)
            ascent = ascent_for(likelihood, sample, self._options.penalty)
            if not likelihood.size:
                held = replace(
                    ascent.measure(ascent.held_at(np.empty(0), PLAIN))[0], converged=True
                )
                return self._result(ascent, held, "converged", [])
            if start is not None:
                return self._judged(
                    ascent, ascent.from_point(likelihood.start_at(start, sample)), []
                )
            return self._searched(ascent, others, criterion)

    def _searched(self, ascent: Ascent, others: Sequence[Fit], criterion: str | None) -> Fit:
        likelihood, sample = ascent.likelihood, ascent.sample
        nested = [other for other in others if likelihood.contains(other.family, other.components)]
        nested.sort(key=lambda other: -other.loglik)
        alike = [other for other in nested if other.components == likelihood.model.components]
        to_win = -np.inf
        if criterion and others:
            lowest = min(getattr(other, criterion) for other in others)
            to_win = (charge(criterion, likelihood.size, sample.count) - lowest) / 2

        search = Search(ascent, np.random.default_rng(self._options.seed))
        hints = [likelihood.start_at(other.dist, sample) for other in alike[:1]]
        guide = likelihood.guides.get(likelihood.model.family), likelihood.model.components
        guesses = (
            likelihood.start_like(f.dist) for f in others if (f.family, f.components) == guide
        )
        relevant = to_win - _CONTENTION - sample.log_jacobian
        peak = search.run(self._options.starts, hints, relevant, next(guesses, None))
        if peak is None and hints:
            peak = ascent.from_point(hints[0])
        if peak and nested:
            floor = nested[0]
            slack = 20 * NEGLIGIBLE + 1e-13 * abs(floor.loglik)
            least = floor.loglik - sample.log_jacobian - slack
            if peak.loglik < least:
                above = ascent.from_point(likelihood.start_at(floor.dist, sample))
                peak = max(filter(None, [peak, above]), key=ascent.merit)
            if peak.loglik < least and not ascent.always_penalized:
                return self._as_nested(ascent, floor)
        doubts = [] if search.agreed else [few_agreed(likelihood.model.components)]
        return self._judged(ascent, peak, doubts)

    def _judged(self, ascent: Ascent, peak: Peak | None, doubts: list[str]) -> Fit:
        if peak is None:
            stand_in = ascent.held_at(ascent.likelihood.stand_in(ascent.sample), PLAIN)
            return self._result(ascent, stand_in, "degenerate", degenerate_notes(ascent))
        peak, status, notes = judge(ascent, peak)
        return self._result(ascent, peak, status, notes + doubts)

    def _as_nested(self, ascent: Ascent, other: Fit) -> Fit:
        """The nested model's own law, as a fit of the larger model."""
        penalized = other.status == "penalized"
        point = ascent.likelihood.start_at(other.dist, ascent.sample)
        peak = ascent.measure(ascent.held_at(point, PENALIZED if penalized else PLAIN))[0]
        note = (
            f"No start improved on {model_phrase(other.family, other.components)}, "
            "so this is that law."
        )
        return self._result(ascent, peak, "penalized" if penalized else "boundary", [note])

    def _result(self, ascent: Ascent, peak: Peak, status: str, notes: list[str]) -> Fit:
        likelihood, sample, point = ascent.likelihood, ascent.sample, peak.point
        curvature = peak.curvature or Curvature(np.empty((0, 0)), np.zeros(len(point), bool), point)
        if (kind := self._options.information) != "observed":
            chosen = (
                likelihood.expected_information(point, sample)
                if kind == "expected"
                else likelihood.empirical_information(point[None], sample)[0]
            )
            curvature = curvature._replace(information=chosen[curvature.free][:, curvature.free])
        estimates, undetermined = parameter_table(likelihood, point, curvature)
        if undetermined and peak.converged:
            notes.append(
                f"The likelihood is flat in {listed(undetermined)}, so there is no standard error."
            )
        gain = likelihood.rounding_gain(point, sample)
        if gain > _NOTABLE_GAIN:
            notes.append(
                f"About {gain:.1f} of the log-likelihood comes from where loc falls among the "
                "rounded values."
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
            observations=self.observations,
            notes=(*self.notes, *notes, *likelihood.notes),
            model=likelihood.model,
            penalty=self._options.penalty,
            rounding_gain=gain,
        )


class SumsFitter(Fitter):
    """Fits one law whose likelihood depends on two sums of the data, and has one maximum."""

    def __init__(self, observations: Observations, options: Options, family: str) -> None:
        super().__init__(observations, options)
        self._family = family

    @staticmethod
    def suits(observations: Observations, options: Options, model: Model) -> bool:
        one_law = model.family in sufficient.FAMILIES and model.components == observations.dim == 1
        return one_law and options.information != "empirical"

    def _prepared(self, logs: bool) -> Sample:
        return prepare(self.observations, logs=logs, sums_for=self._family)

    def _searched(self, ascent: Ascent, others: Sequence[Fit], criterion: str | None) -> Fit:
        if ascent.sample.rows > _FEW_ROWS:
            return super()._searched(ascent, others, criterion)
        start = ascent.likelihood.stand_in(ascent.sample)
        return self._judged(ascent, ascent.from_point(start), [])
