"""A column of categories as codes."""

from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.core.text import listed


class Factor(NamedTuple):
    """Each row's place among `levels`, or -1 where it is missing.

    Errors here are clauses, which the caller puts in a sentence that names the column.
    """

    codes: Array
    levels: tuple[str, ...]
    contrasts: Any = None

    def at(self, rows: Any) -> "Factor":
        """These rows, with only the levels that they have."""
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.levels)) > 0
        levels = tuple(level for level, kept in zip(self.levels, used, strict=True) if kept)
        return Factor((np.cumsum(used) - 1)[codes], levels, self.contrasts)

    def with_levels(self, levels: tuple[str, ...]) -> "Factor":
        """The same rows, coded by other levels, which must include all of their own.

        Truth values match however they are spelled: a file has text where a frame has 0 and 1.
        """
        places = {level: place for place, level in enumerate(levels)}
        if len(levels) == 2 and set(truths := [*map(truth, levels)]) == {0, 1}:
            places = {own: truths.index(truth(own)) for own in self.levels if truth(own) in truths}
        if unseen := [level for level in self.levels if level not in places]:
            shown = [*map(repr, levels[:10]), *["others"] * (len(levels) > 10)] or ["none"]
            raise DataError(f"the level {unseen[0]!r} is not among {listed(shown)}")
        codes = np.array([places[level] for level in self.levels], int)[self.codes]
        return Factor(codes, levels, self.contrasts)


def truth(level: str) -> int | None:
    """0 or 1 for a level that spells a truth value."""
    return {"0": 0, "false": 0, "1": 1, "true": 1}.get(level.lower())


def level_name(value: Any) -> str:
    """A level as text, which is the same for 4, 4.0 and "4"."""
    whole = isinstance(value, Real | np.bool_) and float(value).is_integer()
    return str(int(value) if whole else value)


def as_factor(column: Any) -> Factor:
    """Levels keep the order of a categorical column, and are otherwise sorted."""
    import pandas as pd

    if isinstance(column, Factor):
        return column
    if np.ndim(column) != 1:
        raise DataError("a factor needs one value in each row")
    kind = getattr(column, "dtype", None)
    cells = (
        column
        if isinstance(column, pd.Series | pd.Categorical | np.ndarray)
        else np.asarray(column, object)
    )
    try:
        codes, found = pd.factorize(cells, sort=True)
    except TypeError:  # Lists, say.
        raise DataError("a factor needs one value in each row") from None
    names = [level_name(level) for level in found]
    if type(kind).__name__ == "Enum":  # polars
        order = [name for name in kind.categories if name in names]  # type: ignore[union-attr]
    else:
        order = list(dict.fromkeys(names))
    places = {name: place for place, name in enumerate(order)}
    return Factor(np.array([*(places[name] for name in names), -1])[codes], tuple(order))
