"""Expectation propagation: the coefficients' posterior at given skewness and precision.

Each such pair is a node, and each node starts from its neighbour. The result is a normal law with
nearly the true mean and covariance, a third cumulant for each row, and the log evidence.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.elementary import LOG_2, LOG_2PI
from skewkit.regression.bayes import kernels
from skewkit.regression.bayes.kernels import BEND, MEAN, NEW_BEND, PULL, TERM, THIRD, VARIANCE
from skewkit.regression.bayes.pairs import Pairs
from skewkit.regression.bayes.problem import Problem, blocks
from skewkit.regression.bayes.sites import gather
from skewkit.regression.bayes.skewness import direct

_MOST_STEPS = 200
_KEPT = np.array([BEND, PULL, THIRD])
_IN_CACHE = 2**17
_WORK_PER_CALL = 4e9  # Multiplications, between which Ctrl-C is seen.
_NEGLIGIBLE = 80.0  # Of the log evidence, below its highest.


class Solution(NamedTuple):
    """One entry for each node. `lanes` has the bend, pull and third of rows that are alone."""

    skewness: Array
    log_precision: Array
    mean: Array
    covariance: Array
    lanes: Array
    pairs: list[Pairs]


class Frame(NamedTuple):
    """At each node, u = (response - matrix @ coefficients) / scale + lead."""

    scale: Array
    lead: Array
    shape: Array

    @staticmethod
    def at(skewness: Array, log_precision: Array) -> "Frame":
        loc, scale, shape = direct(skewness)
        return Frame((scale * np.exp(-log_precision / 2))[:, None], (-loc / scale)[:, None], shape)


def times(matrices: Array, covariates: Array) -> Iterator[tuple[slice, Array]]:
    """Each node's matrix times `covariates`, for a few nodes at a time."""
    together = max(1, _IN_CACHE // max(1, matrices.shape[1] * covariates.shape[1]))
    for first in range(0, len(matrices), together):
        some = matrices[nodes := slice(first, first + together)]
        flat = some.reshape(-1, some.shape[2]) @ covariates
        yield nodes, flat.reshape(*some.shape[:2], covariates.shape[1])


class Propagation:
    """Solves nodes of one problem. Its rows are pooled by their residuals from `reference`.

    Nodes come as a skewness for each row of a table of log precisions. Once `paired` is set,
    each solution has its `Pairs`. `work` adds up roughly the nanoseconds spent, though by no clock.
    `settled` stays true while every node that matters converges.
    """

    def __init__(self, problem: Problem, reference: Array) -> None:
        self.problem, self.reference = problem, reference
        self.sites = gather(problem, reference)
        # The tilt in the last row, the level and the skewness are `calibrate`'s.
        self._prior = np.array([problem.stiffness, problem.target, 0 * reference])
        self._level, self.settled = 0.0, True
        self.paired, self.work = False, problem.matrix.size * (40 + len(reference) / 4)
        self.pooled_skewness: Array | float = 0.0

    def evidence(self, skewness: Array, log_precision: Array) -> Array:
        """The log marginal likelihood at each node, only roughly where it is negligible."""
        found = np.empty(log_precision.shape)
        for index, value, _, _ in self._visit(skewness, log_precision, 2e-3, _NEGLIGIBLE):
            found.flat[index] = value
        return found

    def correction(self, skewness: Array, log_precision: Array) -> Array:
        """What `calibrate` and `Pairs` add to the log evidence at each node."""
        found, tilt = np.empty(log_precision.shape), self._prior[2]
        for index, _, law, lanes in self._visit(skewness, log_precision, 1e-4, math.inf):
            found.flat[index] = self._level + tilt @ (law[-1, :-1] - law[:-1, :-1] @ tilt / 2)
            found.flat[index] += self._pairs(law, lanes).evidence() if self.paired else 0
        return found

    def solve(self, skewness: Array, log_precision: Array) -> Solution:
        """The coefficients' law at each node."""
        size, alone = len(self.reference) + 1, len(self.sites.alone)
        laws = np.empty((log_precision.size, size, size))
        lanes, pairs = np.empty((log_precision.size, 3, alone)), {}
        for index, _, law, own in self._visit(skewness, log_precision, 1e-6 * size, math.inf):
            laws[index], lanes[index] = law, own[_KEPT, :alone]
            if self.paired:
                pairs[index] = self._pairs(law, own)
        skewness = skewness.repeat(log_precision.shape[1])
        mean, covariance = laws[:, -1, :-1].copy(), laws[:, :-1, :-1].copy()
        in_order = [pairs[index] for index in sorted(pairs)]
        return Solution(skewness, log_precision.ravel(), mean, covariance, lanes, in_order)

    def needs_pairs(self, skewness: Array, log_precision: Array) -> bool:
        """Whether `Pairs` would change the evidence at any of these nodes."""
        visits = self._visit(skewness, log_precision, 2e-3, math.inf)
        return any(abs(self._pairs(law, lanes).evidence()) > 4e-4 for *_, law, lanes in visits)

    def _pairs(self, law: Array, lanes: Array) -> Pairs:
        self.work += 200_000 + 10 * len(law) ** 3
        return Pairs(self.sites.columns[:-1, : len(self.sites.alone)], law[:-1, :-1], lanes)

    def _visit(
        self, skewness: Array, log_precision: Array, tolerance: float, negligible: float
    ) -> Iterator[tuple[int, float, Array, Array]]:
        """Each node's flat index, log evidence, law and lanes, winding out from the middle."""
        (_, columns, counts, scatter), (rows, width) = self.sites, self.problem.matrix.shape
        lines, length = log_precision.shape
        scale, lead, shape = Frame.at(skewness.repeat(length), log_precision.ravel())
        constant = self.problem.constant + width * LOG_2PI / 2
        constant += rows * (LOG_2 - LOG_2PI / 2 - np.log(scale))
        nodes, work = np.column_stack([scale, lead, shape, constant]), np.empty_like(columns)
        steps = int(np.clip(_WORK_PER_CALL / (columns.size * width), 2, _MOST_STEPS))
        law, lanes = np.zeros((width + 1, width + 1)), np.zeros((kernels.LANES, len(counts)))
        law[-1], best, previous = [*self.reference, -1], -math.inf, 1.0
        given, middle = (columns, counts, scatter, self._prior), lines // 2
        for line in [*range(middle, lines), *range(middle - 1, -1, -1)]:
            if line == middle + 1 or (line == middle - 1 and lines == 2):
                fork = law.copy(), lanes.copy(), previous
            if line == middle - 1:
                law, lanes, previous = fork
            for index in range(line * length, (line + 1) * length)[:: (-1) ** abs(line - middle)]:
                node, pace, left = nodes[index], 1.0, _MOST_STEPS
                law[:-1] *= min(1.0, (node[0] / previous) ** 2)
                while pace and left > 0:
                    value, pace = kernels.propagate(
                        *given, node, tolerance, best - negligible, steps, pace, law, lanes, work
                    )
                    left -= steps
                self.settled &= not pace or negligible < math.inf
                self.work += 40_000 + len(counts) * (50 + width * (10 + width / 2))
                best, previous = max(best, value), node[0]
                yield index, value, law, lanes

    def by_row(self, solution: Solution) -> Iterator[tuple[slice, Array]]:
        """For each block of rows, their lanes: (lanes, nodes, rows). No row is pooled."""
        scale, lead, shapes = Frame.at(solution.skewness, solution.log_precision)
        problem, places = self.problem, np.full(len(self.problem.response), -1)
        places[self.sites.alone] = np.arange(len(self.sites.alone))
        for block in blocks(len(places)):
            covariates, alone = problem.matrix[block].T, np.flatnonzero(places[block] >= 0)
            lanes = np.zeros((len(shapes), kernels.LANES, covariates.shape[1]))
            lanes[:, MEAN] = (problem.response[block] - solution.mean @ covariates) / scale + lead
            for nodes, products in times(solution.covariance, covariates):
                lanes[nodes, VARIANCE] = np.einsum("kji,ji->ki", products, covariates)
            lanes[:, VARIANCE] /= scale**2
            for shape, own, known in zip(shapes, lanes, solution.lanes, strict=True):
                for _ in range(2):  # With so little leverage, a pooled row's site settles at once.
                    own[: PULL + 1, alone] = known[:2, places[block][alone]]
                    kernels.match_sites(shape, own)
                    own[: PULL + 1] = own[NEW_BEND : NEW_BEND + 2]
                own[: PULL + 1, alone] = known[:2, places[block][alone]]
            yield block, lanes.swapaxes(0, 1)

    def calibrate(self, skewness: Array, log_precision: Array, directions: Array) -> None:
        """Visit every row at one central node, and put back what pooling left out.

        That is a little of the evidence and of its slope in the coefficients, and the skewness
        that the pooled rows give to each combination of coefficients in `directions`.
        """
        problem, centre = self.problem, self.solve(skewness, log_precision)
        mean, scale = centre.mean[0], Frame.at(skewness, log_precision[0]).scale[0, 0]
        loadings = directions @ centre.covariance[0]
        loadings /= -scale * np.sqrt((loadings * directions).sum(axis=1, keepdims=True))
        pooled = np.ones(len(problem.response))
        pooled[self.sites.alone] = 0
        slope = problem.stiffness * (problem.target - problem.stiffness * mean)
        total, skewed = 0.0, np.zeros(len(directions))
        for block, lanes in self.by_row(centre):
            own, matrix = lanes[:, 0], problem.matrix[block]
            slope += ((1 + own[BEND]) * own[MEAN] - own[PULL]) @ matrix / scale
            total += own[TERM].sum()
            shares = loadings @ matrix.T
            shares *= shares * shares
            skewed += shares @ (own[THIRD] * pooled[block])
        *_, lanes = next(self._visit(skewness, log_precision, 1e-6, math.inf))
        self._prior[2] = np.where(problem.stiffness * scale < 1e4, slope, 0)
        self._level = total - lanes[TERM] @ self.sites.counts - mean @ self._prior[2]
        self.pooled_skewness = skewed
