"""Whether a maximum-likelihood regression is the maximum, and whether its intervals cover."""

import numpy as np
from scipy.optimize import minimize
from study import over_seeds, print_header, print_row, sample_count

import skewkit as sk
from skewkit.distributions.registry import law_for
from skewkit.fitting.families.scale_mixture.layout import FAMILIES

#: The search limits of each parameter. An optimiser that ends on a limit of scale or shape has
#: found a spike or a runaway, not a maximum.
LIMITS = {
    "scale": (0.05, 1e3),
    "shape": (-60, 60),
    "df": (0.6, 1e3),
    "contamination": (1e-4, 0.5),
    "precision_ratio": (1e-6, 1),
}


def simulated(rng, family, rows, slopes, leverage=0.0):
    """A table, and its errors' law. A share of the rows may be outliers in every column."""
    given = {"scale": 1.0, "shape": rng.choice([-1, 1]) * rng.uniform(1, 5)}
    given |= {"df": rng.uniform(3, 10) / (2 if "slash" in family else 1)}
    given |= {"contamination": rng.uniform(0.05, 0.3), "precision_ratio": rng.uniform(0.05, 0.2)}
    law = law_for(family, 1)
    errors = law(**{each.name: given[each.name] for each in law.parameters if each.name != "loc"})
    x = rng.normal(size=(slopes, rows))
    y = 1 + x.sum(axis=0) + errors.rvs(rows, rng)
    bad = int(leverage * rows)
    x[:, :bad] += 5
    y[:bad] -= 10
    return {"y": y} | {f"x{index}": column for index, column in enumerate(x)}, errors


def from_the_truth(table, errors):
    """What scipy's optimiser reaches from the true parameters, through the law's own density."""
    y, *x = table.values()
    matrix, names = np.column_stack([np.ones(len(y)), *x]), list(errors.state())[1:]

    def loss(point):
        law = type(errors)(**dict(zip(names, point, strict=False)))
        return -law.logpdf(y - matrix @ point[len(names) :]).sum()

    start = [*(getattr(errors, name) for name in names), *np.ones(len(x) + 1)]
    bounds = [LIMITS[name] for name in names] + [(None, None)] * (len(x) + 1)
    found = minimize(loss, start, method="L-BFGS-B", bounds=bounds)
    end = dict(zip(names, found.x, strict=False))
    return -found.fun if end["scale"] > 0.06 and abs(end.get("shape", 0)) < 40 else -np.inf


def search(seed, rows, slopes, leverage):
    rng, family = np.random.default_rng([seed, rows, slopes]), FAMILIES[seed % len(FAMILIES)]
    table, errors = simulated(rng, family, rows, slopes, leverage)
    first, second = (sk.regress("y ~ .", table, family, "ml", seed=each) for each in (0, 1))
    ranked = first.status in ("converged", "boundary", "penalized")
    as_good = first.loglik > from_the_truth(table, errors) - 1e-3
    return ranked, as_good, abs(first.loglik - second.loglik) < 1e-3


def covered(seed, family, rows, censored):
    table, errors = simulated(np.random.default_rng([seed, rows]), family, rows, 2)
    if censored:
        y, limit = table["y"], np.quantile(table["y"], censored)
        table["y"] = sk.Censored(np.where(y < limit, -np.inf, y), np.maximum(y, limit))
    params = sk.regress("y ~ .", table, family, "ml").params
    mean = "Intercept (mean)" if "skew" in family else "Intercept"
    truth = {"x0": 1.0, mean: 1 + errors.mean()}
    return [params.lower[name] < value < params.upper[name] for name, value in truth.items()]


if __name__ == "__main__":
    count = sample_count(200)
    print_header(
        "Rows", "Slopes", "Outlying", "Has a maximum", "As good as from the truth", "Seeds agree"
    )
    for setting in (40, 2, 0), (200, 5, 0), (200, 3, 0.15), (2000, 3, 0.05):
        shares = np.mean(over_seeds(search, count, *setting), axis=0)
        print_row(*setting[:2], f"{setting[2]:.0%}", *(f"{share:.1%}" for share in shares))
    print_header("Errors", "Rows", "Censored", "A slope", "The mean's intercept")
    for family in "skew-normal", "skew-t":
        for rows, censored in (50, 0), (200, 0), (200, 0.3):
            shares = np.mean(over_seeds(covered, 5 * count, family, rows, censored), axis=0)
            print_row(family, rows, f"{censored:.0%}", *(f"{share:.1%}" for share in shares))
