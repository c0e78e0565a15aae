"""How a law or a result turns into plain data and back.

Plain data is None, bool, int, float, str, and lists and string-keyed dicts of those. Anything
else is a dict whose "type" names a subclass of `Plain`, an array or a mapping. Reading it back
only calls those classes' constructors, so it never runs code from the data.
"""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from skewkit.core.arrays import frozen
from skewkit.core.errors import DataError

_TYPES: dict[str, type["Plain"]] = {}


class Plain:
    """An immutable object that `cls(**self.state())` rebuilds. It pickles the same way."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        _TYPES[cls.__name__] = cls

    def type_name(self) -> str:
        """The name, in plain data, of the class whose constructor rebuilds this object."""
        return type(self).__name__

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def state(self) -> dict[str, Any]:
        """The constructor's keywords: by default, the fields of a dataclass."""
        fields = dataclasses.fields(self)  # type: ignore[arg-type]
        return {field.name: getattr(self, field.name) for field in fields}

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (type(self), self.state())


def _rebuild(cls: type[Plain], state: dict[str, Any]) -> Plain:
    return cls(**state)


def to_plain(value: Any) -> Any:
    """Everything needed to rebuild `value`, as plain data."""
    match value:
        case Plain():
            state = {name: to_plain(item) for name, item in value.state().items()}
            return {"type": value.type_name(), **state}
        case np.ndarray():
            flat = value.ravel().tolist()
            return {"type": "array", "dtype": value.dtype.name, "shape": [*value.shape], "of": flat}
        case np.generic():
            return value.item()
        case Mapping():
            return {"type": "mapping", "of": {key: to_plain(item) for key, item in value.items()}}
        case tuple() | list():
            return [to_plain(item) for item in value]
        case None | bool() | int() | float() | str():
            return value
    raise TypeError(f"{type(value).__name__} has no plain form")


def from_plain(data: Any) -> Any:
    """The inverse of `to_plain`. Sequences come back as tuples and arrays as read-only."""
    match data:
        case list():
            return tuple(from_plain(item) for item in data)
        case {"type": "array", "dtype": dtype, "shape": shape, "of": flat}:
            return frozen(flat, dtype).reshape(shape)
        case {"type": "mapping", "of": dict(items)}:
            return {key: from_plain(item) for key, item in items.items()}
        case {"type": str(name), **state} if name in _TYPES:
            return _rebuild(
                _TYPES[name], {str(key): from_plain(item) for key, item in state.items()}
            )
        case dict():
            raise DataError(f"The data describes an unknown kind of object, {data.get('type')!r}.")
    return data
