"""What a model says of each row of a table, as the commands print and write it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skewkit.core.errors import require_choice
from skewkit.core.observations import observe
from skewkit.core.results import Block, Heading, Result, Table
from skewkit.core.text import counted
from skewkit.distributions.base import Multivariate
from skewkit.fitting.answers.predictions import summarised

_SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Result):
    """A model's answers for new rows. Its JSON is the model's, and more.

    Attributes:
        table: The inputs and the answers, for each row that has every input.
        beside: All of the user's rows and columns, with the answers after them.
        level, limit: Those of the intervals and of the exceedance, if there are any.
        complete: Whether the JSON holds the rows.
    """

    model: Any
    table: pd.DataFrame
    beside: pd.DataFrame
    notes: tuple[str, ...]
    level: float | None = None
    limit: float | None = None
    complete: bool = True

    def to_dict(self) -> dict[str, Any]:
        own = self.model.to_dict() if isinstance(self.model, Result) else {}
        own |= {"level": self.level, "notes": list(self.notes)}
        if self.complete:
            rows = _printable(self.beside).replace({np.inf: "inf", -np.inf: "-inf"})
            own["predictions"] = rows.astype(object).where(rows.notna(), None).to_dict("records")
        return own

    def blocks(self) -> list[Block]:
        table, count = _printable(self.table[:_SHOWN]), len(self.table)
        for name in getattr(self.model, "coordinates", ()):  # Neighbours differ in late digits.
            if name in table and table[name].dtype.kind == "f":
                table[name] = table[name].map("{:.8g}".format)
        title = f"The first {_SHOWN} of " * (count > _SHOWN) + counted(count, "prediction")
        return [
            *(self.model.blocks() if isinstance(self.model, Result) else ()),
            Heading(title + (f", with {100 * self.level:g}% intervals" if self.level else "")),
            Table(tuple(table.columns), tuple(table.itertuples(index=False, name=None))),
        ]


def of_process(
    process: Any, new: Any, level: float, limit: float | None, noise: bool
) -> Prediction:
    inputs = pd.DataFrame(process.field.data.inputs.select(new)).dropna()
    answers = summarised(process.predict(inputs, noise=noise), level, limit, mode=True)
    return _joined(process, new, inputs, answers, level, limit)


def of_regression(
    fit: Any, new: Any, level: float, limit: float | None, weights: str | None
) -> Prediction:
    weights = weights or (fit.design.weights if fit.design.weights in new else None)
    inputs = _complete(new, [*fit.design.inputs, *([weights] if weights else [])])
    law = fit.predict(inputs if inputs.shape[1] else new, weights)
    if isinstance(law, Multivariate):
        answers = {
            f"{name}[{outcome}]": values
            for index, outcome in enumerate(fit.design.outcomes)
            for name, values in summarised(law.marginal(index), level, limit).items()
        }
    else:
        answers = summarised(law, level, limit)
    return _joined(fit, new, inputs, answers, level, limit)


def of_fit(fit: Any, new: Any) -> Prediction:
    """Labels and outlier scores."""
    scores = fit.annotate(new).iloc[:, new.shape[1] :].dropna(how="all")
    inputs = new[list(fit.columns)] if set(fit.columns) <= set(new) else new
    answers = {name.removeprefix("fit_"): column for name, column in scores.items()}
    return _joined(fit, new, inputs.loc[scores.index], answers)


def of_law(law: Any, new: Any, columns: list[str]) -> Prediction:
    """The density of each row and, for one column, its tails."""
    inputs = _complete(new, columns)
    rows = observe(inputs)
    rows.require_exact("a distribution's density")
    methods = ("pdf",) if isinstance(law, Multivariate) else ("pdf", "cdf", "sf")
    values = rows.values if isinstance(law, Multivariate) else rows.values[:, 0]
    return _joined(law, new, inputs, {name: getattr(law, name)(values) for name in methods})


def _complete(new: Any, names: list[str]) -> Any:
    return new[[require_choice("column", name, new) for name in dict.fromkeys(names)]].dropna()


def _joined(model: Any, new: Any, inputs: Any, answers: dict[str, Any], *asked: Any) -> Prediction:
    """A column of the user's that has an answer's name gains a prefix."""
    added, renamed = pd.DataFrame(answers, index=inputs.index), {}
    for name in answers:
        renamed[name] = f"input_{name}"
        while renamed[name] in new:
            renamed[name] = f"input_{renamed[name]}"
    table, beside = (frame.rename(columns=renamed).join(added) for frame in (inputs, new))
    lost = len(new) - len(inputs)
    notes = [f"No prediction for {counted(lost, 'new row')} with a missing value."] * (lost > 0)
    return Prediction(model, table, beside, (*getattr(model, "notes", ()), *notes), *asked)


def _printable(frame: Any) -> Any:
    """Dates and intervals as text."""
    return frame.assign(
        **{
            name: column.astype(str).where(column.notna())
            for name, column in frame.items()
            if column.dtype.kind in "MmO"
        }
    )
