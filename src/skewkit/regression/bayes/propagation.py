"""Expectation propagation: the coefficients' posterior at given skewness and precision.

Each such pair is a node, and many nodes are solved side by side. The result is a normal law with
nearly the true mean and covariance, a third cumulant for each row, and the log evidence.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from skewkit.core.arrays import Array
from skewkit.numerics.elementary import LOG_2, LOG_2PI
from skewkit.regression.bayes.kernels import match_sites
from skewkit.regression.bayes.problem import Problem, blocks
from skewkit.regression.bayes.sites import gather
from skewkit.regression.bayes.skewness import direct

_MOST_STEPS = 200
_IN_CACHE = 2**17
_AT_ONCE = 2**21


class Solution(NamedTuple):
    """One entry for each node. `bend`, `pull` and `third` have a column for each site."""

    skewness: Array
    log_precision: Array
    evidence: Array
    mean: Array
    covariance: Array
    bend: Array
    pull: Array
    third: Array


class Frame(NamedTuple):
    """At each node, u = (response - matrix @ coefficients) / scale + lead."""

    scale: Array
    lead: Array
    shape: Array

    @staticmethod
    def at(skewness: Array, log_precision: Array) -> "Frame":
        loc, scale, shape = direct(skewness)
        return Frame((scale * np.exp(-log_precision / 2))[:, None], (-loc / scale)[:, None], shape)

    def pick(self, nodes: Array | slice) -> "Frame":
        return Frame(*(each[nodes] for each in self))

    def moments(self, columns: Array, mean: Array, covariance: Array) -> tuple[Array, Array]:
        """The mean and variance of u, for covariates and response laid out as `Sites.columns`."""
        covariates, variance = columns[:-1], np.empty((len(mean), columns.shape[1]))
        for nodes, products in times(covariance, covariates):
            np.einsum("kji,ji->ki", products, covariates, out=variance[nodes])
        return (columns[-1] - mean @ covariates) / self.scale + self.lead, variance / self.scale**2


def _batches(count: int, size: int, most: int) -> list[slice]:
    together = max(1, most // max(size, 1))
    return [slice(first, first + together) for first in range(0, count, together)]


def times(matrices: Array, covariates: Array) -> Iterator[tuple[slice, Array]]:
    """Each node's matrix times `covariates`, for a few nodes at a time."""
    for nodes in _batches(len(matrices), matrices.shape[1] * covariates.shape[1], _IN_CACHE):
        some = matrices[nodes]
        flat = some.reshape(-1, some.shape[2]) @ covariates
        yield nodes, flat.reshape(*some.shape[:2], covariates.shape[1])


class Propagation:
    """Solves nodes of one problem, each from the sites of the nearest node solved before."""

    def __init__(self, problem: Problem, reference: Array) -> None:
        self.problem, self.reference = problem, reference
        self.sites = gather(problem, reference)
        self._memory: tuple[Array, ...] | None = None
        # What pooling leaves out of the log likelihood, to first order: see `calibrate`.
        self._tilt, self._level = np.zeros(len(reference)), 0.0
        self.pooled_skewness: Array | float = 0.0

    def evidence(self, skewness: Array, log_precision: Array) -> Array:
        """The log marginal likelihood at each node, only roughly where it is negligible."""
        size = len(self.sites.counts) + len(self.reference) ** 2
        parts = _batches(len(skewness), size, _AT_ONCE)
        found, memories = [], []
        for part in parts:
            solution = self.solve(skewness[part], log_precision[part], rough=True)
            found.append(solution.evidence)
            kept = (solution.skewness, solution.log_precision, solution.bend, solution.pull)
            memories.append([each[:: 1 + len(parts) // 4].copy() for each in kept])
        self._memory = tuple(map(np.concatenate, zip(*memories, strict=True)))
        return np.concatenate(found)

    def solve(self, skewness: Array, log_precision: Array, *, rough: bool = False) -> Solution:
        """Update every site at once, and more cautiously at any node that starts to swing."""
        frame, count = Frame.at(skewness, log_precision), len(skewness)
        bend, pull = self._start(skewness, log_precision)
        mean, covariance, _, volume = self._normal(frame, bend, pull)
        evidence, third = np.empty(count), np.empty_like(bend)
        pace, previous, going = np.ones((count, 1)), np.zeros_like(mean), np.arange(count)
        for _ in range(_MOST_STEPS):
            part, old = frame.pick(going), (bend[going], pull[going])
            *new, terms, third[going] = self._match(part, mean[going], covariance[going], *old)
            evidence[going] = self._total(part, mean[going], volume[going], terms)
            for proposal, current in zip(new, old, strict=True):
                proposal += (pace[going] - 1) * (proposal - current)
            bend[going], pull[going] = new
            moved, covariance[going], precision, shrunk = self._normal(part, *new)

            step = moved - mean[going]
            weighed = np.einsum("kij,kj->ki", precision, step)
            length = (weighed * step).sum(axis=1)
            change = (length + (shrunk - volume[going]) ** 2 / step.shape[1]) / pace[going, 0] ** 2
            back = -(weighed * previous[going]).sum(axis=1)
            swinging = (back > 0) & (length > 0.4 * back)
            pace[going[swinging]] = np.maximum(0.7 * pace[going[swinging]], 0.1)
            mean[going], volume[going], previous[going] = moved, shrunk, step
            behind = evidence.max() - evidence[going]
            going = going[change > (np.maximum(2e-4, 0.01 * (behind - 100)) if rough else 1e-6)]
            if not len(going):
                break
        return Solution(skewness, log_precision, evidence, mean, covariance, bend, pull, third)

    def _start(self, skewness: Array, log_precision: Array) -> Array:
        if self._memory is None:
            return np.zeros((2, len(skewness), len(self.sites.counts)))
        known, precisions, bend, pull = self._memory
        gaps = abs(np.arctanh(skewness)[:, None] - np.arctanh(known))
        nearest = (gaps + 0.1 * abs(log_precision[:, None] - precisions)).argmin(axis=1)
        return np.stack([bend[nearest], pull[nearest]])

    def _normal(self, frame: Frame, bend: Array, pull: Array) -> tuple[Array, Array, Array, Array]:
        """The mean, covariance, precision and its log determinant that these sites imply."""
        (_, columns, counts, scatter), problem = self.sites, self.problem
        covariates, width = columns[:-1], len(columns) - 1
        weights = (1 + bend) * (counts / frame.scale**2)
        products = np.empty((len(bend), width, width + 1))
        for nodes in _batches(len(bend), covariates.size, _IN_CACHE):
            weighted = (weights[nodes, None] * covariates).reshape(-1, len(counts))
            products[nodes] = (weighted @ columns.T).reshape(-1, width, width + 1)
        if pools := len(scatter):
            within = weights[:, -pools:] @ scatter.reshape(pools, -1)
            products += within.reshape(-1, width + 1, width + 1)[:, :-1]
        precision = products[..., :-1] + np.diag(problem.stiffness**2)
        force = ((1 + bend) * frame.lead - pull) @ (covariates * counts).T / frame.scale
        force += products[..., -1] + problem.stiffness * problem.target + self._tilt
        # A tight prior makes one diagonal element vast, which must not steer the pivoting.
        sizes = np.sqrt(precision.diagonal(axis1=1, axis2=2))
        outer = sizes[:, None] * sizes[..., None]
        covariance = np.linalg.inv(precision / outer) / outer
        volume = np.linalg.slogdet(precision / outer)[1] + 2 * np.log(sizes).sum(axis=1)
        return np.einsum("kij,kj->ki", covariance, force), covariance, precision, volume

    def _match(
        self, frame: Frame, mean: Array, covariance: Array, bend: Array, pull: Array
    ) -> Array:
        centre, variance = frame.moments(self.sites.columns, mean, covariance)
        blur, out = np.zeros_like(centre), np.empty((4, *centre.shape))
        if pools := len(self.sites.scatter):
            scatter = self.sites.scatter.reshape(pools, -1).T
            line = np.column_stack([mean, np.full(len(mean), -1.0)]) / frame.scale
            squares = (line[:, None] * line[..., None]).reshape(len(mean), -1)
            blur[:, -pools:] = np.maximum(squares @ scatter, 0)
            padded = np.pad(covariance, ((0, 0), (0, 1), (0, 1))).reshape(len(mean), -1)
            variance[:, -pools:] += padded @ scatter / frame.scale**2
        match_sites(frame.shape, centre, variance, blur, bend, pull, out)
        return out

    def _total(self, frame: Frame, mean: Array, volume: Array, terms: Array) -> Array:
        problem, (count, width) = self.problem, self.problem.matrix.shape
        # A mean that rounding alone keeps from a very tight prior's centre is at that centre.
        gaps = abs(problem.stiffness * mean - problem.target)
        prior = -(np.maximum(gaps - 1e-14 * abs(problem.target), 0) ** 2).sum(axis=1) / 2
        rows = count * (LOG_2 - LOG_2PI / 2 - np.log(frame.scale[:, 0])) + terms @ self.sites.counts
        pooling = self._level + mean @ self._tilt
        return problem.constant + prior + rows + (width * LOG_2PI - volume) / 2 + pooling

    def by_row(self, solution: Solution) -> Iterator[tuple[slice, Array, Array, Array, Array]]:
        """For each block of rows: its columns, the mean and variance of u, and matched sites."""
        frame, problem = Frame.at(solution.skewness, solution.log_precision), self.problem
        places = np.full(len(problem.response), -1)
        places[self.sites.alone] = np.arange(len(self.sites.alone))
        for block in blocks(len(places)):
            columns = np.vstack([problem.matrix[block].T, problem.response[block]])
            mean, variance = frame.moments(columns, solution.mean, solution.covariance)
            out, none = np.zeros((4, *mean.shape)), np.zeros_like(mean)
            alone = np.flatnonzero(places[block] >= 0)
            for _ in range(2):
                bend, pull = out[:2].copy()
                bend[:, alone] = solution.bend[:, places[block][alone]]
                pull[:, alone] = solution.pull[:, places[block][alone]]
                match_sites(frame.shape, mean, variance, none, bend, pull, out)
            out[0], out[1] = bend, pull
            yield block, columns, mean, variance, out

    def calibrate(self, centre: Solution, directions: Array) -> None:
        """Visit every row at one central node, and put back what pooling left out.

        That is a little of the evidence and of its slope in the coefficients, and the skewness
        that the pooled rows give to each combination of coefficients in `directions`.
        """
        frame, problem = Frame.at(centre.skewness, centre.log_precision), self.problem
        mean, scale = centre.mean[0], frame.scale[0, 0]
        loadings = directions @ centre.covariance[0]
        loadings /= -scale * np.sqrt((loadings * directions).sum(axis=1, keepdims=True))
        pooled = np.ones(len(problem.response))
        pooled[self.sites.alone] = 0
        slope = problem.stiffness * (problem.target - problem.stiffness * mean)
        slope[problem.stiffness**2 * scale**2 > 1e8] = np.nan
        total, skewness = 0.0, np.zeros(len(directions))
        for block, columns, u, _, (bend, pull, terms, third) in self.by_row(centre):
            slope += columns[:-1] @ ((1 + bend) * u - pull)[0] / scale
            total += terms.sum()
            shares = loadings @ columns[:-1]
            skewness += (shares * shares * shares) @ (third[0] * pooled[block])
        terms = self._match(frame, centre.mean, centre.covariance, centre.bend, centre.pull)[2, 0]
        self._tilt, self.pooled_skewness = np.nan_to_num(slope), skewness
        self._level = total - math.fsum(terms * self.sites.counts) - mean @ self._tilt
