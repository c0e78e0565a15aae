"""How often the verdict rejects normal data at the 5% level.

    python validation/normality_level.py [SECTION ...]

Every sample goes through `check_normality` with its own seed. A rank among replicates has the same
level however many there are, so the costly settings use few.
"""

import sys

import numpy as np

import skewkit as sk

# rows, columns, correlation, step in standard deviations, replicates, and samples if not 2,000
SECTIONS = {
    "plain": [(n, d, 0.5, 0, 39 if n < 2000 else 19) for n in (20, 200, 2000) for d in (1, 2, 5)],
    "negative": [(20, 2, -0.95, 0, 39), (200, 2, -0.95, 0, 39), (200, 5, -0.24, 0, 39)],
    "rounded": [
        (20, 1, 0, 0.5, 39),
        (100, 1, 0, 1, 39),
        (2000, 1, 0, 0.25, 19),
        (2000, 1, 0, 1, 19),
        (20, 2, 0.5, 0.5, 39),
        (200, 2, 0.5, 0.25, 39),
        (200, 2, -0.9, 0.5, 39),
        (50, 5, 0.5, 1, 39),
    ],
    "coarse": [(100, 1, 0, 1, 99, 10_000)],
    "large": [
        (5001, 1, 0, 0, 99),
        (50_000, 1, 0, 0.5, 99),
        (10_000, 5, 0.5, 0, 39),
    ],
}


def normal_sample(random, rows, columns, correlation, step=0):
    """Equally correlated columns, rounded to a grid that sits anywhere about the mean."""
    covariance = correlation + (1 - correlation) * np.eye(columns)
    values = random.multivariate_normal(random.random(columns), covariance, rows)
    return np.round(values / step) * step if step else values


def measure(rows, columns, correlation, step, replicates, samples=2000):
    """Per cent of samples that the verdict rejects, that any asymptotic test does, and that have
    an outlier."""
    random = np.random.default_rng([rows, columns, round(100 * (1 + correlation)), int(100 * step)])
    outcomes = []
    for seed in range(samples):
        data = normal_sample(random, rows, columns, correlation, step)
        result = sk.check_normality(data, replicates=replicates, seed=seed)
        naive = any(row[3] <= 0.05 for row in result.stored_tests.rows)
        outcomes.append((result.p_value <= 0.05, naive, result.n_outliers > 0))
    return 100 * np.mean(outcomes, axis=0)


if __name__ == "__main__":
    print("| rows | columns | correlation | step | replicates | verdict | any test | outliers |")
    print("|---" * 8 + "|")
    for section in sys.argv[1:] or SECTIONS:
        for setting in SECTIONS[section]:
            cells = [f"{value:,}" for value in setting[:5]] + [
                f"{r:.1f}" for r in measure(*setting)
            ]
            print(f"| {' | '.join(cells)} |", flush=True)
