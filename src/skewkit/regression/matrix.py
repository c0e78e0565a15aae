"""From the values of a formula's factors to its matrix, coded by formulaic."""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from formulaic import SimpleFormula
from formulaic.materializers import PandasMaterializer
from formulaic.parser.types import Factor as Lookup
from formulaic.parser.types import Term
from formulaic.transforms import C

from skewkit.core.arrays import Array
from skewkit.core.categories import Factor
from skewkit.core.errors import DataError
from skewkit.core.text import counted
from skewkit.regression.formula import MAX_TERMS

MAX_CELLS = 1_000_000_000
_MARK = "\0"  # Keeps a column called 1 apart from the intercept.
_PIECE = 2_000_000  # Cells coded at a time, since formulaic copies them more than once.


def model_matrix(
    terms: Sequence[tuple[str, ...]], values: Mapping[str, Any], count: int
) -> tuple[Array, tuple[str, ...]]:
    """The matrix, stored column by column, and its columns' names."""
    width = _checked_width(terms, values, count)
    if all(type(value) is np.ndarray and value.ndim == 1 for value in values.values()):
        matrix = np.empty((count, width), order="F")  # With nothing to code, formulaic only costs.
        with np.errstate(all="ignore"):
            for column, term in zip(matrix.T, terms, strict=True):
                column[:] = reduce(np.multiply, [values[label] for label in term] or [1.0])
        return matrix, tuple(":".join(term) or "Intercept" for term in terms)
    formula = SimpleFormula(
        [
            Term([Lookup(_MARK + label, eval_method="lookup") for label in term])
            if term
            else Term([Lookup("1", eval_method="literal")])
            for term in terms
        ],
        _ordering="none",
    )
    step = max(1000, _PIECE // width)
    for first in range(0, count, step):
        rows = slice(first, min(count, first + step))
        context = {_MARK + label: _part(value, rows) for label, value in values.items()}
        coder = PandasMaterializer(pd.DataFrame(index=range(rows.stop - first)), context)
        try:
            with np.errstate(all="ignore"):
                frame: Any = coder.get_model_matrix(formula, na_action="ignore")
        except ValueError as error:
            raise DataError(f"A factor cannot be coded: {str(error).rstrip('.')}.") from None
        if not first:
            matrix = np.empty((count, frame.shape[1]), order="F")
        matrix[rows] = frame.to_numpy(float)
    return matrix, tuple(name.replace(_MARK, "") for name in frame.model_spec.column_names)


def _part(value: Any, rows: slice) -> Any:
    if isinstance(value, Factor):
        coded = pd.Categorical.from_codes(value.codes[rows], pd.Index(value.levels, dtype=object))
        return C(coded, value.contrasts)
    if type(value) is np.ndarray:
        return value[rows]
    metadata = value.__formulaic_metadata__
    part = {k: v[rows] for k, v in value.items()} if isinstance(value, dict) else value[rows]
    return type(value)(part, metadata=metadata)


def _checked_width(terms: Sequence[tuple[str, ...]], values: Mapping[str, Any], count: int) -> int:
    """The least width of the matrix. One that is too wide is refused before it is built."""

    def columns(value: Any) -> int:
        if isinstance(value, Factor):
            return max(1, len(value.levels) - 1)
        return len(value) if isinstance(value, dict) else math.prod(np.shape(value)[1:])

    widths = [math.prod(columns(values[label]) for label in term) for term in terms]
    if (width := sum(widths)) > MAX_TERMS or width * count > MAX_CELLS:
        widest = ":".join(terms[widths.index(max(widths))]) or "Intercept"
        raise DataError(
            f"The formula needs {counted(width, 'column')} ({max(widths):,} for {widest!r}) on "
            f"{counted(count, 'row')}; the limits are {MAX_TERMS:,} columns and {MAX_CELLS:,} "
            "cells, so use fewer terms or levels."
        )
    return width
