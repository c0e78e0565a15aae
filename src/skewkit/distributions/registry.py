"""Finds the laws in this package's modules, so that a new family is one new file.

A module lists its public laws in `__all__`.
"""

import dataclasses
import inspect
import pkgutil
from functools import cache
from importlib import import_module
from typing import Any

from skewkit import distributions
from skewkit.core.errors import require_choice
from skewkit.distributions.base import Distribution, Multivariate, Parametrised, Univariate


@cache
def _classes() -> tuple[Any, ...]:
    found = []
    for info in pkgutil.iter_modules(distributions.__path__, f"{distributions.__name__}."):
        module = import_module(info.name)
        found += [getattr(module, name) for name in getattr(module, "__all__", ())]
    return tuple(cls for cls in found if inspect.isclass(cls) and issubclass(cls, Parametrised))


@cache
def _families() -> dict[str, list[type[Distribution]]]:
    named = [cls for cls in _classes() if hasattr(cls, "family")]
    families: dict[str, list[type[Distribution]]] = {}
    for cls in sorted(named, key=lambda cls: (len(cls.parameters), cls.family)):
        for family in cls.family, *cls.variants:
            families.setdefault(family, []).append(cls)
    return families


def public_classes() -> dict[str, type]:
    """Every law and warp that a module lists in its `__all__`, by class name."""
    return {cls.__name__: cls for cls in _classes()}


def family_names() -> tuple[str, ...]:
    """The names of the families: fewest parameters first, then in alphabetical order."""
    return tuple(_families())


def settings_for(family: str) -> set[str]:
    """The keywords of a family's laws that are not parameters, such as `base`."""
    law: Any = _families()[require_choice("family", family, _families())][0]
    return {each.name for each in dataclasses.fields(law)} - {each.name for each in law.parameters}


def law_for(family: str, dim: int) -> Any:
    """The class of `family` for `dim` columns, or None if it has no such form."""
    form = Univariate if dim == 1 else Multivariate
    classes = _families()[require_choice("family", family, _families())]
    return next((cls for cls in classes if issubclass(cls, form)), None)
