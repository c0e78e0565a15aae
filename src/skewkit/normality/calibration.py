"""Turning simulated statistics into p-values, and several p-values into one.

Row 0 of each array is the data and the other rows are replicates. All are treated alike, so a
p-value is a rank among equals: it holds its level, and is never 0.
"""

from collections.abc import Sequence

import numpy as np

from skewkit.core.arrays import Array
from skewkit.normality.battery import Tail


def monte_carlo_p(statistics: Array, tail: Tail) -> Array:
    """For each row, its rank from the extreme over the number of rows. Equals share a mid-rank."""
    ordered, count = np.sort(statistics), len(statistics)
    # Rounded samples can be equal, and then their statistics differ only in the last bits.
    slack = 1e-8 * (ordered[3 * count // 4] - ordered[count // 4]) + 1e-12 * abs(statistics)
    below = np.searchsorted(ordered, statistics - slack, side="left")
    lower = (below + 1 + np.searchsorted(ordered, statistics + slack, side="right")) / 2
    upper = count + 1 - lower
    ranks = {
        "upper": upper,
        "lower": lower,
        "both": np.minimum(2 * np.minimum(upper, lower), count),
    }
    return ranks[tail] / count


def from_all_rows(p_values: Array, asymptotic: float, tail: Tail, share: float) -> Array:
    """Simulated `p_values` of a subsample, made to stand for the same test on all the rows.

    The data's p-value becomes the asymptotic one, raised to the next that simulation can give.
    Such a test overlaps with those on the subsample only through the `share` of rows that they have
    in common, so only that share of the replicates stays paired with its own subsample.
    """
    count = len(p_values)
    paired = 1 + round(share * (count - 1))
    unit = 2 if tail == "both" else 1
    own = min(1, max(1, np.ceil(asymptotic * count / unit)) * unit / count)
    # The data takes its new place in the ranking, and the replicates close up around it.
    others = p_values[1:] - unit / count * (p_values[1:] > p_values[0])
    others = np.rint(others * count)
    others = np.minimum(others + unit * (others >= np.rint(own * count)), count) / count
    if asymptotic * count < 1e-3:  # So far out that it should not tie with the furthest replicate.
        own = 1e-3 / count
    return np.concatenate([[own], others[: paired - 1], np.roll(others[paired - 1 :], 1)])


def combined_p(p_values: Sequence[Array]) -> float:
    """The data's mid-rank by smallest p-value, over the number of rows.

    Where the smallest are equal, the product of all of them decides.
    """
    smallest, product = np.min(p_values, axis=0), np.log(p_values).sum(axis=0)
    gap = np.where(smallest == smallest[0], product - product[0], np.sign(smallest - smallest[0]))
    return float((np.sum(gap < -1e-9) + 1 + np.sum(gap <= 1e-9)) / (2 * len(gap)))
