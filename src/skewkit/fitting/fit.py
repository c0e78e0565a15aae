"""`fit`: one model, by maximum likelihood."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from skewkit.core import progress
from skewkit.core.errors import DataError, require_choice, require_flag, require_integer
from skewkit.core.observations import observe
from skewkit.core.text import listed
from skewkit.distributions.parameters import as_numbers
from skewkit.distributions.registry import family_names, settings_for
from skewkit.fitting.fitter import Fitter, Options, SumsFitter
from skewkit.fitting.likelihood import Model
from skewkit.fitting.partitioned.partitions import is_partitioned
from skewkit.fitting.result import Fit, model_label

MAX_COMPONENTS = 20


def fit(
    data: Any,
    family: str,
    components: int = 1,
    *,
    weights: Any = None,
    fixed: Mapping[str, Any] | None = None,
    start: Any = None,
    penalty: bool | None = None,
    seed: int = 0,
    starts: int | None = None,
    shared_tails: bool = True,
    common_scale: bool = False,
    information: str = "observed",
    base: str | Sequence[str] | None = None,
    skewing: str | None = None,
) -> Fit:
    """Fit a law, or a mixture of them, by maximum likelihood from many starts.

    Args:
        data: One column or several. Rows with a missing value are dropped, with a note.
            One column may be `Censored`, or hold pandas intervals. A Dask array or frame may be
            larger than memory.
        family: A name such as "skew-t".
        components: How many of them to mix.
        weights: How many times each row counts.
        fixed: Parameters to hold, by keyword (`{"df": 4}`, `{"loc": [0, None]}`) or by the name
            of a row of `params`.
        start: A law, a fit or a mapping like `fixed`. The search then climbs from there alone.
        penalty: Whether to penalise skewness: always, never, or by default where it runs to
            infinity.
        seed: Chooses the starts.
        starts: How many to try. By default, rounds of them run until several agree.
        shared_tails: Whether the components share their tail parameters.
        common_scale: Whether the components share one scale or scatter matrix.
        information: The source of standard errors: "observed" (the Hessian), "empirical"
            (the outer product of the scores, as in Basso et al., 2010) or, for the power-normal
            families, "expected".
        base: For the power-normal families, the law that stands in for the normal: "t",
            "logistic", "laplace" or "cauchy", or one for each column. A t has 4 degrees of
            freedom unless `fixed` gives `df`.
        skewing: Likewise the law whose cdf does the skewing, with `skewing_df`.

    Raises:
        DataError: If the data or an argument cannot be used. Trouble in the fit itself is
            reported by the result's `status`.
    """
    fixed = {} if fixed is None else fixed
    settings = chosen_settings([family], base=base, skewing=skewing)
    model = checked(Model(family, components, shared_tails, common_scale, fixed, settings))
    options = Options(penalty, seed, starts, information)
    fitter = fitter_for(data, weights, options, model)
    with progress.task(f"Fitting {model_label(family, components)}"):
        return fitter.fit(model, start=start.dist if isinstance(start, Fit) else start)


def fitter_for(data: Any, weights: Any, options: Options, only: Model | None = None) -> Fitter:
    """One for any model, unless `only` one will be fitted."""
    if is_partitioned(data):
        from skewkit.fitting.partitioned.fitter import partitioned_fitter

        return partitioned_fitter(data, weights, options)
    observations = observe(data, weights)
    if only and SumsFitter.suits(observations, options, only):
        return SumsFitter(observations, options, only.family)
    return Fitter(observations, options)


def checked(model: Model) -> Model:
    if not isinstance(model.fixed, Mapping):
        raise DataError("fixed must map parameter names to values, as in {'df': 4}.")
    require_choice("family", model.family, family_names())
    for name in "shared_tails", "common_scale":
        require_flag(name, getattr(model, name))
    components = require_integer("components", model.components, 1, MAX_COMPONENTS)
    fixed = {name: as_numbers(value, name).tolist() for name, value in model.fixed.items()}
    return replace(model, components=components, fixed=fixed)


def chosen_settings(families: Sequence[str], **settings: Any) -> dict[str, Any]:
    """The settings that were given, each of which one of `families` must have."""
    chosen = {k: np.asarray(v, object).tolist() for k, v in settings.items() if v is not None}
    for name in chosen:
        if not any(name in settings_for(family) for family in families):
            having = [family for family in family_names() if name in settings_for(family)]
            raise DataError(f"{name} applies to {listed(having)}, not to {listed(families)}.")
    return chosen
