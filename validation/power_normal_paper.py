"""Tables 1 to 4 and both figures of Martínez-Flórez, Lemonte and Salinas (2019).

Usage: python validation/power_normal_paper.py [samples for each cell of Table 1, default 10000]
"""

import time
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from study import print_header, print_row, sample_count

import skewkit as sk
from skewkit.fitting.search.optimiser import Box, climb
from skewkit.numerics.bimodal import log_constant
from skewkit.numerics.symmetric import Symmetric

IMAGES = Path(__file__).parents[1] / "docs" / "images"
SIZES = 50, 250, 500, 1500
SETTINGS = list(product((0.5, 1.5, 2.5), (0.25, 2.5, 4.75)))
# For each setting, the first power at each size and then the second.
PAPER_MEANS = """
    .5914 .5416 .5201 .5158 .5286 .3117 .2644 .2462
    .5776 .5501 .5328 .5180 2.5586 2.5168 2.4898 2.4932
    .5932 .5571 .5386 .5226 4.8880 4.7870 4.7658 4.7476
    1.5205 1.5172 1.5123 1.5048 .5386 .3188 .2675 .2465
    1.5551 1.5156 1.5083 1.5058 2.5399 2.5151 2.5067 2.5046
    1.5492 1.5200 1.5131 1.5119 4.8714 4.7635 4.7601 4.7526
    2.5295 2.5212 2.5108 2.5093 .5439 .2921 .2740 .2497
    2.5234 2.5207 2.5174 2.5078 2.5258 2.5071 2.5063 2.5054
    2.5300 2.4895 2.5027 2.5008 4.7690 4.7672 4.7608 4.7467
"""
PAPER_ERRORS = """
    .5875 .2920 .1951 .1212 .5204 .2621 .1967 .1274
    .5788 .2910 .2010 .1196 .8049 .3493 .2366 .1381
    .5689 .2846 .1874 .1091 .8985 .4181 .2827 .1633
    .7280 .3054 .2272 .1282 .5066 .2632 .1933 .1254
    .6811 .3112 .2146 .1244 .7990 .3535 .2453 .1363
    .7376 .3048 .2087 .1220 .9571 .4146 .2867 .1655
    .7814 .3280 .2308 .1291 .4912 .2560 .1994 .1269
    .7382 .3387 .2322 .1339 .7812 .3373 .2445 .1437
    .7911 .3263 .2348 .1340 .9670 .4077 .2900 .1685
"""
# The sizes in Table 3's last column, by the second power and then the first.
PAPER_CORRELATIONS = {
    0.75: (0.348, 0.348, 0.331, 0.279, 0.186),
    2.5: (0.382, 0.382, 0.368, 0.316, 0.219),
    5.0: (0.417, 0.418, 0.405, 0.353, 0.253),
}
PAPER_FITS = {
    "skew-normal": (
        550.56,
        {
            "loc": [4.915, 3.051],
            "scatter": [[1.543, -0.037], [-0.037, 0.189]],
            "shape": [2.554, 0.22],
        },
    ),
    "conditional-skew-normal": (
        555.10,
        {"loc": [5.867, 3.055], "scale": [0.794, 0.438], "shape": -0.224},
    ),
    "skew-bimodal-power-normal": (
        546.80,
        {
            "loc": [5.917, 2.372],
            "scale": [0.729, 0.644],
            "power": [2.378, 3.718],
            "shape": [-0.481, 3.414],
        },
    ),
}


def best_powers(samples):
    """The estimate for each row of `samples`, with loc and scale known, all climbing together.

    The likelihood then needs only the mean of log F(|x|), which rides along as a held coordinate.
    """

    def objective(points):
        power, statistic = points.T
        above_zero = np.maximum(power, 1e-6)
        slope = 1 / above_zero - np.log(2) / np.expm1(above_zero * np.log(2))
        return log_constant(power) + power * statistic, np.stack([slope + statistic, 0 * power], 1)

    statistics = np.concatenate(
        [
            Symmetric().logcdf(abs(part)).mean(axis=1)
            for part in np.array_split(samples, 1 + samples.size // 30_000)
        ]
    )
    starts = np.stack([np.ones(len(samples)), statistics], 1)
    box = Box(np.array([0, -np.inf]), np.full(2, np.inf), np.full(2, 5.0))
    metrics = np.broadcast_to(np.diag([25.0, 0.0]), (len(samples), 2, 2))
    return climb(objective, starts, metrics, box, tolerance=1e-13, steps=100)[0][:, 0]


def tables_1_and_2(count):
    rng, found, seconds, gap = np.random.default_rng(0), [], np.zeros(2), 0.0
    for power, rows in product(np.ravel(SETTINGS), SIZES):
        law, times = sk.BimodalPowerNormal(power=power), [time.perf_counter()]
        blocks = np.array_split(np.arange(count), 1 + count * rows // 30_000)
        samples = np.concatenate([law.rvs((len(block), rows), rng) for block in blocks])
        times.append(time.perf_counter())
        powers = best_powers(samples)
        seconds += np.diff([*times, time.perf_counter()])
        found.append([powers.mean(), np.sqrt(np.mean((powers - power) ** 2))])
        for sample, estimate in zip(samples[:5], powers, strict=False):
            fit = sk.fit(sample, law.family, fixed={"loc": 0, "scale": 1})
            gap = max(gap, abs(fit.dist.power - estimate))
    for ours, printed in zip(np.transpose(found), (PAPER_MEANS, PAPER_ERRORS), strict=True):
        cells = [f"{a:.3f} ({float(b):.3f})" for a, b in zip(ours, printed.split(), strict=True)]
        print_header(
            "Powers", *(f"{which}, n = {n}" for which in ("First", "Second") for n in SIZES)
        )
        for setting, row in zip(SETTINGS, np.reshape(cells, (-1, 8)), strict=True):
            print_row(", ".join(map(str, setting)), *row)
    print(f"\n{36 * count:,} fits: {seconds[0]:.0f} s to draw and {seconds[1]:.0f} s to fit.")
    print(f"On five samples of each cell, sk.fit differs by at most {gap:.1e}.")


def table_3():
    firsts = 0.25, 1.75, 3.5, 7, 15
    print_header("Second power", "Shapes", *(f"First power {power}" for power in firsts))
    for second, printed in PAPER_CORRELATIONS.items():
        print_row(second, "the paper's sizes", *(f"{size:.3f}" for size in printed))
        for shape in (2.5, 1.5), (1.5, 2.5):
            laws = (
                sk.SkewBimodalPowerNormal(power=[first, second], shape=shape) for first in firsts
            )
            print_row("", ", ".join(map(str, shape)), *(f"{law.corr()[0, 1]:.3f}" for law in laws))


def table_4(iris):
    """Returns the fits from the paper's estimates, and the default ones."""
    started = [sk.fit(iris, family, start=start) for family, (_, start) in PAPER_FITS.items()]
    best = [sk.fit(iris, family) for family in PAPER_FITS]
    columns = [
        [aic for aic, _ in PAPER_FITS.values()],
        *([f.aic for f in fits] for fits in (started, best)),
    ]
    differences = np.array(columns) - np.min(columns, axis=1, keepdims=True)
    ratios = np.exp(differences / 2)
    weights = 1 / ratios / (1 / ratios).sum(axis=1, keepdims=True)
    print_header(
        "AIC (evidence ratio, weight)", "As printed", "From the paper's estimates", "Default"
    )
    for family, *cells in zip(PAPER_FITS, np.transpose(columns), ratios.T, weights.T, strict=True):
        print_row(family, *(f"{a:.2f} ({r:.1f}, {w:.3f})" for a, r, w in zip(*cells, strict=True)))
    return started, best


def contours(axes, law, title, across, up):
    grid = np.meshgrid(np.linspace(*across, 200), np.linspace(*up, 200))
    axes.contour(*grid, law.pdf(np.stack(grid, -1)), 8, linewidths=0.8)
    axes.set_title(title, fontsize=9)


def figures(iris, started, best):
    figure = Figure((9, 3), layout="constrained")
    cases = ((0.75, 0.25), (0.85, 2.0)), ((0.75, 3.75), (1.85, 2.0)), ((1.5, 2.25), (1.0, 2.5))
    for axes, (power, shape) in zip(figure.subplots(1, 3), cases, strict=True):
        law = sk.SkewBimodalPowerNormal(power=power, shape=shape)
        contours(axes, law, f"power {power}, shape {shape}", (-3, 3), (-3, 3))
    figure.savefig(IMAGES / "power-normal-contours.png", dpi=80)

    figure = Figure((9, 6), layout="constrained")
    for axes, fit in zip(figure.subplots(2, 3).flat, [*started, *best], strict=True):
        axes.plot(*iris.to_numpy().T, ".", color="0.5", markersize=3)
        contours(axes, fit.dist, f"{fit.family}, AIC {fit.aic:.2f}", (4, 8.2), (1.8, 4.6))
    figure.supxlabel("Sepal length")
    figure.supylabel("Sepal width")
    figure.savefig(IMAGES / "power-normal-iris.png", dpi=80)


if __name__ == "__main__":
    tables_1_and_2(sample_count(10_000))
    table_3()
    sepals = sk.datasets.iris()[["sepal_length", "sepal_width"]]
    figures(sepals, *table_4(sepals))
