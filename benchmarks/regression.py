"""Bayesian regression against PyMC with nutpie, and against least squares.

PyMC runs in the interpreter that SKEWKIT_PYMC_PYTHON names, or else in this one.
"""

import importlib.util
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

EXAMPLE = Path(__file__).parents[1] / "tests" / "regression" / "data" / "sn_regression.csv"
TOLERANCE = 0.014  # Of a posterior sd, in every mean, sd and quantile.


def sample():
    """The same model in PyMC, with its draws doubled until they are accurate enough.

    Prints the seconds of the last sampling alone, its draws and its worst error.
    """
    import nutpie
    import pymc as pm
    import pytensor.tensor as pt

    given = {name: np.array(values) for name, values in json.load(sys.stdin).items()}
    with pm.Model() as model:
        mean = pm.Flat("intercept") + pm.Normal("slope", 0, 0.001**-0.5) * given["x"]
        sd = pm.Exponential("sd", -np.log(0.01) / 3)
        skewness = pm.Uniform("skewness", -0.988, 0.988, initval=0.1)
        pm.Potential("prior", pt.interp(abs(skewness), given["sizes"], given["log_prior"]))
        lag = pt.sign(skewness) * (2 * abs(skewness) / (4 - np.pi)) ** (1 / 3)
        shape = lag / pt.sqrt(2 / np.pi - (1 - 2 / np.pi) * lag**2)
        scale = sd * pt.sqrt(1 + lag**2)
        pm.SkewNormal("y", mu=mean - sd * lag, sigma=scale, alpha=shape, observed=given["y"])
    compiled = nutpie.compile_pymc_model(model)
    for draws in 5000 * 2 ** np.arange(6):
        start = time.perf_counter()
        found = nutpie.sample(
            compiled, draws=int(draws), tune=1000, chains=4, seed=1, progress_bar=False
        ).posterior
        seconds = time.perf_counter() - start
        values = np.array([np.ravel(found[k]) for k in ("intercept", "slope", "sd", "skewness")])
        values[2] **= -2
        own = [
            values.mean(axis=1),
            values.std(axis=1),
            *np.quantile(values, [0.025, 0.5, 0.975], 1),
        ]
        error = np.max(abs(own - given["summaries"].T) / own[1])
        if error <= TOLERANCE:
            break
    print(seconds, 4 * draws, error)


def summaries(formula, table, **options):
    import skewkit as sk

    fit = sk.regress(formula, table, **options)
    return fit.summary_fixed, fit.summary_hyperpar


def against_pymc():
    import pandas as pd
    from harness import Row, timed

    from skewkit.regression.bayes.skewness import SLANT_LIMIT, from_slant, log_prior

    table, priors = pd.read_csv(EXAMPLE), {"defaults": "inla", "precision": ("pc.prec", 3, 0.01)}
    ours, tables = timed(lambda: summaries("y ~ x", table, priors=priors))
    slants = np.linspace(0, SLANT_LIMIT, 200)
    given = {**table, "sizes": from_slant(slants)[0], "log_prior": log_prior(slants, 10)}
    given["summaries"] = pd.concat(tables).drop(columns="mode").to_numpy()
    done = subprocess.run(
        [os.environ.get("SKEWKIT_PYMC_PYTHON", sys.executable), __file__],
        input=json.dumps({name: values.tolist() for name, values in given.items()}),
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    theirs, draws, error = map(float, done.stdout.split()[-3:]) if done.stdout else (None, 0, 0)
    return Row(
        "Bayesian regression, 300 rows, formula to summaries",
        f"PyMC with nutpie to {TOLERANCE} sd, sampling alone",
        ours,
        theirs,
        500,
        "",
        f"within {error:.3f} sd of ours, in {draws:,.0f} draws" if theirs else "",
    )


def against_least_squares():
    import pandas as pd
    from harness import Row, timed

    import skewkit as sk

    count = 1_000_000
    matrix = np.column_stack([np.ones(count), np.random.default_rng(0).normal(size=(count, 20))])
    y = matrix.sum(axis=1) + sk.SkewNormal(shape=4).rvs(count, 1)
    table = pd.DataFrame(matrix[:, 1:]).add_prefix("x").assign(y=y)
    ours, (fixed, _) = timed(lambda: summaries("y ~ .", table))
    theirs, (coefficients, *_) = timed(lambda: np.linalg.lstsq(matrix, y))
    answers = f"slope {fixed.loc['x0', 'mean']:.4f}", f"{coefficients[1]:.4f}"
    job = "Bayesian regression, 1,000,000 by 20, formula to summaries"
    return Row(job, "numpy.linalg.lstsq", ours, theirs, 1 / 3, *answers)


def rows():
    yield against_pymc()
    yield against_least_squares()


if __name__ == "__main__" and all(map(importlib.util.find_spec, ["pymc", "nutpie"])):
    sample()
