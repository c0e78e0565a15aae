"""A univariate law as a scipy distribution."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.stats import rv_continuous

from skewkit.core.arrays import Array
from skewkit.distributions.base import Univariate
from skewkit.distributions.base.distribution import elements_of


def _passed_on(method: str) -> Callable[..., Array]:
    def call(self: "ScipyView", x: Array, *element: Array) -> Array:
        return getattr(self._picked(*element), method)(x)

    return call


class ScipyView(rv_continuous):
    """The law of a batch has one shape parameter for scipy: each element's flat position."""

    def __init__(self, law: Univariate, **options: Any) -> None:
        self.law = law
        own = {"name": type(law).__name__, "shapes": "element" if law.batch_shape else None}
        super().__init__(**options | own)

    def frozen(self) -> Any:
        shape = self.law.batch_shape
        return self(np.arange(np.prod(shape)).reshape(shape)) if shape else self()

    def _updated_ctor_param(self) -> dict[str, Any]:
        return super()._updated_ctor_param() | {"law": self.law}

    def _picked(self, *element: Array) -> Univariate:
        if not element:
            return self.law
        return elements_of(self.law, np.asarray(element[0], int))

    _pdf, _logpdf = _passed_on("pdf"), _passed_on("logpdf")
    _cdf, _logcdf = _passed_on("cdf"), _passed_on("logcdf")
    _sf, _logsf = _passed_on("sf"), _passed_on("logsf")
    _ppf, _isf = _passed_on("ppf"), _passed_on("isf")

    def _argcheck(self, *element: Array) -> Any:
        return np.ones(np.shape(element)[1:], bool)

    def _get_support(self, *element: Array) -> tuple[Array, Array]:
        return self._picked(*element).support()

    def _rvs(self, *element: Array, size: Any = None, random_state: Any = None) -> Array:
        seed = int.from_bytes(random_state.bytes(16))  # It may be a generator of the old kind.
        return self._picked(*element).rvs(size, seed)

    def _munp(self, order: Any, *element: Array) -> Array:
        return self._picked(*element).moment(int(np.max(order)))

    def _stats(self, *element: Array, moments: str = "mv") -> tuple[Any, ...]:
        law = self._picked(*element)
        shape = (
            law.skewness() if "s" in moments else None,
            law.kurtosis() if "k" in moments else None,
        )
        return law.mean(), law.var(), *shape
