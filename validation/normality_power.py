"""The power of each test at the 5% level, and of the candidates for the verdict's battery.

    python validation/normality_power.py

All samples of one law share one set of replicates, matched to their pooled covariance. The first
row of each table shows what that short cut does to the level.
"""

import numpy as np
from normality_alternatives import LAWS

from skewkit.normality.battery import TESTS
from skewkit.normality.samples import Conventions, Samples, whitened

SAMPLES, REPLICATES = 1000, 2000
SIZES = (100, 2), (800, 2), (100, 5), (800, 5)
SHORT = "skew", "kurt", "HZ", "HW", "Roy", "DH", "energy", "VG", "CE", "CE*"
BATTERIES = {
    "all ten": SHORT,
    "without CE": tuple(name for name in SHORT if name != "CE"),
    "eight classical": SHORT[:8],
    "five": ("skew", "kurt", "HZ", "Roy", "CE*"),
}


def statistics(values, random):
    """(tests, samples)."""
    batches = (
        Samples.of(part, random, Conventions(), exact=False) for part in np.split(values, 40)
    )
    return np.hstack([[test.statistic(batch) for test in TESTS.values()] for batch in batches])


def p_values(values, null, tail):
    below = np.searchsorted(np.sort(null), values)
    upper, lower = (len(null) - below + 1) / (len(null) + 1), (below + 1) / (len(null) + 1)
    return {"upper": upper, "lower": lower, "both": 2 * np.minimum(upper, lower)}[tail]


def power(law, rows, columns, random):
    """Per cent rejected by each test, then by each battery."""
    data = np.array([law(random, rows, columns).T for _ in range(SAMPLES)])
    root = np.linalg.cholesky(np.cov(np.hstack(data)))
    null = root @ whitened(random.standard_normal((REPLICATES, columns, rows)))
    both = np.hstack([statistics(data, random), statistics(null, random)])
    tails = [test.tail for test in TESTS.values()]
    p = np.array(
        [p_values(row, row[SAMPLES:], tail) for row, tail in zip(both, tails, strict=True)]
    )
    rates = list(np.mean(p[:, :SAMPLES] <= 0.05, axis=1))
    for battery in BATTERIES.values():
        smallest = p[[SHORT.index(name) for name in battery]].min(axis=0)
        rates.append(np.mean(smallest[:SAMPLES] < np.quantile(smallest[SAMPLES:], 0.05)))
    return 100 * np.array(rates)


def show(*cells):
    print(
        "|", " | ".join(f"{cell:.0f}" if isinstance(cell, float) else cell for cell in cells), "|"
    )


if __name__ == "__main__":
    random, header, found = np.random.default_rng(0), (*SHORT, *BATTERIES), []
    for rows, columns in SIZES:
        print(f"\n{rows} rows, {columns} columns\n")
        show("law", *header)
        show(*["---"] * (len(header) + 1))
        for name, law in LAWS.items():
            rates = power(law, rows, columns, random)
            show(name, *rates)
            if name != "normal":
                found.append(rates)
    shortfall = np.max(found, axis=1, keepdims=True) - found
    print()
    show("", *header)
    show(*["---"] * (len(header) + 1))
    show("mean power", *(f"{mean:.1f}" for mean in np.mean(found, axis=0)))
    show("worst shortfall", *shortfall.max(axis=0))
