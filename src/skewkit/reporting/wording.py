"""Laws, numbers and lists of names in plain words."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from skewkit.core.text import listed, number
from skewkit.fitting.result import Fit

_LANDMARKS = (0.05, 0.5, 0.95)
_GLOSSES = {
    "normal": "the familiar bell curve",
    "t": "a bell curve with more extreme values",
    "slash": "a bell curve with more extreme values",
    "contaminated-normal": "a bell curve with a share of more scattered values",
    "skew-normal": "a lopsided bell curve",
    "skew-t": "a lopsided bell curve with more extreme values",
    "skew-slash": "a lopsided bell curve with more extreme values",
    "skew-contaminated-normal": "a lopsided bell curve with a share of more scattered values",
    "power-normal": "a slightly lopsided bell curve",
    "bimodal-power-normal": "a symmetric curve that can have a sharp peak or two humps",
    "skew-bimodal-power-normal": "a lopsided curve that can have a sharp peak or two humps",
    "conditional-skew-normal": "a lopsided curve that can have two humps",
    "lognormal": "a bell curve on a logarithmic scale",
    "scaled-kappa-lognormal": "a curve for positive values that can trail off or have two humps",
    "gamma": "a curve for positive values that trails off to the right",
    "weibull": "a curve for positive values that can lean either way",
}


def model_in_words(fit: Fit) -> str:
    """'the skew-normal (a lopsided bell curve)', or 'a mixture of 2 ...'."""
    gloss = _GLOSSES.get(fit.family, "")
    if fit.components == 1:
        return f"the {fit.family}" + f" ({gloss})" * bool(gloss)
    each = gloss.replace("the familiar", "a")
    return f"a mixture of {fit.components} {fit.family} components" + f" (each {each})" * bool(each)


def cluster_name(index: int) -> str:
    """A component's name for a reader. Its number is that of `predict` and of the parameters."""
    return f"cluster {index}"


def describe(fit: Fit) -> list[str]:
    """One sentence for each component: its share, where it lies, and its shape."""
    if fit.components == 1:
        return [f"It is {_portrait(fit.dist, fit.columns)}."]
    return [
        f"{cluster_name(index).capitalize()} holds {percent(weight)} of the rows and is "
        f"{_portrait(law, fit.columns)}."
        for index, (law, weight) in enumerate(
            zip(fit.dist.components, fit.dist.weights, strict=True)
        )
    ]


def percent(share: float) -> str:
    return f"{share:.0%}" if 0.01 <= share <= 0.99 else f"{100 * share:.3g}%"


def some(items: Iterable[str], most: int = 8) -> str:
    """'a, b and c', or 'a, b and 12 more'."""
    every = list(items)
    return listed(
        every if len(every) <= most else [*every[: most - 1], f"{len(every) - most + 1} more"]
    )


def writer(low: float, high: float) -> Callable[[float], str]:
    """Writes numbers with enough digits to tell apart the values in this range."""
    size = max(abs(low), abs(high), 5e-324)
    digits = 3 + max(0, math.floor(math.log10(size / max(high - low, 1e-12 * size, 5e-324))))
    return lambda value: number(float(f"{value:.{digits}g}"), digits)


def _portrait(law: Any, names: tuple[str, ...]) -> str:
    if law.dim > 1:
        places: list[str] = []
        ways: dict[str, list[str]] = {}
        for index, name in enumerate(names):
            low, median, high = law.marginal(index).ppf(_LANDMARKS)
            places.append(f"{name} = {writer(low, high)(median)}")
            ways.setdefault(lean(low, median, high), []).append(name)
        leans = [f"to the {way} in {listed(columns)}" for way, columns in ways.items() if way]
        return f"centred on {listed(places)}" + (f", and skewed {listed(leans)}" if leans else "")
    low, median, high = law.ppf(_LANDMARKS)
    write, way = writer(low, high), lean(low, median, high)
    middle = f"a median of {write(median)}"
    if len(modes := np.ravel(law.modes())) > 1:
        middle = f"humps at {listed(map(write, modes))},"
    shape = f"skewed to the {way}" if way else "close to symmetric"
    return f"{shape}, with {middle} and 90% of its values between {write(low)} and {write(high)}"


def lean(low: float, median: float, high: float) -> str:
    """The side on which values trail off, "left" or "right", or "" for neither."""
    balance = (high / 2 - median / 2) / (high / 2 - low / 2) if high > low else 0.5
    return "right" if balance > 0.53 else "left" if balance < 0.47 else ""
