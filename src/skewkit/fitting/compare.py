"""`compare`: many models of the same data, ranked."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from skewkit.core import progress
from skewkit.core.errors import DataError, require_choice
from skewkit.core.observations import observe
from skewkit.distributions.elliptical import symmetric_laws
from skewkit.distributions.registry import family_names, law_for, settings_for
from skewkit.fitting.comparison import Comparison, Failure
from skewkit.fitting.fairness import fairly_ranked
from skewkit.fitting.families import forms_mixtures
from skewkit.fitting.fit import Fitter, Options, checked, chosen_settings
from skewkit.fitting.likelihood import Model
from skewkit.fitting.result import CRITERIA, RANKED, Fit, model_label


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
    for item in data[:1000] if isinstance(data, list | tuple) else ():
        if hasattr(item, "rank_among"):
            return item.rank_among(data, criterion)
    criterion = "bic" if criterion is None else str(criterion).lower()
    require_choice("criterion", criterion, CRITERIA)
    options, observations = Options(penalty, seed, starts), observe(data, weights)
    laws = {name: law_for(name, observations.dim) for name in family_names()}
    suited = [name for name, law in laws.items() if law and name not in law.unit_bound]
    counts = _several(components)
    models = [
        checked(Model(family, count, shared_tails, common_scale))
        for family in (suited if families is None else _several(families))
        for count in counts
    ]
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
    # Smaller models go first, so that those which contain them can start from them.
    models.sort(key=lambda model: (model.components, family_names().index(model.family)))

    fitter = Fitter(observations, options)
    fits: list[Fit] = []
    failures = []
    with progress.task("Fitting models", len(models)) as advance:
        for model in models:
            try:
                ranked = [found for found in fits if found.status in RANKED]
                fits.append(fitter.fit(model, others=ranked, criterion=criterion))
            except (DataError, ArithmeticError, np.linalg.LinAlgError) as error:
                failures.append(Failure(model.family, model.components, str(error)))
            advance(1)
    if not any(found.status in RANKED for found in fits):
        reason = fits[0].notes[-1] if fits else failures[0].reason
        first = (fits or failures)[0]
        label = model_label(first.family, first.components)
        raise DataError(f"No model could be ranked ({label}: {reason.rstrip('.')}).")
    return Comparison(criterion, fairly_ranked(fits, criterion), tuple(failures), fitter.notes)


def _several(value: Any) -> list[Any]:
    many = isinstance(value, Iterable) and not isinstance(value, str)
    return list(dict.fromkeys(value)) if many else [value]
