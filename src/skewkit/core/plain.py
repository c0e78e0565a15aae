"""How a law or a result turns into plain data and back.

Plain data is what strict JSON holds. Anything else is a dict whose "type" names a subclass of
`Plain`, an array, a mapping or a float that is not finite. Reading it back only calls those
classes' constructors, so it never runs code from the data. Saved models hold these names and the
constructors' keywords, so a change to either needs a new format version.
"""

import dataclasses
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from skewkit.core.arrays import Array, frozen
from skewkit.core.errors import DataError

_TYPES: dict[str, type["Plain"]] = {}
_NUMERIC = re.compile(r"bool|(float|u?int)\d+|(datetime|timedelta)64\[\w+\]")
_SMALL = 32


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


def to_plain(value: Any, arrays: dict[int, tuple[int, Array]] | None = None) -> Any:
    """Everything needed to rebuild `value`, as plain data.

    Given `arrays`, large arrays are gathered there, each once, and stand as their numbers.
    """
    match value:
        case Plain():
            state = {name: to_plain(item, arrays) for name, item in value.state().items()}
            return {"type": value.type_name(), **state}
        case np.ndarray() if arrays is not None and value.size > _SMALL:
            return {"type": "shared", "of": arrays.setdefault(id(value), (len(arrays), value))[0]}
        case np.ndarray():
            return _plain_array(value)
        case np.generic():
            return to_plain(value.item())
        case Mapping():
            return {"type": "mapping", "of": {k: to_plain(v, arrays) for k, v in value.items()}}
        case tuple() | list():
            return [to_plain(item, arrays) for item in value]
        case float() if not math.isfinite(value):
            return {"type": "float", "of": str(value)}
        case None | bool() | int() | float() | str():
            return value
    raise TypeError(f"{type(value).__name__} has no plain form")


def _plain_array(array: Array) -> dict[str, Any]:
    # The layout in memory is kept, since it decides the order of sums.
    order: Any = "F" if np.isfortran(array) else "C"
    flat = array.ravel(order)
    cells: list[Any] = (flat.view(np.int64) if flat.dtype.kind in "Mm" else flat).tolist()
    for index in np.flatnonzero(~np.isfinite(flat)) if flat.dtype.kind == "f" else ():
        cells[index] = str(cells[index])
    form = {"dtype": array.dtype.name, "shape": [*array.shape], "order": order}
    return {"type": "array", **form, "of": cells}


def from_plain(data: Any, arrays: Sequence[Array] = ()) -> Any:
    """The inverse of `to_plain`. Sequences come back as tuples and arrays as read-only."""
    match data:
        case list():
            return tuple(from_plain(item, arrays) for item in data)
        case {
            "type": "array",
            "dtype": str(dtype),
            "shape": shape,
            "order": order,
            "of": list(flat),
        }:
            if _NUMERIC.fullmatch(dtype):
                return frozen(flat, dtype).reshape(shape, order=order)
        case {"type": "shared", "of": int(index)}:
            return arrays[index]
        case {"type": "float", "of": str(text)}:
            return float(text)
        case {"type": "mapping", "of": dict(items)}:
            return {key: from_plain(item, arrays) for key, item in items.items()}
        case {"type": str(name), **state} if name in _TYPES:
            return _rebuild(_TYPES[name], {str(k): from_plain(v, arrays) for k, v in state.items()})
    if isinstance(data, dict):
        raise DataError(f"The data describes an unknown kind of object, {data.get('type')!r}.")
    return data
