"""Saying in words how the data departs from normal, and what to try next."""

import math
from collections.abc import Mapping

import numpy as np
from scipy.special import ndtri

from skewkit.core.arrays import Array
from skewkit.core.text import listed
from skewkit.normality.moments import skewness_and_kurtosis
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


def describe(ordered: Array, step: float) -> tuple[str, ...]:
    """How a sorted, standardised column that is known not to be normal departs from it."""
    rows = len(ordered)
    found = [TIES] if _heaped(ordered, step) else []
    if not found and _has_humps(ordered, step):
        return (HUMPS,)
    if found and ordered[rows // 10] == ordered[-1 - rows // 10]:
        return (TIES,)
    skew, tails = _moment_scores(ordered)
    if tails > 2 and _only_outliers(ordered):
        return (*found, OUTLIERS)
    # Heavy tails make the plain skewness large by chance, so pull in the extremes first.
    ends = max(1, rows // 50)
    steady_skew, _ = _moment_scores(ordered.clip(ordered[ends], ordered[-1 - ends]))
    if skewed := abs(steady_skew) > 2.5 or (abs(skew) > 2 and tails < abs(skew)):
        found.append(RIGHT if skew > 0 else LEFT)
    # A gamma law's excess kurtosis is 1.5 times its squared skewness, so that much is just skew.
    if tails > 2 + skewed * 1.5 * skew**2 * math.sqrt(1.5 / rows):
        found.append(HEAVY)
    elif tails < -1.5 and not found:
        found.append(LIGHT)
    return tuple(found) or (IRREGULAR,)


def _moment_scores(values: Array) -> tuple[float, float]:
    """Skewness and excess kurtosis, in standard errors."""
    skewness, kurtosis = skewness_and_kurtosis(standardised(values)[0])
    return skewness * math.sqrt(len(values) / 6), (kurtosis - 3) * math.sqrt(len(values) / 24)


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
        if np.any((peaks - counts > 3 * np.sqrt(peaks + counts)) & (counts < 0.9 * peaks)):
            return True
    return False


def _only_outliers(ordered: Array) -> bool:
    """Whether a few far values are all that is wrong."""
    rows = len(ordered)
    low, middle, high = np.quantile(ordered, [0.25, 0.5, 0.75])
    rest = ordered[abs(ordered - middle) <= (high - low) / 1.349 * (0.5 - ndtri(0.025 / rows))]
    if not 0 < rows - len(rest) <= max(1, rows / 20):
        return False
    skew, tails = _moment_scores(rest)
    return abs(skew) < 2.5 and tails < 2


def explain(
    p_value: float, findings: Mapping[str, tuple[str, ...]], dim: int, leading_test: str
) -> tuple[str, str, str]:
    """The verdict, the reason and the next step. `findings` has the columns that are off."""
    normal = "normal" if dim == 1 else "multivariate normal"
    if math.isnan(p_value):
        return (
            "There is no verdict, because no replicates were simulated.",
            "",
            "Run again with replicates for one calibrated p-value.",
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
            reason = f"The evidence as a whole is weak, but on its own {shown}."
        return (
            f"The data is consistent with a {normal} distribution (p = {p_value:.3g}). {reason}",
            reason,
            "Methods that assume normality are reasonable, though a test can miss a small departure.",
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
