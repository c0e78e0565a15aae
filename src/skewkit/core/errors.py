"""The error that bad input raises, and the checks that many entry points share."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from numbers import Integral, Real
from typing import Any


class DataError(ValueError):
    """The input cannot be used. The message is one sentence that names the cause."""


class MissingExtra(DataError, ImportError):
    """An optional package is not installed."""


def require_choice(kind: str, name: object, choices: Iterable[str]) -> str:
    """Return `name` if it is one of `choices`; otherwise raise, suggesting the nearest."""
    known = list(dict.fromkeys(choices))
    if isinstance(name, str) and name in known:
        return name
    folded = {choice.casefold(): choice for choice in known}
    if close := get_close_matches(str(name).casefold(), folded, n=1):
        raise DataError(f"There is no {kind} {name!r}; did you mean {folded[close[0]]!r}?")
    listed = ", ".join(map(repr, known[:20])) + (", ..." if len(known) > 20 else "")
    raise DataError(f"There is no {kind} {name!r}; choose from {listed}.")


def require_level(level: object) -> float:
    """Return `level` if it can be the confidence of an interval; otherwise raise."""
    if isinstance(level, Real) and 0 < float(level) < 1:
        return float(level)
    raise DataError(f"level must be between 0 and 1, such as 0.95, not {level!r}.")


def require_integer(name: str, value: object, low: int, high: int | None = None) -> int:
    """Return `value` if it is a whole number within the limits; otherwise raise."""
    if isinstance(value, Integral) and low <= int(value) and (high is None or int(value) <= high):
        return int(value)
    limits = f"of at least {low}" if high is None else f"from {low} to {high:,}"
    raise DataError(f"{name} must be a whole number {limits}, not {value!r}.")


def require_flag(name: str, value: Any, *, or_none: bool = False) -> None:
    """Refuse anything but True or False. The text "no" would otherwise count as true."""
    if not (value is None and or_none) and (hasattr(value, "__len__") or value not in (0, 1)):
        raise DataError(f"{name} must be {'None, ' * or_none}True or False, not {value!r}.")


def require_extra(module: str, extra: str, purpose: str) -> Any:
    """Import a module that only an extra installs."""
    try:
        return import_module(module)
    except ImportError:
        raise MissingExtra(
            f"{purpose} needs the {extra} extra; in skewkit's folder, run "
            f'pip install ".[{extra}]".'
        ) from None
