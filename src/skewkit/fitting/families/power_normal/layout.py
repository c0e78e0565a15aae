"""A model's laws and coordinates: which are free, their limits, and the keywords they stand for."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.distributions.elliptical import settings_of, symmetric_laws
from skewkit.distributions.registry import law_for, settings_for
from skewkit.fitting.families.power_normal import sums
from skewkit.fitting.families.power_normal.sums import LOC, POWER, SCALE, SHAPE
from skewkit.fitting.keywords import Keywords
from skewkit.fitting.likelihood import Model
from skewkit.fitting.samples.sample import Sample
from skewkit.fitting.search.optimiser import Box
from skewkit.numerics.bimodal import log_constant
from skewkit.numerics.elementary import LOG_2

FORMS = {
    "power-normal": sums.POWER_NORMAL,
    "bimodal-power-normal": sums.BIMODAL,
    "skew-bimodal-power-normal": sums.SKEW_BIMODAL,
    "conditional-skew-normal": sums.CONDITIONAL,
}
_LEAST_POWER, _MOST_POWER = 1e-4, 1e9  # A bimodal power may be 0.
_MOST_SHAPE = 1e8
_STRIDES = np.inf, 1.0, 1.0, 1.0


class Layout:
    """Maps points (points, size) to and from the full matrices (points, 4, columns) of `sums`."""

    def __init__(self, model: Model, sample: Sample) -> None:
        self.form, self.dim = FORMS[model.family], sample.dim
        self.folded = self.form != sums.POWER_NORMAL
        self._centre, self._spread = sample.centre, sample.spread
        if law_for(model.family, self.dim) is None:
            needs = "one column only" if self.dim > 1 else "two or more columns"
            raise DataError(f"The {model.family} family can be fitted to {needs}.")
        fixed = self._choose_laws(model)
        self.keywords = Keywords(replace(model, fixed=fixed), sample.names)

        self._held = self.coordinates_of(self.keywords.fixed)
        if self.form == sums.CONDITIONAL:
            self._held[POWER], self._held[SHAPE, 1:] = LOG_2, 0.0
        elif self.form != sums.SKEW_BIMODAL:
            self._held[SHAPE] = 0.0
        self.free = np.isnan(self._held)
        #: Where each free coordinate lies in a flattened full matrix.
        self.slots = np.flatnonzero(self.free)
        lowest = self.power_coordinate(0.0 if self.folded else _LEAST_POWER)
        lower = -np.inf, -np.inf, lowest, -np.arcsinh(_MOST_SHAPE)
        upper = np.inf, np.inf, self.power_coordinate(_MOST_POWER), np.arcsinh(_MOST_SHAPE)
        self.box = Box(*np.array([lower, upper, _STRIDES]).take(self.slots // self.dim, axis=1))

    def _choose_laws(self, model: Model) -> dict[str, Any]:
        """Read the settings and their degrees of freedom. Returns the rest of `model.fixed`."""
        fixed, known = dict(model.fixed), settings_for(model.family)
        dfs = {name: fixed.pop(name, None) for name in known & {"df", "skewing_df"}}
        given = {"base": "normal", "skewing": "normal", "skewing_df": None, **model.settings, **dfs}
        self.bases = symmetric_laws(given["base"], given["df"], self.dim)
        labels = "skewing", "skewing_df"
        (self.skewing,) = symmetric_laws(given["skewing"], given["skewing_df"], 1, labels)
        values = *settings_of(self.bases), *settings_of((self.skewing,))
        #: The law's keywords that are not parameters.
        self.settings = {
            k: v for k, v in zip(("base", "df", *labels), values, strict=True) if k in known
        }
        self.normal = np.array([base.name == "normal" for base in self.bases])
        self.laws = np.array([law.constants for law in (*self.bases, self.skewing)])
        # log f, its slope, log F and its slope, just to the right of 0.
        peaks = {base: base.evaluate(1e-300) for base in set(self.bases)}
        self._log_peak, cusp, _, cusp_rate = np.array([peaks[base] for base in self.bases]).T
        self.kinks = np.zeros((self.dim, 4))
        self.kinks[:, sums.CUSP], self.kinks[:, sums.ANCHOR] = cusp.round(), np.nan
        self.kinks[:, sums.CUSP_RATE] = cusp_rate * (self.folded and self.form != sums.CONDITIONAL)
        return fixed

    def power_coordinate(self, power: Any) -> Array:
        return np.log1p(power) if self.folded else np.log(power)

    def powers(self, full: Array) -> Array:
        return (np.expm1 if self.folded else np.exp)(full[..., POWER, :])

    def cusps(self, full: Array) -> Array:
        """The multiple of |z| in each column's log density."""
        return self.kinks[:, sums.CUSP] + (self.powers(full) - 1) * self.kinks[:, sums.CUSP_RATE]

    def central_densities(self, full: Array) -> Array:
        """Each column's marginal density at z = 0, which skewing leaves as it is."""
        power = self.powers(full)
        constant = log_constant(power) if self.folded else np.log(power)
        return np.exp(constant + self._log_peak - (power - 1) * LOG_2)

    def kinked_columns(self) -> Array:
        """The columns whose location is free and may have a kink."""
        return np.flatnonzero(self.free[LOC] & (self.cusps(np.nan_to_num(self._held)) != 0))

    def expand(self, points: Array) -> Array:
        """The full matrices. They may share memory with `points`."""
        if len(self.slots) == self._held.size:
            return np.ascontiguousarray(points).reshape(-1, 4, self.dim)
        full = np.empty((len(points), self._held.size))
        full[:] = self._held.ravel()
        full[:, self.slots] = points
        return full.reshape(-1, 4, self.dim)

    def contract(self, full: Array) -> Array:
        points = full.reshape(len(full), 4 * self.dim).take(self.slots, axis=1)
        return points.clip(self.box.lower, self.box.upper)

    def coordinates_of(self, given: Mapping[str, Array]) -> Array:
        """The full matrix of some keywords, with NaN for what they leave out."""
        full = np.full((4, self.dim), np.nan)
        for row, name in enumerate(("loc", "scale", "power", "shape")):
            full[row] = np.ravel(given.get(name, np.nan))
        full[LOC] = (full[LOC] - self._centre) / self._spread
        full[SCALE] = np.log(full[SCALE] / self._spread)
        full[POWER], full[SHAPE] = self.power_coordinate(full[POWER]), np.arcsinh(full[SHAPE])
        return full

    def values_at(self, points: Array, centred: bool = False) -> dict[str, Array]:
        """Each keyword, in the data's units."""
        full = self.expand(points)
        return {
            "loc": (0.0 if centred else self._centre) + self._spread * full[:, LOC],
            "scale": self._spread * np.exp(full[:, SCALE]),
            "power": self.powers(full),
            "shape": np.sinh(full[:, SHAPE, : 1 if self.form == sums.CONDITIONAL else None]),
        }
