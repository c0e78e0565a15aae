"""Fits of the positive families, and a million kappa-lognormal predictions, against scipy."""

from functools import partial

import numpy as np
from harness import Row, timed
from scipy import stats

import skewkit as sk

PEERS = {"lognormal": stats.lognorm, "gamma": stats.gamma, "weibull": stats.weibull_min}


def reached(loglik):
    return f"log-likelihood {loglik:.3f}"


def fits(x):
    """With `floc=0`, scipy fits the same model. Its lognormal and gamma are then formulas."""
    for family, peer in PEERS.items():
        ours, fit = timed(partial(sk.fit, x, family), 0.5)
        theirs, found = timed(partial(peer.fit, x, floc=0), 0.5)
        answers = reached(fit.loglik), reached(peer.logpdf(x, *found).sum())
        yield Row(f"{family} fit, {len(x):,} values", "scipy", ours, theirs, None, *answers)
    # scipy has no kappa-lognormal. Its Box-Cox search is the nearest job.
    theirs, _ = timed(partial(stats.boxcox_normmax, x, method="mle"), 0.5)
    for family in "kappa-lognormal", "scaled-kappa-lognormal":
        ours, fit = timed(partial(sk.fit, x, family), 0.5)
        job = f"{family} fit, {len(x):,} values"
        yield Row(job, "scipy Box-Cox", ours, theirs, None, reached(fit.loglik))


def rows():
    law = sk.KappaLognormal(mu=1, sigma=0.5, kappa=0.5)
    for size in 1000, 1_000_000:
        yield from fits(law.rvs(size, 0))
    batch = sk.KappaLognormal(mu=np.linspace(0, 5, 1_000_000), sigma=0.5, kappa=0.5)
    for method in "median", "mean", "mode":
        ours, found = timed(getattr(batch, method), 0.5)
        job = f"kappa-lognormal {method}, a million laws"
        yield Row(job, "none", ours, None, None, f"sum {found.sum():.10g}")
