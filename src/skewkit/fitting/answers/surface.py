"""A fit's likelihood, rebuilt from the fit alone: to explore, and to refit from."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.core.observations import Observations
from skewkit.distributions.base import Distribution
from skewkit.distributions.mixture import Mixture
from skewkit.fitting.families import likelihood_for, sample_for
from skewkit.fitting.likelihood import PENALIZED, PLAIN
from skewkit.fitting.result import Fit, model_label
from skewkit.fitting.samples.sample import UNIT_WEIGHTS, Sample
from skewkit.fitting.search.ascent import Ascent, Peak, with_newton_metric
from skewkit.fitting.search.information import damped_inverse, principal_axes, standard_errors
from skewkit.fitting.search.kinks import ascent_for
from skewkit.fitting.search.rounds import Search

#: Points (points, size) that lie close together -> a number for each.
Function = Callable[[Array], Array]

_TOLERANCE = 1e-3  # Of a refit's log-likelihood: a twentieth of a standard error.
_FAITHFUL = 0.1  # The error in the log-likelihood of bins that resolve every feature of a law.


def _ascent_at(fit: Fit, observations: Observations) -> tuple[Ascent, Array]:
    """The ascent of the fit's model on any observations, and the point of the fit's law."""
    sample = sample_for(observations, fit.family)
    likelihood = likelihood_for(fit.model, sample)
    point = likelihood.start_at(fit.dist, sample) if likelihood.size else np.empty(0)
    for limit in likelihood.box[:2]:  # The way through the data's units costs the last digits.
        point = np.where(abs(point - limit) < 1e-12, limit, point)
    return ascent_for(likelihood, sample, fit.penalty), point


def _fine_bins(sample: Sample) -> int:
    """So many that binning moves the maximum by less than the tolerance."""
    return int(12 * sample.rows**0.5)


def _in_units_of(sample: Sample, observations: Observations) -> Sample:
    """Exact, unweighted observations, standardised as another sample was. One column is binned."""
    values, weights = ((observations.values - sample.centre) / sample.spread).T, UNIT_WEIGHTS
    if sample.dim == 1:
        distinct, counts = np.unique(values, return_counts=True)
        values, weights = distinct[None], counts.astype(float)
    whole = replace(
        sample,
        values=np.ascontiguousarray(values),
        weights=weights,
        count=observations.count,
        whole_rows=values.shape[1],
        censoring=None,
    )
    return whole.summary(_fine_bins(whole)) if whole.dim == 1 else whole


class Surface:
    """The likelihood around a fit's maximum. Use it with NumPy's warnings off."""

    def __init__(self, fit: Fit) -> None:
        if fit.status == "degenerate":
            raise DataError(
                f"The {model_label(fit.family, fit.components)} fit is degenerate, so no "
                "conclusion can rest on it; try another model."
            )
        if fit.observations.dim > 1:  # Only bins of one column are as good as its rows.
            fit.observations.require_whole("this call")
        self.fit = fit
        self.ascent, self.point = _ascent_at(fit, fit.observations)
        self.likelihood = self.ascent.likelihood
        self.penalty = PENALIZED if fit.status == "penalized" else PLAIN
        self.sample = self._binned_if_faithful(self.ascent.sample)
        self.ascent = ascent_for(self.likelihood, self.sample, fit.penalty)

    def _binned_if_faithful(self, whole: Sample) -> Sample:
        """Bins of a long column, if they give the fit's own log-likelihood all but exactly."""
        rows = _fine_bins(whole)
        while whole.binned and not self.likelihood.kinked and 4 * rows < whole.rows:
            bins = whole.summary(rows)
            loglik = self.likelihood.evaluate(self.point[None], bins, PLAIN)[0][0]
            if abs(loglik + whole.log_jacobian - self.fit.loglik) < _FAITHFUL:
                return bins
            rows *= 4
        return whole

    @cached_property
    def peak(self) -> Peak:
        """The fit's point with its curvature, which also gives the metric unless it is flat."""
        peak = self.ascent.measure(self.ascent.held_at(self.point, self.penalty))[0]
        assert peak.curvature
        information, free, _ = peak.curvature
        if (principal_axes(information)[0] > 1e-4).all():
            peak = with_newton_metric(peak, information, free)
        return replace(peak, metric=self._tamed(peak.metric))

    def metrics_at(self, points: Array) -> Array:
        """First guesses at the metric, for climbs from elsewhere."""
        summary = self.sample.summary(1024)
        return self._tamed(damped_inverse(self.likelihood.empirical_information(points, summary)))

    def _tamed(self, metrics: Array) -> Array:
        """No standard error exceeds a few strides, however level the likelihood."""
        spreads = np.sqrt(metrics.diagonal(axis1=-2, axis2=-1))
        shrink = np.fmin(1, 2 * self.likelihood.box.stride / spreads)
        return metrics * shrink[..., None] * shrink[..., None, :]

    @cached_property
    def _at_infinite_skew(self) -> bool:
        running = self.likelihood.runaways(self.point[None], self.sample, finished=False)
        return self.fit.penalty is False and bool(running.any())

    @cached_property
    def steps(self) -> Array:
        """For differences of a function of the law, which loses digits to a distant origin."""
        assert self.peak.curvature
        noise = 2e-16 * np.max(abs(self.sample.centre) / self.sample.spread)
        return self.peak.curvature.steps * np.clip(1e6 * np.sqrt(noise), 10, 1e4)

    def laws_at(self, points: Array) -> Distribution:
        """The laws of one column at points close together, as one whose parameters are arrays."""
        names = [row.name for row in self.likelihood.rows]
        values = dict(zip(names, self.likelihood.estimates(points).T, strict=True))
        parts = []
        for j, part in enumerate(getattr(self.fit.dist, "components", [self.fit.dist])):
            own = {k: values.get(f"{k}[{j}]", values.get(k, v)) for k, v in part.state().items()}
            parts.append(type(part)(**own))
        if len(parts) == 1:
            return parts[0]
        return Mixture(parts, np.transpose([values[f"weights[{j}]"] for j in range(len(parts))]))

    def slopes(self, function: Function, point: Array) -> tuple[float, Array]:
        """A function's value and gradient, by differences within the limits."""
        steps = np.where(point + self.steps > self.likelihood.box.upper, -self.steps, self.steps)
        values = function(np.vstack([point, point + np.diag(steps)]))
        return values[0], (values[1:] - values[0]) / steps

    def stderr(self, function: Function) -> float:
        """By the delta method, with parameters at a limit held there. NaN if the data is mute."""
        assert self.peak.curvature
        information, free, _ = self.peak.curvature
        gradient = self.slopes(function, self.point)[1][free]
        return standard_errors(gradient[None], information)[0] if gradient.any() else 0.0

    def refit(self, observations: Observations) -> Distribution | None:
        """The law of the nearest maximum for other data, or None if the climb collapses."""
        if not self.likelihood.size:
            return self.fit.dist
        if self.likelihood.mixes and observations.upper is None:
            # These coordinates suit any sample in the same units, which halves a refit's cost.
            sample = _in_units_of(self.sample, observations)
            ascent = Ascent(self.likelihood, sample, self.fit.penalty, hasty=True)
            point = self.point
        else:
            ascent, point = _ascent_at(self.fit, observations)
        metric = self.peak.metric * (self.sample.count / ascent.sample.count)
        start = replace(self.peak, point=point, metric=metric, box=ascent.likelihood.box)
        if self._at_infinite_skew:  # No climb can start on a cliff.
            peak = Search(ascent, np.random.default_rng(0)).run(None, [], -np.inf)
        else:
            peak = ascent.finish([start], _TOLERANCE)[0]
        if peak is None and ascent.likelihood.skewed and self.fit.penalty is None:
            peak = ascent.screen([start], ascent.sample, -np.inf, penalized=True)[0]  # Too steep.
        return ascent.likelihood.distribution(peak.point) if peak else None
