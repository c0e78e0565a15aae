"""How often the kappa-lognormal fits miss the maximum that an exhaustive grid finds."""

import numpy as np
from study import over_seeds, print_header, print_row, sample_count

import skewkit as sk

SOURCES = {
    "lognormal": lambda rng, n: rng.lognormal(2, 0.6, n),
    "kappa-lognormal (1, 1, 3)": sk.KappaLognormal(mu=1, sigma=1, kappa=3),
    "gamma, shape 0.5": lambda rng, n: rng.gamma(0.5, size=n),
    "normal, mean 10": lambda rng, n: rng.normal(10, 1, n),
    "exp of t(3)": lambda rng, n: np.exp(rng.standard_t(3, n)),
    "three groups": lambda rng, n: np.exp(rng.choice([0, 2, 7], n) + rng.normal(0, 0.4, n)),
}


def grid_maximum(logs, pivots):
    """The profile log-likelihood's highest value over kappa and these logs of the scale."""
    best = -np.inf
    for pivot in pivots:
        u = logs - pivot
        t = np.geomspace(1e-3, 100, 200)[:, None] / abs(u).max()
        jacobian = np.log(np.cosh(t * u)).sum(axis=1) - logs.sum()
        variance = (np.sinh(t * u) / t).var(axis=1)
        best = max(best, (jacobian - len(u) / 2 * np.log(2 * np.pi * np.e * variance)).max())
    return best


def shortfalls(seed, name, size):
    source, rng = SOURCES[name], np.random.default_rng(seed)
    x = source(rng, size) if callable(source) else source.rvs(size, rng)
    logs = np.log(x)
    pivots = {
        "kappa-lognormal": [0],
        "scaled-kappa-lognormal": np.linspace(min(logs), max(logs), 61),
    }
    return [grid_maximum(logs, at) - sk.fit(x, family).loglik for family, at in pivots.items()]


if __name__ == "__main__":
    count = sample_count(100)
    print_header("Data", "n", "Samples", "Missed, scale 1", "Missed, free scale", "Worst miss")
    for name in SOURCES:
        for size in 10, 40, 400:
            gaps = np.array(over_seeds(shortfalls, count, name, size))
            print_row(name, size, count, *(gaps > 1e-5).sum(axis=0), f"{max(gaps.max(), 0):.3f}")
