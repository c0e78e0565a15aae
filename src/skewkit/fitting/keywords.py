"""Parameters as users name them: the rows of `params`, and the `fixed` and `start` arguments."""

from collections.abc import Callable, Mapping
from itertools import product
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError, require_choice
from skewkit.core.text import counted
from skewkit.distributions.base import Distribution
from skewkit.distributions.mixture import Mixture
from skewkit.distributions.parameters import Parameter, as_numbers
from skewkit.distributions.registry import law_for
from skewkit.fitting.likelihood import Model, Row

_WEIGHTS = Parameter("weights", low=0.0, high=1.0)
#: What a law that lacks a keyword has in its place.
_NEUTRAL = {"shape": 0.0, "df": np.inf, "contamination": 0.0, "precision_ratio": 1.0, "power": 1.0}


class Keywords:
    """A model's parameters by keyword, each an array (components, ...) in the data's units."""

    def __init__(self, model: Model, names: tuple[str, ...]) -> None:
        law: Any = law_for(model.family, len(names))
        self._law = law
        self._count, self._names = model.components, names
        mixing = (_WEIGHTS,) if self._count > 1 else ()
        self._parameters = {each.name: each for each in (*mixing, *law.parameters)}
        shared = {"scale", "scatter"} if model.common_scale else set()
        shared |= set(_NEUTRAL) - {"shape"} if model.shared_tails else set()
        self._shared = shared

        self.fixed = self.read(model.fixed, "fixed")
        differing = {
            name
            for name, values in self.fixed.items()
            if not all(np.array_equal(values[0], row, equal_nan=True) for row in values)
        }
        #: Whether the constraints treat all components alike, so that they may be reordered.
        self.exchangeable = not differing
        self._shown = self._name_rows(shared - differing)
        self.rows = tuple(
            Row(row, self._parameters[name].low, self._parameters[name].high)
            if name != "scatter"
            else Row(row, 0.0 if at[0] == at[1] else -np.inf)
            for row, (name, _, at) in self._shown.items()
        )

    def _shape(self, name: str) -> tuple[int, ...]:
        dim = len(self._names)
        return (dim,) * self._parameters[name].axes if dim > 1 else ()

    def _name_rows(self, shared: set[str]) -> dict[str, tuple[str, int | None, tuple[int, ...]]]:
        """Each row's keyword, component (None for all) and place within the keyword's value."""
        places = {}
        for component in (*range(self._count), None):
            for name in self._parameters:
                if (name in shared or self._count == 1) != (component is None):
                    continue
                for at in product(*map(range, self._shape(name))):
                    if len(at) < 2 or at[0] <= at[1]:
                        row = name if component is None else f"{name}[{component}]"
                        row += f"[{', '.join(self._names[k] for k in at)}]" if at else ""
                        places[row] = (name, component, at)
        return places

    def read(self, given: Mapping[str, Any], argument: str) -> dict[str, Array]:
        """Check a user's values, keyed by keyword or by row name. NaN marks what is not given."""
        found: dict[str, Array] = {}
        places = self._name_rows(set()) | self._name_rows(self._shared) if given else {}
        for key, value in given.items():
            require_choice("parameter", key, [*self._parameters, *places])
            name, component, at = (key, None, ()) if key in self._parameters else places[key]
            shape = (self._count, *self._shape(name))
            values = found.setdefault(name, np.full(shape, np.nan))
            numbers = as_numbers(value, key)
            self._parameters[name].checked(numbers[~np.isnan(numbers)])
            which = slice(None) if component is None else component
            try:
                values[(which, *at)] = values[(which, *at[::-1])] = numbers
            except ValueError:
                raise DataError(
                    f"{argument}[{key!r}] has shape {numbers.shape}, which does not suit "
                    f"{counted(self._count, 'component')} in {counted(len(self._names), 'column')}."
                ) from None
        if "weights" in found and not abs(found["weights"].sum() - 1) < 1e-8:
            raise DataError(f"{argument} must give all of the weights, and they must sum to 1.")
        for scatter in found.get("scatter", ()):
            if np.isnan(scatter).any() != np.isnan(scatter).all():
                raise DataError(
                    f"{argument} must give the whole of a scatter matrix, or none of it."
                )
            if not np.isnan(scatter).any():
                normal: Any = law_for("normal", len(scatter))
                normal(loc=np.zeros(len(scatter)), scatter=scatter)  # Refuses a bad matrix.
        return found

    def read_law(self, law: Distribution, contains: Callable[[str, int], bool]) -> dict[str, Array]:
        """The keywords of a law of this model, or of one nested in it."""
        parts = list(law.components) if isinstance(law, Mixture) else [law]
        weights = list(law.weights) if isinstance(law, Mixture) else [1.0]
        states = [part.state() for part in parts]
        own = set(self._parameters) - {"weights"}
        special = all(contains(getattr(part, "family", ""), len(parts)) for part in parts)
        if not special or law.dim != len(self._names) or law.batch_shape:
            raise DataError(
                f"start must be a {self._law.family} law with {counted(self._count, 'component')} "
                f"in {counted(len(self._names), 'column')}, or a special case of one."
            )
        while len(states) < self._count:  # Two halves of one component are the same law.
            heaviest = int(np.argmax(weights))
            weights[heaviest] /= 2
            weights.append(weights[heaviest])
            states.append(states[heaviest])
        return {"weights": np.array(weights)} | {
            name: np.array(
                [np.broadcast_to((_NEUTRAL | state)[name], self._shape(name)) for state in states]
            )
            for name in own
        }

    def read_start(self, start: Any, contains: Callable[[str, int], bool]) -> dict[str, Array]:
        if isinstance(start, Distribution):
            return self.read_law(start, contains)
        if isinstance(start, Mapping):
            return self.read(start, "start")
        raise DataError("start must be a distribution, a fit or a mapping of parameters.")

    def incomplete(self, given: Mapping[str, Array]) -> bool:
        return any(np.isnan(given.get(name, np.nan)).any() for name in self._parameters)

    def completed(
        self, given: Mapping[str, Array], default: Mapping[str, Array]
    ) -> dict[str, Array]:
        """`given` with its gaps filled from one point's, pairing components by location."""
        loc = np.reshape(given.get("loc", np.arange(self._count)), (self._count, -1))[:, 0]
        rank = np.argsort(np.argsort(loc))
        return {
            name: np.where(np.isnan(own := given.get(name, np.nan)), values[0, rank], own)
            for name, values in self._settled(default).items()
        }

    def _settled(self, values: Mapping[str, Array]) -> dict[str, Array]:
        """The model's own keywords, with fixed values exactly as they were given."""
        own = {
            name: values[name].reshape(-1, self._count, *self._shape(name))
            for name in self._parameters
        }
        return own | {
            k: np.where(np.isnan(fixed), own[k], fixed) for k, fixed in self.fixed.items()
        }

    def table(self, values: Mapping[str, Array]) -> Array:
        """The value of each of `rows` from keywords (points, components, ...): (points, rows)."""
        own = self._settled(values)
        return np.array([own[name].T[at[::-1]][j or 0] for name, j, at in self._shown.values()]).T

    def law(self, values: Mapping[str, Array], **settings: Any) -> Distribution:
        """The law at the first point. `settings` are its keywords that are not parameters."""
        own = {name: array[0] for name, array in self._settled(values).items()}
        weights = own.pop("weights", None)
        parts = [
            self._law(**{k: array[j] for k, array in own.items()}, **settings)
            for j in range(self._count)
        ]
        return parts[0] if weights is None else Mixture(parts, weights)
