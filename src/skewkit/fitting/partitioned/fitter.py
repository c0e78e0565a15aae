"""Fitting data larger than memory: a search on its summary, and sums over its partitions."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any, cast

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.core.observations import Observations, observe
from skewkit.core.text import as_clause
from skewkit.fitting.fitter import Fitter, Options
from skewkit.fitting.likelihood import PLAIN, Likelihood, Model, Penalty
from skewkit.fitting.partitioned.partitions import Partitions, Survey, is_partitioned
from skewkit.fitting.samples.sample import UNIT_WEIGHTS, Sample, prepare

#: Up to this many values are simply gathered.
MOST_GATHERED = 1_000_000


def partitioned_fitter(data: Any, weights: Any, options: Options) -> Fitter:
    import dask

    # Weights that are in memory show that as many rows can be.
    if weights is None or is_partitioned(weights):
        partitions = Partitions(data, weights)
        survey = partitions.survey()
        if survey.summary and survey.rows * survey.summary.dim > MOST_GATHERED:
            if survey.complete:
                return Fitter(survey.summary, options)
            return _PartitionedFitter(partitions, survey, options)
        if not survey.kept:
            raise DataError("The data has no complete rows.")
        if not survey.summary and survey.rows > MOST_GATHERED:
            raise DataError(
                f"Over {MOST_GATHERED:,} rows with censored values cannot be fitted by partition; "
                "compute() them, or give each distinct row once with its count as a weight."
            )
    return Fitter(observe(*dask.compute(data, weights, traverse=False)), options)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Whole(Sample):
    """Stands for all the partitions. Its own values are those of the `finest` summary."""

    finest: Sample

    @property
    def rows(self) -> int:
        return self.whole_rows

    def summary(self, rows: int) -> Sample:
        return self.finest.summary(rows)


class _PartitionedFitter(Fitter):
    def __init__(self, partitions: Partitions, survey: Survey, options: Options) -> None:
        assert survey.summary
        note = (
            "The fit sums over all the rows, but any later plot or answer rests on a summary of "
            f"{len(survey.summary.values):,} weighted ones."
        )
        super().__init__(replace(survey.summary, notes=(*survey.summary.notes, note)), options)
        self._partitions, self._survey = partitions, survey

    def _prepared(self, logs: bool) -> Sample:
        assert self._survey.drawn
        if logs and self.observations.dim == 1 and (least := self.observations.values.min()) <= 0:
            raise DataError(
                f"This family needs positive values, but column {self.observations.names[0]!r} "
                f"goes down to {least:.6g}."
            )
        # The summary's weights would read as ties, so those are judged on rows drawn at random.
        finest, drawn = super()._prepared(logs), prepare(self._survey.drawn, logs=logs)
        steps, gaps = np.nan_to_num(
            np.array([drawn.steps, drawn.pile_gaps]) * drawn.spread / finest.spread
        )
        among = f"Among {len(self._survey.drawn.values):,} rows drawn at random, "
        finest = replace(
            finest,
            whole_rows=self._survey.kept,
            steps=steps,
            pile_gaps=gaps,
            piles=tuple(among + as_clause(pile) for pile in drawn.piles),
            log_total=sum(self._partitions.map(_log_total)) if logs else 0.0,
        )
        return _Whole(**{f.name: getattr(finest, f.name) for f in fields(finest)}, finest=finest)

    def _likelihood(self, model: Model, sample: Any) -> Likelihood:
        likelihood = super()._likelihood(model, sample.finest)
        if likelihood.kinked:
            raise DataError(
                "This likelihood has a kink at every value, so it needs all the rows in memory."
            )
        return cast(Likelihood, _Summed(likelihood, sample, self._partitions))


def _log_total(part: Observations) -> float:
    logs = np.log(part.values[:, 0])
    return float(logs.sum() if part.weights is None else (logs * part.weights).sum())


class _Summed:
    """A likelihood whose sums over the whole sample go to the partitions.

    Its other methods judge a point or choose one, and do so on the finest summary.
    """

    def __init__(self, likelihood: Likelihood, whole: _Whole, partitions: Partitions) -> None:
        self._own, self._whole, self._partitions = likelihood, whole, partitions

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._own, name)

        def on_summary(*given: Any, **named: Any) -> Any:
            return found(*(x.finest if x is self._whole else x for x in given), **named)

        return on_summary if callable(found) else found

    def _sum(self, work: Callable[[Likelihood, Sample], Any]) -> Any:
        own, units = self._own, self._without_rows()

        def summed(part: Observations) -> Any:
            values = np.log(part.values.T) if own.on_logs else part.values.T
            values = np.subtract(values, units.centre[:, None], order="C")
            values /= units.spread[:, None]
            weights = UNIT_WEIGHTS if part.weights is None else part.weights.copy()
            return work(own, replace(units, values=values, weights=weights, count=part.count))

        return np.sum(self._partitions.map(summed), axis=0)

    def _without_rows(self) -> Sample:
        finest = self._whole.finest
        return replace(finest, values=np.empty((finest.dim, 0)), weights=UNIT_WEIGHTS, count=0)

    def evaluate(self, points: Array, sample: Sample, penalty: Penalty) -> tuple[Array, Array]:
        if sample is not self._whole:
            return self._own.evaluate(points, sample, penalty)
        totals = self._sum(lambda own, part: np.column_stack(own.evaluate(points, part, PLAIN)))
        totals += np.column_stack(self._own.evaluate(points, self._without_rows(), penalty))
        return totals[:, 0].copy(), totals[:, 1:].copy()

    evaluate_near = evaluate

    def empirical_information(self, points: Array, sample: Sample) -> Array:
        if sample is not self._whole:
            return self._own.empirical_information(points, sample)
        return self._sum(lambda own, part: own.empirical_information(points, part))

    def hessian(self, point: Array, steps: Array, sample: Sample, penalty: Penalty) -> Array:
        if sample is not self._whole:
            return self._own.hessian(point, steps, sample, penalty)
        plain = self._sum(lambda own, part: own.hessian(point, steps, part, PLAIN))
        return plain + self._own.hessian(point, steps, self._without_rows(), penalty)

    def label_loglik(self, point: Array, sample: Sample) -> float:
        if self._own.model.components == 1:
            return 0.0
        return float(self._sum(lambda own, part: own.label_loglik(point, part)))
