"""The skew bimodal fit against the paper's method: BFGS on a NumPy log-likelihood."""

import time

import numpy as np
from harness import Row, timed
from scipy import optimize, special

import skewkit as sk

STARTS = 50


def loglik(flat, data):
    loc, log_scale, log_power, shape = flat.reshape(4, -1)
    z, power = (data - loc) / np.exp(log_scale), np.exp(log_power)
    constant = -np.log(2 * np.log(2) * special.exprel(-power * np.log(2))) - log_scale
    columns = constant - (z * z + np.log(2 * np.pi)) / 2 + (power - 1) * special.log_ndtr(abs(z))
    return columns.sum() + (np.log(2) + special.log_ndtr(z @ shape)).sum()


def baseline(data):
    """The highest end of the climbs, leaving out those on their way to infinite skewness."""
    rng, best = np.random.default_rng(0), -np.inf
    mean, sd = data.mean(axis=0), data.std(axis=0)
    for _ in range(STARTS):
        noise = rng.normal(size=(4, len(sd)))
        start = np.concatenate(
            [mean + sd * noise[0], np.log(sd) + 0.3 * noise[1], noise[2], 2 * noise[3]]
        )
        with np.errstate(all="ignore"):
            end = optimize.minimize(lambda flat: -loglik(flat, data), start, method="BFGS")
            if abs(end.x[-len(sd) :]).max() < 50:
                best = np.fmax(best, -end.fun)
    return best


def against_bfgs(job, data):
    ours, fit = timed(lambda: sk.fit(data, "skew-bimodal-power-normal"))
    start = time.perf_counter()
    best = baseline(data)
    theirs = time.perf_counter() - start
    peer = f"scipy BFGS, {STARTS} starts"
    return Row(job, peer, ours, theirs, 50, f"{fit.loglik:.4f}", f"{best:.4f}")


def rows():
    iris = sk.datasets.iris()[["sepal_length", "sepal_width"]].to_numpy()
    yield against_bfgs("Iris sepals, skew bimodal", iris)
    law = sk.SkewBimodalPowerNormal(
        loc=[0, 5, -2], scale=[1, 2, 0.5], power=[0.5, 2.5, 5], shape=[1.5, -1, 2]
    )
    yield against_bfgs("20,000 by 3, skew bimodal", law.rvs(20_000, 1))
