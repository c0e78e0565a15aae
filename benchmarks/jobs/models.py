"""Regressions and processes."""

import io
from functools import partial

import numpy as np
from sklearn import gaussian_process

import skewkit as sk
from jobs.shared import FEWER, MIXING, add, alone, field, with_response
from skewkit.core.text import counted
from skewkit.inla import pyinla


def regressions(method, columns, rows):
    from statsmodels.formula.api import ols

    frame, formula = with_response(rows, columns)
    families = MIXING[:4] if method == "ml" else MIXING[:2]
    calls = alone(**{f: partial(sk.regress, formula, frame, f, method) for f in families})
    if method == "ml":
        return calls | {"normal": (calls["normal"][0], lambda: ols(formula, frame).fit().bse)}
    return calls


def with_regressions(rows):
    frame, formula = with_response(rows, 5)
    ml, bayes = (sk.regress(formula, frame, method=method) for method in ("ml", "bayes"))
    censored = sk.Censored(frame.y.mask(frame.y < 9, -np.inf), frame.y.clip(9)).to_series()
    model = {"response": "y", "fixed": ["1", "x0", "x1"]}
    return alone(
        predict=lambda: ml.predict(frame).interval(0.9),
        posterior_predict=lambda: bayes.predict(frame).interval(0.9),
        draws=bayes.draws,
        plot=lambda: sk.plot(ml).savefig(io.BytesIO()),
        censored=partial(sk.regress, formula, frame.assign(y=censored), method="ml"),
        pyinla=lambda: pyinla(model=model, family="sn", data=frame),
    )


def process_fits(columns, rows):
    sites, values = field(rows, columns)
    kernels = gaussian_process.kernels
    peer = gaussian_process.GaussianProcessRegressor(
        1.0 * kernels.Matern() + kernels.WhiteKernel(), normalize_y=True
    )
    theirs = partial(peer.fit, sites, values) if rows < 2000 else None
    return {"fit": (partial(sk.fit_process, sites, values, warp="none", smoothness=1.5), theirs)}


def default_process(columns, rows):
    return alone(fit=partial(sk.fit_process, *field(rows, columns)))


def uncorrelated(rows):
    """A subsample shows nothing, so every start climbs on all the rows."""
    values = np.random.default_rng(4).gamma(5, size=rows)
    return alone(fit=partial(sk.fit_process, np.arange(rows), values, "auto", mean="auto"))


def with_process(rows):
    sites, values = field(rows, 2)
    process = sk.fit_process(sites, values, "exponential", "log")
    return alone(
        predict=lambda: process.predict(sites + 0.3).interval(0.9),
        simulate=lambda: process.simulate(sites + 0.3, size=5),
        cross_validate=process.cross_validate,
        variogram=process.variogram,
        validate=lambda: process.validate(sites + 0.3, values),
        plot=lambda: sk.plot(process).savefig(io.BytesIO()),
    )


def with_series(rows):
    process = sk.fit_process(*field(rows, 1), "exponential", "log")
    return alone(
        forecast=lambda: process.forecast(rows // 10).interval(0.9),
        one_step_ahead=process.one_step_ahead,
        logpdf=process.logpdf,
    )


for columns in 1, 5, 20:
    add(
        f"regress by ML, {counted(columns, 'term')}", regressions, "ml", columns, peer="statsmodels"
    )
    add(f"regress by Bayes, {counted(columns, 'term')}", regressions, "bayes", columns)
add("with a regression", with_regressions)
add("fit_process, times", process_fits, 1, peer="scikit-learn")
add("fit_process, sites", process_fits, 2, peer="scikit-learn")
add("fit_process, times, choosing warp and smoothness", default_process, 1)
add("fit_process, sites, choosing warp and smoothness", default_process, 2)
add("fit_process, uncorrelated times, choosing everything", uncorrelated, sizes=FEWER)
add("with a series", with_series)
add("with a process", with_process)
