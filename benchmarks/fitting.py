"""Default calls of `fit` against mixsmsn, sn, mclust and scipy."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Row, run_r, timed
from scipy import stats

import skewkit as sk

BMI = (
    Path(os.environ.get("SKEWKIT_DATA", Path(__file__).parents[2] / "shared" / "data")) / "bmi.csv"
)
FROM_AIC = "length(result$mu) * 4 - 1 + {tails} - result$aic / 2"


def against_r(job, data, family, components, peer, package, call, answer, target=None, limit=None):
    ours, fit = timed(lambda: sk.fit(data, family, components))
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        np.savetxt(file.name, data, delimiter=",")
        setup = f"y <- drop(as.matrix(read.csv('{file.name}', header = FALSE)))"
        theirs, loglik = run_r([package], setup, call, answer, limit)
    reached = "" if theirs is None else "unfinished" if loglik is None else f"{loglik:.4f}"
    return Row(job, peer, ours, theirs, target, f"{fit.loglik:.4f}", reached)


def mixsmsn(family, tails, options=""):
    start = "c(0.1, 0.1)" if tails == 2 else "3"
    call = f"smsn.mix(y, nu = {start}, g = 2, family = '{family}', calc.im = FALSE{options})"
    return "mixsmsn", call, FROM_AIC.format(tails=tails)


def bmi_rows():
    data = pd.read_csv(BMI)["bmi"].to_numpy()
    for family, theirs, tails, steps, target in [
        ("skew-normal", "Skew.normal", 0, 5000, 200),
        ("skew-contaminated-normal", "Skew.cn", 2, 5000, 500),
        ("skew-t", "Skew.t", 1, 1200, 1000),
    ]:
        tight = mixsmsn(theirs, tails, f", error = 1e-10, iter.max = {steps}")
        yield against_r(
            f"BMI, 2 {family}", data, family, 2, "mixsmsn, run to the maximum", *tight, target
        )
    slash = mixsmsn("Skew.slash", 1)
    yield against_r(
        "BMI, 2 skew-slash", data, "skew-slash", 2, "mixsmsn, stopped at 165 s", *slash, 500, 165
    )


def large_rows(rows=100_000):
    data = sk.SkewNormal(loc=10, scale=2, shape=4).rvs(rows, 1)
    ours, fit = timed(lambda: sk.fit(data, "skew-normal"))
    theirs, found = timed(lambda: stats.skewnorm.fit(data))
    answers = f"{fit.loglik:.4f}", f"{stats.skewnorm.logpdf(data, *found).sum():.4f}"
    yield Row("100,000 rows, 1 skew-normal", "scipy", ours, theirs, 60, *answers)

    data = sk.SkewT(loc=10, scale=2, shape=4, df=5).rvs(rows, 2)
    selm = "sn", "selm(y ~ 1, family = 'ST')", "result@logL"
    yield against_r("100,000 rows, 1 skew-t", data, "skew-t", 1, "sn", *selm, 300)

    data = sk.Mixture([sk.Normal(loc=21, scale=2), sk.Normal(loc=32, scale=6)], [0.4, 0.6]).rvs(
        rows, 3
    )
    call = "Mclust(y, 2, 'V', control = emControl(tol = 1e-10), verbose = FALSE)"
    peer = "mclust, tolerance 1e-10", "mclust", call, "result$loglik"
    yield against_r("100,000 rows, 2 normal", data, "normal", 2, *peer, 20)

    parts = [sk.SkewNormal(loc=19.5, scale=3.8, shape=2), sk.SkewNormal(loc=29, scale=8, shape=8)]
    data = sk.Mixture(parts, [0.5, 0.5]).rvs(rows, 4)
    peer = "mixsmsn, default", *mixsmsn("Skew.normal", 0)
    yield against_r("100,000 rows, 2 skew-normal", data, "skew-normal", 2, *peer, 100)


def multivariate_row():
    rng = np.random.default_rng(5)
    parts = [
        sk.MultivariateSkewNormal(
            loc=3 * rng.normal(size=5), scatter=np.eye(5) + 0.5, shape=2 * rng.normal(size=5)
        )
        for _ in range(3)
    ]
    data = sk.Mixture(parts, [0.5, 0.3, 0.2]).rvs(5000, 5)
    call = "smsn.mmix(y, g = 3, family = 'Skew.normal')"
    peer = "mixsmsn, default", "mixsmsn", call, "result$logLik"
    return against_r("5,000 by 5, 3 skew-normal", data, "skew-normal", 3, *peer)


def rows():
    if BMI.exists():
        yield from bmi_rows()
    yield from large_rows()
    yield multivariate_row()
