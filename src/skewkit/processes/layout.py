"""A kernel in free coordinates: the log of its metric, the log of its shape, and its nugget."""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.fitting.likelihood import Row
from skewkit.numerics.correlations import SHAPE, STRETCH
from skewkit.processes.inputs import Data, middle
from skewkit.processes.kernels import Kernel
from skewkit.processes.settings import ROUGHEST, Settings
from skewkit.processes.variogram import Pairs, sample_pairs

_SHAPES = {"matern": (ROUGHEST, 10.0), "oscillator": (1e-8, 100.0)}
_LONGEST = 1000.0  # Of the extent of the sites.
_MOST_NUGGET = 1e4
_THIN = 30.0  # A ratio of lengths, each in `units`.
_REMOTE = 1e15  # Of a coordinate's typical spread.


class Layout:
    """The metric is exp(S) / units. S is a number, a symmetric matrix, or past 3 axes diagonal."""

    def __init__(self, data: Data, settings: Settings) -> None:
        points, self._names = data.points, data.inputs.coordinates
        self.dim = dim = points.shape[1]
        self.name, self._shape = settings.kernel, settings.smoothness or 1.0
        if (self.name, self._shape) == ("matern", 0.5):
            self.name = "exponential"
        self.isotropic = dim == 1 or not settings.anisotropic
        self._rotated = not self.isotropic and dim <= 3
        self.units = _units(points, self._names, self.isotropic)
        self.pairs: Pairs = sample_pairs(points / self.units, 10_000)
        axes = np.transpose(np.triu_indices(dim) if dim <= 3 else np.diag_indices(dim))
        self._axes = np.array([[STRETCH, STRETCH]]) if self.isotropic else axes
        self.shaped = self.name in _SHAPES and settings.smoothness is None
        self.noisy = settings.nugget != 0
        self.moves = np.array([*self._axes, *[[SHAPE, SHAPE]] * self.shaped], np.int64)

        distances = self.pairs.distances[self.pairs.distances > 0]
        self.extent = float(np.linalg.norm(np.ptp(points / self.units, axis=0)))
        shortest = max(distances.min(initial=self.extent) / 20, 1e-13 * self.extent)
        if self.name == "oscillator":  # Any higher frequency is an alias of a lower one.
            gaps = np.diff(points[:, 0] / self.units[0])
            shortest = np.quantile(gaps[gaps > 0], 0.1, method="lower") / np.pi
        along = -np.log([_LONGEST * self.extent, shortest])
        limits = [along if a == b else (-4.0, 4.0) for a, b in self._axes]
        limits += [np.log(_SHAPES[self.name])] if self.shaped else []
        limits += [(1e-100 if settings.nugget else 0.0, _MOST_NUGGET)] * self.noisy
        self.lower, self.upper = np.array(limits).T
        self.size = len(limits)
        self._identity, self._chain = np.eye(dim), np.eye(len(self.moves) + 1, self.size)

    def point(self, length: float | Array, shape: float, nugget: float) -> Array:
        """From a length in `units`, which may be one for each axis."""
        logs = -np.log(np.broadcast_to(length, self.dim))
        metric = [logs[max(a, 0)] * (a == b) for a, b in self._axes]
        point = [*metric, *[np.log(shape)] * self.shaped, *[nugget] * self.noisy]
        return np.clip(point, self.lower, self.upper)

    def _spectrum(self, point: Array) -> tuple[Array, Array]:
        matrix = np.zeros((self.dim, self.dim))
        matrix[self._axes[:, 1], self._axes[:, 0]] = point[: len(self._axes)]
        return np.linalg.eigh(matrix)

    def kernel(self, point: Array) -> Kernel:
        if self.isotropic:
            metric = np.exp(point[0]) * self._identity
        else:
            logs, vectors = self._spectrum(point)
            metric = (vectors * np.exp(logs)) @ vectors.T
        shape = np.exp(point[len(self._axes)]) if self.shaped else self._shape
        nugget = point[self.size - 1] if self.noisy else 0.0
        return Kernel(self.name, metric / self.units, float(shape), float(nugget))

    def chance_gain(self, point: Array) -> float:
        """The log-likelihood that a very thin ellipse can gain by lining up a few sites.

        The directions that it can tell apart are in proportion to the ratio of its axes.
        """
        if not self._rotated:
            return 0.0
        return 2 * max(0.0, float(np.ptp(self._spectrum(point)[0]) - np.log(_THIN)))

    def chain(self, point: Array) -> Array:
        """How far each of the solver's derivatives moves with each coordinate."""
        chain = self._chain.copy()
        if self._rotated:
            logs, vectors = self._spectrum(point)
            gaps = abs(logs[:, None] - logs) + 1e-100
            first, second = self._axes.T
            count = np.where(first == second, 1.0, 2.0)
            outer = vectors[first, :, None] * vectors[second, None, :]
            outer = (outer + outer.swapaxes(1, 2)) * count[:, None, None] / 2
            mixed = np.einsum("iab,ab,jab->ij", outer, np.sinh(gaps) / gaps, outer)
            chain[: len(first), : len(first)] = mixed
        return chain

    def described(self, point: Array, near: Array) -> dict[Row, float]:
        """Lengths, angles and shape in the user's terms. Angles stay close to those at `near`."""
        kernel = self.kernel(point)
        if self.name == "oscillator":
            return _oscillator(kernel, self.kernel(near).shape < 1)
        if self.isotropic:
            found = {Row("length", 0): 1 / kernel.metric[0, 0]}
        elif self.dim > 3:
            lengths = 1 / kernel.metric.diagonal()
            found = {
                Row(f"length[{name}]", 0): x for name, x in zip(self._names, lengths, strict=True)
            }
        else:
            found = _ellipse(kernel.metric, self.kernel(near).metric)
        return found | (
            {Row("smoothness", 0): kernel.shape} if self.name == "matern" and self.shaped else {}
        )

    def limit_name(self, coordinate: int) -> str:
        """The parameter that is at a limit when this coordinate is."""
        if coordinate < len(self._axes):
            if self.name == "oscillator":
                return "period"
            return (
                f"length[{self._names[coordinate]}]"
                if len(self._axes) == self.dim > 3
                else "length"
            )
        if coordinate < len(self.moves):
            return "smoothness" if self.name == "matern" else "damping"
        return "nugget"


def _units(points: Array, names: tuple[str, ...], isotropic: bool) -> Array:
    """Each axis's typical distance from the centre; if `isotropic`, the largest of them."""
    sizes = abs(points.T)
    units = np.array(
        [middle(row[row > 0][:: 1 + len(row) // 1000]) if row.any() else 0 for row in sizes]
    )
    if not units.any():
        raise DataError("Every row is at the same site or time, so there is no process to fit.")
    units = np.full(len(units), units.max()) if isotropic else units
    for name, unit, row in zip(names, units, sizes, strict=True):
        if not (1e-303 < unit < 1e303 and row.max() / _REMOTE < unit):
            raise DataError(
                f"Column {name!r} spans too many orders of magnitude to be a coordinate; "
                "check it for a stray value."
            )
    return units


def _oscillator(kernel: Kernel, underdamped: bool) -> dict[Row, float]:
    natural, damping = kernel.metric[0, 0], kernel.shape
    found = {Row("period", 0): 2 * np.pi / natural, Row("damping", 0): damping}
    found[Row("tau", 0)] = 1 / (2 * damping * natural)
    if underdamped:
        found[Row("frequency", 0)] = natural * np.sqrt(max(1 - damping**2, 0))
    return found


def _principal(metric: Array) -> tuple[Array, Array]:
    """The correlation lengths, longest first, and their directions as rows."""
    _, sizes, directions = np.linalg.svd(metric)
    return 1 / sizes[::-1], directions[::-1]


def _angles(directions: Array) -> Array:
    """In degrees: the long axis from the first coordinate, its dip, and the roll about it."""
    long = directions[0]
    angle = np.arctan2(long[1], long[0])
    if len(long) == 2:
        return np.degrees([angle])
    level = np.array([-np.sin(angle), np.cos(angle), 0])
    roll = np.arctan2(directions[1] @ np.cross(long, level), directions[1] @ level)
    return np.degrees([angle, np.arcsin(np.clip(long[2], -1, 1)), roll])


def _ellipse(metric: Array, near: Array) -> dict[Row, float]:
    (lengths, directions), guide = _principal(metric), _principal(near)[1]
    guide[0] *= -1 if tuple(guide[0, 1::-1]) < (0, 0) else 1
    directions[0] *= -1 if directions[0] @ guide[0] < 0 else 1
    centre = _angles(guide)
    centre[2:] %= 180
    angles = centre + (_angles(directions) - centre + 90) % 180 - 90
    found = {Row("length", 0): lengths[0]}
    ratios = zip(("ratio", "second_ratio"), lengths[0] / lengths[1:], strict=False)
    found |= {Row(name, 1, margin=1): ratio for name, ratio in ratios}
    return found | dict(zip(map(Row, ("angle", "dip", "roll")), angles, strict=False))
