"""What a density with humps, a cusp or an edge can take from tied and rounded values."""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.fitting.families.power_normal import sums
from skewkit.fitting.families.power_normal.layout import Layout
from skewkit.fitting.families.power_normal.sums import LOC, SCALE, SHAPE
from skewkit.fitting.samples.sample import Sample
from skewkit.numerics.bimodal import log_constant
from skewkit.numerics.elementary import LOG_2

_VANISHED = 1e-11  # Of the data's spread: a width that rounding error could account for.
_PARTS = 32  # Of a recording step, for integrals.
_STEPS = np.arange(-16 * _PARTS, 16 * _PARTS + 1) / _PARTS
_TAPER = np.exp(-((_STEPS / 9) ** 4) * 2)


def collapsed(layout: Layout, points: Array, sample: Sample, finished: bool) -> Array:
    """Whether a column's humps are too narrow for how it is recorded, or have vanished.

    As in a mixture, two humps must each be wider than half a step, or half the gap beside a pile.
    One hump with heavy tails needs a tenth of a step. An unfinished climb gets more room.
    """
    full = layout.expand(points)
    power, width = layout.powers(full), np.exp(full[:, SCALE])
    # How the spread of the largest of `power` draws goes with their number.
    many, growth = np.maximum(power, 1), [1 / base.df for base in layout.bases]
    width *= np.where(layout.normal, (1 + np.log(many)) ** -0.5, many**growth)
    if not layout.folded:
        width /= np.minimum(power, 1) ** np.where(layout.normal, 0.5, 1.0)
    least = np.where(
        layout.folded & (power > 3),
        0.5 * np.maximum(sample.steps, sample.pile_gaps),
        0.1 * sample.steps * ~layout.normal,
    )
    narrow = width < np.maximum(least, _VANISHED) / (1 if finished else 4)
    return np.any(narrow & layout.free[SCALE], axis=1)


def exact_share(layout: Layout, point: Array, sample: Sample) -> float:
    """Roughly the chance that a value at the location would be recorded exactly."""
    if not (censoring := sample.censoring):
        return 1.0
    loc = layout.expand(point[None])[0, LOC, 0]
    reach = np.exp(layout.expand(point[None])[0, SCALE, 0]) / 2
    exact, every = (
        own.row_weights()[abs(own.values[0] - loc) < reach].sum() for own in (sample.exact, sample)
    )
    if not ((censoring.lower < loc) & (loc < censoring.upper)).any():
        return float(exact > 0)
    sides = np.sign(sample.exact.values[0] - loc)
    return exact / every if exact and sides.min() < 0 < sides.max() else 0.0


def rounding_gain(layout: Layout, point: Array, sample: Sample) -> float:
    """The log-likelihood owed to a density whose sum over the recorded values exceeds its integral.

    Each column is taken alone, and only near loc, since elsewhere the density is smooth.
    """
    full, gain = layout.expand(point[None])[0], 0.0
    shapes = np.sinh(full[SHAPE]) * (layout.form == sums.SKEW_BIMODAL)
    for j in np.flatnonzero(sample.steps):
        gaps, shrink = sample.exact.values[j] - full[LOC, j], np.exp(-full[SCALE, j])
        z = (gaps[abs(gaps).argmin()] + sample.steps[j] * _STEPS) * shrink
        power, others = layout.powers(full)[j], np.delete(shapes, j)
        log_pdf, _, log_cdf, _ = layout.bases[j].evaluate(abs(z) if layout.folded else z)
        logs = log_pdf + (power - 1) * log_cdf + (log_constant if layout.folded else np.log)(power)
        logs += LOG_2 + layout.skewing.logcdf(z * shapes[j] / np.sqrt(1 + others @ others))
        masses = np.exp(logs) * _TAPER * sample.steps[j] * shrink
        gain += sample.count * np.log1p(masses[::_PARTS].sum() - masses.sum() / _PARTS)
    return float(np.fmax(gain, 0.0)) * exact_share(layout, point, sample)
