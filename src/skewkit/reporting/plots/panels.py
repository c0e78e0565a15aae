"""A plot is a list of panels, and a result has several kinds of plot."""

from collections.abc import Callable, Iterable
from inspect import signature
from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes

from skewkit.core.errors import DataError, require_choice
from skewkit.core.text import listed

#: Draws one complete plot on the axes that it is given.
Panel: TypeAlias = Callable[[Axes], None]
#: Each kind gives its panels, and its arguments are its options. The first is the default.
Kinds: TypeAlias = dict[str, Callable[..., list[Panel]]]
Names: TypeAlias = str | Iterable[str] | None


def panels_of(kinds: Kinds, kind: str | None, options: dict[str, Any]) -> list[Panel]:
    """The panels of one kind, or of the first."""
    kind = next(iter(kinds)) if kind is None else require_choice("kind of plot", kind, kinds)
    taken = signature(kinds[kind]).parameters
    for name in options.keys() - taken.keys():
        offered = listed(taken) if taken else "no options"
        raise DataError(f"The {kind!r} plot takes {offered}, not {name}.")
    return kinds[kind](**options)


def chosen(given: Names, names: Iterable[str], noun: str = "column") -> list[int]:
    """The positions among `names` of those given, or of all."""
    names = list(names)
    wanted = names if given is None else np.ravel(np.array(given, dtype=object)).tolist()
    if not wanted:
        raise DataError(f"The list of {noun}s is empty.")
    return [names.index(require_choice(noun, str(name), names)) for name in wanted]
