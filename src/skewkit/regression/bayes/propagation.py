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
from skewkit.regression.bayes.skewness import direct, to_slant

_MOST_STEPS = 200
_KEPT = kernels.FOURTH + 1  # The lanes of a `Solution`.
_IN_CACHE = 2**17
_WORK_PER_CALL = 4e9  # Multiplications, between which Ctrl-C is seen.
_ROUGH = 2e-3  # The tolerance of a node whose log evidence alone is wanted.
_NEGLIGIBLE = 80.0  # Of the log evidence, below its highest.


class Solution(NamedTuple):
    """One entry for each node. `lanes` are those of the rows that stand alone, up to FOURTH."""

    skewness: Array
    log_precision: Array
    mean: Array
    covariance: Array
    lanes: Array


class Frame(NamedTuple):
    """At each node, u = (response - matrix @ coefficients) / scale + lead."""

    scale: Array
    lead: Array
    shape: Array

    @staticmethod
    def at(skewness: Array, log_precision: Array) -> "Frame":
        loc, scale, shape = direct(skewness)
        return Frame((scale * np.exp(-log_precision / 2))[:, None], (-loc / scale)[:, None], shape)


class Missed(NamedTuple):
    """What pooling leaves out at each node.

    Attributes:
        level, tilt: A little of the log evidence, and of its slope in the coefficients.
        skewness: What the pooled rows give to each of the directions that were calibrated.
        within: The part of that which comes from the scatter within the pools.
    """

    level: Array
    tilt: Array
    skewness: Array
    within: Array


def times(matrices: Array, covariates: Array) -> Iterator[tuple[slice, Array]]:
    """Each node's matrix times `covariates`, for a few nodes at a time."""
    together = max(1, _IN_CACHE // max(1, matrices.shape[1] * covariates.shape[1]))
    for first in range(0, len(matrices), together):
        some = matrices[nodes := slice(first, first + together)]
        flat = some.reshape(-1, some.shape[2]) @ covariates
        yield nodes, flat.reshape(*some.shape[:2], covariates.shape[1])


class Propagation:
    """Solves nodes of one problem. Its rows are pooled by their residuals from `reference`.

    Nodes come as a skewness for each row of a table of log precisions.

    Attributes:
        paired: Whether `Pairs` matter.
        settled: Whether every node that matters has converged.
        work, node_work: Roughly the nanoseconds spent, and those of one node, though by no clock.
    """

    def __init__(self, problem: Problem, reference: Array) -> None:
        self.problem, self.reference = problem, reference
        self.sites, width = gather(problem, reference), len(reference)
        self.paired, self.settled = False, True
        self.work = problem.matrix.size * (40 + width / 4)
        self.node_work = 40_000 + len(self.sites.counts) * (50 + width * (10 + width / 2))
        self._missed: list[Array] = []  # What `calibrate` finds, as polynomials in the slant.

    def evidence(self, skewness: Array, log_precision: Array) -> Array:
        """The log marginal likelihood at each node, only roughly where it is negligible."""
        found = np.empty(log_precision.size)
        for index, value, _, _ in self._visit(skewness, log_precision, _ROUGH, _NEGLIGIBLE):
            found[index] = value
        return found.reshape(log_precision.shape)

    def correction(self, skewness: Array, log_precision: Array) -> Array:
        """What `calibrate` and `Pairs` add to the log evidence at each node."""
        found, tilts, *_ = self.missed(skewness.repeat(log_precision.shape[1]))
        for index, _, law, lanes in self._visit(skewness, log_precision, 1e-4):
            mean, covariance, tilt = law[-1, :-1], law[:-1, :-1], tilts[index]
            found[index] += tilt @ (mean - covariance @ tilt / 2)
            found[index] += self.pairs(covariance, lanes).evidence() if self.paired else 0
        return found.reshape(log_precision.shape)

    def solve(self, skewness: Array, log_precision: Array, *, tolerance: float = 1e-6) -> Solution:
        """The coefficients' law at each node."""
        count, width, alone = log_precision.size, len(self.reference), len(self.sites.alone)
        laws, lanes = np.empty((count, width + 1, width)), np.empty((count, _KEPT, alone))
        for index, _, law, own in self._visit(skewness, log_precision, tolerance * (1 + width)):
            laws[index], lanes[index] = law[:, :-1], own[:_KEPT, :alone]
        skewness, mean = skewness.repeat(log_precision.shape[1]), laws[:, -1].copy()
        return Solution(skewness, log_precision.ravel(), mean, laws[:, :-1].copy(), lanes)

    def pairs(self, covariance: Array, lanes: Array) -> Pairs:
        """Those of one node."""
        self.work += 200_000 + 10 * len(covariance) ** 3
        return Pairs(self.sites.columns[:-1, : len(self.sites.alone)], covariance, lanes)

    def each_pairs(self, solution: Solution) -> Iterator[Pairs]:
        """Those of each node, made one at a time since they are large."""
        return map(self.pairs, solution.covariance, solution.lanes)

    def marginal(
        self, skewness: float, log_precision: float, direction: Array, values: Array
    ) -> tuple[Array, Array]:
        """The log density, not normalised, of direction @ coefficients at rising `values`.

        It is the evidence with that combination held fixed, so it can take any form. The
        coefficients' mean given each value follows.
        """
        logs, means = np.empty(len(values)), np.empty((len(values), len(direction)))
        nodes = np.full(len(values), skewness), np.full((len(values), 1), log_precision)
        for index, value, law, _ in self._visit(*nodes, _ROUGH, 8.0, (direction, values)):
            logs[index], means[index] = value, law[-1, :-1]
        return logs, means

    def _visit(
        self,
        skewness: Array,
        log_precision: Array,
        tolerance: float,
        negligible: float = math.inf,
        held: tuple[Array | float, Array | float] = (0.0, math.nan),
    ) -> Iterator[tuple[int, float, Array, Array]]:
        """Each node's flat index, log evidence, law and lanes, winding out from the middle."""
        problem, (_, columns, counts, scatter) = self.problem, self.sites
        (rows, width), (lines, length) = problem.matrix.shape, log_precision.shape
        scale, lead, shape = Frame.at(skewness.repeat(length), log_precision.ravel())
        constant = problem.constant + width * LOG_2PI / 2 + rows * (LOG_2 - LOG_2PI / 2)
        nodes = np.empty((len(shape), 5))
        nodes.T[:4] = scale[:, 0], lead[:, 0], shape, constant - rows * np.log(scale[:, 0])
        priors = np.empty((lines, 4, width))
        priors[:, : kernels.TILT] = problem.stiffness, problem.target
        priors[:, kernels.TILT] = self.missed(skewness).tilt
        priors[:, kernels.HELD], nodes[:, kernels.VALUE] = held

        law, lanes = np.zeros((width + 1, width + 1)), np.zeros((kernels.LANES, len(counts)))
        law[-1, :-1], law[-1, -1] = self.reference, -1
        steps = int(min(max(_WORK_PER_CALL / (columns.size * width), 2), _MOST_STEPS))
        work, trail = np.empty_like(columns), np.zeros((5, width))
        best, middle, previous = -math.inf, lines // 2, nodes[0]
        self.work += len(nodes) * self.node_work
        for line in [*range(middle, lines), *range(middle - 1, -1, -1)]:
            if line == middle + 1 or (line == middle - 1 and lines == 2):
                fork = law.copy(), lanes.copy(), previous
            if line == middle - 1:
                (law, lanes, previous), trail[0] = fork, 0.0
            given = columns, counts, scatter, priors[line], law, lanes, trail, work, tolerance
            for index in range(line * length, (line + 1) * length)[:: (-1) ** abs(line - middle)]:
                node, pace, left = nodes[index], 1.0, _MOST_STEPS
                while pace and left > 0:
                    value, pace = kernels.propagate(
                        *given, steps, node, previous, best - negligible, pace
                    )
                    left, previous = left - steps, node
                if pace and negligible == math.inf:
                    self.settled = False
                best = max(best, value)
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

    def missed(self, skewness: Array) -> Missed:
        """Nothing, until `calibrate` is called."""
        if not self._missed:
            nothing = np.zeros((len(skewness), len(self.reference)))
            return Missed(np.zeros(len(skewness)), nothing, nothing[:, :1], nothing[:, :1])
        powers = np.vander(to_slant(skewness), len(self._missed[0]))
        return Missed(*(powers @ series for series in self._missed))

    def calibrate(self, skewness: Array, log_precision: Array, directions: Array) -> None:
        """Visit every row at one node in each mode of the posterior, to find what is `missed`."""
        nodes = zip(skewness[:, None], log_precision[:, None], strict=True)
        found = [self._missed_at(*node, directions) for node in nodes]
        powers = np.vander(to_slant(skewness))
        self._missed = [np.linalg.solve(powers, part) for part in zip(*found, strict=True)]

    def _missed_at(self, skewness: Array, log_precision: Array, directions: Array) -> Missed:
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
        *_, lanes = next(self._visit(skewness, log_precision, 1e-6 * (1 + len(mean))))
        tilt = np.where(problem.stiffness * scale < 1e4, slope, 0)
        (_, columns, counts, _), pools = self.sites, slice(len(self.sites.alone), None)
        between = (loadings @ columns[:-1, pools]) ** 3 @ (counts * lanes[THIRD])[pools]
        return Missed(total - lanes[TERM] @ counts - mean @ tilt, tilt, skewed, skewed - between)
