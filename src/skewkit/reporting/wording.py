"""A fitted law in plain words."""

import math
from typing import Any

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
        leans = [
            f"{lean} in {name}"
            for name, one in zip(names, margins, strict=True)
            if (lean := _lean(one))
        ]
        return f"centred on {listed(places)}" + (f", and skewed {listed(leans)}" if leans else "")
    low, median, high = _landmarks(law)
    lean = f"skewed {_lean(law)}" if _lean(law) else "close to symmetric"
    return f"{lean}, with a median of {median} and 90% of its values between {low} and {high}"


def _landmarks(law: Any) -> list[str]:
    """The 5%, 50% and 95% points, with enough digits to tell them apart."""
    low, median, high = points = law.ppf([0.05, 0.5, 0.95]).tolist()
    size = max(map(abs, points)) / max(high - low, 1e-15 * abs(median))
    return [number(point, 3 + max(0, round(math.log10(size)))) for point in points]


def _lean(law: Any) -> str:
    low, median, high = law.ppf([0.05, 0.5, 0.95])
    balance = (high - median) / (high - low)
    return "to the right" if balance > 0.53 else "to the left" if balance < 0.47 else ""
