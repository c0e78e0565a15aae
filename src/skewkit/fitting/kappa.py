"""Two more views of kappa: the likelihood's profile over it, and its estimate from quantiles."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.core.observations import observe
from skewkit.distributions.base import quietly
from skewkit.distributions.kappa_lognormal import KappaLognormal
from skewkit.distributions.normal import Normal
from skewkit.distributions.parameters import SCALE
from skewkit.distributions.warps import KAPPA
from skewkit.fitting.families.positive.kappa import KappaLikelihood
from skewkit.fitting.families.positive.likelihood import quantiles
from skewkit.fitting.likelihood import PLAIN, Model
from skewkit.fitting.samples.sample import Sample, prepare
from skewkit.numerics.blas import single_threaded_blas
from skewkit.numerics.kappa import deform, undeform
from skewkit.numerics.threads import in_parallel

if TYPE_CHECKING:
    import pandas as pd

_LEVELS = (np.arange(100) + 0.5) / 100
_MOST_KAPPAS = 10_000


@quietly
def kappa_profile(
    data: Any, kappas: Any = None, *, scale: float = 1.0, weights: Any = None
) -> "pd.DataFrame":
    """The highest kappa-lognormal log-likelihood at each kappa, with the mu and sigma that give it.

    Args:
        data: One column of positive values. Missing ones are left out.
        kappas: Where to evaluate it. By default, 0 and a geometric grid that suits the data.
        scale: The law's scale, which is held.
        weights: How many times each row counts.

    Returns:
        A frame indexed by `kappa`, with columns `mu`, `sigma` and `loglik`.
    """
    sample, likelihood = _prepared(data, weights, scale, "the profile over kappa")
    kappas = _grid(likelihood) if kappas is None else np.ravel(KAPPA.checked(kappas))
    if len(kappas) > _MOST_KAPPAS:
        raise DataError(f"A profile takes up to {_MOST_KAPPAS:,} kappas; use a coarser grid.")
    likelihood.require_finite(kappas.max(initial=0))
    with single_threaded_blas():
        found = in_parallel(
            quietly(partial(likelihood.profiled, sample, likelihood.pivot)), [*kappas]
        )
    points = np.reshape(found, (-1, 4))[:, :3]
    mu, sigma = likelihood.estimates(points).T[:2]
    loglik = likelihood.evaluate(points, sample, PLAIN)[0] + sample.log_jacobian
    import pandas as pd

    columns = {"mu": mu, "sigma": sigma, "loglik": loglik}
    return pd.DataFrame(columns, index=pd.Index(kappas, name="kappa"))


@quietly
def kappa_from_quantiles(data: Any, *, scale: float = 1.0, weights: Any = None) -> KappaLognormal:
    """The kappa-lognormal law by the quantile estimator, which is less precise than `fit`.

    For each kappa, mu and sigma match the data's median and 95% quantile. The chosen kappa has
    the least sum of squared gaps between the law's and the data's quantiles at 100 even levels.
    The arguments are those of `kappa_profile`.
    """
    sample, likelihood = _prepared(data, weights, scale, "the quantile estimator")
    standard = quantiles(sample, np.append([0.5, 0.95], _LEVELS))
    logs = (standard - likelihood.pivot) * sample.spread[0]
    high, *scores = Normal().ppf([0.95, *_LEVELS])
    if logs[0] == logs[1]:
        raise DataError(f"The median and 95% quantile of column {sample.names[0]!r} are tied.")

    def matched(kappa: Any) -> tuple[Array, Array]:
        mu = deform(logs[0], kappa)
        return mu, (deform(logs[1], kappa) - mu) / high

    kappas = _grid(likelihood)
    for _ in range(10):  # Each grid spans the neighbours of the best in the last.
        mu, sigma = matched(kappas[:, None])
        fitted = undeform(mu + sigma * scores, kappas[:, None])
        gaps = np.expm1(fitted - logs[-1]) - np.expm1(logs[2:] - logs[-1])
        best = int(np.square(gaps).sum(axis=1).argmin())
        kappa = kappas[best]
        below, above = kappas.take([best - 1, best + 1], mode="clip")
        kappas = np.linspace(below, above, 11)
    mu, sigma = matched(kappa)
    return KappaLognormal(mu=mu, sigma=sigma, kappa=kappa, scale=scale)


def _prepared(data: Any, weights: Any, scale: float, job: str) -> tuple[Sample, KappaLikelihood]:
    observations = observe(data, weights)
    observations.require_exact(job)
    observations.require_spread()
    sample = prepare(observations, logs=True)
    model = Model("scaled-kappa-lognormal", fixed={"scale": SCALE.checked(scale)})
    return sample, KappaLikelihood(model, sample)


def _grid(likelihood: KappaLikelihood) -> Array:
    return np.append(0.0, np.geomspace(1e-4, 1 / 3, 100)) * likelihood.most_kappa
