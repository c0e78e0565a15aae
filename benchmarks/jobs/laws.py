"""The methods of every distribution."""

from functools import cache, partial

import numpy as np
from scipy import stats

import skewkit as sk
from jobs.shared import FEW, FEWER, JOINT, add, alone, table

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
VARIED = {
    "StudentT": (lambda shapes: sk.StudentT(df=shapes), stats.t),
    "SkewNormal": (lambda shapes: sk.SkewNormal(shape=shapes), stats.skewnorm),
    "SkewT": (lambda shapes: sk.SkewT(shape=shapes, df=6.5), None),
    "Gamma": (lambda shapes: sk.Gamma(shape=shapes), stats.gamma),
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
    plain = dict.fromkeys(
        ["mean", "var", "std", "skewness", "kurtosis", "median", "mode", "support"], ()
    )
    peer = None if name == "PowerNormal" else peer  # scipy integrates each law's moments in turn.
    return paired(law, peer, plain | {"interval": [0.9], "moment": [3]})


def varied(name, rows):
    """Every value has a law of its own, as predictions do."""
    make, peer = VARIED[name]
    shapes = np.random.default_rng(1).uniform(1, 9, rows)
    law, shares = make(shapes), np.random.default_rng(0).random(rows)
    at_values = dict.fromkeys(["logpdf", "cdf"], (law.rvs(rows, 0),))
    return paired(law, peer and peer(shapes), at_values | {"ppf": [shares]})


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


def joint_summaries(columns):
    calls = {}
    for family in JOINT:
        law = joint_law(family, columns)
        for name, call in {
            "mean": law.mean,
            "cov": law.cov,
            "marginal": partial(law.marginal, 0),
        }.items():
            calls[f"{family} {name}"] = call, None
    return calls


def joint_cdf(rows):
    x = table(rows, 5).to_numpy()
    laws = {family: joint_law(family, 5) for family in JOINT}
    calls = alone(**{family: partial(law.cdf, x) for family, law in laws.items()})
    return calls | {
        "normal": paired(laws["normal"], laws["normal"].to_scipy(), {"cdf": [x]})["cdf"]
    }


for name, (_, peer) in LAWS.items():
    scipy = "scipy" * bool(peer)
    add(f"law {name}, values", pointwise, name, peer=scipy)
    add(f"law {name}, summaries of a batch", summaries, name, sizes=FEW, peer=scipy)
for name, (_, peer) in VARIED.items():
    add(f"law {name}, a shape for each value", varied, name, sizes=FEWER, peer="scipy" * bool(peer))
add("joint laws, 5 columns", joint_methods, 5, peer="scipy")
add("joint laws, 20 columns", joint_methods, 20, peer="scipy")
add("joint laws, summaries, by columns", joint_summaries, sizes=(5, 20))
add("joint laws, cdf, 5 columns", joint_cdf, sizes=(1, 10, 100), peer="scipy")
