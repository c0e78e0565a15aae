"""The observed information at a point, by the cheapest way that is exact enough."""

from typing import NamedTuple

import numpy as np

from skewkit.core.arrays import Array
from skewkit.fitting.likelihood import Likelihood, Penalty
from skewkit.fitting.samples.sample import Sample
from skewkit.fitting.search.information import damped_inverse, observed_information, principal_axes
from skewkit.fitting.search.optimiser import Objective

#: Rows, past which every pass over them counts.
DEAR = 50_000
_BINS = (2048, 1e-3), (32_768, 1e-5)  # With the least curvature that so many resolve.


def safe_steps(point: Array, metric: Array, count: float) -> Array:
    """A step in each coordinate that is small beside what one observation can resolve."""
    resolution = np.sqrt(count / damped_inverse(metric, 1e-9).diagonal())
    return 1e-6 * np.fmin(resolution, 10 * (1 + abs(point))) + 1e-14 * abs(point)


class Gauge(NamedTuple):
    """Measures curvature at one point, in the coordinates that each call names as `free`."""

    likelihood: Likelihood
    point: Array
    penalty: Penalty
    steps: Array

    def measure(self, sample: Sample, free: Array, whole: Objective) -> tuple[Array, Array]:
        """The information and the gradient. `whole` may remember its last pass over the sample."""
        few = sample.rows * self.likelihood.size < 100_000
        if self.likelihood.has_hessian and not few:
            return self.in_one_pass(sample, free), whole(self.point[None])[1][0, free]
        if sample.binned and sample.rows > DEAR and not self.likelihood.kinked and free.any():
            for bins, flattest in _BINS:
                if 4 * bins < sample.rows and (
                    found := self._from_bins(sample.summary(bins), flattest, free, whole)
                ):
                    return found
        return self._by_differences(sample, free, central=few)

    def in_one_pass(self, sample: Sample, free: Array) -> Array:
        """The information from the likelihood's own Hessian."""
        found = self.likelihood.hessian(self.point, self.steps, sample, self.penalty)[free][:, free]
        return np.where(np.isfinite(found + found.T), -(found + found.T) / 2, 0.0)

    def _by_differences(self, sample: Sample, free: Array, *, central: bool) -> tuple[Array, Array]:
        def objective(points: Array) -> tuple[Array, Array]:
            return self.likelihood.evaluate_near(points, sample, self.penalty)

        return observed_information(objective, self.point, self.steps, free, central=central)

    def _from_bins(
        self, bins: Sample, flattest: float, free: Array, whole: Objective
    ) -> tuple[Array, Array] | None:
        """A large sample's gradient, with the information of its bins if they resolve the law.

        They do if their own maximum lies in the same place, and no direction is nearly flat.
        Standard errors then agree with the whole sample's to about four digits.
        """
        information, rough = self._by_differences(bins, free, central=True)
        curvatures, axes = principal_axes(information)
        if not curvatures[0] > flattest:
            return None
        gradient = whole(self.point[None])[1][0, free]
        apart = (gradient - rough) @ axes
        close = apart @ (apart / curvatures) < 2e-10 * bins.count
        return (information, gradient) if close else None
