"""A number that follows from a fit or a comparison, with its interval."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from skewkit.core.errors import DataError
from skewkit.core.results import Block, Heading, Result, Table
from skewkit.core.text import counted

if TYPE_CHECKING:
    import pandas as pd

NUMBERS = ("estimate", "stderr", "lower", "upper")
METHODS = {"profile": "profile likelihood", "delta": "the delta method", "bootstrap": "bootstrap"}
_SHOWN = 8  # Models, however light.


@dataclass(frozen=True, eq=False, repr=False)
class Estimate(Result):
    """The result of `exceedance`, `quantile` or `quantity` on a `Fit`.

    Attributes:
        quantities: A label for each number that was asked for.
        estimate, stderr, lower, upper: Floats, or arrays if a list was asked for.
        level: The confidence of the interval from `lower` to `upper`.
        method: "profile", "delta" or "bootstrap".
    """

    quantities: tuple[str, ...]
    estimate: Any
    stderr: Any
    lower: Any
    upper: Any
    level: float
    method: str
    notes: tuple[str, ...]

    reported: ClassVar[tuple[str, ...]] = ("quantities", *NUMBERS, "level", "method", "notes")

    def __post_init__(self) -> None:
        super().__post_init__()
        if any(np.size(getattr(self, name)) != len(self.quantities) for name in NUMBERS):
            raise DataError("An estimate needs one of each of its numbers for each quantity.")

    def numbers(self) -> list[list[float]]:
        """The estimate, standard error and limits of each quantity."""
        return np.column_stack([getattr(self, name) for name in NUMBERS]).tolist()

    def _table(self) -> Table:
        rows = zip(self.quantities, self.numbers(), strict=True)
        return Table(("quantity", *NUMBERS), tuple((label, *row) for label, row in rows))

    @property
    def table(self) -> "pd.DataFrame":
        """A row for each quantity."""
        return self._table().frame()

    def _source(self) -> str:
        return f"{100 * self.level:g}% limits by {METHODS[self.method]}"

    def blocks(self) -> list[Block]:
        return [self._table(), f"{self._source()}."]


@dataclass(frozen=True, eq=False, repr=False)
class AveragedEstimate(Estimate):
    """The result of the same calls on a `Comparison`: the average over its ranked models.

    Attributes:
        models: Each model's own `Estimate`, the best first.
        weights: Each model's share of the evidence.
    """

    models: Mapping[str, Estimate]
    weights: Mapping[str, float]

    reported: ClassVar = (*Estimate.reported, "weights", "models")

    def _by_model(self) -> list[Table]:
        """A table for each quantity: the average, then each model."""
        weights, answers = {"average": 1.0, **self.weights}, {"average": self, **self.models}
        return [
            Table(
                ("model", "weight", *NUMBERS, "method"),
                tuple(
                    (name, weights[name], *each.numbers()[k], each.method)
                    for name, each in answers.items()
                ),
            )
            for k in range(len(self.quantities))
        ]

    @property
    def table(self) -> "pd.DataFrame":
        """The average and each model's answer; indexed by quantity too, if a list was asked for."""
        import pandas as pd

        frames = [table.frame() for table in self._by_model()]
        if not np.ndim(self.estimate):
            return frames[0]
        return pd.concat(frames, keys=self.quantities, names=["quantity"])

    def blocks(self) -> list[Block]:
        shown = max(_SHOWN, sum(weight >= 0.01 for weight in self.weights.values()))
        blocks: list[Block] = []
        for label, table in zip(self.quantities, self._by_model(), strict=True):
            rows = tuple((row[0], f"{row[1]:.3f}", *row[2:]) for row in table.rows[: 1 + shown])
            blocks += [Heading(label), Table(table.header, rows)]
        rest = len(self.models) - shown
        more = f" The average takes in {counted(rest, 'lighter model')} too." if rest > 0 else ""
        limits = "the average's include the models' disagreement, by these weights and by AIC's"
        return [*blocks, f"{self._source()}; {limits}.{more}"]
