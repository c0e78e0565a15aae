"""Fits, comparisons, tests of normality and reports."""

import io
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats
from sklearn import mixture

import skewkit as sk
from jobs.shared import (
    ALL,
    FOLDER,
    JOINT,
    MIXING,
    WIDE,
    add,
    alone,
    table,
)
from skewkit.core.text import counted
from skewkit.distributions.registry import family_names, law_for

SCIPY_FITS = {
    "normal": stats.norm.fit,
    "t": stats.t.fit,
    "skew-normal": stats.skewnorm.fit,
    "lognormal": partial(stats.lognorm.fit, floc=0),
    "gamma": partial(stats.gamma.fit, floc=0),
    "weibull": partial(stats.weibull_min.fit, floc=0),
}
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


def comparison_questions(rows):
    ranked = sk.compare(table(rows), components=1)
    return alone(
        quantile=lambda: ranked.quantile(0.99),
        exceedance=lambda: ranked.exceedance(20),
        bootstrap=lambda: ranked.best.quantile(0.99, method="bootstrap", replicates=99),
    )


def page(rows):
    return alone(to_html=partial(sk.analyze(table(rows)).to_html, Path(FOLDER.name, "report.html")))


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
add("fit, 20 columns", fits, JOINT, 20, 1, sizes=WIDE)
add(
    "fit, 20 columns, 3 components",
    fits,
    MIXING[:2],
    20,
    3,
    sizes=WIDE,
    peer="scikit-learn",
)
add("questions to a fit", questions)
add("kappa functions", kappa_calls)
add("compare", on_table, sk.compare, 1, 2)
add("compare, 5 columns", on_table, sk.compare, 5, 2)
add("compare, 20 columns", on_table, sk.compare, 20, 2, sizes=WIDE[:2])
add("questions to a comparison", comparison_questions)
add("analyze", on_table, sk.analyze, 1, 2)
add("analyze, 5 columns", on_table, sk.analyze, 5, 2)
add("analyze, 20 columns", on_table, sk.analyze, 20, 2, sizes=ALL[:2])
add("a report's page", page)
for columns in 1, 5, 20:
    add(f"check_normality, {counted(columns, 'column')}", on_table, sk.check_normality, columns, 1)
add("copula_entropy, 5 columns", on_table, sk.copula_entropy, 5, 1)
