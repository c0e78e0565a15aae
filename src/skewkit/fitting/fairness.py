"""Leads in a comparison that would mislead about the data's shape, and so do not count."""

from dataclasses import replace

import numpy as np

from skewkit.fitting.criteria import RANKED, charge
from skewkit.fitting.families import likelihood_type
from skewkit.fitting.result import Fit

_ROUNDING = "Its lead comes only from where loc falls among the rounded values."
_INDEPENDENCE = (
    "It leads the normal only by leaving out correlations: it has no clear lead over independent "
    "normal columns."
)
_HUMPS = "Its humps lead by no more than the chance gaps among so few rows would give."
_FEW_ROWS, _CLEAR_LEAD = 30, 6


def fairly_ranked(fits: list[Fit], criterion: str) -> tuple[Fit, ...]:
    """The fits, with those that would win for no good reason marked as degenerate."""
    ranked = [fit for fit in fits if fit.status in RANKED]
    bar = _independent_normal(ranked, criterion)
    most = max(fit.components for fit in ranked)
    hollow = {}
    for fit in ranked:
        kind = likelihood_type(fit.family)
        if fit.components < most and (group := kind.hidden_group(fit.dist)):
            hollow[fit] = group
        elif not kind.correlates and getattr(fit, criterion) > bar - _CLEAR_LEAD:
            hollow[fit] = _INDEPENDENCE
    winner, least = ranked[0], np.inf
    for fit in sorted(ranked, key=lambda fit: getattr(fit, criterion)):
        score = getattr(fit, criterion) + 2 * fit.rounding_gain
        if fit in hollow or score >= least:
            continue
        if surcharge := _for_humps(fit):
            hollow[fit] = _HUMPS
        if score + surcharge < least:
            winner, least = fit, score + surcharge
    return tuple(
        replace(
            fit,
            status="degenerate",
            notes=(*fit.notes, hollow.get(fit, _ROUNDING)),
        )
        if fit in ranked and getattr(fit, criterion) < getattr(winner, criterion)
        else fit
        for fit in fits
    )


def _for_humps(fit: Fit) -> float:
    """The small-sample term of AICc, if the law claims several humps from a few rows."""
    if fit.n_obs >= _FEW_ROWS or len(fit.columns) > 1 or len(fit.dist.modes()) == 1:
        return 0.0
    return 2 * fit.n_params * (fit.n_params + 1) / max(fit.n_obs - fit.n_params - 1, 1)


def _independent_normal(ranked: list[Fit], criterion: str) -> float:
    """The criterion of the multivariate normal among `ranked`, were its correlations 0."""
    for fit in ranked:
        if (fit.family, fit.components) == ("normal", 1) and (dim := len(fit.columns)) > 1:
            scatter = fit.dist.scatter
            lost = np.log(scatter.diagonal()).sum() - np.linalg.slogdet(scatter)[1]
            return charge(criterion, 2 * dim, fit.n_obs) - 2 * fit.loglik + fit.n_obs * lost
    return np.inf
