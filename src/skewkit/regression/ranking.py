"""Fitted regressions of one outcome, ranked: what `compare` makes of a list of them."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from skewkit.core.errors import DataError, require_choice
from skewkit.core.results import Block, Result, Table
from skewkit.core.text import listed
from skewkit.fitting.criteria import CLOSE, CRITERIA, RANKED
from skewkit.regression.result import Regression

if TYPE_CHECKING:
    import pandas as pd


def rank(models: Sequence[Any], criterion: str | None) -> "Ranking":
    """Rank by `criterion`, which defaults to "bic", or to "loo" for Bayesian regressions."""
    for place, model in enumerate(models, 1):
        if not isinstance(model, Regression):
            raise DataError(
                f"Item {place} is a {type(model).__name__}, which cannot be ranked among "
                "regressions; a single law is the regression 'y ~ 1'."
            )
    kinds = {model.method for model in models}
    if len(kinds) > 1:
        raise DataError(
            "Bayesian and maximum-likelihood regressions have no score in common; "
            "fit them all with method='ml', or all with method='bayes'."
        )
    choices = ("loo",) if "bayes" in kinds else ("bic", *CRITERIA)
    criterion = choices[0] if criterion is None else str(criterion).lower()
    require_choice("criterion for these regressions called", criterion, choices)
    for model in models[1:]:
        _require_same_data(models[0], model)
    if not any(map(_is_ranked, models)):
        raise DataError(f"No regression can be ranked: {models[0].notes[-1]}")
    shared = (note for note in models[0].notes if all(note in m.notes for m in models))
    return Ranking(criterion, tuple(models), tuple(shared))


def _is_ranked(model: Any) -> bool:
    return model.method == "bayes" or model.status in RANKED


def _require_same_data(first: Any, other: Any) -> None:
    one, two = first.observed, other.observed
    pair = f"{first.formula!r} and {other.formula!r}"
    if sorted(one.names) != sorted(two.names):
        raise DataError(
            f"{pair} describe different outcomes, {listed(one.names)} and {listed(two.names)}, "
            "so their likelihoods do not compare."
        )
    columns = [two.names.index(name) for name in one.names]
    sides = [(rows.values, rows.ceilings) for rows in (one, two)]
    if not all(np.array_equal(a, b[:, columns]) for a, b in zip(*sides, strict=True)):
        raise DataError(
            f"{pair} were fitted to different rows ({len(one.values):,} and {len(two.values):,}); "
            "drop the rows with a missing value first, and fit each to the same table."
        )


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Result):
    """The result of `compare` for a list of regressions."""

    criterion: str
    candidates: tuple[Any, ...]
    notes: tuple[str, ...]

    reported: ClassVar = ("criterion", "verdict", "table", "best", "fits", "notes")

    def __post_init__(self) -> None:
        require_choice("criterion", self.criterion, ("loo", *CRITERIA))
        if not any(map(_is_ranked, self.candidates)):
            raise DataError("A ranking needs a regression that can be ranked.")

    @property
    def fits(self) -> dict[str, Any]:
        """Each regression under its label in `table`, the best first."""
        seen, labelled = Counter[str](), {}
        for model in self.candidates:
            seen[label := f"{model.formula}, {model.family}"] += 1
            labelled[label if seen[label] == 1 else f"{label} ({seen[label]})"] = model
        return dict(sorted(labelled.items(), key=lambda pair: self._loss(pair[1])))

    @property
    def best(self) -> Any:
        return min(self.candidates, key=self._loss)

    @property
    def table(self) -> "pd.DataFrame":
        """One row for each regression, the best first and those that are not ranked last.

        `difference` is how far each lies behind the best, `evidence_ratio` the odds of the best
        against it, and `weight` its share of the evidence. `loo` is the sum of the log CPO, so
        higher is better, and `stderr` is that of its difference.
        """
        rows = self._rows()
        return Table(tuple(rows[0]), tuple(tuple(row.values()) for row in rows)).frame()

    def _loss(self, model: Any) -> float:
        """On the scale of minus a log-likelihood."""
        if self.criterion == "loo":
            return -float(np.sum(model.log_cpo))
        return getattr(model, self.criterion) / 2 if _is_ranked(model) else math.inf

    def _rows(self) -> list[dict[str, Any]]:
        fits, best, rows = self.fits, self.best, []
        behind = np.array([self._loss(model) - self._loss(best) for model in fits.values()])
        with np.errstate(over="ignore"):
            ratios = np.exp(behind)
        for (label, model), gap, ratio in zip(fits.items(), behind, ratios, strict=True):
            if self.criterion == "loo":
                gaps = best.log_cpo - model.log_cpo
                stderr = math.sqrt(len(gaps) * gaps.var(ddof=1))
                scores = {"loo": -self._loss(model), "difference": gap, "stderr": stderr}
            else:
                scores = {name: getattr(model, name) for name in ("loglik", *CRITERIA)}
                scores["difference"] = 2 * gap
            scores |= {"evidence_ratio": ratio, "weight": 1 / ratio / np.sum(1 / ratios)}
            row = {"model": label, "formula": model.formula, "family": model.family}
            row |= {} if self.criterion == "loo" else {"n_params": model.n_params}
            row |= {k: float(v) if _is_ranked(model) else math.nan for k, v in scores.items()}
            rows.append(row | ({} if self.criterion == "loo" else {"status": model.status}))
        return rows

    @property
    def verdict(self) -> str:
        """Which regression won, and how clearly, in plain words."""
        best, *rest = (row for row in self._rows() if not math.isnan(row["weight"]))
        name = "leave-one-out score" if self.criterion == "loo" else self.criterion.upper()
        text = f"The best regression by {name} is {best['formula']} with {best['family']} errors"
        if not rest:
            return f"{text}, the only one ranked."
        # A log score's gap counts in standard errors, and 1 of it matches 2 in a criterion.
        close = [r for r in rest if r["difference"] < CLOSE * max(r.get("stderr", 1), 0.5)]
        if close:
            rivals = listed(repr(row["model"]) for row in close)
            return f"{text}. The data cannot tell it from {rivals}."
        return f"{text}. The next, {rest[0]['model']!r}, is {rest[0]['difference']:.1f} behind."

    def blocks(self) -> list[Block]:
        rows = self._rows()
        wanted = ("model", "n_params", "loglik", self.criterion, "difference", "stderr", "weight")
        header = tuple(name for name in (*wanted, "status") if name in rows[0])

        def cell(name: str, value: Any) -> Any:
            shown = isinstance(value, float) and not math.isnan(value)
            return f"{value:.{3 if name == 'weight' else 2}f}" if shown else value

        cells = tuple(tuple(cell(name, row[name]) for name in header) for row in rows)
        return [self.verdict, Table(header, cells)]
