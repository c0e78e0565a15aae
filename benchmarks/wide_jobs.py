"""The jobs of `wide.py`. Their data follows none of skewkit's laws."""

import contextlib
import io
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from sklearn import gaussian_process, mixture, preprocessing

import skewkit as sk
from skewkit import adapters
from skewkit.cli.main import app
from skewkit.core.text import counted
from skewkit.distributions.registry import family_names, law_for
from skewkit.inla import pyinla

ALL = (100, 10_000, 1_000_000)
FEWER = (100, 10_000, 100_000)
FEW = (100, 10_000)
WIDE = (1000, 10_000, 100_000)  # 100 rows cannot determine a law of 20 columns.
FOLDER = tempfile.TemporaryDirectory()


class Job(NamedTuple):
    title: str
    sizes: tuple[int, ...]
    peer: str
    #: The number of rows -> each call's name, with ours and the peer's or None.
    calls: Callable


JOBS = []


def add(title, calls, *arguments, sizes=ALL, peer=""):
    JOBS.append(Job(title, sizes, peer, partial(calls, *arguments)))


def alone(**calls):
    return {name: (call, None) for name, call in calls.items()}


def table(rows, columns=1, groups=1):
    """Positive, skewed, correlated columns, in groups of unequal size."""
    rng = np.random.default_rng(2718)
    values = rng.gamma(5, size=(rows, columns)) + rng.weibull(1.3, (rows, 1))
    values += rng.normal(size=(rows, columns)) ** 2 / 2
    centres = 9 * np.arange(groups)[:, None] * rng.uniform(0.5, 1.5, (groups, columns))
    values += centres[(groups * rng.random(rows) ** 1.4).astype(int)]
    return pd.DataFrame(values, columns=[f"x{k}" for k in range(columns)])


def with_response(rows, columns):
    frame = table(rows, columns)
    errors = np.random.default_rng(1).gumbel(size=rows)
    return frame.assign(y=3 + frame.mean(axis=1) + errors), "y ~ " + " + ".join(frame)


def field(rows, columns):
    rng = np.random.default_rng(3)
    sites = rng.random((rows, columns)) * rows ** (1 / columns)
    waves = sum(np.cos(sites @ way + way[0]) for way in rng.standard_t(3, (12, columns)) / 4)
    return sites, np.exp(waves / 6 + rng.normal(0, 0.15, rows))


# Distributions

LAWS = {
    "Normal": (sk.Normal, stats.norm),
    "StudentT": (partial(sk.StudentT, df=6.5), partial(stats.t, 6.5)),
    "Slash": (partial(sk.Slash, df=2.7), None),
    "ContaminatedNormal": (
        partial(sk.ContaminatedNormal, contamination=0.2, precision_ratio=0.3),
        None,
    ),
    "SkewNormal": (partial(sk.SkewNormal, shape=-2.2), partial(stats.skewnorm, -2.2)),
    "SkewT": (partial(sk.SkewT, shape=1.7, df=6.5), None),
    "SkewSlash": (partial(sk.SkewSlash, shape=1.7, df=2.7), None),
    "SkewContaminatedNormal": (
        partial(sk.SkewContaminatedNormal, shape=1.7, contamination=0.2, precision_ratio=0.3),
        None,
    ),
    "PowerNormal": (partial(sk.PowerNormal, power=2.6), partial(stats.powernorm, 2.6)),
    "BimodalPowerNormal": (partial(sk.UnivariateBimodalPowerNormal, power=2.6), None),
    "SkewBimodalPowerNormal": (
        partial(sk.UnivariateSkewBimodalPowerNormal, power=2.6, shape=0.8),
        None,
    ),
    "Lognormal": (lambda scale: sk.Lognormal(sigma=scale), lambda scale: stats.lognorm(scale)),
    "KappaLognormal": (lambda scale: sk.KappaLognormal(sigma=scale, kappa=0.7), None),
    "Gamma": (partial(sk.Gamma, shape=3.3), partial(stats.gamma, 3.3)),
    "Weibull": (partial(sk.Weibull, shape=1.8), partial(stats.weibull_min, 1.8)),
    "Mixture": (
        lambda scale: sk.Mixture(
            [sk.SkewNormal(scale=scale, shape=2), sk.Normal(loc=4)], [0.7, 0.3]
        ),
        None,
    ),
    "Warped": (
        lambda scale: sk.Warped(sk.SkewNormal(scale=scale, shape=2), sk.KappaWarp(kappa=0.7)),
        None,
    ),
}


def paired(law, peer, arguments):
    """The methods named in `arguments`, each beside the peer's if that has it."""
    return {
        name: tuple(
            partial(getattr(each, name), *given) if hasattr(each, name) else None
            for each in (law, peer)
        )
        for name, given in arguments.items()
    }


def pointwise(name, rows):
    law, peer = (make and make(scale=0.9) for make in LAWS[name])
    x, shares = law.rvs(rows, 0), np.random.default_rng(0).random(rows)
    at_values = dict.fromkeys(["pdf", "logpdf", "cdf", "logcdf", "sf", "logsf", "hazard"], (x,))
    return paired(law, peer, at_values | {"ppf": [shares], "isf": [shares], "rvs": [rows]})


def summaries(name, rows):
    law, peer = (make and make(scale=np.linspace(0.3, 1, rows)) for make in LAWS[name])
    plain = dict.fromkeys(["mean", "var", "skewness", "kurtosis", "median", "mode"], ())
    peer = None if name == "PowerNormal" else peer  # scipy integrates each law's moments in turn.
    return paired(law, peer, plain | {"interval": [0.9], "moment": [3]})


@cache
def joint_law(family, columns):
    return sk.fit(table(2000, columns), family).dist


def joint_methods(columns, rows):
    x, calls = table(rows, columns).to_numpy(), {}
    for family in JOINT:
        law = joint_law(family, columns)
        peer = law.to_scipy() if family in ("normal", "t") else None
        for name, pair in paired(law, peer, {"logpdf": [x], "rvs": [rows]}).items():
            calls[f"{family} {name}"] = pair
    return calls


def joint_cdf(rows):
    x = table(rows, 5).to_numpy()
    laws = {family: joint_law(family, 5) for family in JOINT}
    calls = alone(**{family: partial(law.cdf, x) for family, law in laws.items()})
    return calls | {
        "normal": paired(laws["normal"], laws["normal"].to_scipy(), {"cdf": [x]})["cdf"]
    }


JOINT = [family for family in family_names() if law_for(family, 5)]
for name, (_, peer) in LAWS.items():
    scipy = "scipy" * bool(peer)
    sizes = FEW if name == "SkewBimodalPowerNormal" else ALL  # A quadrature for each value.
    add(f"law {name}, values", pointwise, name, sizes=sizes, peer=scipy)
    add(f"law {name}, summaries of a batch", summaries, name, sizes=(100, 1000), peer=scipy)
add("joint laws, 5 columns", joint_methods, 5, peer="scipy")
add("joint laws, 20 columns", joint_methods, 20, sizes=FEWER, peer="scipy")
add("joint laws, cdf, 5 columns", joint_cdf, sizes=(1, 10), peer="scipy")


# Fits

SCIPY_FITS = {
    "normal": stats.norm.fit,
    "t": stats.t.fit,
    "skew-normal": stats.skewnorm.fit,
    "lognormal": partial(stats.lognorm.fit, floc=0),
    "gamma": partial(stats.gamma.fit, floc=0),
    "weibull": partial(stats.weibull_min.fit, floc=0),
}
MIXING = [
    f"{skew}{tail}"
    for tail in ("normal", "t", "slash", "contaminated-normal")
    for skew in ("", "skew-")
]
FORMULAS = "normal", "lognormal", "gamma"  # scipy has their estimates in closed form.


def fits(families, columns, components, rows):
    x = table(rows, columns, components).to_numpy()
    peers = {
        f: partial(fit, x[:, 0]) for f, fit in SCIPY_FITS.items() if columns == components == 1
    }
    if components > 1:
        peers["normal"] = partial(mixture.GaussianMixture(components, random_state=0).fit, x)
    return {f: (partial(sk.fit, x, f, components), peers.get(f)) for f in families}


def censored_fits(rows):
    x = table(rows).x0.to_numpy()
    censored = sk.Censored(np.where(x < 5, -np.inf, x), x.clip(5))
    theirs = stats.CensoredData.left_censored(x.clip(5), x < 5)
    return {
        f: (partial(sk.fit, censored, f), partial(fit, theirs)) for f, fit in SCIPY_FITS.items()
    }


def questions(rows):
    frame = table(rows, 1, 2)
    fit, smaller = sk.fit(frame, "skew-t", 2), sk.fit(frame, "t", 2)
    path = Path(FOLDER.name, "fit.json")
    return alone(
        quantile=lambda: fit.quantile(0.99),
        exceedance=lambda: fit.exceedance(20),
        quantity=lambda: fit.quantity(lambda law: law.mean()),
        profile=lambda: fit.profile("shape[0]"),
        goodness_of_fit=fit.goodness_of_fit,
        likelihood_ratio_test=lambda: sk.likelihood_ratio_test(smaller, fit, method="chi-square"),
        predict_proba=fit.predict_proba,
        annotate=fit.annotate,
        plot=lambda: sk.plot(fit).savefig(io.BytesIO()),
        save=lambda: sk.save(fit, path),
        load=lambda: sk.load(path),
    )


def on_table(call, columns, groups, rows):
    return alone(call=partial(call, table(rows, columns, groups)))


def kappa_calls(rows):
    x = table(rows).x0.to_numpy() / 5
    return alone(
        ln_kappa=lambda: sk.ln_kappa(x, 0.7),
        exp_kappa=lambda: sk.exp_kappa(x, 0.7),
        kappa_profile=lambda: sk.kappa_profile(x),
        kappa_from_quantiles=lambda: sk.kappa_from_quantiles(x),
    )


SEARCHED = [family for family in family_names() if law_for(family, 1) and family not in FORMULAS]
add("fit, normal, lognormal and gamma", fits, FORMULAS, 1, 1, peer="scipy")
add("fit, every other family", fits, SEARCHED, 1, 1, peer="scipy")
add("fit, censored", censored_fits, peer="scipy")
add("fit, 2 components", fits, MIXING, 1, 2, peer="scikit-learn")
add("fit, 5 columns", fits, JOINT, 5, 1)
add("fit, 5 columns, 2 components", fits, MIXING[:4], 5, 2, peer="scikit-learn")
add("fit, 20 columns", fits, JOINT, 20, 1, sizes=WIDE[:2])
add("fit, 20 columns, skew-t", fits, ["skew-t"], 20, 1, sizes=WIDE)
add(
    "fit, 20 columns, 3 components",
    fits,
    MIXING[:2],
    20,
    3,
    sizes=(2000, 10_000),
    peer="scikit-learn",
)
add("questions to a fit", questions)
add("kappa functions", kappa_calls)
add("compare", on_table, sk.compare, 1, 2)
add("compare, 5 columns", on_table, sk.compare, 5, 2, sizes=FEW)
add("analyze", on_table, sk.analyze, 1, 2)
for columns in 1, 5, 20:
    add(f"check_normality, {counted(columns, 'column')}", on_table, sk.check_normality, columns, 1)
add("copula_entropy, 5 columns", on_table, sk.copula_entropy, 5, 1, sizes=FEWER)


# Regressions and processes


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


def default_process(rows):
    return alone(fit=partial(sk.fit_process, *field(rows, 2)))


def with_process(rows):
    sites, values = field(rows, 2)
    process = sk.fit_process(sites, values, "exponential", "log")
    return alone(
        predict=lambda: process.predict(sites + 0.3).interval(0.9),
        simulate=lambda: process.simulate(sites + 0.3, size=5),
        cross_validate=process.cross_validate,
        variogram=process.variogram,
    )


for columns in 1, 5, 20:
    add(
        f"regress by ML, {counted(columns, 'term')}", regressions, "ml", columns, peer="statsmodels"
    )
    add(f"regress by Bayes, {counted(columns, 'term')}", regressions, "bayes", columns, sizes=FEWER)
add("with a regression", with_regressions, sizes=FEWER)
add("fit_process, times", process_fits, 1, peer="scikit-learn")
add("fit_process, sites", process_fits, 2, sizes=FEWER, peer="scikit-learn")
add("fit_process, sites, choosing warp and smoothness", default_process, sizes=FEW)
add("with a process", with_process, sizes=FEWER)


# Adapters, files and commands


def estimator(ours, peer, use, columns, rows):
    frame = with_response(rows, columns)[0]
    x, y = frame.drop(columns="y").to_numpy(), frame.y.to_numpy()
    return {
        "fit": tuple(
            each and partial(lambda each: getattr(each.fit(x, y), use)(x), each)
            for each in (ours, peer)
        )
    }


def reading(rows):
    frame, calls = table(rows, 5), {}
    for kind in "csv", "parquet":
        path = Path(FOLDER.name, f"table.{kind}")
        getattr(frame, f"to_{kind}")(path, index=False)
        calls[kind] = partial(sk.read_table, path), partial(getattr(pd, f"read_{kind}"), path)
    return calls


def command(line):
    quiet = contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO())
    with contextlib.chdir(FOLDER.name), quiet[0], quiet[1]:
        assert not app(line.split(), standalone_mode=False), line


def commands(lines, rows):
    sites, values = field(rows, 2)
    frame = table(rows, 1, 2).assign(east=sites[:, 0], north=sites[:, 1], z=values)
    frame.to_csv(Path(FOLDER.name, "data.csv"), index=False, float_format="%.6f")
    hours = pd.date_range("2001-01-01", periods=rows, freq="h")
    series = pd.DataFrame({"hour": hours, "z": values[np.argsort(sites[:, 0])]})
    series.to_csv(Path(FOLDER.name, "series.csv"), index=False, float_format="%.6f")
    return alone(**{line.split()[0]: partial(command, line) for line in lines})


for ours, peer, use, columns, sizes in (
    (adapters.SkewMixture(), None, "score_samples", 5, ALL),
    (adapters.SkewRegressor(), None, "predict", 5, FEWER),
    (adapters.ProcessRegressor("exponential"), None, "predict", 2, FEW),
    (
        adapters.KappaLogTransformer(),
        preprocessing.PowerTransformer("box-cox"),
        "transform",
        5,
        ALL,
    ),
):
    title = f"adapter {type(ours).__name__}"
    add(title, estimator, ours, peer, use, columns, sizes=sizes, peer="scikit-learn")
add("read_table, 5 columns", reading, peer="pandas")
for lines, sizes in (
    (["fit data.csv --columns x0", "normality data.csv --columns x0,z"], FEWER),
    (["compare data.csv --columns x0", "analyze data.csv --columns x0"], FEWER),
    (["regress data.csv z~x0 --save m.json", "predict m.json data.csv -o out.csv"], FEWER),
    (["krige data.csv --columns east,north,z -o out.csv", "forecast series.csv"], FEW),
):
    add(f"commands {' and '.join(line.split()[0] for line in lines)}", commands, lines, sizes=sizes)
