"""The test of whether skewness is running to infinity."""

import numpy as np

from skewkit.core.arrays import Array

#: A shape is tried as it is, doubled, and as good as infinite.
STEEPENINGS = np.array([1.0, 2.0, 1e30])


def worth_testing(steepness: Array, finished: bool) -> Array:
    """A climb that is still under way is only stopped once its shape is large."""
    return steepness >= (1 if finished else 30)


def runs_away(logliks: Array, slack: float = 1e-6) -> Array:
    """Whether no steepening lowers the log-likelihood. `logliks` has each steepening in turn."""
    here, *steeper = logliks.reshape(len(STEEPENINGS), -1)
    return np.min(steeper, axis=0) > here - slack
