"""Saying in words how the data departs from normal, and what to try next."""

import math
from collections.abc import Mapping

import numpy as np
from scipy.special import ndtri

from skewkit.core.arrays import Array
from skewkit.core.text import listed
from skewkit.normality.moments import skewness_and_kurtosis
from skewkit.normality.rounding import find_step
from skewkit.normality.samples import standardised

LEVEL = 0.05

TIES, HUMPS, OUTLIERS = "ties", "several humps", "outliers"
RIGHT, LEFT, HEAVY, LIGHT = "right skew", "left skew", "heavy tails", "light tails"
IRREGULAR = "an irregular shape"

_COMPARE = "Rank the families that might fit instead with `compare`"
#: The first of these that some column shows sets the next step.
_NEXT_STEPS = {
    TIES: "Find out why values repeat: treat a detection limit as censoring, and model counts or "
    "categories as such.",
    HUMPS: "Split the data by a grouping column with `by`, or fit a mixture; `compare` chooses the "
    "number of components.",
    OUTLIERS: "Check the outlying rows; if they are sound, fit the t or skew-t family.",
    RIGHT: f"{_COMPARE}, starting with the skew-normal and skew-t.",
    LEFT: f"{_COMPARE}, starting with the skew-normal and skew-t.",
    HEAVY: f"{_COMPARE}, starting with the t.",
    LIGHT: f"{_COMPARE}; a mixture of two components can follow a flat top.",
    IRREGULAR: f"{_COMPARE}.",
}


def describe(column: Array) -> tuple[str, ...]:
    """How a column that is known not to be normal departs from it."""
    ordered, rows = np.sort(column) / 2, len(column)
    spread = (ordered[-1 - rows // 10] - ordered[rows // 10]) / 2.563
    if not spread:
        return (TIES,)
    # Scaling by the middle 80% keeps a gross outlier from crushing the other values together.
    with np.errstate(over="ignore"):
        ordered = np.clip((ordered - ordered[rows // 2]) / spread, -1e12, 1e12)
    step, _ = find_step(ordered)
    found = [TIES] if _heaped(ordered, step) else []
    if not found and _has_humps(ordered, step):
        return (HUMPS,)
    skew, tails = _moment_scores(ordered)
    if tails > 2 and _only_outliers(ordered):
        return (*found, OUTLIERS)
    # Heavy tails make the plain skewness large by chance, so then only ranks are trusted.
    lean = skew if tails < abs(skew) else _lean(ordered)
    if skewed := abs(lean) > 1.8:
        found.append(RIGHT if lean > 0 else LEFT)
    # Skew alone brings an excess kurtosis of up to twice the squared skewness.
    if tails > 2 + skewed * skew**2 * math.sqrt(6 / rows):
        found.append(HEAVY)
    elif abs(tails) > 1.3 and not found:
        found.append(HEAVY if tails > 0 else LIGHT)
    return tuple(found) or (IRREGULAR,)


def _lean(ordered: Array) -> float:
    """A signed-rank score of which side of the mid-mean the furthest values lie on."""
    rows = len(ordered)
    offsets = ordered - ordered[rows // 4 : rows - rows // 4].mean()
    weights = (np.arange(1, rows + 1) / rows) ** 6
    sides = np.sign(offsets[abs(offsets).argsort()])
    return float(sides @ weights / np.linalg.norm(weights)) / 1.4


def _moment_scores(values: Array) -> tuple[float, float]:
    """Skewness and excess kurtosis, in standard errors."""
    skewness, kurtosis = skewness_and_kurtosis(standardised(values)[0])
    error = math.sqrt(6 / len(values))
    return float(skewness) / error, float(kurtosis - 3) / (2 * error)


def _heaped(ordered: Array, step: float) -> bool:
    """Whether values repeat more than rounding to `step` explains."""
    values, counts = np.unique(ordered, return_counts=True)
    rows, top = len(ordered), counts.argmax()
    if not step:
        return counts[top] >= max(3, rows / 20) or len(values) < min(rows / 2, 200)
    beside = counts[(abs(values - values[top]) < 1.5 * step) & (values != values[top])]
    return step < 0.7 and counts[top] > 2 * beside.max(initial=0) + 3 * math.sqrt(counts[top])


def _has_humps(ordered: Array, step: float) -> bool:
    """Whether some window holds clearly fewer values than one on each side of it."""
    low, high = ordered[len(ordered) // 200], ordered[-1 - len(ordered) // 200]
    for parts in 3, 5, 8, 16:
        width = (high - low) / parts
        if step:  # Every window must hold the same number of grid points.
            width = step * max(1, round(width / step))
        starts = np.linspace(low - width / 2, high - width / 2, 8 * parts) + 0.0137 * step
        counts = np.searchsorted(ordered, starts + width) - np.searchsorted(ordered, starts)
        peaks = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
        needed = (2.5 + parts / 10) * np.sqrt(peaks + counts)  # More windows, more chance dips.
        if np.any(peaks - counts > np.maximum(needed, 0.15 * peaks)):
            return True
    return False


def _only_outliers(ordered: Array) -> bool:
    """Whether a few far values are all that is wrong."""
    rows = len(ordered)
    rest = ordered[abs(ordered) <= 0.5 - ndtri(0.025 / rows)]
    if not 0 < rows - len(rest) <= max(1, rows / 20):
        return False
    skew, tails = _moment_scores(rest)
    return abs(skew) < 2 and tails < 2


def explain(
    p_value: float,
    findings: Mapping[str, tuple[str, ...]],
    dim: int,
    leading_test: str,
    replicates: int,
) -> tuple[str, str, str]:
    """The verdict, the reason and the next step. `findings` has the columns that are off."""
    normal = "normal" if dim == 1 else "multivariate normal"
    if 1 / (replicates + 1) > LEVEL:
        count = "too few" if replicates else "no"
        return (
            f"There is no verdict, because {count} replicates were simulated.",
            "",
            "Run again with more replicates for one calibrated p-value.",
        )
    clauses = [
        f"{'it' if dim == 1 else repr(name)} has {listed(found)}"
        for name, found in findings.items()
    ]
    if len(clauses) > 5:
        clauses[4:] = [f"{len(clauses) - 4} more columns are off"]
    shown = "; ".join(clauses)
    if p_value > LEVEL:
        reason = "No test finds more than chance would explain."
        if findings:
            reason = f"There is only weak evidence that {shown}."
        return (
            f"The data is consistent with a {normal} distribution (p = {p_value:.3g}). {reason}",
            reason,
            "Methods that assume normality are reasonable, but a small departure can go unseen.",
        )
    if findings:
        reason = f"{shown[0].upper()}{shown[1:]}."
        kinds = {kind for found in findings.values() for kind in found}
        next_step = next(step for kind, step in _NEXT_STEPS.items() if kind in kinds)
    else:
        reason = (
            "No column is clearly off on its own, so the departure lies in how the columns depend "
            f"on each other; {leading_test} shows it most."
        )
        next_step = (
            "Plot the columns in pairs and check any outliers; transforming single columns will "
            "not help, so rank multivariate families and mixtures with `compare`."
        )
    return f"The data is not {normal} (p = {p_value:.3g}). {reason}", reason, next_step
