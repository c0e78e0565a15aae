"""Values that are known only to lie between two bounds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from skewkit.core.arrays import Array, frozen
from skewkit.core.columns import read_numbers, require_same_order
from skewkit.core.errors import DataError
from skewkit.core.plain import Plain
from skewkit.core.text import counted

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, init=False)
class Censored(Plain):
    """One column of values, each known only to lie between two bounds.

    Equal bounds are an exact value, and an open side is infinite: "<0.4" is `(-inf, 0.4)`.
    A row with both bounds NaN is missing, and so is one that is open on both sides.

    Args:
        lower: One bound for each row, or one number for all.
        upper: Likewise.
        name: What to call the column. By default, the name that the bounds have as series.
    """

    lower: Array
    upper: Array
    name: str

    def __init__(self, lower: Any, upper: Any, name: str | None = None) -> None:
        require_same_order(lower, upper, "upper")
        low, high = _read_bound(lower, "lower"), _read_bound(upper, "upper")
        if len(low) != len(high) and not (np.isscalar(lower) or np.isscalar(upper)):
            raise DataError(f"lower has {counted(len(low), 'row')} but upper has {len(high):,}.")
        low, high = np.broadcast_arrays(low, high)
        if (crossed := low > high).any():
            row = crossed.argmax()
            raise DataError(
                f"In row {row + 1}, lower ({low[row]:.10g}) is above upper ({high[row]:.10g})."
            )
        if (halved := np.isnan(low) != np.isnan(high)).any():
            raise DataError(
                f"Row {halved.argmax() + 1} has one bound missing; an open side is -inf or inf."
            )
        low, high = np.where((low == -np.inf) & (high == np.inf), np.nan, [low, high])
        if name is None:
            names = {getattr(side, "name", None) for side in (lower, upper)} - {None, ""}
            name = names.pop() if len(names) == 1 else "x"
        vars(self).update(lower=frozen(low), upper=frozen(high), name=str(name))

    def __len__(self) -> int:
        return len(self.lower)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.to_series())

    def __getitem__(self, rows: Any) -> "Censored":
        return Censored(self.lower[rows], self.upper[rows], self.name)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        """Pandas intervals, which keep both bounds in a frame and which no one takes as numbers."""
        if dtype is not None and np.dtype(dtype) != object:
            raise DataError(f"Column {self.name!r} has censored values, which are not numbers.")
        return self.to_series().to_numpy()

    def to_series(self) -> "pd.Series":
        """The same values as a pandas interval column."""
        import pandas as pd

        intervals = pd.arrays.IntervalArray.from_arrays(self.lower, self.upper, closed="both")
        return pd.Series(intervals, name=self.name)

    def __repr__(self) -> str:
        first = ", ".join(map(interval_text, self.lower[:6], self.upper[:6]))
        return (
            f"Censored([{first}{', ...' * (len(self) > 6)}], "
            f"{np.count_nonzero(self.lower < self.upper):,} of {len(self):,} censored)"
        )


def interval_text(lower: float, upper: float) -> str:
    """A value as a laboratory would write it: 3, <0.4, >90 or 1 to 2."""
    if not lower < upper:
        return f"{lower:.6g}"
    if lower == -np.inf:
        return f"<{upper:.6g}"
    return f">{lower:.6g}" if upper == np.inf else f"{lower:.6g} to {upper:.6g}"


def _read_bound(side: Any, label: str) -> Array:
    values, upper = read_numbers([side] if np.isscalar(side) else side, label)
    if upper is not None:
        raise DataError(f"{label} must hold numbers, not intervals.")
    return values
