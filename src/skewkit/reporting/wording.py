"""A fitted law in plain words."""

import math
from typing import Any

import numpy as np

from skewkit.core.text import listed, number
from skewkit.fitting.result import Fit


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
        margins = [law.marginal(index) for index in range(law.dim)]
        places = [
            f"{name} = {_landmarks(one)[1]}" for name, one in zip(names, margins, strict=True)
        ]
        ways: dict[str, list[str]] = {}
        for name, one in zip(names, margins, strict=True):
            ways.setdefault(_lean(one), []).append(name)
        leans = [f"{lean} in {listed(columns)}" for lean, columns in ways.items() if lean]
        return f"centred on {listed(places)}" + (f", and skewed {listed(leans)}" if leans else "")
    low, median, high = _landmarks(law)
    lean = f"skewed {_lean(law)}" if _lean(law) else "close to symmetric"
    middle = f"a median of {median}"
    if len(modes := np.ravel(law.modes())) > 1:
        middle = f"humps at {listed(number(mode, _digits(law)) for mode in modes)},"
    return f"{lean}, with {middle} and 90% of its values between {low} and {high}"


def _landmarks(law: Any) -> list[str]:
    return [number(point, _digits(law)) for point in law.ppf([0.05, 0.5, 0.95])]


def _digits(law: Any) -> int:
    """Enough significant digits to tell the law's typical values apart."""
    low, high = law.ppf([0.05, 0.95])
    size = max(abs(low), abs(high))
    return 3 + max(0, round(math.log10(size / max(high - low, 1e-15 * size))))


def _lean(law: Any) -> str:
    low, median, high = law.ppf([0.05, 0.5, 0.95])
    balance = (high - median) / (high - low)
    return "to the right" if balance > 0.53 else "to the left" if balance < 0.47 else ""
