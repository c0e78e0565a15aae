"""A Dask array or frame as observations that are read one partition at a time."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.core.observations import Observations, observe
from skewkit.core.text import as_clause, counted
from skewkit.fitting.samples.sample import in_order
from skewkit.fitting.samples.summaries import binned, thinned

_SUMMARY_ROWS = 65_536
_SUMMARY_VALUES = 2**19
_WEIGHTS = "skewkit weights"


def is_partitioned(data: Any) -> bool:
    return hasattr(data, "to_delayed")


class Survey(NamedTuple):
    """What one reading of the data finds."""

    rows: int  # Dropped ones included.
    kept: int
    #: Weighted rows that stand for all, and rows drawn at random. None if any value is censored.
    summary: Observations | None
    drawn: Observations | None
    #: Whether the summary is every distinct row with its count.
    complete: bool = False


class Partitions:
    """The data is never held: each `map` reads it again, unless the user has persisted it."""

    def __init__(self, data: Any, weights: Any) -> None:
        parts_of = _array_parts if hasattr(data, "rechunk") else _frame_parts
        try:
            self._parts = parts_of(data, weights)
        except (ValueError, AttributeError):
            raise DataError(
                "Dask cannot pair up the partitions; give a table, with any weights split as it is."
            ) from None

    def map(self, work: Callable[[Observations], Any]) -> list[Any]:
        """`work` of each partition's observations, in their order, wherever Dask runs it."""
        import dask

        shipped = dask.delayed(_Opaque(work), name=None, pure=False, traverse=False)
        run = dask.delayed(_run, pure=False)
        jobs = [run(shipped, index, *own) for index, own in enumerate(self._parts)]
        outcomes = list(dask.compute(*jobs))
        for outcome in outcomes:
            if isinstance(outcome, DataError):
                raise outcome
        return outcomes

    def survey(self) -> Survey:
        count = len(self._parts)
        found = self.map(lambda part: _surveyed(part, count))
        rows, kept = sum(part.rows for part in found), sum(part.kept for part in found)
        if not kept or not all(part.summary for part in found):
            return Survey(rows, kept, None, None)
        # Every row has the same chance of being among those drawn.
        rate = min(len(part.drawn.values) / part.kept for part in found if part.kept)
        drawn = _joined([_some(part.drawn, round(rate * part.kept)) for part in found])
        summary = _joined([part.summary for part in found])
        summary = _condensed(summary, min(_SUMMARY_ROWS, _SUMMARY_VALUES // summary.dim))
        note = (
            f"Dropped {counted(rows - kept, 'row')} of {rows:,} with a missing value or no weight."
        )
        noted = replace(summary, notes=(note,) if kept < rows else (), summarised=True)
        return Survey(rows, kept, noted, drawn, complete=not summary.summarised)


class _Opaque:
    """Keeps Dask from looking for collections and task keys within the work."""

    def __init__(self, work: Callable[[Observations], Any]) -> None:
        self.work = work


def _array_parts(data: Any, weights: Any) -> list[tuple[Any, Any]]:
    if data.ndim == 2 and data.numblocks[1] > 1:
        data = data.rechunk({1: -1})
    blocks = data.to_delayed().ravel()
    if weights is None:
        return [(block, None) for block in blocks]
    if not np.isnan(data.shape[0] + weights.shape[0]):
        weights = weights.rechunk(data.chunks[:1])
    return list(zip(blocks, weights.to_delayed().ravel(), strict=True))


def _frame_parts(data: Any, weights: Any) -> list[tuple[Any, Any]]:
    """The weights travel in the frame, since Dask may regroup the partitions of each apart."""
    if weights is None:
        return [(part, None) for part in data.to_delayed()]
    frame = data if data.ndim == 2 else data.to_frame("x" if data.name is None else data.name)
    parts = frame.assign(**{_WEIGHTS: weights}).to_delayed()
    return [(part.drop(columns=_WEIGHTS), part[_WEIGHTS]) for part in parts]


def _run(job: _Opaque, index: int, data: Any, weights: Any) -> Any:
    """A DataError is returned, since a worker would log one that it raised as a crash."""
    try:
        with np.errstate(all="ignore"):
            return job.work(observe(data, weights, partial=True))
    except DataError as error:
        return DataError(f"In partition {index}, {as_clause(error)}")


def _surveyed(part: Observations, partitions: int) -> Survey:
    kept = len(part.values)
    rows = kept + (0 if part.dropped is None else len(part.dropped))
    if part.upper is not None:
        return Survey(rows, kept, None, None)
    # Bins have a bias, which merging them does not lessen. The error of thinning averages out.
    share = max(4096 if part.dim == 1 else 64, 2 * _SUMMARY_VALUES // (part.dim * partitions))
    most = min(kept, 1 + 4 * _SUMMARY_ROWS // partitions)
    chosen = np.random.default_rng(kept).choice(kept, most, replace=False)
    return Survey(rows, kept, _condensed(part, share), _some(part, chosen))


def _some(part: Observations, rows: Array | int) -> Observations:
    """Some of the rows: those at the positions `rows`, or the first so many."""
    chosen = slice(rows) if isinstance(rows, int) else rows
    weights = None if part.weights is None else part.weights[chosen]
    return Observations(part.values[chosen], part.names, weights=weights)


def _joined(parts: list[Observations]) -> Observations:
    values, weights = np.asfortranarray(np.concatenate([part.values for part in parts])), None
    if any(part.weights is not None for part in parts):
        each = [np.ones(len(own.values)) if own.weights is None else own.weights for own in parts]
        weights = np.concatenate(each)
    summarised = any(part.summarised for part in parts)
    return Observations(values, parts[0].names, weights=weights, summarised=summarised)


def _condensed(part: Observations, rows: int) -> Observations:
    """About so many weighted rows that stand for these, in the data's own units.

    They are not `summarised` if nothing was lost, as when one column has few distinct values.
    """
    if len(part.values) <= rows:
        return replace(part, dropped=None)
    centre, spread = np.zeros((part.dim, 1)), np.ones((part.dim, 1))
    if part.dim > 1:
        some = part.values[:: 1 + len(part.values) // 1000].T
        centre = np.median(some, axis=1, keepdims=True)
        spread = abs(some - centre).mean(axis=1, keepdims=True)
        spread[spread == 0] = 1.0
    values, weights = in_order((part.values.T - centre) / spread, part.weights)
    if lossy := values.shape[1] > rows:
        values, weights = (binned if part.dim == 1 else thinned)(values, weights, rows)
    return Observations(
        (centre + spread * values).T,
        part.names,
        weights=weights if len(weights) else None,
        summarised=part.summarised or lossy or part.dim > 1,
    )
