"""Each family's likelihood. A module here lists those that it serves in `LIKELIHOODS`.

A family that none lists is fitted through its distribution's `logpdf`.
"""

import pkgutil
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from skewkit.core.observations import Observations
from skewkit.fitting.families.generic import GenericLikelihood
from skewkit.fitting.likelihood import Likelihood, Model
from skewkit.fitting.samples.sample import Sample, prepare


@cache
def _likelihoods() -> dict[str, Callable[[Model, Sample], Likelihood]]:
    found: dict[str, Callable[[Model, Sample], Likelihood]] = {}
    for info in pkgutil.iter_modules(__path__, f"{__name__}."):
        found |= getattr(import_module(info.name), "LIKELIHOODS", {})
    return found


def likelihood_type(family: str) -> Any:
    """The family's subclass of `Likelihood`."""
    return _likelihoods().get(family, GenericLikelihood)


def likelihood_for(model: Model, sample: Sample) -> Likelihood:
    return likelihood_type(model.family)(model, sample)


def on_logs(family: str) -> bool:
    return likelihood_type(family).on_logs


def sample_for(observations: Observations, family: str) -> Sample:
    """The observations as the family's likelihood wants them."""
    return prepare(observations, logs=on_logs(family))


def forms_mixtures(family: str) -> bool:
    return likelihood_type(family).mixes
