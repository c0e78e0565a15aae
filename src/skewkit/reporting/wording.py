"""A fitted law in plain words."""

import math
from typing import Any

import numpy as np

from skewkit.core.text import listed, number
from skewkit.fitting.result import Fit

_LANDMARKS = (0.05, 0.5, 0.95)


def cluster_name(index: int) -> str:
    """A component's name for a reader. Its number is that of `predict` and of the parameters."""
    return f"cluster {index}"


def describe(fit: Fit) -> list[str]:
    """One sentence for each component: its share, where it lies, and its shape."""
    if fit.components == 1:
        return [f"It is {_portrait(fit.dist, fit.columns)}."]
    return [
        f"Component {index} holds {_share(weight)} of the data and is "
        f"{_portrait(law, fit.columns)}."
        for index, (law, weight) in enumerate(
            zip(fit.dist.components, fit.dist.weights, strict=True)
        )
    ]


def _share(weight: float) -> str:
    return f"{weight:.0%}" if 0.01 <= weight <= 0.99 else f"{100 * weight:.4g}%"


def _portrait(law: Any, names: tuple[str, ...]) -> str:
    if law.dim > 1:
        places: list[str] = []
        ways: dict[str, list[str]] = {}
        for index, name in enumerate(names):
            low, median, high = law.marginal(index).ppf(_LANDMARKS)
            places.append(f"{name} = {number(median, _digits(low, high))}")
            ways.setdefault(_lean(low, median, high), []).append(name)
        leans = [f"{lean} in {listed(columns)}" for lean, columns in ways.items() if lean]
        return f"centred on {listed(places)}" + (f", and skewed {listed(leans)}" if leans else "")
    low, median, high = law.ppf(_LANDMARKS)
    digits, lean = _digits(low, high), _lean(low, median, high)
    middle = f"a median of {number(median, digits)}"
    if len(modes := np.ravel(law.modes())) > 1:
        middle = f"humps at {listed(number(mode, digits) for mode in modes)},"
    shape = f"skewed {lean}" if lean else "close to symmetric"
    bulk = f"between {number(low, digits)} and {number(high, digits)}"
    return f"{shape}, with {middle} and 90% of its values {bulk}"


def _digits(low: float, high: float) -> int:
    """Enough significant digits to tell apart the values in this range."""
    size = max(abs(low), abs(high))
    return 3 + max(0, round(math.log10(size / max(high - low, 1e-15 * size))))


def _lean(low: float, median: float, high: float) -> str:
    balance = (high - median) / (high - low)
    return "to the right" if balance > 0.53 else "to the left" if balance < 0.47 else ""
