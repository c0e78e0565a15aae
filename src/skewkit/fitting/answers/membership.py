"""What a fitted law says of each row: its component, and how far out it lies."""

from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.observations import Observations
from skewkit.distributions.base import quietly
from skewkit.distributions.mixture import Mixture
from skewkit.numerics.elementary import LOG_2
from skewkit.numerics.logs import log_complement

_STRETCHES = 16
_DRAWS = 4096  # For each stretch.


def _points(rows: Observations) -> Array:
    return rows.values[:, 0] if rows.dim == 1 else rows.values


def _log_chances(law: Any, rows: Observations) -> Array:
    """The log density of each exact row, and the log probability of each censored one."""
    logs = law.logpdf(_points(rows))
    if rows.upper is not None:
        censored = rows.values[:, 0] < rows.upper[:, 0]
        low, high = rows.values[censored, 0], rows.upper[censored, 0]
        below, above = law.logcdf(high), law.logsf(low)
        whole = np.minimum(below, above)
        excess = np.where(below < above, law.logcdf(low), law.logsf(high)) - whole
        narrow = law.logpdf(low / 2 + high / 2) + np.log(high - low)
        logs[censored] = np.where(
            excess > -1e-7, narrow, whole + log_complement(np.fmin(excess, 0))
        )
    return logs


@quietly
def posterior(law: Any, rows: Observations) -> Array:
    """The probability that each row came from each component: (rows, components)."""
    if not isinstance(law, Mixture):
        return np.ones((len(rows.values), 1))
    if rows.upper is None:
        return law.posterior(_points(rows))
    logs = np.column_stack([_log_chances(part, rows) for part in law.components])
    shares = np.exp(logs - logs.max(axis=1, keepdims=True)) * law.weights
    return shares / shares.sum(axis=1, keepdims=True)


def _log_tail_probability(law: Any, rows: Observations) -> Array:
    """In one column, twice the smaller tail; for a censored row, the most that it could be."""
    if rows.dim > 1:
        return _log_rarity(law, rows.values)
    lower, upper = rows.values[:, 0], rows.ceilings[:, 0]
    below, tails = upper < law.median(), np.empty(len(lower))
    tails[below], tails[~below] = law.logcdf(upper[below]), law.logsf(lower[~below])
    return np.minimum(0, LOG_2 + tails)


def _log_rarity(law: Any, values: Array) -> Array:
    """The log probability of a density as low as each row's, by importance sampling.

    Draws are stretched about their median by ever larger factors, to reach far into the tails.
    """
    draws = law.rvs((_STRETCHES, _DRAWS), 0)
    centre = np.median(draws[0], axis=0)
    log_stretches = np.sinh(np.linspace(0, 3.5, _STRETCHES)) * 1.2 / np.sqrt(law.dim)
    gaps = ((draws - centre) * np.exp(log_stretches)[:, None, None]).reshape(-1, law.dim)
    logs = [law.logpdf(centre + gaps * np.exp(-each)) - law.dim * each for each in log_stretches]
    order = np.argsort(logs[0])
    order = order[np.isfinite(logs[0][order])]
    levels = logs[0][order]
    tails = np.logaddexp.accumulate(levels - np.logaddexp.reduce(logs)[order])
    own = law.logpdf(values)
    return np.interp(own, levels, tails - tails[-1]) + np.minimum(0, own - levels[0])


def _precision_biased(law: Any) -> tuple[float, Any] | None:
    """A heavy-tailed law is normal or skew-normal given a precision U.

    Returns the mean of U, and the law that results if U is drawn in proportion to its size. The
    mean times the ratio of the two laws' densities is the expected U of a row.
    """
    state, tails, shrink = law.state(), law.family.removeprefix("skew-"), 1.0
    if tails == "t":
        mean, shrink, state["df"] = 1.0, 1 / (1 + 2 / law.df), law.df + 2
    elif tails == "slash":
        mean, state["df"] = 1 / (1 + 1 / law.df), law.df + 1
    elif tails == "contaminated-normal":
        bad = law.contamination * law.precision_ratio
        mean = 1 - law.contamination + bad
        state["contamination"] = bad / mean
    else:
        return None
    if law.dim == 1:
        return mean, type(law)(**state | {"scale": law.scale * np.sqrt(shrink)})
    return mean, type(law)(**state | {"scatter": law.scatter * shrink})


@quietly
def row_scores(law: Any, rows: Observations) -> dict[str, Array]:
    """The columns that `Fit.annotate` adds. A mixture's scores are means over its components."""
    parts, chances = getattr(law, "components", [law]), posterior(law, rows).T
    scores: dict[str, Any] = {}
    if len(parts) > 1:
        scores |= {"label": chances.argmax(axis=0), "label_probability": chances.max(axis=0)}
        scores |= {f"probability_{index}": each for index, each in enumerate(chances)}
    tails = np.log(chances) + [_log_tail_probability(part, rows) for part in parts]
    tail = np.minimum(0, np.logaddexp.reduce(tails))
    scores |= {"tail_probability": np.exp(tail), "outlier_score": 0 - tail / np.log(10)}
    for part, chance in zip(parts, chances, strict=True):
        if not (biased := _precision_biased(part)):
            break
        own = _log_chances(part, rows)
        ratio = np.exp(_log_chances(biased[1], rows) - own)
        # So far out that the logs have no digits left to differ in, a row is as odd as can be.
        lightest = getattr(part, "precision_ratio", float(part.state().get("df") == np.inf))
        weight = np.where(own > -1e12, biased[0] * ratio, lightest)
        scores["robust_weight"] = scores.get("robust_weight", 0) + chance * weight
        if hasattr(part, "contamination"):
            bad = np.clip((1 - weight) / (1 - lightest), 0, 1) if lightest < 1 else 0.0
            scores["outlier_probability"] = scores.get("outlier_probability", 0) + chance * bad
    return scores
