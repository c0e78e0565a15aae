"""Censored fits against the same fit of the uncensored values, and against scipy."""

import numpy as np
from harness import Row, timed
from scipy import stats

import skewkit as sk

SKEW_T = sk.SkewT(loc=10, scale=2, shape=3, df=5)
TWO = sk.Mixture([SKEW_T, sk.SkewT(loc=18, scale=4, shape=4, df=5)], [0.5, 0.5])
LOGNORMAL = sk.Lognormal(mu=0, sigma=0.8)


def below_limits(values):
    """About 30% of the values fall below one of three detection limits."""
    limits = np.random.default_rng(0).choice(np.quantile(values, [0.2, 0.3, 0.4]), len(values))
    below = values < limits
    return sk.Censored(np.where(below, -np.inf, values), np.where(below, limits, values))


def against_exact(law, family, components, count):
    values = law.rvs(count, 1)
    censored = below_limits(values)
    ours, _ = timed(lambda: sk.fit(censored, family, components), 1.0)
    theirs, _ = timed(lambda: sk.fit(values, family, components), 1.0)
    job = f"{count:,} rows, {components} {family}, three limits"
    return Row(job, "skewkit, uncensored", ours, theirs, 0.5)


def against_scipy(family, peer, count=2000):
    censored = below_limits(LOGNORMAL.rvs(count, 1))
    below = np.isinf(censored.lower)
    exact, limits = censored.upper[~below], censored.upper[below]
    ours, fit = timed(lambda: sk.fit(censored, family), 1.0)
    theirs, found = timed(lambda: peer.fit(stats.CensoredData(exact, left=limits), floc=0), 1.0)
    reached = peer.logpdf(exact, *found).sum() + peer.logcdf(limits, *found).sum()
    job = f"{count:,} rows, 1 {family}, three limits"
    return Row(job, "scipy", ours, theirs, None, f"{fit.loglik:.6f}", f"{reached:.6f}")


def rows():
    for count in 2000, 100_000:
        yield against_exact(LOGNORMAL, "lognormal", 1, count)
        yield against_exact(SKEW_T, "skew-t", 1, count)
        yield against_exact(TWO, "skew-t", 2, count)
    yield against_scipy("lognormal", stats.lognorm)
    yield against_scipy("gamma", stats.gamma)
    yield against_scipy("weibull", stats.weibull_min)
