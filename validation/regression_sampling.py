"""Bayesian regressions on hard data, against importance sampling.

The sampler has its own model code, written with SciPy in the user's coordinates. It takes only its
proposal from skewkit. The argument is the base-2 log of the number of draws.
"""

import numpy as np
import pandas as pd
from scipy import integrate, interpolate, special, stats
from study import print_header, print_row, sample_count

import skewkit as sk

LIMIT, LEVELS, REPLICATES = 0.988, [0.025, 0.5, 0.975], 4


def direct(skewness):
    lag = np.cbrt(2 * skewness / (4 - np.pi))
    scale = np.sqrt(1 + lag**2)
    ratio = np.sqrt(np.pi / 2) * lag / scale
    return -lag, scale, ratio / np.sqrt(1 - ratio**2)


def distance_spline():
    """sqrt(2 KL) of the standardised skew-normal from the normal, against its skewness."""

    def distance(skewness):
        _, scale, shape = direct(skewness)

        def term(u):
            tilt = np.log(2) + special.log_ndtr(shape * u)
            return tilt * np.exp(tilt - u * u / 2) / np.sqrt(2 * np.pi)

        total = integrate.quad(term, -10, 10, points=[0], epsabs=1e-13)[0]
        return np.sqrt(2 * (total - np.log(scale)))

    grid = LIMIT * np.sin(np.linspace(0, np.pi / 2, 120))
    return interpolate.CubicSpline(grid, [0, *map(distance, grid[1:])])


DISTANCE = distance_spline()


def log_likelihoods(points, x, y):
    """Points are the coefficients, the log precision and atanh(skewness / LIMIT)."""
    sd = np.exp(-points[:, -2, None] / 2)
    loc, scale, shape = direct(LIMIT * np.tanh(points[:, -1:]))
    u = ((y - points[:, :-2] @ x.T) / sd - loc) / scale
    return special.log_ndtr(shape * u) - u * u / 2 - np.log(np.sqrt(np.pi / 2) * scale * sd)


def waic(points, logs, x, y):
    weights, totals = special.softmax(logs), np.zeros((3, len(y)))
    for part in np.array_split(np.flatnonzero(weights > 1e-30), len(points) // 256):
        rows = log_likelihoods(points[part], x, y)
        totals += weights[part] @ np.array([np.exp(rows), rows, rows**2])
    return -2 * (np.log(totals[0]) - totals[2] + totals[1] ** 2).sum()


def log_joint(points, x, y, means, sds, bound):
    coefficients, sd, skewness = points[:, :-2], np.exp(-points[:, -2] / 2), np.tanh(points[:, -1])
    rows = log_likelihoods(points, x, y)
    size, rate = LIMIT * abs(skewness), -np.log(0.01) / bound
    prior = stats.norm.logpdf(coefficients, means, sds).sum(axis=1)
    prior += np.log(rate * sd / 2) - rate * sd
    prior += np.log(5 * DISTANCE(size, 1) / -np.expm1(-10 * DISTANCE(LIMIT))) - 10 * DISTANCE(size)
    return rows.sum(axis=1) + prior + np.log(LIMIT) - 2 * np.log(np.cosh(points[:, -1]))


def sample(model, centres, roots, power, seed):
    """Scrambled Sobol draws from equal parts of Student laws, and their log weights."""
    size = centres.shape[1]
    levels = stats.qmc.Sobol(size + 1, rng=seed).random_base2(power) + 2.0**-31
    steps = special.ndtri(levels[:, 1:]) / np.sqrt(special.gammaincinv(3, levels[:, :1]) / 3)
    parts = zip(centres, roots, np.split(steps, len(centres)), strict=True)
    points = np.concatenate([centre + some @ root.T for centre, root, some in parts])
    logs = []
    for centre, root in zip(centres, roots, strict=True):
        standard = np.linalg.solve(root, (points - centre).T).T
        law = stats.multivariate_t(np.zeros(size), df=6)
        logs.append(law.logpdf(standard) - np.log(root.diagonal()).sum())
    target = np.concatenate([log_joint(part, *model) for part in np.split(points, 2**power // 256)])
    return points, np.nan_to_num(target, nan=-np.inf) - special.logsumexp(logs, 0, 1 / len(logs))


def summaries(points, logs):
    """Each parameter's mean, sd and quantiles, and the log marginal likelihood."""
    weights = special.softmax(logs)
    points, weights = points[weights > 1e-30], weights[weights > 1e-30]
    values = np.column_stack(
        [points[:, :-2], np.exp(points[:, -2]), LIMIT * np.tanh(points[:, -1])]
    )
    mean = weights @ values
    sd = np.sqrt(weights @ (values - mean) ** 2)
    quantiles = np.quantile(values, LEVELS, axis=0, weights=weights, method="inverted_cdf")
    return np.vstack([mean, sd, quantiles]).T, special.logsumexp(logs) - np.log(len(logs))


def unbounded(fit):
    draws = fit.draws(30_000).to_numpy()
    errors = np.log(draws[:, -2]), np.arctanh(draws[:, -1] / (LIMIT + 1e-9))
    return np.column_stack([draws[:, :-2], *errors])


@np.errstate(all="ignore")
def check(x, y, power, means=0.0, sds=100.0, bound=10.0):
    """Our worst errors and the sampler's own in posterior sd, then those in two criteria."""
    names = [f"x{k}" for k in range(x.shape[1])]
    laws = dict(zip(names, np.broadcast(means, sds + 0 * x[0]), strict=True))
    formula, data = f"y ~ 0 + {' + '.join(names)}", pd.DataFrame(x, columns=names).assign(y=y)
    priors = {"coefficients": laws, "precision": ("pc.prec", bound, 0.01)}
    fit = sk.regress(formula, data, priors=priors)
    # One part of the proposal ignores the priors, in case the data holds a small mode of its own.
    start, free = unbounded(fit), unbounded(sk.regress(formula, data))
    groups = np.split(start[start[:, -2].argsort()], 3)
    centres = np.array([group.mean(axis=0) for group in [*groups, free]])
    spreads = [0.8 * np.cov(group.T) + 0.2 * np.cov(start.T) for group in groups]
    roots = np.linalg.cholesky([*spreads, 1.5 * np.cov(free.T)])
    model = x, y, means, sds, bound
    runs = [sample(model, centres, roots, power - 2, seed) for seed in range(REPLICATES)]
    points, logs = map(np.concatenate, zip(*runs, strict=True))
    table, evidence = summaries(points, logs)
    noise = np.std([summaries(*run)[0] for run in runs], axis=0, ddof=1) / REPLICATES**0.5
    ours = pd.concat([fit.summary_fixed, fit.summary_hyperpar]).to_numpy()[:, :5]
    errors = abs(ours - table) / table[:, 1:2]
    worst = map(np.max, (errors[:, 0], errors[:, 1], errors[:, 2:], noise / table[:, 1:2]))
    return (
        *worst,
        abs(fit.log_marginal_likelihood - evidence),
        abs(fit.waic - waic(points, logs, x, y)),
    )


def cases():
    rng = np.random.default_rng(0)

    def line(count, shape, width=2):
        x = np.column_stack([np.ones(count), rng.normal(size=(count, width - 1))])
        return x, x.sum(axis=1) + stats.skewnorm.rvs(shape, size=count, random_state=rng)

    yield "5 rows", *line(5, 3), {}
    yield "Skewness 0.85, 100 rows", *line(100, 5), {}
    yield "Half-normal errors, 60 rows", *line(60, 1e3), {}
    yield "Half-normal errors, 300 rows", *line(300, 1e3), {}
    x, y = line(150, 0)
    yield "Exponential errors, 150 rows", x, x.sum(axis=1) + rng.exponential(size=150), {}
    yield "Student errors with 3 df, 150 rows", x, x.sum(axis=1) + rng.standard_t(3, 150), {}
    x, y = line(50, 2)
    yield "An outlier of 15 sd, 50 rows", x, y + 10 * (np.arange(50) == 0), {}
    yield "An outlier of 1,500 sd, 50 rows", x, y - 1000 * (np.arange(50) == 0), {"bound": 500}
    yield "A slope's prior 10 of its sd away", x, y, {"means": [0, 2], "sds": [100, 0.1]}
    yield "An intercept's prior that splits the posterior", x, y, {"means": 18, "sds": [1, 100]}
    yield "A prior that allows a tenth of the errors' sd", x, y, {"bound": 0.07}
    yield "No intercept, though one is needed", x[:, 1:], y, {}
    x, y = line(120, 6)
    yield "One row with leverage 0.9", x + np.outer(np.arange(120) == 0, [0, 30]), y, {}
    rare = np.column_stack([x, np.arange(120) == 0, (np.arange(120) - 1) // 3 == 0])
    yield "Factor levels of one and three rows", rare, y, {}
    yield "7 coefficients, 60 rows", *line(60, 5, 7), {}


def main():
    print_header("Data", "Means", "Sds", "Quantiles", "Sampler's error", "Log evidence", "WAIC")
    for name, x, y, priors in cases():
        print_row(name, *(f"{value:.3f}" for value in check(x, y, sample_count(18), **priors)))


if __name__ == "__main__":
    main()
