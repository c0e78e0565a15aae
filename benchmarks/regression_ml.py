"""Regression by maximum likelihood, from formula to standard errors, against sn and survival."""

import tempfile
from functools import partial

import numpy as np
import pandas as pd
from harness import Row, run_r, timed

import skewkit as sk

TERMS = "a + b + c + d + e"


def simulated(errors, rows=100_000):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, 5)), columns=list("abcde"))
    return table.assign(y=1 + table.sum(axis=1) + errors.rvs(rows, rng))


def against_r(job, table, ours, family, peer, call, answer, target=None):
    seconds, fit = timed(lambda: sk.regress(f"y ~ {TERMS}", ours, family, "ml"))
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        table.to_csv(file.name, index=False)
        theirs, loglik = run_r([peer.split("::")[0]], f"d <- read.csv('{file.name}')", call, answer)
    reached = "" if loglik is None else f"{loglik:.4f}"
    return Row(job, peer, seconds, theirs, target, f"{fit.loglik:.4f}", reached)


def rows():
    for errors, name, target in (
        (sk.SkewNormal(shape=4), "SN", 100),
        (sk.SkewT(shape=4, df=5), "ST", None),
    ):
        table, job = simulated(errors), f"ML {errors.family} regression, 100,000 by 5"
        selm = "sn::selm", f"selm(y ~ {TERMS}, family = '{name}', data = d)", "result@logL"
        yield against_r(job, table, table, errors.family, *selm, target)

    table = simulated(sk.Normal())
    y = sk.Censored(table.y.mask(table.y < 0, -np.inf), table.y.clip(0)).to_series()
    call = f"survreg(Surv(pmax(y, 0), y >= 0, type = 'left') ~ {TERMS}, d, dist = 'gaussian')"
    job, peer = "Normal regression, 100,000 by 5, a third censored", "survival::survreg"
    yield against_r(job, table, table.assign(y=y), "normal", peer, call, "result$loglik[2]")

    for count in 200, 100_000:
        table = simulated(sk.SkewT(shape=4, df=5), count)
        limit = table.y.quantile(0.3)
        y = sk.Censored(table.y.mask(table.y < limit, -np.inf), table.y.clip(limit)).to_series()
        censored, exact = (
            timed(partial(sk.regress, f"y ~ {TERMS}", each, "skew-t", "ml"), 1.0)[0]
            for each in (table.assign(y=y), table)
        )
        job = f"Skew-t regression, {count:,} by 5, 30% censored"
        yield Row(job, "skewkit, uncensored", censored, exact, 0.5)
