"""Summaries of marginal posteriors: mean, sd, three quantiles and mode."""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.distributions.base import Distribution
from skewkit.distributions.mixture import Mixture
from skewkit.distributions.normal import Normal, SkewNormal
from skewkit.numerics import skew_normal
from skewkit.numerics.elementwise import elementwise
from skewkit.numerics.quantiles import invert_tail
from skewkit.regression.bayes.skewness import LIMIT, direct, matching
from skewkit.regression.bayes.surface import Surface, trapezoid

LEVELS = np.array([0.025, 0.5, 0.975])
COLUMNS = ("mean", "sd", *(f"{level}quant" for level in LEVELS), "mode")
_BESIDE = np.array([[-1], [0], [1]])
_STEPS = np.linspace(-1, 1, 25)[:, None]


class Blend:
    """Several mixtures of skew-normals with the same weights, all evaluated in one call.

    `moments` holds each component's mean, sd and skewness: (3, components, mixtures). If its
    excess kurtosis follows, it is split in two to match that too. Points are (points, mixtures),
    in standard deviations `sd` from the `mean`.
    """

    def __init__(self, weights: Array, moments: Array) -> None:
        if len(moments) == 4:
            weights, moments = np.tile(weights.ravel() / 2, 2), _halves(*moments)
        means, sds, skewness = moments
        self.weights, unit = weights.ravel(), sds.max(axis=0)
        self.mean = self.weights @ means
        self.sd = unit * np.sqrt(self.weights @ (np.hypot(sds, means - self.mean) / unit) ** 2)
        self.centres = (means - self.mean) / self.sd
        self._parts = np.array(matching(self.centres, sds / self.sd, skewness)).swapaxes(1, 2)

    def density(self, points: Array, which: Array | slice = slice(None)) -> Array:
        loc, scale, shape = self._parts[:, which]
        logs = elementwise(skew_normal.logpdf, (points[..., None] - loc) / scale, shape)
        return np.exp(logs) / scale @ self.weights

    def tail(self, points: Array, which: Array | slice = slice(None), upper: bool = False) -> Array:
        loc, scale, shape = self._parts[:, which]
        z = (points[..., None] - loc) / scale
        logs = elementwise(skew_normal.logcdf, *((-z, -shape) if upper else (z, shape)))
        return np.exp(logs) @ self.weights

    @np.errstate(all="ignore")
    def quantiles(self, levels: Array) -> Array:
        """(levels, mixtures). A near-normal mixture needs only a few plain Newton steps."""
        levels = levels[:, None].repeat(len(self.mean), axis=1)
        points = guess = elementwise(skew_normal.ppf, levels, 0.0)
        for _ in range(3):
            short = levels - self.tail(points)
            points = points + (step := short / self.density(points))
            if ((abs(step) < 1e-3) & (abs(short) < 5e-3 * levels * (1 - levels))).all():
                return points

        def evaluate(x: Array, chosen: Array, upper: bool) -> tuple[Array, Array]:
            which = chosen % len(self.mean)
            return np.log(self.tail(x, which, upper)), np.log(self.density(x, which))

        guess = np.where(abs(step) < 0.1, points, guess)
        return invert_tail(evaluate, levels, False, (-np.inf, np.inf), (guess, 1.0))

    def mode(self) -> Array:
        tried, each = self.centres[:: 1 + len(self.centres) // 64], np.arange(len(self.mean))
        for reach in 1, 1 / 12:
            tried = tried[self.density(tried).argmax(axis=0), each] + reach * _STEPS
        return tried[0] + peak(self.density(tried).T)[0] * (tried[1] - tried[0])

    def summary(self) -> Array:
        """(mixtures, `COLUMNS`)."""
        places = self.mean + self.sd * np.array([*self.quantiles(LEVELS), self.mode()])
        return np.array([self.mean, self.sd, *places]).T


def _halves(mean: Array, sd: Array, skewness: Array, kurtosis: Array) -> Array:
    """Two skew-normals that differ in sd to add kurtosis, or in mean to take some away."""
    own, gap, spread = skewness, 0 * sd, 0 * sd
    for _ in range(4):
        natural = 2 * (np.pi - 3) * direct(np.clip(own, -0.995, 0.995))[0] ** 4
        lacking = kurtosis - natural * (1 - gap**2) ** 2
        spread = np.sqrt(np.clip(lacking / (3 + natural), 0, 0.6))
        gap = np.clip(-lacking / 2, 0, 0.3) ** 0.25
        # Halves that are far apart could not make up a strong skewness.
        gap = np.minimum(gap, np.sqrt(np.maximum(1 - abs(skewness / 0.9) ** (2 / 3), 0)))
        variances = np.stack([1 - spread, 1 + spread]) - gap**2
        own = skewness / (variances**1.5).mean(axis=0)
    halves = [[mean - sd * gap, mean + sd * gap], sd * np.sqrt(variances), [own, own]]
    return np.reshape(halves, (3, -1, mean.shape[1]))


def as_law(weights: Array, moments: Array) -> Distribution:
    """Mixtures with three `moments` to each component, as one law."""
    laws = [
        SkewNormal(loc=loc, scale=scale, shape=shape)
        if shape.any()
        else Normal(loc=loc, scale=scale)
        for loc, scale, shape in map(matching, *moments)
    ]
    return Mixture(laws, weights.ravel() / weights.sum()) if len(laws) > 1 else laws[0]


class Curve:
    """A marginal posterior on a grid that is even in some smooth function of the parameter.

    `slope` is the parameter's derivative along the grid, in any unit.
    """

    def __init__(self, values: Array, density: Array, slope: Array) -> None:
        self.values, self.density = values, density
        heights = density * slope
        self.masses = heights * trapezoid(len(values)) / (heights @ trapezoid(len(values)))
        # The trapezoid rule, with its leading error taken off.
        below = heights.cumsum() - heights / 2 - np.gradient(heights) / 12
        below = np.maximum.accumulate(below - below[0])
        self.below = below / below[-1]

    def quantiles(self, levels: Array) -> Array:
        return np.interp(levels, self.below, self.values)

    def summary(self) -> Array:
        mean = self.masses @ self.values
        size = abs(self.values).max()
        sd = size * np.sqrt(self.masses @ ((self.values - mean) / size) ** 2)
        top = peak(np.log(self.density + 1e-300)[None])[0]
        mode = np.interp(top, np.arange(len(self.values)), self.values)
        return np.array([mean, sd, *self.quantiles(LEVELS), *mode])


def peak(heights: Array) -> tuple[Array, Array]:
    """The fractional index and the height of each row's maximum, by a parabola."""
    best, last = heights.argmax(axis=1), heights.shape[1] - 1
    left, middle, right = heights[np.arange(len(best)), (best + _BESIDE).clip(0, last)]
    bend = np.where((best > 0) & (best < last), 2 * middle - left - right, np.inf)
    shift = (right - left) / 2 / (bend + 1e-300)
    return best + shift, middle + shift * (right - left) / 4


def hyperparameters(surface: Surface, log_unit: float) -> dict[str, Curve]:
    """The marginals, where the precision is exp(log_unit) times that of the surface."""
    _, by_skewness, by_log_precision = surface.totals
    precision = np.exp(surface.log_precisions + log_unit)
    curves = {"precision": Curve(precision, by_log_precision / precision, precision)}
    if len(by_skewness) > 1:
        skewness, slope = surface.skewness
        curves["skewness"] = Curve(skewness.clip(-LIMIT, LIMIT), by_skewness, slope)
    return curves


def internal_mode(surface: Surface) -> tuple[float, float]:
    """The skewness and log precision at the joint mode on INLA's internal scales."""
    skewness = surface.skewness[0]
    places, ridge = peak(surface.heights())
    top = peak((ridge + np.log(np.maximum(1 - (skewness / LIMIT) ** 2, 1e-9)))[None])[0][0]
    along = np.interp(places, np.arange(len(surface.by_precision)), surface.log_precisions)
    steps = np.arange(len(skewness))
    return float(np.interp(top, steps, skewness)), float(np.interp(top, steps, along))
