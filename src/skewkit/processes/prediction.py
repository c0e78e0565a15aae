"""A map or a forecast as a table, beside the process that made it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.observations import observe
from skewkit.core.results import Block, Heading, Result, Table
from skewkit.core.text import counted
from skewkit.fitting.predictions import summarised
from skewkit.processes.process import Process

if TYPE_CHECKING:
    import pandas as pd

_SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Result):
    """What `skewkit krige` and `skewkit forecast` give. Its JSON is the process's, and more.

    Attributes:
        rows: The inputs of each new row, as numbers.
        columns: As `summarised` gives them.
        complete: Whether the JSON holds the table.
    """

    process: Process
    rows: Array
    columns: Mapping[str, Array]
    level: float
    limit: float | None
    complete: bool
    notes: tuple[str, ...]

    @property
    def table(self) -> "pd.DataFrame":
        """The inputs, then `median`, `mean`, `mode`, `sd`, `lower`, `upper` and `exceedance`."""
        return self.beside(self.process.field.data.inputs.frame(self.rows))

    def beside(self, frame: "pd.DataFrame") -> "pd.DataFrame":
        """The predictions after a frame's own columns. Any with their names gain a prefix."""
        clashes = {name: f"input_{name}" for name in self.columns}
        return frame.rename(columns=clashes).assign(**self.columns)

    def _records(self, count: int | None) -> "pd.DataFrame":
        table = self.table[:count]
        return table.astype({name: str for name in table if table[name].dtype.kind == "M"})

    def to_dict(self) -> dict[str, Any]:
        found = self.process.to_dict() | {"level": self.level, "notes": list(self.notes)}
        if self.complete:
            table = self._records(None).replace({np.inf: "inf", -np.inf: "-inf"})
            found["predictions"] = table.to_dict(orient="records")
        return found

    def blocks(self) -> list[Block]:
        table, count = self._records(_SHOWN), len(self.rows)
        part = f"The first {_SHOWN} of " * (count > _SHOWN)
        return [
            *self.process.blocks(),
            Heading(f"{part}{counted(count, 'prediction')}, with {100 * self.level:g}% intervals"),
            Table(tuple(table.columns), tuple(table.itertuples(index=False, name=None))),
        ]


def tabulate(
    process: Process, new: Any, level: float, limit: float | None, noise: bool, complete: bool
) -> tuple[Prediction, "pd.DataFrame"]:
    """The result, and all of `new` with the predictions: blank where an input is missing."""
    inputs = process.field.data.inputs
    rows = observe(inputs.encoded(inputs.select(new)))
    kept = new if rows.dropped is None else new.drop(new.index[rows.dropped])
    columns = summarised(process.predict(kept, noise=noise), level, limit, mode=True)
    lost = len(new) - len(kept)
    notes = [f"No prediction for {counted(lost, 'new row')} with a missing value."] * (lost > 0)
    result = Prediction(
        process, rows.values, columns, level, limit, complete, (*process.notes, *notes)
    )
    whole = result.beside(kept).reindex(new.index)
    whole[whole.columns[: new.shape[1]]] = new
    return result, whole
