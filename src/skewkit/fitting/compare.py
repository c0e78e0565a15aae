"""`compare`: many models of the same data, ranked."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from skewkit.core import progress
from skewkit.core.cluster import cluster_size, spread
from skewkit.core.errors import DataError, require_choice
from skewkit.distributions.elliptical import symmetric_laws
from skewkit.distributions.registry import family_names, law_for, settings_for
from skewkit.fitting.comparison import Comparison, Failure
from skewkit.fitting.criteria import CRITERIA, RANKED
from skewkit.fitting.fairness import fairly_ranked
from skewkit.fitting.families import forms_mixtures, likelihood_type, on_logs
from skewkit.fitting.fit import checked, chosen_settings, fitter_for
from skewkit.fitting.fitter import Fitter, Options
from skewkit.fitting.likelihood import Model
from skewkit.fitting.result import Fit, model_label


def compare(
    data: Any,
    families: str | Iterable[str] | None = None,
    components: int | Iterable[int] = (1, 2, 3),
    criterion: str | None = None,
    *,
    weights: Any = None,
    penalty: bool | None = None,
    seed: int = 0,
    starts: int | None = None,
    shared_tails: bool = True,
    common_scale: bool = False,
    base: str | Sequence[str] | None = None,
    skewing: str | None = None,
) -> Any:
    """Fit each family with each number of components, and rank them.

    `families` defaults to all that suit the number of columns and do not depend on units.
    `criterion` is "aic", "bic" (the default), "edc" or "icl". The other arguments are those of
    `fit`; `base` and `skewing` go to the families that have them. A model never gets a lower
    log-likelihood than one nested in it, unless it is penalised. A candidate that cannot be fitted
    is a row with its reason.

    Given a list of fitted regressions in place of data, it ranks those.

    Raises:
        DataError: If the data or an argument cannot be used, or no candidate can be ranked.
    """
    items = data[:1000] if isinstance(data, list | tuple) else ()
    for item in items:
        if hasattr(item, "rank_among"):
            return item.rank_among(data, criterion)
    if any(hasattr(item, "bic") for item in items):
        raise DataError(
            "compare takes data or a list of regressions; rank other fitted models of the same "
            "data by their `bic`."
        )
    criterion = "bic" if criterion is None else str(criterion).lower()
    require_choice("criterion", criterion, CRITERIA)
    fitter = fitter_for(data, weights, Options(penalty, seed, starts))
    observations = fitter.observations
    laws = {name: law_for(name, observations.dim) for name in family_names()}
    suited = [name for name, law in laws.items() if law and name not in law.unit_bound]
    counts = _several(components)
    models = [
        checked(Model(family, count, shared_tails, common_scale))
        for family in (suited if families is None else _several(families))
        for count in counts
    ]
    models = list({(model.family, model.components): model for model in models}.values())
    if not models:
        raise DataError("There is nothing to compare: families or components is empty.")
    settings = chosen_settings(
        [*dict.fromkeys(m.family for m in models)], base=base, skewing=skewing
    )
    if settings:
        symmetric_laws(settings.get("base", "normal"), None, observations.dim)
        symmetric_laws(settings.get("skewing", "normal"), None, 1, ("skewing", "skewing_df"))
        models = [
            replace(m, settings={k: v for k, v in settings.items() if k in settings_for(m.family)})
            for m in models
        ]
    if 1 in counts or families is None:
        models = [m for m in models if m.components == 1 or forms_mixtures(m.family)]
    outcomes = _fit_all(fitter, models, criterion)
    fits = [outcome for outcome in outcomes if isinstance(outcome, Fit)]
    failures = [outcome for outcome in outcomes if isinstance(outcome, Failure)]
    if not any(found.status in RANKED for found in fits):
        failures.sort(key=lambda failure: on_logs(failure.family))  # The most general cause first.
        reason = fits[0].notes[-1] if fits else failures[0].reason
        first = (fits or failures)[0]
        label = model_label(first.family, first.components)
        raise DataError(f"No model could be ranked ({label}: {reason.rstrip('.')}).")
    return Comparison(criterion, fairly_ranked(fits, criterion), tuple(failures), fitter.notes)


def _fit_all(fitter: Fitter, models: list[Model], criterion: str) -> list[Fit | Failure]:
    """Each model goes after those that it can start from: its special cases and its guide.

    On a cluster they go in waves, within which none could start from another.
    """
    models = sorted(models, key=lambda m: (m.components, family_names().index(m.family)))
    remote = len(models) > 1 and not fitter.observations.summarised and cluster_size()
    waves: dict[tuple[int, int], list[int]] = {}
    for index, model in enumerate(models):
        size = model.components + _depth(model.family)
        waves.setdefault((size, 0 if remote else index), []).append(index)

    found: dict[int, Fit | Failure] = {}
    with progress.task("Fitting models", len(models)) as advance:
        for _, wave in sorted(waves.items()):
            ranked = [f for f in found.values() if isinstance(f, Fit) and f.status in RANKED]
            attempt = partial(_attempt, fitter, ranked, criterion)
            outcomes = (spread if remote else map)(attempt, [models[at] for at in wave])
            for index, outcome in zip(wave, outcomes, strict=True):
                if remote and isinstance(outcome, Fit):  # Each came back with a copy of the data.
                    outcome = replace(outcome, observations=fitter.observations)
                found[index] = outcome
            advance(len(wave))
    return [found[index] for index in range(len(models))]


def _depth(family: str) -> int:
    """A number that is greater for a family than for its special cases and its guide."""
    guide = likelihood_type(family).guides.get(family)
    return _depth(guide) + 1 if guide else len(getattr(law_for(family, 1), "parameters", ()))


def _attempt(fitter: Fitter, others: list[Fit], criterion: str, model: Model) -> Fit | Failure:
    try:
        return fitter.fit(model, others=others, criterion=criterion)
    except (DataError, ArithmeticError, np.linalg.LinAlgError) as error:
        return Failure(model.family, model.components, str(error))


def _several(value: Any) -> list[Any]:
    many = isinstance(value, Iterable) and not isinstance(value, str)
    return list(value) if many else [value]
