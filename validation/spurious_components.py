"""How often the default comparison adds a component that is not there, and finds one that is."""

import numpy as np
from study import over_seeds, print_header, print_row, sample_count

import skewkit as sk
from skewkit.fitting.families.scale_mixture.layout import FAMILIES


def one_component(seed, rows, dim):
    """In turn: normal, skew-normal, t and skew-t, with correlated columns."""
    shape, df = (0, 4)[seed % 2], (np.inf, 5)[seed // 2 % 2]
    if dim == 1:
        return sk.SkewT(shape=shape, df=df).rvs((rows, 1), seed)
    scatter = (np.eye(dim) + 1) / 2
    law = sk.MultivariateSkewT(
        loc=np.zeros(dim), scatter=scatter, shape=shape * np.eye(dim)[0], df=df
    )
    return law.rvs(rows, seed)


def splits(seed, rows, dim, rounded):
    data = one_component(seed, rows, dim)
    if rounded:
        step = data.std(axis=0) / 2
        data = np.round(data / step) * step
    # The other families are single components, so leaving them out can only raise the rate.
    return sk.compare(data, FAMILIES).best.components > 1


def finds(seed, dim, shift, width):
    """Whether the best model has a component for the 10% of 500 rows that were set apart."""
    data = np.random.default_rng(seed).normal(size=(500, dim))
    data[:50] = shift + width * data[:50]
    labels = sk.compare(data).best.predict()
    own = np.bincount(labels[:50]).argmax()
    return np.mean(labels[:50] == own) > 0.8 and np.mean(labels[50:] == own) < 0.1


if __name__ == "__main__":
    count = sample_count(200)
    print_header("Columns", "Rows", "Unrounded", "Rounded to half an sd")
    for dim in 1, 3:
        for rows in 100, 500:
            found = (
                sum(over_seeds(splits, count, rows, dim, rounded)) for rounded in (False, True)
            )
            print_row(dim, rows, *(f"{hits} of {count} ({hits / count:.1%})" for hits in found))

    count //= 10
    print_header("Columns", "Narrow (0.02 sd)", "Distant (10,000 sd)")
    for dim in 1, 3:
        found = (sum(over_seeds(finds, count, dim, *group)) for group in [(0.5, 0.02), (1e4, 1)])
        print_row(dim, *(f"{hits} of {count}" for hits in found))
