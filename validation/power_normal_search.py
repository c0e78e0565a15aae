"""Does the default fit find the best maximum?

On samples from random skew bimodal laws, it is set against the fit started at the truth, and
against Nelder-Mead started at its own estimate.

Usage: python validation/power_normal_search.py [samples for each number of columns, default 50]
"""

import numpy as np
from scipy import optimize, special
from study import over_seeds, print_header, print_row, sample_count

import skewkit as sk

FAMILY = "skew-bimodal-power-normal"


def loglik(flat, data):
    """The skew bimodal log-likelihood, written apart from skewkit's."""
    loc, scale, power, shape = flat.reshape(4, -1)
    if scale.min() <= 0 or power.min() < 0:
        return -np.inf
    z = (data - loc) / scale
    constant = -np.log(2 * np.log(2) * special.exprel(-power * np.log(2)) * scale)
    columns = constant - (z * z + np.log(2 * np.pi)) / 2 + (power - 1) * special.log_ndtr(abs(z))
    return columns.sum() + (np.log(2) + special.log_ndtr(z @ shape)).sum()


def polished(fit, data):
    """What Nelder-Mead adds to a fit's log-likelihood."""
    found = optimize.minimize(
        lambda flat: -loglik(flat, data), fit.params["estimate"], method="Nelder-Mead"
    )
    return -found.fun - fit.loglik


def one_sample(seed, dim):
    rng = np.random.default_rng([seed, dim])
    ranges = {"loc": (-3, 3), "scale": (0.5, 2), "power": np.log([0.25, 8]), "shape": (-3, 3)}
    truth = {name: rng.uniform(*ends, dim).squeeze() for name, ends in ranges.items()}
    law = sk.SkewBimodalPowerNormal(**truth | {"power": np.exp(truth["power"])})
    data = law.rvs(rng.choice([100, 300, 1000]), rng).reshape(-1, dim)
    fit, started = sk.fit(data, FAMILY), sk.fit(data, FAMILY, start=law)
    gain = np.nan if fit.status == "penalized" else polished(fit, data)
    return started.loglik - fit.loglik, gain, fit.status in ("degenerate", "not-converged")


if __name__ == "__main__":
    count = sample_count(50)
    print_header(
        *("Columns", "Samples", "Below the fit from the truth", "Worst shortfall"),
        *("Improved by Nelder-Mead", "Largest gain", "Failed"),
    )
    for dim in range(1, 5):
        short, gain, failed = np.array(over_seeds(one_sample, count, dim)).T
        print_row(
            *(dim, count, (short > 1e-4).sum(), f"{max(short.max(), 0):.4f}"),
            f"{(gain > 1e-4).sum()} of {np.isfinite(gain).sum()}",
            *(f"{max(np.nanmax(gain), 0):.4f}", int(failed.sum())),
        )
