"""The two experiments of Ma's "Multivariate normality test with copula entropy".

    python validation/normality_ma.py

Prints the mean statistics and draws docs/images/normality-ma.png.
"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from normality_alternatives import exponential_margin, gumbel, normal

import skewkit as sk

ROWS, RUNS = 800, 50
SETTINGS = np.arange(1, 11)


def published(data):
    """Ma's statistic as copent computes it, with the covariance where the correlation belongs."""
    return sk.copula_entropy(data) - np.linalg.slogdet(np.cov(data.T))[1] / 2


def unit_free(data):
    return sk.check_normality(data, "copula-entropy", 0).table.statistic.item()


def curve(statistic, draw):
    """The mean over fresh samples at each setting. Every curve starts from the same seed."""
    random = np.random.default_rng(0)
    return [np.mean([statistic(draw(random, at)) for _ in range(RUNS)]) for at in SETTINGS]


def first(random, rate):
    return exponential_margin(random, ROWS, 2) / [1, rate]


def control(random, rate):
    """Normal data with the first experiment's standard deviations."""
    return normal(random, ROWS, 2, 0.8) * [2, 1 / rate]


def second(random, strength):
    return 2 * gumbel(random, ROWS, 2, strength)


PANELS = {
    ("Experiment 1: an exponential margin", "rate"): {
        "as published": (published, first, "C3-o"),
        "as published, normal data": (published, control, "C3--"),
        "unit-free": (unit_free, first, "C0-o"),
        "unit-free, normal data": (unit_free, control, "C0--"),
    },
    ("Experiment 2: a Gumbel copula", "Gumbel parameter (1 is normal)"): {
        "unit-free": (unit_free, second, "C0-o"),
    },
}

if __name__ == "__main__":
    figure, panels = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
    for axes, ((title, setting), curves) in zip(panels, PANELS.items(), strict=True):
        print(f"\n{title}\n\n| {setting} | {' | '.join(map(str, SETTINGS))} |\n{'|---' * 11}|")
        for label, (statistic, draw, style) in curves.items():
            means = curve(statistic, draw)
            axes.plot(SETTINGS, means, style, label=label, markersize=4)
            print(f"| {label} | {' | '.join(f'{mean:.3f}' for mean in means)} |")
        axes.set(title=title, xlabel=setting, ylabel="mean statistic")
        axes.legend(frameon=False, loc="center right", bbox_to_anchor=(1, 0.53), fontsize="small")
    figure.savefig(Path(__file__).parents[1] / "docs" / "images" / "normality-ma.png", dpi=110)
