"""The priors that a user chooses, and the defaults that fill the gaps."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError, require_choice
from skewkit.core.plain import Plain
from skewkit.distributions.normal import Normal
from skewkit.numerics.elementary import LOG_2PI
from skewkit.regression.bayes.problem import Belief

#: For each prior, what its numbers mean and the open range of each.
_FORMS = {
    "precision": {
        "pc.prec": {"bound": (0, math.inf), "probability": (0, 1)},
        "loggamma": {"shape": (0, 1e9), "rate": (0, math.inf)},
    },
    "skewness": {"pc.sn": {"rate": (0, 1e4)}},
}
_INLA_PRECISION = ("loggamma", 1.0, 5e-5)
_INLA_SLOPE = (0.0, 0.001**-0.5)
_FURTHEST = 1e13  # Of a prior's sds from the data, beyond which rounding would show.


@dataclass(frozen=True)
class Priors(Plain):
    """Priors for `regress`. Those left out take their defaults.

    Attributes:
        precision: `("pc.prec", bound, probability)`, an exponential law for the errors' standard
            deviation that exceeds `bound` with that probability; or `("loggamma", shape, rate)`,
            a gamma law for the precision.
        skewness: `("pc.sn", rate)`. A higher rate holds the skewness closer to 0.
        coefficients: `{term: (mean, sd)}` or `{term: sk.Normal(loc=, scale=)}`, in the term's own
            units. An infinite sd is a flat prior of density 1.
        defaults: "scaled", which follow the data's units, or "inla".
    """

    precision: tuple[Any, ...] | None = None
    skewness: tuple[Any, ...] = ("pc.sn", 10.0)
    coefficients: Mapping[str, Any] = field(default_factory=dict)
    defaults: str = "scaled"

    def __post_init__(self) -> None:
        require_choice("set of default priors", self.defaults, ["scaled", "inla"])
        if not isinstance(self.coefficients, Mapping):
            raise DataError("The coefficients' priors must be given as {term: (mean, sd)}.")
        vars(self).update(
            precision=None if self.precision is None else _checked("precision", self.precision),
            skewness=_checked("skewness", self.skewness),
            coefficients={str(term): _normal(term, law) for term, law in self.coefficients.items()},
        )

    @staticmethod
    def read(priors: Any) -> "Priors":
        """From None, the name of the defaults, or a dict of the attributes."""
        if isinstance(priors, Priors):
            return priors
        if isinstance(priors, Mapping):
            names = Priors().state()
            return Priors(**{require_choice("prior", k, names): v for k, v in priors.items()})
        return Priors(defaults="scaled" if priors is None else priors)

    def completed(self, terms: Sequence[str], bound: float) -> "Priors":
        """With the defaults written out, but for the scaled coefficients, whose prior is joint."""
        named = {require_choice("term", k, terms): law for k, law in self.coefficients.items()}
        precision = self.precision or ("pc.prec", bound, 0.01)
        if self.defaults == "inla":
            precision = self.precision or _INLA_PRECISION
            flat = (0.0, math.inf)
            named = {k: flat if k == "Intercept" else _INLA_SLOPE for k in terms} | named
        return Priors(precision, self.skewness, named, self.defaults)

    def of_log_precision(self, shift: float) -> Callable[[Array], Array]:
        """The log density of the log precision less `shift`."""
        assert self.precision is not None
        form, first, second = self.precision
        # Under either prior, some power of the precision has a gamma law.
        if form == "loggamma":
            power, shape, log_rate = 1.0, first, math.log(second)
        else:
            power, shape, log_rate = -0.5, 1.0, math.log(-math.log(second)) - math.log(first)
        constant = math.log(abs(power)) - math.lgamma(shape)

        def log_density(log_precision: Array) -> Array:
            logs = log_rate + power * (log_precision + shift)
            return constant + shape * logs - np.exp(np.minimum(logs, 600))

        return log_density

    def of_coefficients(
        self, terms: Sequence[str], centre: Array, axes: Array, unit: float, default: Belief
    ) -> Belief:
        """The prior of b, where the terms' coefficients are centre + unit * axes @ b.

        Terms without a prior of their own follow `default`, given the others.
        """
        if not self.coefficients:
            return default
        chosen = [terms.index(term) for term in self.coefficients]
        means, sds = np.array(list(self.coefficients.values())).T
        lengths = abs(axes[chosen]).max(axis=1)
        named, proper = axes[chosen] / lengths[:, None], sds < np.inf
        log_sizes = np.log(lengths) + math.log(unit) - np.log(np.where(proper, sds, 1))
        targets = (means - centre[chosen]) / sds
        if (wild := proper & ((log_sizes > 70) | (abs(targets) > _FURTHEST))).any():
            term = terms[chosen[wild.argmax()]]
            raise DataError(f"The prior of {term!r} is too narrow for data of this size; rescale.")
        others = np.empty((0, len(terms)))
        if len(chosen) < len(terms):
            spanned = np.linalg.solve(default.rows.T, named.T)
            others = np.linalg.qr(spanned, mode="complete")[0][:, len(chosen) :].T
        rows = np.vstack([named[proper] * np.exp(log_sizes[proper, None]), others @ default.rows])
        volume = np.linalg.slogdet(np.vstack([named, others @ default.rows]))[1] + log_sizes.sum()
        target = np.append(targets[proper], others @ default.target)
        return Belief(rows, target, volume - len(rows) * LOG_2PI / 2)


def _checked(what: str, prior: Any) -> tuple[Any, ...]:
    forms = _FORMS[what]
    form, *values = prior if isinstance(prior, list | tuple) and prior else [prior]
    ranges = forms[require_choice(f"prior for the {what} called", form, forms)]
    if len(values) != len(ranges):
        raise DataError(f"Write this prior of the {what} as ({form!r}, {', '.join(ranges)}).")
    for value, (name, (low, high)) in zip(values, ranges.items(), strict=True):
        if not (isinstance(value, Real) and low < float(value) < high):
            raise DataError(f"{form}'s {name} must lie between {low} and {high:g}, not {value!r}.")
    return form, *map(float, values)


def _normal(term: str, law: Any) -> tuple[float, float]:
    match (law.loc, law.scale) if isinstance(law, Normal) else law:
        case (Real() as mean, Real() as sd) if math.isfinite(mean) and float(sd) > 0:
            return float(mean), float(sd)
    raise DataError(f"The prior of {term!r} must be (mean, sd) with sd above 0, not {law!r}.")
