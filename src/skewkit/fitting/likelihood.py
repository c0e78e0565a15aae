"""What the search needs from a family: the contract that every file in `families/` meets."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.core.plain import Plain
from skewkit.distributions.base import Distribution
from skewkit.fitting.samples.sample import Sample
from skewkit.fitting.search.optimiser import Box


@dataclass(frozen=True)
class Model(Plain):
    """Which law to fit, and under which constraints."""

    family: str
    components: int = 1
    shared_tails: bool = True
    common_scale: bool = False
    fixed: Mapping[str, Any] = field(default_factory=dict)
    #: Keywords of the law that are not parameters, such as `base`.
    settings: Mapping[str, Any] = field(default_factory=dict)


class Penalty(NamedTuple):
    """Multipliers of c1 and c2 in the penalty on skewness, c1 log(1 + c2 shape**2)."""

    strength: float = 0.0
    sharpness: float = 1.0


PLAIN = Penalty()
PENALIZED = Penalty(1.0)


class Row(NamedTuple):
    """One row of a fit's `params`: its name, and the range that its interval must keep to."""

    name: str
    low: float = -np.inf
    high: float = np.inf
    #: If `low` itself is an ordinary value, intervals take their log from this far below it.
    margin: float = 0.0


class Likelihood(ABC):
    """A model's likelihood in free coordinates, of which a point has `size`.

    Methods take many points at once, (points, size). They take the sample too, since the search
    begins on summaries of it. Log-likelihoods are those of the standardised values.
    """

    model: Model
    box: Box
    rows: tuple[Row, ...]
    #: Whether the model may have several components.
    mixes: bool = False
    #: Whether there is skewness to estimate, which can run to infinity and be penalised.
    skewed: bool = False
    #: Whether the model pays for a scatter matrix, and so contains the correlated normal.
    correlates: bool = True
    #: Whether the gradient jumps. If so, it is a `kinks.KinkedLikelihood`.
    kinked: bool = False
    #: Whether the model is fitted to a sample of the data's logs.
    on_logs: bool = False
    #: Whether it sums over `sample.censoring`, and so can take censored values.
    censors: bool = False
    #: Whether `hessian` is there, and on many rows quicker than differences of the gradient.
    has_hessian: bool = False
    #: Rough nanoseconds for one row at one point. If given, climbs may run on several threads, so
    #: no answer for a point may depend on the other points of a call.
    row_cost: float = 0.0
    #: What every fit of the model should say.
    notes: tuple[str, ...] = ()
    #: For any of its families, another whose maxima lie in much the same places.
    guides: ClassVar[Mapping[str, str]] = {}

    @property
    def size(self) -> int:
        return len(self.box.lower)

    @abstractmethod
    def evaluate(self, points: Array, sample: Sample, penalty: Penalty) -> tuple[Array, Array]:
        """The log-likelihood less the penalty, and its gradient."""

    @abstractmethod
    def empirical_information(self, points: Array, sample: Sample) -> Array:
        """The weighted sum of the outer products of the rows' scores: (points, size, size)."""

    @abstractmethod
    def starts(self, sample: Sample, rng: np.random.Generator, count: int) -> Array:
        """Varied points to climb from."""

    @abstractmethod
    def start_at(self, start: Any, sample: Sample) -> Array:
        """The point of a user's law or mapping of parameters, or of a nested model's law."""

    @abstractmethod
    def estimates(self, points: Array, *, centred: bool = False) -> Array:
        """The value of each of `rows`, in the data's units: (points, rows).

        The first point decides the order of the components. If `centred`, locations are measured
        from the sample's centre, so that differences between points keep their digits.
        """

    @abstractmethod
    def distribution(self, point: Array) -> Distribution:
        """The law at a point, in the data's units."""

    def evaluate_near(self, points: Array, sample: Sample, penalty: Penalty) -> tuple[Array, Array]:
        """`evaluate` close to the first point, as if no kink lay between that and the others."""
        return self.evaluate(points, sample, penalty)

    def hessian(self, point: Array, steps: Array, sample: Sample, penalty: Penalty) -> Array:
        """The slopes of `evaluate`'s gradient. `steps` are safe for differences."""
        raise NotImplementedError

    def expected_information(self, point: Array, sample: Sample) -> Array:
        """The Fisher information of as many observations as the sample has: (size, size)."""
        raise DataError(
            f"There is no information 'expected' for the {self.model.family} family; "
            "choose 'observed' or 'empirical'."
        )

    def rounding_gain(self, point: Array, sample: Sample) -> float:
        """The log-likelihood that is owed to where the steps of rounded data happen to fall."""
        return 0.0

    def start_like(self, law: Distribution) -> Array:
        """The point most like a law of the family's guide, with as many components."""
        raise NotImplementedError

    def quick_metrics(self, points: Array, sample: Sample) -> Array | None:
        """Rough covariances of the estimates, if inverting the information would be dear."""
        return None

    def start_count(self) -> int:
        """How many starts make one round of the search."""
        return 4

    def persistence(self, sample: Sample) -> tuple[int, int]:
        """The most rounds to search for, and how many starts must agree on the best to stop."""
        return 3, 2

    def penalties(self, points: Array, penalty: Penalty) -> Array:
        """What `evaluate` takes off the log-likelihood."""
        return np.zeros(len(points))

    def neighbours(self, point: Array, sample: Sample, rng: np.random.Generator) -> Array:
        """Starts that may lead from this maximum to a higher one nearby."""
        return np.empty((0, self.size))

    def challengers(self, point: Array, sample: Sample, rng: np.random.Generator) -> Array:
        """Starts, the likeliest first, for maxima that a summary of the sample could miss."""
        return np.empty((0, self.size))

    def collapsed(self, points: Array, sample: Sample, *, finished: bool) -> Array:
        """Which points are spikes, not fits. Before a climb has finished, only hopeless ones."""
        return np.zeros(len(points), bool)

    def stand_in(self, sample: Sample) -> Array:
        """A harmless point to report when every start has collapsed."""
        return self.starts(sample, np.random.default_rng(0), 1)[0]

    def runaways(self, points: Array, sample: Sample, *, finished: bool) -> Array:
        """Which coordinates are tied up with a skewness that runs to infinity: (points, size)."""
        return np.zeros(points.shape, bool)

    def hidden(self, point: Array, sample: Sample) -> Array:
        """The coordinates of any component that lies unseen among the censored values."""
        return np.zeros(self.size, bool)

    def past_inflection(self, point: Array, sample: Sample) -> Array:
        """A higher point close by, if a climb stopped on a level stretch; else `point` itself."""
        return point

    def limit_near(self, point: Array) -> Array:
        """The point moved onto any limit that a climb can approach but not reach."""
        return point

    def label_loglik(self, point: Array, sample: Sample) -> float:
        """The weighted sum of the log posterior probability of each row's likeliest component."""
        return 0.0

    @staticmethod
    def hidden_group(law: Any) -> str:
        """A sentence, if a fitted law has more groups than components; else ""."""
        return ""

    def contains(self, family: str, components: int) -> bool:
        """Whether that model is a special case of this one, whose law `start_at` then takes."""
        return False
