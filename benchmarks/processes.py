"""Fitting a process and predicting with variances, against scikit-learn, GPBoost and celerite2."""

import time
import warnings
from importlib.util import find_spec

import numpy as np
from harness import Row, timed
from scipy import optimize

import skewkit as sk


def field(rows, tests, lengths, seed=0):
    """An exponential field of unit variance on the unit square, from random waves, with noise."""
    rng, waves = np.random.default_rng(seed), 2000
    sites = rng.random((rows + tests, 2))
    frequencies = rng.normal(size=(waves, 2)) / abs(rng.normal(size=(waves, 1))) / lengths
    values = np.zeros(len(sites))
    for frequency in frequencies:
        values += np.cos((sites @ frequency + rng.uniform(0, 2 * np.pi)).astype(np.float32))
    values = values * np.sqrt(2 / waves) + 0.3 * rng.normal(size=len(sites))
    return sites[:rows], values[:rows], sites[rows:], values[rows:]


def series(rows, tests, seed=0):
    """A damped oscillator (tau 30, period 50) at irregular times, with noise."""
    rng, decay, turn = np.random.default_rng(seed), 1 / 60, 2 * np.pi / 50
    times = np.sort(rng.uniform(0, rows, rows + tests))
    natural, gaps = np.hypot(decay, turn), np.diff(times, prepend=-1e4)
    even, odd = np.exp(-decay * gaps) * [np.cos(turn * gaps), np.sin(turn * gaps) / turn]
    steps = np.array([[even + decay * odd, natural * odd], [-natural * odd, even - decay * odd]])
    steps = steps.transpose(2, 0, 1)
    roots = np.linalg.cholesky((1 + 1e-12) * np.eye(2) - steps @ steps.transpose(0, 2, 1))
    state, values = np.zeros(2), 0.3 * rng.normal(size=len(times))
    for index, shock in enumerate(roots @ rng.normal(size=(len(times), 2, 1))):
        state = steps[index] @ state + shock[:, 0]
        values[index] += state[0]
    held = np.isin(np.arange(len(times)), rng.choice(len(times), tests, replace=False))
    return times[~held], values[~held], times[held], values[held]


def ours(sites, values, new, **options):
    law = sk.fit_process(sites, values, **{"warp": "none"} | options).predict(new)
    return law.median(), law.interval(0.95)


def scikit_learn(sites, values, new):
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    kernel = kernels.ConstantKernel() * kernels.Matern([1, 1], nu=0.5) + kernels.WhiteKernel(0.1)
    model = GaussianProcessRegressor(kernel, normalize_y=True).fit(sites, values)
    return model.predict(new, return_std=True)


def gpboost(sites, values, new):
    import gpboost

    model = gpboost.GPModel(
        gp_coords=sites, cov_function="exponential", gp_approx="vecchia", num_neighbors=20
    )
    model.fit(y=values, X=np.ones((len(sites), 1)))
    found = model.predict(gp_coords_pred=new, X_pred=np.ones((len(new), 1)), predict_var=True)
    return found["mu"], found["var"]


def celerite2(times, values, new=None):
    """L-BFGS on its likelihood, from a start near the truth."""
    import celerite2

    def model(point):
        sigma, period, tau, noise = np.exp(point[1:])
        term = celerite2.terms.SHOTerm(sigma=sigma, rho=period, tau=tau)
        return celerite2.GaussianProcess(term, times, mean=point[0], diag=noise**2, quiet=True)

    start = np.append(values.mean(), np.log([values.std(), 40, 40, 0.5]))
    end = optimize.minimize(lambda x: -model(x).log_likelihood(values), start, method="L-BFGS-B")
    return -end.fun if new is None else model(end.x).predict(values, new, return_var=True)


def once(package, call):
    if not find_spec(package):
        return None, None
    __import__(package)
    with warnings.catch_warnings(action="ignore"):
        start = time.perf_counter()
        result = call()
        return time.perf_counter() - start, result


def against(job, peer, package, call, target, data, **options):
    """The job beside the peer; then, on warped values, with kappa estimated too."""
    sites, values, new, truth = data

    def answer(found, back=np.asarray):
        return f"RMSE {np.sqrt(np.mean((back(found[0]) - truth) ** 2)):.4f}" if found else ""

    seconds, found = timed(lambda: ours(sites, values, new, **options))
    theirs, their = once(package, lambda: call(sites, values, new))
    yield Row(job, peer, seconds, theirs, target, answer(found), answer(their))
    warp = sk.KappaWarp(kappa=0.5)
    skewed = warp.inverse(values + 1)
    slower, found = timed(lambda: ours(sites, skewed, new, warp="kappa", **options))
    latent = answer(found, lambda medians: warp.forward(medians) - 1)
    yield Row("The same, estimating kappa", "skewkit, no warp", slower, seconds, 0.5, latent)


def rows():
    job, data = "1,100 sites, anisotropic, 500 predictions", field(1100, 500, [0.3, 0.1])
    options = {"kernel": "exponential", "anisotropic": True}
    yield from against(job, "scikit-learn", "sklearn", scikit_learn, 8, data, **options)
    for size in (20_000, 100_000):
        job, data = f"{size:,} sites, 2,000 predictions", field(size, 2000, 0.1)
        yield from against(job, "GPBoost", "gpboost", gpboost, 20, data, kernel="exponential")
    job, data = "100,000 times, oscillator, 500 predictions", series(100_000, 500)
    yield from against(job, "celerite2", "celerite2", celerite2, 20, data, kernel="oscillator")
    seconds, fit = timed(lambda: sk.fit_process(*data[:2], "oscillator", "none"))
    theirs, loglik = once("celerite2", lambda: celerite2(*data[:2]))
    answers = f"{fit.loglik:.3f}", f"{loglik:.3f}" if loglik else ""
    yield Row("100,000 times, the fit alone", "celerite2", seconds, theirs, 3, *answers)
