"""Where to start a kernel: from the variogram, and for the oscillator from the periodogram."""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.processes.layout import Layout

_MOST_CELLS = 2**20


def kernel_starts(layout: Layout, points: Array, residuals: Array) -> list[Array]:
    """Points of `layout`, given the residuals of a least-squares mean."""
    length, nugget = _from_variogram(layout, residuals / residuals.std())
    if layout.name == "oscillator":
        times = points[:, 0] / layout.units[0]
        peaks, share = _peaks(times, residuals)
        noises = max(1 / share - 1, nugget), nugget, nugget
        starts = [
            layout.point(1 / frequency, damping, noise)
            for (frequency, damping), noise in zip(peaks, noises, strict=True)
        ]
        return [
            *starts,
            layout.point(length / 2, 1.0, nugget),
            layout.point(length / 6, 3.0, nugget),
        ]
    starts = [
        layout.point(length, 0.7, nugget),
        layout.point(length / 6, 1.5, nugget / 4),
        layout.point(length * 4, 1.5, 4 * nugget + 0.2),
    ]
    if not layout.isotropic and layout.units.max() > 2 * layout.units.min():
        starts.append(layout.point(length * layout.units.min() / layout.units, 0.7, nugget))
    return starts


def starts_around(layout: Layout, point: Array, doubtful: bool) -> list[Array]:
    """Where a higher maximum may lie: at the other end of the shape, or in another direction."""
    starts = []
    metric = len(layout.moves) - layout.shaped
    if layout.shaped:
        start, noise = point.copy(), 0.05
        if layout.name == "oscillator":
            start[metric] = -9.0
        else:  # A smoother kernel reaches as far with a shorter length, and leaves more to noise.
            start[metric], noise = (2.3, 0.3) if point[metric] < 0.5 else (-1.0, 0.05)
            along = layout.moves[:metric, 0] == layout.moves[:metric, 1]
            start[:metric] += along * (start[metric] - point[metric]) / 2
        start[metric + 1 :] = 1.5 * start[metric + 1 :] + noise
        starts.append(start)
    count = (2 + 10 * doubtful) * (not layout.isotropic) + 2 * doubtful
    rng = np.random.default_rng(0)
    for index in range(count):
        shape, nugget = (1.0, 5.0)[index % 3 > 0], (0.02, 0.5)[index % 2]
        start = layout.point(layout.extent / 10 / np.sqrt(shape), shape, nugget)
        if index % 4 < 2 and not layout.chance_gain(point):
            start[:metric] = point[:metric]
        start[:metric] += 0.7 * rng.standard_normal(metric)
        starts.append(start)
    return [np.clip(start, layout.lower, layout.upper) for start in starts]


def has_cycle(times: Array, residuals: Array) -> bool:
    """Whether one frequency, of five turns or more, holds far more variance than noise would."""
    [(frequency, _), *_], share = _peaks(times, residuals)
    return frequency * np.ptp(times) > 10 * np.pi and share > 0.1 + 15 / len(times)


def _from_variogram(layout: Layout, values: Array) -> tuple[float, float]:
    """The distance at which it has risen most of the way, and the nugget that its start implies."""
    pairs = layout.pairs
    count = int(np.clip(len(pairs.distances) // 20, 2, 30))
    edges = np.quantile(pairs.distances[::3], np.linspace(0, 1, count + 1)[1:] ** 1.5)
    _, (lags, heights) = pairs.binned(
        np.array([pairs.distances, pairs.halved_squares(values)]), edges
    )
    share = np.clip(heights[0] / 2, 1e-4, 0.5)
    risen = np.flatnonzero((heights > share + 0.63 * (1 - share)) & (lags > 0))
    return lags[risen[0]] if len(risen) else layout.extent / 3, share / (1 - share)


def _peaks(times: Array, values: Array) -> tuple[list[tuple[float, float]], float]:
    """The periodogram's top at three resolutions, as frequencies and damping ratios.

    Also the share of the variance that lies near the first, which is the sharpest.
    """
    gaps = np.diff(times)
    step = np.median(gaps[gaps > 0])
    # Irregular times go in cells finer than their typical gap; very long gaps are closed up.
    step /= 1 if np.allclose(gaps / step, np.rint(gaps / step), atol=0.1) else 2
    places = np.append(0, np.minimum(gaps / step, max(1000, len(times))).cumsum())
    cells = np.rint(places[places < _MOST_CELLS - 1]).astype(int)
    series = np.bincount(cells, values[: len(cells)])
    size = 1 << int(len(series) * (4 if len(series) < 2**14 else 1) - 1).bit_length()
    power = abs(np.fft.rfft(series, size)) ** 2
    # A peak stands out from a red background when power is weighted by frequency.
    found: list[tuple[float, float]] = []
    totals, centres = np.append(0, power.cumsum()), np.arange(1, len(power))
    for width, tilt in ((0.0, 0), (0.03, 0), (0.1, 1)):
        at = np.unique(np.geomspace(1, centres[-1], 600).astype(int)) if width else centres
        half = (width * at).astype(int)
        low, high = at - half, np.minimum(at + half + 1, len(power))
        best = at[((totals[high] - totals[low]) / (high - low) * at**tilt).argmax()]
        found.append((2 * np.pi * best / (size * step), max(2 * width, min(0.1, 2 / best))))
    top = power[1:].argmax() + 1
    return found, max(power[max(top - 3, 1) : top + 4].sum() / power.sum(), 1e-4)
