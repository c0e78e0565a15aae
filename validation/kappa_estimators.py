"""Table II of Hristopulos, Baxevani and Kaniadakis: maximum likelihood against quantile fitting.

The paper does not give its sample size. The Fisher information implies about 1,000.
"""

import numpy as np
from study import over_seeds, print_header, print_row, sample_count

import skewkit as sk

SIZE = 1000
# For each truth and estimator: the means of mu, sigma and kappa, then their deviations.
PAPER = {
    (1, 1, 3): (
        (1.001, 1.0011, 2.9998, 0.0561, 0.0567, 0.0976),
        (1.0007, 1.0006, 2.999, 0.0748, 0.0814, 0.1382),
    ),
    (1, 0.5, 0.5): (
        (1.0013, 0.4975, 0.4933, 0.0208, 0.0206, 0.0668),
        (1.0013, 0.498, 0.488, 0.0274, 0.0266, 0.0913),
    ),
}


def estimates(seed, truth):
    x = sk.KappaLognormal(mu=truth[0], sigma=truth[1], kappa=truth[2]).rvs(SIZE, seed)
    laws = sk.fit(x, "kappa-lognormal").dist, sk.kappa_from_quantiles(x)
    return [(law.mu, law.sigma, law.kappa) for law in laws]


if __name__ == "__main__":
    print_header("Truth", "Estimator", "Source", "mu", "sigma", "kappa")
    for truth, printed in PAPER.items():
        found = np.array(over_seeds(estimates, sample_count(1000), truth)).swapaxes(0, 1)
        for name, ours, theirs in zip(("likelihood", "quantiles"), found, printed, strict=True):
            for source, row in ("skewkit", [*ours.mean(0), *ours.std(0)]), ("paper", theirs):
                print_row(
                    truth, name, source, *(f"{row[k]:.3f} ± {row[k + 3]:.3f}" for k in range(3))
                )
