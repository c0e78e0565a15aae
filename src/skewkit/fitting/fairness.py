"""Scores in a comparison that would mislead about the data's shape, and so do not count."""

from dataclasses import replace
from functools import cache

import numpy as np

from skewkit.fitting.criteria import CLOSE, RANKED, charge
from skewkit.fitting.families import likelihood_type
from skewkit.fitting.result import Fit

_ROUNDING = "It owes its rank to where loc falls among the rounded values."
_INDEPENDENCE = (
    "It rivals the normal only by leaving out correlations: it has no clear lead over independent "
    "normal columns."
)
_HUMPS = "Its humps fit no better than the chance gaps among so few rows would make them."
_FEW_ROWS, _CLEAR_LEAD = 30, 6
_WEIGHTLESS = 14.0  # A model this far behind has under a thousandth of the best's weight.


def fairly_ranked(fits: list[Fit], criterion: str) -> tuple[Fit, ...]:
    """The fits, with those that would win or carry weight for no good reason marked degenerate."""
    ranked = [fit for fit in fits if fit.status in RANKED]
    score = {fit: getattr(fit, criterion) for fit in ranked}
    hollow = _hollow(ranked, criterion)
    sound = [fit for fit in ranked if fit not in hollow] or ranked[:1]
    humps = cache(_for_humps)
    winner, least = sound[0], np.inf
    for fit in sorted(sound, key=score.__getitem__):
        if (fair := score[fit] + 2 * fit.rounding_gain) < least and fair + humps(fit) < least:
            winner, least = fit, fair + humps(fit)

    def objection(fit: Fit) -> str | None:
        if fit is winner or fit not in score:
            return None
        behind = score[fit] - score[winner]
        # The limits of an average draw on AIC's weights too.
        if min(behind, fit.aic - winner.aic) > _WEIGHTLESS:
            return None
        if fit in hollow:
            return hollow[fit]
        if humps(fit) and (behind < 0 or not humps(winner)):
            return _HUMPS
        rounded = behind < 0 or 2 * (fit.rounding_gain - winner.rounding_gain) > CLOSE
        return _ROUNDING if rounded else None

    return tuple(
        replace(fit, status="degenerate", notes=(*fit.notes, why))
        if (why := objection(fit))
        else fit
        for fit in fits
    )


def _hollow(ranked: list[Fit], criterion: str) -> dict[Fit, str]:
    """The fits that are some other model in disguise, each with the sentence that says so."""
    bar, most = _independent_normal(ranked, criterion), max(fit.components for fit in ranked)
    found = {}
    for fit in ranked:
        kind = likelihood_type(fit.family)
        if fit.components < most and (group := kind.hidden_group(fit.dist)):
            found[fit] = group
        elif not kind.correlates and getattr(fit, criterion) > bar - _CLEAR_LEAD:
            found[fit] = _INDEPENDENCE
    return found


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
