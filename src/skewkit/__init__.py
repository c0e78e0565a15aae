"""Test, fit and rank models for skewed, heavy-tailed and multimodal data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0.dev0"

# Names load on first use, so that `import skewkit` costs nothing.
_HOMES = {
    "Analysis": "reporting.report",
    "Comparison": "fitting.comparison",
    "DataError": "core.errors",
    "Fit": "fitting.result",
    "Groups": "core.groups",
    "LikelihoodRatio": "fitting.likelihood_ratio",
    "NormalityResult": "normality.result",
    "Report": "reporting.report",
    "analyze": "reporting.analyze",
    "check_normality": "normality.check",
    "compare": "fitting.compare",
    "copula_entropy": "normality.entropy",
    "fit": "fitting.fit",
    "likelihood_ratio_test": "fitting.likelihood_ratio",
    "read_table": "io.tables",
}

if TYPE_CHECKING:
    from skewkit.core.errors import DataError as DataError


def _laws() -> dict[str, type]:
    return import_module("skewkit.distributions.registry").public_classes()


def __getattr__(name: str) -> Any:
    value: Any
    if name in _HOMES:
        value = getattr(import_module(f"skewkit.{_HOMES[name]}"), name)
    elif name == "datasets":
        value = import_module("skewkit.io.datasets")
    elif name == "__all__":
        value = sorted([*_HOMES, "datasets", *_laws()])
    elif name[:1].isupper() and name in _laws():
        value = _laws()[name]
    else:
        raise AttributeError(f"module 'skewkit' has no attribute {name!r}")
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return __getattr__("__all__")
