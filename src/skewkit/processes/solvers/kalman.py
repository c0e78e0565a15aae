"""The exact solver for times, in linear time, for the kernels that have a state of two numbers."""

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics import kalman
from skewkit.numerics.blocks import pieces
from skewkit.processes.kernels import Kernel, damping_of
from skewkit.processes.solvers.base import Solver, Sums, gathered, row_sums


class Kalman(Solver):
    def sums(self, kernel: Kernel, columns: Array, moves: Array, active: int) -> Sums:
        gaps, derivatives = _gaps(kernel, self.points), len(moves) + 1 if active else 0
        state, parts = kalman.initial_state(len(columns), derivatives), []
        for some in pieces(len(gaps), 4096):
            out = np.empty((len(columns) + derivatives * (active + 1) + 1, len(gaps[some])))
            values = columns[:, some].copy()
            kalman.whiten(gaps[some], _damping(kernel), kernel.noise, values, active, state, out)
            parts.append(row_sums(out))
        return gathered(parts, len(columns), active)

    def predict(
        self, kernel: Kernel, columns: Array, targets: Array, known: Array | None = None
    ) -> tuple[Array, Array]:
        if known is not None:
            return self._forecast(kernel, columns, targets, known)
        times = np.concatenate([self.points, targets])
        order = times[:, 0].argsort(kind="stable")
        steps, places = _steps(kernel, times[order]), np.empty_like(order)
        places[order] = np.arange(len(order))
        places, means = places[len(self.points) :], np.empty((len(columns), len(targets)))
        for column, mean in zip(columns, means, strict=True):
            values = np.append(column, np.full(len(targets), np.nan))[order]
            track = kalman.smooth(steps, kernel.noise, values, False)
            mean[:] = track[places, kalman.MEAN]
        return means, track[places, kalman.VARIANCE]

    def _forecast(
        self, kernel: Kernel, columns: Array, targets: Array, known: Array
    ) -> tuple[Array, Array]:
        gaps = kernel.scaled(abs(targets - self.points[known - 1]))[:, 0]
        a, b, _ = kalman.transitions(gaps, _damping(kernel)).T * (known > 0)
        states = [self._track(kernel, column)[known - 1].T for column in columns]
        means = np.array([a * state[kalman.VALUE] + b * state[kalman.SLOPE] for state in states])
        p00, p01, p11 = states[0][[kalman.P00, kalman.P01, kalman.P11]]
        return means, 1 + a * a * (p00 - 1) + 2 * a * b * p01 + b * b * (p11 - 1)

    def _track(self, kernel: Kernel, values: Array) -> Array:
        return kalman.smooth(_steps(kernel, self.points), kernel.noise, values.copy(), False)

    def leave_one_out(self, kernel: Kernel, values: Array) -> tuple[Array, Array]:
        track = self._track(kernel, values)
        return values - track[:, kalman.ERROR], track[:, kalman.ERROR_VARIANCE]

    def draw(self, kernel: Kernel, normals: Array) -> Array:
        steps, draws = _steps(kernel, self.points), normals.copy()
        for series in draws:
            kalman.smooth(steps, kernel.noise, series, True)
        return draws

    def covariance(self, kernel: Kernel, targets: Array) -> Array:
        found = kernel.between(targets, targets)
        for some in pieces(len(targets), 2**22 // len(self.points)):
            cross = kernel.between(targets[some], self.points)
            found[some] -= self.predict(kernel, cross, targets)[0]
        return (found + found.T) / 2


def _damping(kernel: Kernel) -> float:
    return float(damping_of(kernel.name, kernel.shape) or 0)


def _gaps(kernel: Kernel, times: Array) -> Array:
    return kernel.scaled(np.diff(times, axis=0, prepend=times[:1])).ravel()


def _steps(kernel: Kernel, times: Array) -> Array:
    return kalman.transitions(_gaps(kernel, times), _damping(kernel))
