"""Models of the same data, ranked by an information criterion."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from skewkit.core.plain import Plain
from skewkit.core.results import Block, Result, Table
from skewkit.core.text import counted, listed
from skewkit.fitting.answers.estimate import AveragedEstimate
from skewkit.fitting.answers.questions import Questions
from skewkit.fitting.criteria import CLOSE, CRITERIA, RANKED
from skewkit.fitting.result import Fit, model_label, model_phrase

if TYPE_CHECKING:
    import pandas as pd

    from skewkit.fitting.answers.intervals import Question

_HEADER = (
    *("model", "family", "components", "n_params", "loglik", *CRITERIA),
    *("difference", "evidence_ratio", "weight", "status", "reason"),
)


@dataclass(frozen=True)
class Failure(Plain):
    """A candidate that could not be fitted at all."""

    family: str
    components: int
    reason: str


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result, Questions[AveragedEstimate]):
    """The result of `compare`. Its answers are averages over the ranked models, by weight."""

    criterion: str
    candidates: tuple[Fit, ...]
    failures: tuple[Failure, ...]
    notes: tuple[str, ...]

    reported: ClassVar = ("criterion", "verdict", "table", "best", "fits", "notes")

    @property
    def fits(self) -> dict[str, Fit]:
        """Each fit under its label in `table`, the best first."""
        ordered = sorted(
            self.candidates,
            key=lambda fit: (fit.status not in RANKED, getattr(fit, self.criterion)),
        )
        return {model_label(fit.family, fit.components): fit for fit in ordered}

    @property
    def best(self) -> Fit:
        return next(iter(self.fits.values()))

    @property
    def table(self) -> "pd.DataFrame":
        """One row for each candidate, the best first and those that are not ranked last.

        `difference` is the criterion less the best's. `evidence_ratio`, exp(difference / 2), is
        the odds of the best against this model, and `weight` is its share of all the evidence.
        """
        return Table(
            _HEADER, tuple(tuple(row.get(k, math.nan) for k in _HEADER) for row in self._rows())
        ).frame()

    def _leading_fit(self) -> Fit:
        return self.best

    def _answer(self, question: "Question") -> AveragedEstimate:
        from skewkit.fitting.answers.intervals import averaged

        weights = {row["model"]: row["weight"] for row in self._rows() if "difference" in row}
        return averaged({k: fit for k, fit in self.fits.items() if k in weights}, weights, question)

    def _rows(self) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = []
        lowest = getattr(self.best, self.criterion)
        for label, fit in self.fits.items():
            row = {
                name: getattr(fit, name) for name in ("family", "components", "n_params", "status")
            }
            row |= {"model": label, "reason": " ".join(n for n in fit.notes if n not in self.notes)}
            if fit.status in RANKED:
                row |= {name: getattr(fit, name) for name in ("loglik", *CRITERIA)}
                row["difference"] = row[self.criterion] - lowest
                with np.errstate(over="ignore"):
                    row["evidence_ratio"] = float(np.exp(row["difference"] / 2))
            rows.append(row)
        total = sum(1 / row.get("evidence_ratio", math.inf) for row in rows)
        for row in rows:
            row["weight"] = 1 / (total * row.get("evidence_ratio", math.nan))
        for failure in self.failures:
            label = model_label(failure.family, failure.components)
            rows.append({"model": label, "status": "failed", **failure.state()})
        return rows

    @property
    def verdict(self) -> str:
        """Which model won, and how clearly, in plain words."""
        best, *rest = (row for row in self._rows() if "difference" in row)
        name = self.criterion.upper()
        text = f"The best model by {name} is {model_phrase(best['family'], best['components'])}"
        if not rest:
            return f"{text}, the only one ranked."
        text += f", with {_percent(best['weight'])} of the evidence."
        if close := [row["model"] for row in rest if row["difference"] < CLOSE]:
            text += f" The data cannot tell it from {listed(close)}."
        else:
            text += f" The next, {rest[0]['model']}, is {rest[0]['difference']:.1f} behind."
        if any(row["components"] != best["components"] for row in rest):
            alike = sum(
                row["weight"] for row in (best, *rest) if row["components"] == best["components"]
            )
            parts = counted(best["components"], "component")
            text += f" In all, models with {parts} have {_percent(alike)} of the evidence."
        return text

    def ranking(self, most: int | None = None) -> list[Block]:
        """The ranked models as a table, or the first few, and why any others are not ranked."""
        rows = self._rows()
        ranked = [row for row in rows if "difference" in row]
        cells = tuple(
            (
                row["model"],
                row["n_params"],
                *(f"{row[name]:.2f}" for name in ("loglik", self.criterion, "difference")),
                f"{row['weight']:.3f}",
                row["status"],
            )
            for row in ranked[:most]
        )
        header = (
            "model",
            "params",
            "loglik",
            self.criterion.upper(),
            "difference",
            "weight",
            "status",
        )
        reasons: dict[str, list[str]] = {}
        for row in rows[len(ranked) :]:
            reasons.setdefault(row["reason"], []).append(row["model"])
        blocks: list[Block] = [Table(header, cells)]
        if len(cells) < len(ranked):
            blocks.append(f"{counted(len(ranked) - len(cells), 'more model')} ranked below these.")
        return blocks + [f"Not ranked: {listed(labels)}. {why}" for why, labels in reasons.items()]

    def blocks(self) -> list[Block]:
        return [self.verdict, *self.ranking()]


def _percent(share: float) -> str:
    return "over 99%" if share > 0.99 else f"{share:.0%}"
