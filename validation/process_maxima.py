"""Small anisotropic fits against a search from many random starts, and as predictors."""

import numpy as np
from scipy.spatial.distance import cdist
from study import over_seeds, print_header, print_row, sample_count

import skewkit as sk
from skewkit.processes.ascent import ascend
from skewkit.processes.latent import Latent
from skewkit.processes.layout import Layout
from skewkit.processes.likelihood import ProcessLikelihood
from skewkit.processes.solvers import Dense, approximate

STARTS, HELD_OUT = 40, 200


def field(rng, rows):
    """A ratio of 1 to 6, a length of 0.1 to 0.8, and one of three kernels and three nuggets."""
    sites, turn = rng.random((rows, 2)), np.linalg.qr(rng.normal(size=(2, 2)))[0]
    scaled = sites @ turn * [1, 6 ** rng.random()] / (0.1 * 8 ** rng.random())
    d = cdist(scaled, scaled)
    matrix = [np.exp(-d), (1 + 2 * d) * np.exp(-2 * d), np.exp(-d * d)][rng.integers(3)]
    matrix += rng.choice([0.02, 0.2, 0.6]) * np.eye(rows)
    return sites, np.linalg.cholesky(matrix) @ rng.normal(size=rows)


@np.errstate(all="ignore")
def random_maxima(rng, fit):
    """The log-likelihood and the ratio at the end of each climb."""
    data = fit.field.data
    layout, latent = Layout(data, fit.settings), Latent(data.values[data.order], "none")
    parts = layout, latent, np.ones((1, len(data))), None
    guide = ProcessLikelihood(approximate(data.points, fit.field.kernel, 12), *parts)
    likelihood = ProcessLikelihood(Dense(data.points), *parts, guide)
    for _ in range(STARTS):
        length, smoothness, nugget = np.exp(rng.uniform([-3.5, -1, -4], [-0.5, 2.3, 1]))
        start = layout.point(layout.extent * length, smoothness, nugget)
        start[:3] += rng.normal(size=3) * rng.choice([0.5, 1.2])
        at = ascend(likelihood, np.clip(start, layout.lower, layout.upper), 0.003).at
        yield at.loglik, np.linalg.cond(layout.kernel(at.point).metric)


def one_field(seed, rows):
    rng = np.random.default_rng([seed, rows])
    sites, values = field(rng, rows + HELD_OUT)
    fit = sk.fit_process(sites[:rows], values[:rows], warp="none", anisotropic=True)
    logliks, ratios = np.array([*random_maxima(rng, fit)]).T
    missed = logliks[ratios < 30].max(initial=-np.inf) - fit.loglik
    thin = ratios[logliks.argmax()] > 200, fit.params.loc["ratio", "estimate"] > 200
    return missed, *thin, fit.validate(sites[rows:], values[rows:]).log_score


if __name__ == "__main__":
    count = sample_count(40)
    thin = "Ratio over 200: highest maximum", "Ratio over 200: the fit"
    print_header("Sites", "Missed by over 0.1", "Worst miss", *thin, "Log score")
    for rows in (40, 80, 130):
        missed, *thin, scores = np.array(over_seeds(one_field, count, rows)).T
        counts = (int(each.sum()) for each in thin)
        print_row(rows, sum(missed > 0.1), f"{missed.max():.2f}", *counts, f"{scores.mean():.3f}")
