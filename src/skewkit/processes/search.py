"""Finding the maximum for each candidate warp, through ever dearer likelihoods."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.progress import task
from skewkit.fitting.criteria import charge
from skewkit.processes.ascent import Peak, ascend, peak_at
from skewkit.processes.kernels import Kernel
from skewkit.processes.latent import Latent
from skewkit.processes.layout import Layout
from skewkit.processes.likelihood import ProcessLikelihood
from skewkit.processes.settings import Settings
from skewkit.processes.solvers import Dense, Kalman, Solver, approximate
from skewkit.processes.starts import kernel_starts, starts_around

_ROUGH = 0.01  # The tolerance of every climb but the last.
_RIVAL = 4.0  # Peaks further below the best than this are given up.
LOST = 50.0  # So are warps this far behind in BIC, once every row has had its say.
_TELLING = 15.0  # The gain in log-likelihood at which a subsample has seen the correlation.
_FEW = 200  # Up to so many rows, the exact likelihood is cheap.
SMALL = 500  # Up to so many rows, rival maxima are common and climbs are cheap.
_LARGE = 40_000  # Beyond so many, a second and larger subsample saves passes over them all.
_EVERY_ROW = slice(None)


class Level(NamedTuple):
    """A solver and the rows that it uses.

    Attributes:
        guide: For a dense solver, the source of its information.
        dear: Whether each evaluation counts, so that a trailing warp is climbed only roughly.
    """

    solver: Solver
    rows: Array | slice = _EVERY_ROW
    guide: Solver | None = None
    dear: bool = False


class Found(NamedTuple):
    likelihood: ProcessLikelihood
    peak: Peak
    n_params: int

    @property
    def bent_to_limit(self) -> bool:
        """Whether kappa ran to its upper limit, which ties or a stray value can make it do."""
        latent = self.likelihood.latent
        return latent.size > 0 and self.peak.at.point[-latent.size] >= latent.upper[0]

    def behind(self, best: "Found") -> float:
        return np.nan if self.bent_to_limit else self.bic - best.bic

    @property
    def bic(self) -> float:
        return charge("bic", self.n_params, self.likelihood.rows) - 2 * self.peak.height


def parameter_count(layout: Layout, design: Array, warp: str, settings: Settings) -> int:
    warps = {"kappa": 1, "scaled-kappa": 2}.get(warp, 0)
    return len(design) + layout.size + warps + (not settings.nugget)


class Search:
    """`points`, `design` and the latent values are in the data's sorted order."""

    def __init__(
        self, points: Array, design: Array, layout: Layout, settings: Settings, solver: str
    ) -> None:
        self._points, self._design, self._layout = points, design, layout
        self._settings, self._solver = settings, solver
        #: Whether the last level is dear, which leaves the gaps between the warps rough.
        self.rough = len(points) > {"dense": 1000, "vecchia": _LARGE}.get(solver, np.inf)
        self._tolerance = 1e-7 if len(points) <= SMALL else 1e-5
        if solver == "vecchia" and len(points) > 4 * SMALL:  # Far within its own error.
            self._tolerance = min(_ROUGH, 1e-7 * len(points))
        #: How far in BIC each warp trailed the best when it was last climbed.
        self._behind: dict[str, float] = {}
        #: The likeliest kernel so far, whose metric says which sites are neighbours.
        self._guide: Kernel = layout.kernel(layout.point(1.0, 1.0, 0.0))

    def _levels(self) -> Iterator[Level]:
        points, rows, neighbours = self._points, len(self._points), self._settings.neighbours
        if self._solver == "kalman":
            if rows > 8000:
                some = _stretches(rows)
                yield Level(Kalman(points[some]), some)
            yield Level(Kalman(points))
            return
        dense = self._solver == "dense"
        if dense:  # Then Vecchia's likelihood only leads the way.
            neighbours = 12 if rows <= _FEW else 30
        whole = approximate(points, self._guide, neighbours)
        if not dense or rows > (120 if self._layout.isotropic else _FEW):
            few = 20 if rows <= SMALL or self._layout.name == "squared-exponential" else 10
            yield Level(*whole.thinned(800, few))
            if not self._layout.isotropic:
                whole = approximate(points, self._guide, neighbours)
        if rows > _LARGE:
            yield Level(*whole.thinned(max(8000, rows // 30), neighbours))
        if not dense or rows > SMALL:
            yield Level(whole, dear=self.rough and not dense)
        if dense:
            yield Level(Dense(points), guide=whole, dear=self.rough)

    def _likelihood(self, level: Level, latent: Latent) -> ProcessLikelihood:
        parts = (
            self._layout,
            latent.take(level.rows),
            self._design[:, level.rows],
            self._settings.nugget,
        )
        guide = ProcessLikelihood(level.guide, *parts) if level.guide else None
        return ProcessLikelihood(level.solver, *parts, guide)

    def _first_peaks(self, likelihood: ProcessLikelihood, latent: Latent) -> list[Peak]:
        warp, *others = latent.starts()
        residuals = latent.residuals(warp, self._design)
        starts = kernel_starts(self._layout, self._points, residuals / abs(residuals).max())
        if likelihood.nugget:
            for start in starts:
                start[-1] = np.clip(
                    likelihood.nugget / residuals.var(), 1e-100, self._layout.upper[-1]
                )
        tolerance = _ROUGH if likelihood.rows <= 4 * SMALL else 20 * _ROUGH
        peaks: list[Peak] = []

        def best_of(kernels: list[Array], warps: Iterable[Array]) -> Array:
            for start in product(kernels, warps):
                peaks.append(ascend(likelihood, np.concatenate(start), tolerance, peaks))
            return max(peaks, key=_height).at.point

        best, size = best_of(starts, [warp]), self._layout.size
        if len(self._points) <= SMALL:
            doubtful = any(peak.height != peak.at.loglik for peak in peaks) or (
                np.ptp([peak.height for peak in peaks]) > 5 * _ROUGH
            )
            best = best_of(starts_around(self._layout, best[:size], doubtful), [best[size:]])
        best_of([best[:size]], others)
        return peaks

    def _peaks(
        self, likelihood: ProcessLikelihood, latent: Latent, earlier: list[Found]
    ) -> list[Peak]:
        """From the peaks of the level before, and afresh if it saw too little to be trusted."""
        peaks: list[Peak] = []
        for each in earlier:
            peaks.append(ascend(likelihood, each.peak.at.point, _ROUGH, peaks))
        if _unseen(earlier, likelihood):
            peaks += self._first_peaks(likelihood, latent)
        return peaks

    def _trailing_peaks(
        self,
        likelihood: ProcessLikelihood,
        latent: Latent,
        earlier: list[Found],
        lead: Found,
        dear: bool,
    ) -> list[Peak]:
        """For a warp that trailed at the level before: the further behind, the rougher a climb."""
        starts, size = [each.peak.at.point for each in earlier], self._layout.size
        if _unseen(earlier, likelihood) or (dear and self._behind[latent.name] < LOST):
            starts = [np.append(lead.peak.at.point[:size], start[size:]) for start in starts]
        if dear:
            starts = [np.append(starts[0][:size], latent.unstuck(starts[0][size:]))]
        peaks = []
        for start in starts:
            peak, tolerance = peak_at(likelihood, likelihood.evaluate(start)), np.inf
            while True:
                gap = Found(likelihood, peak, earlier[0].n_params).bic - lead.bic
                if not (finer := max(_ROUGH, gap / (10 if dear else 200))) < tolerance / 2:
                    break
                peak = ascend(likelihood, peak, tolerance := finer)
            peaks.append(peak)
        return peaks

    def run(self, latents: list[Latent]) -> tuple[Found, dict[str, float]]:
        """The maximum with the best BIC, and how far behind each other warp is.

        That is NaN for a warp that bent to its limit, and rough for one that is far behind.
        """
        found: dict[str, list[Found]] = {latent.name: [] for latent in latents}
        behind = self._behind
        leader = latents[0].name
        with task("Fitting the process") as advance:
            for level in self._levels():
                lead = None
                running = [each for each in latents if each.name in found]
                for latent in sorted(running, key=lambda each: each.name != leader):
                    likelihood = self._likelihood(level, latent)
                    count = parameter_count(self._layout, self._design, latent.name, self._settings)
                    if (earlier := found[latent.name]) and lead and likelihood.rows > SMALL:
                        peaks = self._trailing_peaks(likelihood, latent, earlier, lead, level.dear)
                    else:
                        peaks = self._peaks(likelihood, latent, earlier)
                    found[latent.name] = [Found(likelihood, peak, count) for peak in _rivals(peaks)]
                    lead = lead or found[latent.name][0]
                    advance(1)
                best = _best([each[0] for each in found.values()])
                self._guide = self._layout.kernel(best.peak.at.point)
                leader = best.likelihood.latent.name
                behind |= {name: each[0].behind(best) for name, each in found.items()}
                if best.likelihood.rows == len(self._points):
                    found = {name: each for name, each in found.items() if not behind[name] > LOST}
            best = _best(
                [
                    each._replace(peak=ascend(each.likelihood, each.peak, self._tolerance))
                    for rivals in found.values()
                    for each in rivals
                    if each is best or each.bic < best.bic + 1
                ]
            )
        behind |= {name: each[0].behind(best) for name, each in found.items()}
        del behind[best.likelihood.latent.name]
        return best, behind


def _unseen(earlier: list[Found], likelihood: ProcessLikelihood) -> bool:
    """Whether there was no level before, or its subsample showed little correlation."""
    if not earlier:
        return True
    sample, peak, _ = earlier[0]
    return sample.rows < likelihood.rows / 2 and sample.gain_from_correlation(peak.at) < _TELLING


def _best(found: list[Found]) -> Found:
    return min(found, key=lambda each: (each.bent_to_limit, each.bic))


def _height(peak: Peak) -> float:
    return peak.height


def _rivals(peaks: list[Peak]) -> list[Peak]:
    """The highest peak, and up to two more that are nearly as high but lie elsewhere."""
    kept: list[Peak] = []
    for peak in sorted(peaks, key=_height, reverse=True):
        if kept and not _height(peak) > _height(kept[0]) - _RIVAL:
            break
        if all(_apart(peak, other) for other in kept):
            kept.append(peak)
    return kept[:3]


def _apart(peak: Peak, other: Peak) -> bool:
    gap = peak.at.point - other.at.point
    return any(gap @ each.curvature @ gap > 1 for each in (peak, other))


def _stretches(rows: int) -> Array:
    """Some unbroken runs of times, which show the short lags, and a thin sample of the rest."""
    runs = np.linspace(0, rows - 512, 4).astype(int)[:, None] + np.arange(512)
    return np.union1d(runs, np.random.default_rng(0).integers(rows, size=1024))
