"""What a formula makes of a table: `Rows` to fit, and the `Design` that treats new rows alike."""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.categories import Factor, as_factor, truth
from skewkit.core.censored import Censored
from skewkit.core.columns import read_numbers, require_same_order, split_columns
from skewkit.core.errors import DataError, require_choice
from skewkit.core.observations import Observations, observe
from skewkit.core.plain import Plain
from skewkit.core.text import counted, number
from skewkit.regression.expressions import Evaluator
from skewkit.regression.formula import Formula
from skewkit.regression.matrix import model_matrix
from skewkit.regression.responses import floored, unwrap, warped
from skewkit.regression.rows import NewRows, Rows
from skewkit.regression.variables import holds_dates, mostly_numerals, read_variable

_parsed = lru_cache(maxsize=32)(Formula)


@dataclass(frozen=True, eq=False)
class Design(Plain):
    """A formula with what it learned from the fitted rows.

    Attributes:
        available: The names of the table's columns, against which the formula was read.
        terms: The names of the matrix's columns. Any "Intercept" is the first.
        levels: Those of each factor.
        learned: The state of each transform such as `center(x)`.
        dates: The input columns that held dates.
        weights: The column of precision weights, if they were given by name.
    """

    formula: str
    available: tuple[str, ...]
    terms: tuple[str, ...]
    levels: Mapping[str, tuple[str, ...]]
    learned: Mapping[str, Mapping[str, Any]]
    dates: tuple[str, ...] = ()
    weights: str | None = None

    def __post_init__(self) -> None:
        _ = self._parts  # A formula that is not allowed is refused as soon as it is loaded.

    @property
    def _parts(self) -> Formula:
        return _parsed(self.formula, self.available)

    @property
    def responses(self) -> tuple[str, ...]:
        """The responses as written, such as "log(y)"."""
        return tuple(map(self._parts.label, self._parts.responses))

    @property
    def outcomes(self) -> tuple[str, ...]:
        """What the responses measure, such as "y": the scale of likelihoods and predictions."""
        return tuple(self._parts.label(unwrap(node)[0]) for node in self._parts.responses)

    @property
    def warps(self) -> tuple[Any, ...]:
        """What takes each outcome to its response, or None."""
        return tuple(unwrap(node)[1] for node in self._parts.responses)

    @property
    def inputs(self) -> tuple[str, ...]:
        """The columns that new rows must have."""
        return tuple(self._parts.reads(self._parts.predictors).values())

    def new_rows(self, data: Any, precision_weights: Any = None) -> NewRows:
        """The matrix for every row of `data`, so a missing value is an error.

        A single value in place of a column stands for every row.
        """
        parts, (table, _) = self._parts, split_columns(data)
        needed = {
            name: require_choice("column", column, table)
            for name, column in parts.reads(parts.predictors).items()
        }
        longest = max((len(table[c]) for c in needed.values() if _is_column(table[c])), default=1)
        table |= {c: [table[c]] * longest for c in needed.values() if not _is_column(table[c])}
        count = _row_count({column: table[column] for column in needed.values() or table})
        for name in needed.values():
            if (dated := name in self.dates) != holds_dates(table[name]):
                raise DataError(
                    f"Column {name!r} {'held' if dated else 'did not hold'} dates when it was "
                    "fitted; give the new rows likewise."
                )
        columns = {name: read_variable(table[column], column) for name, column in needed.items()}
        for name, column in columns.items():
            if (missing := np.isnan(_as_floats(column))).any():
                row = missing.argmax() + 1
                raise DataError(f"Column {needed[name]!r} is missing in row {row}.")
            columns[name] = column.at(slice(None)) if isinstance(column, Factor) else column
        if precision_weights is None and self.weights in table:
            precision_weights = self.weights
        precision = _weights(precision_weights, data, table)
        if precision is not None:
            precision = _positive(precision, count)
        evaluate = Evaluator(columns, parts.label, self.learned, learning=False)
        values = {
            label: _as_fitted(evaluate(node), label, self.levels.get(label))
            for label, node in parts.factors.items()
        }
        rows, terms = _built(parts, evaluate, values, np.arange(count), precision)
        if terms != self.terms:
            raise DataError("The model's terms do not match its formula.")
        return rows


def read_formula(formula: str, data: Any, precision_weights: Any = None) -> tuple[Design, Rows]:
    """Drop the rows with a missing value or no weight, and only then evaluate the formula.

    `precision_weights` is a number for each row, or the name of a column.
    """
    if not isinstance(formula, str):
        raise DataError(
            f"The formula must be text such as 'y ~ x', not a {type(formula).__name__}."
        )
    table, _ = split_columns(data)
    weights = _weights(precision_weights, data, table)
    available = tuple(table)
    if isinstance(precision_weights, str):  # A dot in the formula does not stand for the weights.
        named = re.search(rf"(?<![\w.]){re.escape(precision_weights)}(?![\w.])", formula)
        available = tuple(name for name in table if named or name != precision_weights)
    parts = _parsed(formula, available)
    _row_count({column: table[column] for column in parts.columns.values()})  # Checks the lengths.
    outcomes = [unwrap(node)[0] for node in parts.responses]
    # Only an outcome that is a column as it stands may be censored.
    bare = {node.id for node in outcomes if isinstance(node, ast.Name)}
    computed = [node for node in outcomes if not isinstance(node, ast.Name)]
    columns = {
        name: read_variable(table[column], column)
        for name, column in parts.reads([*computed, *parts.predictors]).items()
    }
    screened = {
        column: table[column] if name in bare else _as_floats(columns[name])
        for name, column in parts.columns.items()
        if name in parts.reads(outcomes) or not np.isfinite(_as_floats(columns[name])).all()
    }
    complete = observe(screened, weights)
    kept = complete.positions
    at = slice(None) if complete.dropped is None else kept
    columns = {k: v.at(at) if isinstance(v, Factor) else v[at] for k, v in columns.items()}

    learned: dict[str, Any] = {}
    evaluate = Evaluator(columns, parts.label, learned, learning=True)
    observed = _observed(parts, outcomes, complete, evaluate, kept)
    values = {label: evaluate(node) for label, node in parts.factors.items()}
    levels = {label: v.levels for label, v in values.items() if isinstance(v, Factor)}
    for label, own in levels.items():
        _require_factor(label, values[label], isinstance(parts.factors[label], ast.Name))
        if len(own) >= len(kept):
            raise DataError(f"Term {label!r} has as many levels as there are rows, {len(kept):,}.")
    rows, terms = _built(parts, evaluate, values, kept, complete.weights)
    dates = tuple(c for c in parts.reads(parts.predictors).values() if holds_dates(table[c]))
    by_name = precision_weights if isinstance(precision_weights, str) else None
    design = Design(formula, available, terms, levels, learned, dates, by_name)
    if floored(design.warps, observed) != design.warps:
        note = "No value is negative, so predictions stop at 0."
        observed = replace(observed, notes=(*observed.notes, note))
    response = warped(observed, design.warps, design.responses, kept)
    return design, Rows(rows.matrix, rows.offset, rows.precision, observed, *response)


def _observed(
    parts: Formula, outcomes: list[ast.expr], complete: Observations, evaluate: Any, kept: Array
) -> Observations:
    """The outcomes of the complete rows."""
    bounds, names, notes = [], tuple(map(parts.label, outcomes)), list(complete.notes)
    for node, label in zip(outcomes, names, strict=True):
        if names.count(label) > 1:
            raise DataError(f"The formula has the response {label!r} twice.")
        if label in parts.factors:
            raise DataError(f"{label!r} is both a response and a term; leave the term out.")
        if isinstance(node, ast.Name):
            place = complete.names.index(parts.columns[node.id])
            bounds.append((complete.values[:, place], complete.ceilings[:, place]))
        else:
            bounds.append((_one_column(evaluate(node), label, kept),) * 2)
            notes.append(f"The likelihood and predictions are on the scale of {label}.")
    lower, upper = (np.array(side).T for side in zip(*bounds, strict=True))
    censored = None if complete.upper is None else upper
    return Observations(lower, names, censored, None, complete.dropped, tuple(notes))


def _built(
    parts: Formula, evaluate: Any, values: dict[str, Any], kept: Array, precision: Array | None
) -> tuple[NewRows, tuple[str, ...]]:
    """`kept` holds each row's position in the user's table."""
    for label, value in values.items():
        sample = next(iter(value.values())) if isinstance(value, dict) else value
        if not isinstance(value, Factor) and np.shape(sample)[:1] != kept.shape:
            raise DataError(f"Term {label!r} does not give a value for each row.")
    matrix, terms = model_matrix(parts.terms, values, len(kept))
    if "Intercept" in values:
        raise DataError("A column called 'Intercept' must be renamed, or written I(Intercept).")
    for term, column in zip(terms, matrix.T, strict=True):
        _one_column(column, term, kept)
    offsets = [_one_column(evaluate(node), parts.label(node), kept) for node in parts.offsets]
    return NewRows(matrix, np.sum(offsets, axis=0) if offsets else None, precision), terms


def _one_column(value: Any, label: str, kept: Array) -> Array:
    if not isinstance(value, np.ndarray) or value.shape != kept.shape:
        raise DataError(f"Term {label!r} must give one number for each row.")
    if not (finite := np.isfinite(value)).all():
        found = number(value[finite.argmin()]) or "not a number"
        raise DataError(f"Term {label!r} is {found} in row {kept[finite.argmin()] + 1}.")
    return value


def _require_factor(label: str, factor: Factor, implied: bool) -> None:
    if len(factor.levels) < 2:
        raise DataError(f"Term {label!r} has only one level, {factor.levels[0]!r}; leave it out.")
    if implied and mostly_numerals(factor):
        raise DataError(
            f"Column {label!r} holds numbers as text, from {factor.levels[0][:20]!r} to "
            f"{factor.levels[-1][:20]!r}; convert it, or write C({label}) if it is a factor."
        )


def _as_fitted(value: Any, label: str, levels: tuple[str, ...] | None) -> Any:
    """A factor's value in new rows, with the levels that it was fitted with."""
    if levels is None:
        if not isinstance(value, Factor):
            return value
        if None in map(truth, value.levels):
            raise DataError(f"Term {label!r} was fitted as numbers, but the new rows hold text.")
        return value.with_levels(("0", "1")).codes.astype(float)
    try:
        return as_factor(value).with_levels(levels)
    except DataError as error:
        raise DataError(f"In term {label!r}, {error}, with which it was fitted.") from None


def _as_floats(values: Array | Factor) -> Array:
    return np.where(values.codes < 0, np.nan, 0.0) if isinstance(values, Factor) else values


def _is_column(column: Any) -> bool:
    listlike = isinstance(column, Sequence) and not isinstance(column, str)
    return listlike or len(getattr(column, "shape", ())) == 1 or isinstance(column, Censored)


def _row_count(columns: Mapping[str, Any]) -> int:
    lengths = {}
    for name, column in columns.items():
        if not _is_column(column):
            raise DataError(f"Column {name!r} must hold one value in each row, as a list does.")
        lengths[len(column)] = name
    if len(lengths) > 1:
        (one, first), (other, second), *_ = lengths.items()
        raise DataError(f"Column {first!r} has {counted(one, 'row')} but {second!r} has {other:,}.")
    if not any(lengths):
        raise DataError("The data has no rows.")
    return next(iter(lengths))


def _weights(weights: Any, data: Any, table: Mapping[str, Any]) -> Any:
    if isinstance(weights, str):
        return table[require_choice("column", weights, table)]
    require_same_order(data, weights, "The weights column")
    return weights


def _positive(weights: Sequence[float], count: int) -> Array:
    """The precision weights of new rows: one for each, or one for all."""
    values = read_numbers(weights if _is_column(weights) else [weights], "The weights column")[0]
    if len(values) not in (1, count) or not ((values > 0) & (values < np.inf)).all():
        raise DataError(f"precision_weights must be positive, for each of {counted(count, 'row')}.")
    return np.broadcast_to(values, count).copy()
