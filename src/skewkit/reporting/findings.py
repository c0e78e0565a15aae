"""The questions that a reader has about one analysis, and their answers."""

import math
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from skewkit.core.text import listed, number
from skewkit.fitting.criteria import CLOSE
from skewkit.reporting.wording import describe, model_in_words, percent, some, writer

if TYPE_CHECKING:
    from skewkit.reporting.analysis import Analysis

#: Below this, the data has little to say about shape.
FEW_ROWS = 20
TOO_FEW = "So few cannot tell one shape from another, and pass most tests for lack of evidence."


class Finding(NamedTuple):
    """An answer, in one or more lines, that also reads well without its question."""

    question: str
    lines: str
    caution: bool = False

    @property
    def answer(self) -> str:
        return self.lines.replace("\n", " ")


def findings(analysis: "Analysis") -> list[Finding]:
    best = analysis.best
    found = [
        Finding("Is it normal?", _normality(analysis)),
        Finding("Which model is best?", _ranking(analysis)),
        Finding("Does that model fit?", _goodness(analysis), analysis.fits_badly),
    ]
    if len(best.columns) == 1:
        found.append(Finding("What values to expect?", _expected(analysis)))
    if best.components > 1:
        found.append(Finding("Are there clusters?", _clusters(analysis)))
    elif len(best.columns) > 1 or len(np.ravel(best.dist.modes())) > 1:
        found.append(Finding("What does it look like?", describe(best)[0]))
    found.append(Finding("Any outliers?", _outliers(analysis), analysis.n_outliers > 0))
    if best.n_obs < FEW_ROWS:
        found.append(
            Finding("How sure is this?", f"There are only {best.n_obs} rows. {TOO_FEW}", True)
        )
    return found


def _normality(analysis: "Analysis") -> str:
    if analysis.normality:
        return analysis.normality.verdict
    rows = analysis.best.observations
    if rows.upper is None:
        return "The data could not be tested for normality; the notes say why."
    censored = int(np.sum(rows.values < rows.upper))
    return (
        f"Normality cannot be tested, because {censored:,} of the {len(rows.values):,} values are "
        "censored: known only to lie beyond or between limits. The models use them as such, and "
        "never put a limit in a value's place."
    )


def _ranking(analysis: "Analysis") -> str:
    table = analysis.comparison.table.dropna(subset="difference")
    behind, weight = table["difference"], table["weight"].iloc[0]
    text = f"The best model by BIC is {model_in_words(analysis.best)}"
    if len(table) == 1:
        return f"{text}, the only one ranked."
    share = "over 99%" if weight > 0.99 else percent(weight)
    text += f", with {share} of the evidence among {len(table)} models."
    if close := [model for model in table.index[1:] if behind[model] < CLOSE]:
        text += f" The data cannot tell it from {some(close, 4)}."
    else:
        lead = "a clear" if behind.iloc[1] >= 6 else "a modest"
        text += f" It has {lead} lead over the next, {table.index[1]}."
    if analysis.is_normal is False and table.index[0] == "normal":
        text += " So the departure from normal is too slight to repay a more complex model."
    elif analysis.is_normal and table.index[0] != "normal" and "normal" in behind:
        text += (
            " The normal is close behind, and is the simpler choice."
            if behind["normal"] < 6
            else " The normal is well behind, although the test did not reject it."
        )
    return text


def _goodness(analysis: "Analysis") -> str:
    if not analysis.goodness:
        return "The fit of this model could not be tested; the notes say why."
    p_value = f"(p = {analysis.goodness.p_value:.2g})"
    if analysis.fits_badly:
        return (
            f"Even this model fits badly {p_value}: the data strays from it more than chance "
            "explains. Treat its figures as rough, above all for extreme values."
        )
    fits = "The model fits" + ", though only just" * (analysis.goodness.p_value <= 0.1)
    return f"{fits}: the data strays from it no more than chance explains {p_value}."


def _expected(analysis: "Analysis") -> str:
    low, median, high, rare = analysis.stored_quantiles.rows
    write = writer(low[1], high[1])

    def within(row: tuple[float, ...]) -> str:
        known = math.isfinite(row[2]) and math.isfinite(row[3])
        return write(row[1]) + (f" (95% interval {write(row[2])} to {write(row[3])})" * known)

    text = (
        f"The median is {within(median)}. Nine values in ten lie between {write(low[1])} and "
        f"{write(high[1])}, and one in a hundred exceeds {within(rare)}."
    )
    rows = analysis.best.observations
    if analysis.fits_badly and rows.upper is None:
        own = [write(value) for value in np.quantile(rows.values, [0.5, 0.05, 0.95])]
        text += " The data's own median is {}, and its 90% range {} to {}.".format(*own)
    elif analysis.best.n_obs < 100:
        text += " With so few rows, that last figure rests on the model alone."
    if rows.values.min() >= 0 > low[1] or (rows.upper is not None and _hidden(analysis)):
        text += (
            " The model reaches below zero, where the data does not."
            if rows.upper is None
            else " Figures beyond a censoring limit are extrapolated."
        )
    return text


def _hidden(analysis: "Analysis") -> bool:
    """Whether a quoted figure lies outside the range of the exact values."""
    rows, quoted = analysis.best.observations, analysis.stored_quantiles.rows
    exact = rows.values[rows.values == rows.upper]
    return not len(exact) or quoted[0][1] < exact.min() or quoted[-1][1] > exact.max()


def has_clusters(analysis: "Analysis") -> bool:
    """Whether the model has parts that stand apart, and do not just make up one shape."""
    best = analysis.best
    if analysis.is_normal or best.n_obs < FEW_ROWS:
        return False
    if len(best.columns) == 1:
        # Some valley must fall well below the lower of the humps beside it.
        for pair in pairwise(np.ravel(best.dist.modes())):
            heights = best.dist.pdf(np.linspace(*pair, 50))
            if heights.min() < 0.6 * heights[[0, -1]].min():
                return True
        return False
    # This is the typical chance that a row is in the cluster that it is given.
    return best.components > 1 and math.exp(best.label_loglik / best.n_obs) > 0.85


def _clusters(analysis: "Analysis") -> str:
    sentences = describe(analysis.best)
    if not has_clusters(analysis):
        sentences.append("They do not clearly stand apart, so they may not be real groups.")
    for name, share in list(analysis.matches.items())[:1]:
        sentences.append(f"Column {name!r} gives the cluster of {percent(share)} of the rows.")
    return "\n".join(sentences)


def _outliers(analysis: "Analysis") -> str:
    if not (count := analysis.n_outliers):
        return "No row is more extreme than the model allows."
    rows = analysis.stored_outliers.rows[:5]
    named = [f"{row[0] + 1}" + (f" ({number(row[1])})" if len(row) == 2 else "") for row in rows]
    named += [f"{count - len(rows):,} more"] * (count > len(rows))
    subject, verb, them = ("Row", "is", "it") if count == 1 else ("Rows", "are", "them")
    return (
        f"{subject} {listed(named)} {verb} far from the rest, counting the first row of data as 1. "
        f"Check {them} for mistakes; no outlier was removed."
    )
