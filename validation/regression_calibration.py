"""Simulation-based calibration of Bayesian regression.

Parameters are drawn from fixed, proper priors, and data from them. If the posterior is right, the
posterior probability below each true value is uniform, and so is that below a new measurement.
"""

import numpy as np
from regression_sampling import DISTANCE, LIMIT, direct
from scipy import integrate, optimize, stats
from study import over_seeds, print_header, print_row, sample_count

import skewkit as sk

RATE = 3  # Below the default, so that strong skewness is common.
PRIORS = sk.Priors(("loggamma", 3, 2), ("pc.sn", RATE), {"Intercept": (0, 2), "x": (0, 1)})


def probabilities(seed, count):
    rng = np.random.default_rng([seed, count])
    distance = -np.log1p(rng.random() * np.expm1(-RATE * DISTANCE(LIMIT))) / RATE
    skewness = rng.choice([-1, 1]) * optimize.brentq(lambda g: DISTANCE(g) - distance, 0, LIMIT)
    intercept, slope, precision = rng.normal(0, 2), rng.normal(), rng.gamma(3, 1 / 2)
    loc, scale, shape = direct(skewness)
    x = rng.normal(size=count + 1)
    errors = stats.skewnorm.rvs(shape, loc, scale, count + 1, random_state=rng) / precision**0.5
    y = intercept + slope * x + errors
    fit = sk.regress("y ~ x", {"x": x[1:], "y": y[1:]}, priors=PRIORS)
    curves = [*fit.marginals_fixed.values(), *fit.marginals_hyperpar.values()]
    found = [
        np.interp(true, curve.x, integrate.cumulative_trapezoid(curve.density, curve.x, initial=0))
        for true, curve in zip((intercept, slope, precision, skewness), curves, strict=True)
    ]
    return [*found, fit.predict({"x": x[:1]}).cdf(y[0])[0]]


def main():
    names = "Intercept", "Slope", "Precision", "Skewness", "New measurement"
    print_header("Rows", "Figure", *names)
    for count in 20, 300:
        found = np.array(over_seeds(probabilities, sample_count(1000), count))
        covered = (abs(found - 0.5) < 0.475).mean(axis=0)
        print_row(count, "95% intervals that cover", *(f"{share:.1%}" for share in covered))
        p_values = (stats.kstest(column, "uniform").pvalue for column in found.T)
        print_row(count, "Kolmogorov-Smirnov p-value", *(f"{p:.2f}" for p in p_values))


if __name__ == "__main__":
    main()
