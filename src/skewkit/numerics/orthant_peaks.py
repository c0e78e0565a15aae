"""The local maxima of a function that is smooth within each orthant, with kinks between them."""

import itertools
from collections.abc import Callable

import numpy as np

from skewkit.core.arrays import Array

_FIRST_STEP = 0.02  # Short, so that a climb does not leap over a shallow peak.
_APART = 1e-4


def orthant_peaks(
    height: Callable[[Array], Array], gradient: Callable[[Array, Array], Array], starts: Array
) -> Array:
    """(peaks, dim), the highest first, by climbing in every orthant from each row of `starts`.

    `height` takes points along its last axis. `gradient(h, signs)` is that in h of the height at
    `signs * h`, for h >= 0.
    """
    from scipy.optimize import minimize

    dim = starts.shape[1]
    orthants = np.array(list(itertools.product([-1.0, 1.0], repeat=dim)))
    around = 1e-6 * np.vstack([orthants, np.eye(dim), -np.eye(dim)])
    unit = _FIRST_STEP * starts.max(axis=0)

    def depth(x: Array, signs: Array) -> tuple[Array, Array]:
        return -height(signs * unit * x), -unit * gradient(unit * x, signs)

    found = []
    for signs, start in itertools.product(orthants, starts):
        climb = minimize(
            depth,
            start / unit,
            args=(signs,),
            method="L-BFGS-B",
            jac=True,
            bounds=[(0, None)] * dim,
            options={"ftol": 0, "gtol": 1e-13, "maxls": 100},
        )
        # A climb that ends on a wall of its orthant may go on behind it.
        walls = unit * climb.x < 1e-7
        point = np.where(walls, 0.0, signs * unit * climb.x)
        if height(point + around * walls).max() <= height(point) + 1e-14:
            found.append(point)
    peaks: list[Array] = []
    for point in sorted(found, key=lambda point: -float(height(point))):
        if not any(np.allclose(point, peak, _APART, _APART) for peak in peaks):
            peaks.append(point)
    return np.array(peaks).reshape(-1, dim)
