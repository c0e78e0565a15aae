"""How far to trust a peak: its status, and the sentences that give the cause."""

from dataclasses import replace

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.text import listed, number
from skewkit.fitting.likelihood import Likelihood
from skewkit.fitting.search.ascent import Ascent, Peak
from skewkit.fitting.search.information import Curvature

_REMOTE = 20.0  # Of a column's typical spread.


def few_agreed(components: int) -> str:
    doubt = "Few starts reached this maximum, so a higher one may exist"
    if components > 1:
        doubt += ". That is usual when a model has more components than the data needs"
    return f"{doubt}; try more `starts` in fit or compare."


def degenerate_notes(ascent: Ascent) -> list[str]:
    sample = ascent.sample.exact if ascent.sample.exact.rows else ascent.sample
    tied = [name for name, step in zip(sample.names, sample.steps, strict=True) if step]
    points = "a few points"
    column, row = np.unravel_index(abs(sample.values).argmax(), sample.values.shape)
    if abs(furthest := sample.values[column, row]) > _REMOTE:
        value = sample.centre[column] + sample.spread[column] * furthest
        value = np.exp(value) if ascent.likelihood.on_logs else value
        points += f" (such as the outlier {number(value)} in {sample.names[column]!r})"
    causes = [f"the tied values of {listed(map(repr, tied))}", points] if tied else [points]
    if sample.dim > 1:
        causes.append("a line or plane")
    return [
        f"Every start collapsed onto {' or '.join(causes)}, where the likelihood has no true "
        "maximum. The parameters are a stand-in, not an estimate; try another model or start."
    ]


def _rows_moved_by(likelihood: Likelihood, peak: Peak, which: Array) -> dict[str, float]:
    """The parameters that depend on the coordinates `which`, alone if any do, with their values."""
    inward = np.where(peak.point >= likelihood.box.upper, -1e-9, 1e-9) * (1 + abs(peak.point))
    moves = np.array([0 * inward, which * inward, ~which * inward])
    here, moved, otherwise = likelihood.estimates(peak.point + moves, centred=True)
    alone = (here != moved) & (here == otherwise)
    named = np.flatnonzero(alone if alone.any() else here != moved)
    values = likelihood.estimates(peak.point[None])[0]
    return {likelihood.rows[index].name: values[index] for index in named}


def judge(ascent: Ascent, peak: Peak) -> tuple[Peak, str, list[str]]:
    """An examined peak without any information that censoring hides, its status, and notes."""
    assert peak.curvature
    status, notes = "converged", []
    if not peak.curvature.free.all():
        status = "boundary"
        held = _rows_moved_by(ascent.likelihood, peak, ~peak.curvature.free)
        values = listed(f"{name} = {number(value)}" for name, value in held.items())
        running = ascent.likelihood.runaways(peak.point[None], ascent.sample, finished=True)
        if running.any() and not peak.penalty.strength:
            notes.append(
                f"The likelihood is highest at infinite skewness; the search ended at {values}."
            )
        else:
            notes.append(f"At a limit of the range, and so without a standard error: {values}.")
    if ascent.sample.censoring and (
        (hidden := ascent.likelihood.hidden(peak.point, ascent.sample)).any()
    ):
        information, free, steps = peak.curvature
        kept = ~hidden[free]
        peak = replace(peak, curvature=Curvature(information[kept][:, kept], free & ~hidden, steps))
        status, loose = "boundary", listed(_rows_moved_by(ascent.likelihood, peak, hidden))
        notes.append(
            "A component lies hidden among the censored values, which show little but its weight; "
            f"other values of {loose} fit as well."
        )
    if peak.penalty.strength:
        status = "penalized"
        cause = "As asked," if ascent.always_penalized else "Skewness ran to infinity, so"
        notes.insert(
            0,
            f"{cause} the penalty of Azzalini and Arellano-Valle was applied. It is "
            f"{peak.loglik - peak.value:.4f}, and the log-likelihood is given without it.",
        )
    if not peak.converged:
        status = "not-converged"
        notes.append("The likelihood was still rising when the search ended; try a simpler model.")
    return peak, status, notes
