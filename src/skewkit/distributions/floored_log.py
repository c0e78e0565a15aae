"""The warp of log(x + shift) for an x that cannot be negative."""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.distributions.base import quietly
from skewkit.distributions.parameters import Parameter, Values
from skewkit.distributions.warps import LogWarp, Warp


class FlooredLogWarp(Warp):
    """As `LogWarp`, but every y below log(shift) stands for x = 0, which so has a probability."""

    parameters = (Parameter("base", low=1.0), Parameter("shift", low=0.0))
    base: Values
    shift: Values

    @property
    def _log(self) -> LogWarp:
        return LogWarp(base=self.base, shift=self.shift)

    @property
    def pole(self) -> Array:  # type: ignore[override]
        return self._log.forward(0.0)

    def forward(self, x: Values) -> Array:
        return np.where(np.less(x, 0), np.nan, self._log.forward(x))

    @quietly
    def inverse(self, y: Values) -> Array:
        return self.shift * np.expm1(np.log(self.base) * np.maximum(y - self.pole, 0))

    def log_slope(self, x: Values) -> Array:
        return self._log.log_slope(x)

    @quietly
    def log_rise(self, y: Values, step: Values) -> Array:
        above = y - self.pole
        kept = np.where(above > 0, np.maximum(step, -above), np.maximum(above + step, 0))
        return self._log.log_rise(np.maximum(y, self.pole), kept)
