"""What the positive families' likelihoods share."""

from abc import abstractmethod
from collections.abc import Mapping
from itertools import product
from typing import Any, ClassVar

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError, require_choice
from skewkit.distributions.base import Distribution
from skewkit.distributions.registry import law_for
from skewkit.fitting.likelihood import Likelihood, Model, Penalty, Row
from skewkit.fitting.samples.sample import Sample
from skewkit.fitting.search.optimiser import Box
from skewkit.numerics.blocks import pieces, sum_chunks
from skewkit.numerics.intervals import Density
from skewkit.numerics.positive_sums import CENTRE, COORDINATES, LANES, WIDTH, add_sums, by_row


class PositiveLikelihood(Likelihood):
    """A point is those coordinates of `positive_sums` whose keywords are not fixed.

    They are a centre and a width of the standardised logs, which are nearly uncorrelated in any
    units, unlike the keywords.
    """

    on_logs = censors = True
    kind: ClassVar[int]
    #: The keyword that each coordinate stands for.
    keywords: tuple[str, ...]

    def __init__(self, model: Model, sample: Sample) -> None:
        self.model = model
        self._law: Any = law_for(model.family, 1)
        self._parameters = {p.name: p for p in self._law.parameters if p.name in self.keywords}
        self.rows = tuple(Row(each.name, each.low) for each in self._parameters.values())
        self._origin, self._spread = float(sample.centre[0]), float(sample.spread[0])
        self._fixed = self._read(model.fixed, "fixed")
        self._confine(np.full(4, -np.inf), np.full(4, np.inf), np.array([np.inf, 2.0, 2.0, 2.0]))

    def _confine(self, *limits: Array) -> None:
        """Set the box from the lower limits, upper limits and strides of all coordinates."""
        self._free = np.flatnonzero([name not in self._fixed for name in self.keywords])
        self.box = Box(*(each[self._free] for each in limits))

    def _read(self, given: Mapping[str, Any], argument: str) -> dict[str, float]:
        values = {}
        for name, value in given.items():
            require_choice("parameter", name, self._parameters)
            values[name] = self._parameters[name].checked(value)
            if np.ndim(values[name]):
                raise DataError(f"{argument}[{name!r}] must be one number.")
        return values

    @abstractmethod
    def _coordinates(self, values: Mapping[str, Any]) -> Array:
        """All coordinates, from the law's keywords."""

    @abstractmethod
    def _values(self, laws: Array, centred: bool) -> dict[str, Array]:
        """The keywords of rows of `positive_sums`."""

    @abstractmethod
    def _complete(self, laws: Array, slopes: Array) -> None:
        """Fill in what fixed keywords imply, and its slopes (points, coordinates, size)."""

    def _expand(self, points: Array) -> tuple[Array, Array]:
        laws = np.zeros((len(points), COORDINATES))
        slopes = np.zeros((*laws.shape, self.size))
        laws[:, self._free], slopes[:, self._free, np.arange(self.size)] = points, 1.0
        self._complete(laws, slopes)
        return laws, slopes

    def evaluate(self, points: Array, sample: Sample, penalty: Penalty) -> tuple[Array, Array]:
        laws, slopes = self._expand(points)
        values, weights = sample.exact.values[0], sample.exact.weights

        def add(cases: slice, first: int, last: int, out: Array) -> None:
            some = slice(first, last)
            add_sums(self.kind, laws[cases], self._spread, values[some], weights[some], out)

        sums = sum_chunks(add, (len(points), LANES), len(values), 2 + 3 * self.kind)
        if sample.censoring:
            sums += sample.censoring.totals(*self._integrand(laws), LANES)[:, 0]
        return sums[:, 0].copy(), (sums[:, None, 1:] @ slopes)[:, 0]

    def empirical_information(self, points: Array, sample: Sample) -> Array:
        laws, slopes = self._expand(points)
        products, weights = np.zeros((len(points), LANES, LANES)), sample.exact.row_weights()
        for case, piece in product(range(len(points)), pieces(len(weights))):
            values = sample.exact.values[0, piece]
            lanes = by_row(self.kind, laws, self._spread, np.full(len(values), case), values)
            products[case] += (lanes * weights[piece]) @ lanes.T
        if sample.censoring:
            products += sample.censoring.products(*self._integrand(laws), LANES)
        return slopes.mT @ products[:, 1:, 1:] @ slopes

    def _integrand(self, laws: Array) -> tuple[Density, Array]:
        """The density and outline over which censored rows are integrated."""
        centre, width = laws[:, CENTRE].copy(), np.exp(laws[:, WIDTH])

        def density(cases: Array, offsets: Array) -> Array:
            return by_row(self.kind, laws, self._spread, cases, centre[cases] + offsets)

        return density, np.stack([centre, *self._widths(laws, width)], axis=-1)[:, None]

    def _widths(self, laws: Array, width: Array) -> tuple[Array, Array]:
        """Of each density's finest detail and of its body."""
        return width, width

    def start_count(self) -> int:
        return 1

    def persistence(self, sample: Sample) -> tuple[int, int]:
        return 1, 1

    def start_at(self, start: Any, sample: Sample) -> Array:
        if isinstance(start, Mapping):
            given = self._read(start, "start")
            if len(given := given | self._fixed) < len(self.keywords):
                given = self._keywords_at(self.stand_in(sample.summary(128))) | given
        elif not isinstance(start, Distribution):
            raise DataError("start must be a distribution, a fit or a mapping of parameters.")
        elif start.batch_shape or not (
            isinstance(start, self._law) or self.contains(getattr(start, "family", ""), 1)
        ):
            raise DataError(f"start must be one {self.model.family} law, or a special case of one.")
        else:
            given = start.state()
        return self._coordinates(given)[self._free].clip(self.box.lower, self.box.upper)

    def _keywords_at(self, point: Array) -> dict[str, float]:
        return dict(zip(self._parameters, self.estimates(point[None])[0].tolist(), strict=True))

    def estimates(self, points: Array, *, centred: bool = False) -> Array:
        values = self._values(self._expand(points)[0], centred) | self._fixed
        table = np.empty((len(points), len(self.rows)))
        for column, name in enumerate(self._parameters):
            table[:, column] = values[name]
        return table

    def distribution(self, point: Array) -> Distribution:
        values = self._keywords_at(point)
        if not np.isfinite(list(values.values())).all():
            raise DataError("A fitted parameter is too large for a float; use larger units.")
        return self._law(**values)

    def _standardised(self, value: float) -> float:
        """The standardised log of a value in the data's units."""
        return (np.log(value) - self._origin) / self._spread

    def _in_units(self, logs: Array, centred: bool) -> Array:
        """The inverse of `_standardised`."""
        if centred and abs(self._spread * logs[0]) < 1:
            return np.exp(self._origin) * np.expm1(self._spread * logs)
        return np.exp(self._origin + self._spread * logs)


def mean_and_deviation(values: Array, sample: Sample) -> tuple[Array, Array]:
    """Of values with one for each of the sample's rows along their last axis."""
    shares = sample.row_weights() / sample.count
    size = abs(values).max(axis=-1, keepdims=True) + 1e-300
    mean = values / size @ shares
    variance = np.square(values / size - mean[..., None]) @ shares
    return mean * size[..., 0], np.sqrt(variance) * size[..., 0]


def quantiles(sample: Sample, levels: Array) -> Array:
    """Of the values, between the middles of their ranks. A tied value holds all of its ranks."""
    weights = sample.row_weights()
    after, half = np.cumsum(weights), np.minimum(weights, 1) / 2
    ranks = np.column_stack([after - weights + half, after - half]).ravel()
    return np.interp(levels * sample.count, ranks, sample.values[0].repeat(2))
