"""The lognormal, gamma and Weibull likelihoods, each of which has one maximum."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.fitting.families.positive.likelihood import PositiveLikelihood, mean_and_deviation
from skewkit.fitting.samples.sample import Sample
from skewkit.numerics.positive_sums import CENTRE, GAMMA, LOGNORMAL, WEIBULL, WIDTH


class _Separate(PositiveLikelihood):
    """A family in which each of two keywords sets one coordinate."""

    def _complete(self, laws: Array, slopes: Array) -> None:
        if self._fixed:
            held = self._coordinates(dict.fromkeys(self.keywords, 1.0) | self._fixed)
            for index in CENTRE, WIDTH:
                if self.keywords[index] in self._fixed:
                    laws[:, index] = held[index]

    def _held(self, index: int, otherwise: Any) -> Any:
        if self.keywords[index] not in self._fixed:
            return otherwise
        return self._expand(np.zeros((1, self.size)))[0][0, index]


class LognormalLikelihood(_Separate):
    kind, keywords = LOGNORMAL, ("mu", "sigma")

    def _coordinates(self, values: Mapping[str, Any]) -> Array:
        centre = (values["mu"] - self._origin) / self._spread
        return np.array([centre, np.log(values["sigma"] / self._spread)])

    def _values(self, laws: Array, centred: bool) -> dict[str, Array]:
        mu = self._spread * laws[:, CENTRE] + (0.0 if centred else self._origin)
        return {"mu": mu, "sigma": self._spread * np.exp(laws[:, WIDTH])}

    def starts(self, sample: Sample, rng: np.random.Generator, count: int) -> Array:
        mean, deviation = mean_and_deviation(sample.values[0], sample)
        width = np.hypot(deviation, self._held(CENTRE, mean) - mean)
        return np.array([[mean, np.log(width)]])[:, self._free]


class WeibullLikelihood(_Separate):
    kind, keywords = WEIBULL, ("scale", "shape")

    def _coordinates(self, values: Mapping[str, Any]) -> Array:
        width = -np.log(values["shape"] * self._spread)
        return np.array([self._standardised(values["scale"]), width])

    def _values(self, laws: Array, centred: bool) -> dict[str, Array]:
        shape = np.exp(-laws[:, WIDTH]) / self._spread
        return {"shape": shape, "scale": self._in_units(laws[:, CENTRE], centred)}

    def starts(self, sample: Sample, rng: np.random.Generator, count: int) -> Array:
        mean, deviation = mean_and_deviation(sample.values[0], sample)
        centre = self._held(CENTRE, mean)
        # No value can lie many widths above the centre, where the density falls very fast.
        least = (sample.values.max() - centre) / (2 + np.log1p(sample.count))
        width = self._held(WIDTH, np.log(max(0.78 * np.hypot(deviation, centre - mean), least)))
        return np.array([[_power_mean(sample, np.exp(-width)), width]])[:, self._free]


class GammaLikelihood(PositiveLikelihood):
    kind, keywords = GAMMA, ("scale", "shape")

    def _coordinates(self, values: Mapping[str, Any]) -> Array:
        width = -np.log(values["shape"]) / 2 - np.log(self._spread)
        return np.array([self._standardised(values["shape"] * values["scale"]), width])

    def _values(self, laws: Array, centred: bool) -> dict[str, Array]:
        shape = (self._spread * np.exp(laws[:, WIDTH])) ** -2
        return {"shape": shape, "scale": self._in_units(laws[:, CENTRE], False) / shape}

    def _complete(self, laws: Array, slopes: Array) -> None:
        if "shape" in self._fixed:
            laws[:, WIDTH] = self._coordinates(self._fixed | {"scale": 1.0})[WIDTH]
        if "scale" in self._fixed:
            log_shape = -2 * (laws[:, WIDTH] + np.log(self._spread))
            laws[:, CENTRE] = self._standardised(self._fixed["scale"]) + log_shape / self._spread
            slopes[:, CENTRE] = -2 / self._spread * slopes[:, WIDTH]

    def _widths(self, laws: Array, width: Array) -> tuple[Array, Array]:
        return np.minimum(width, 1 / self._spread), width * np.maximum(1, width * self._spread)

    def starts(self, sample: Sample, rng: np.random.Generator, count: int) -> Array:
        mean, deviation = mean_and_deviation(sample.values[0], sample)
        centre, relative = _power_mean(sample, self._spread), deviation * self._spread
        if "scale" in self._fixed:  # Then the digamma of the shape is this mean log.
            log = (mean - self._standardised(self._fixed["scale"])) * self._spread
            shape = np.exp(log) + 0.5 if log > -2.22 else -1 / (log + np.euler_gamma)
        else:  # An approximate root of log(shape) - digamma(shape) = gap.
            gap = (centre - mean) * self._spread if relative > 1e-4 else relative**2 / 2
            shape = (3 - gap + np.sqrt((gap - 3) ** 2 + 24 * gap)) / (12 * gap)
        return np.array([[centre, -np.log(shape) / 2 - np.log(self._spread)]])[:, self._free]


def _power_mean(sample: Sample, rate: float) -> float:
    """log(mean(exp(rate v))) / rate."""
    values = sample.values[0]
    below = np.exp(rate * (values - values.max())) @ sample.row_weights()
    return values.max() + np.log(below / sample.count) / rate
