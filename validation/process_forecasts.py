"""The forecasting study of the kappa-lognormal paper (Table V): a warped, underdamped oscillator.

The paper gives (mu, sigma, kappa) = (1, 1, 3) and 51 test points. The length, tau and frequency
are guesses that reproduce its errors.
"""

import numpy as np
from scipy.linalg import toeplitz
from study import over_seeds, print_header, print_row, sample_count

import skewkit as sk

TIMES, TRAIN, TAU, FREQUENCY = np.arange(1024.0), 973, 30.0, 2 * np.pi / 50
NAMES = ["kappa", "mean", "variance", "tau", "frequency"]
WAVE = np.cos(FREQUENCY * TIMES) + np.sin(FREQUENCY * TIMES) / (2 * TAU * FREQUENCY)
ROOT = np.linalg.cholesky(toeplitz(np.exp(-TIMES / (2 * TAU)) * WAVE))


def one_series(seed, two_stage):
    values = sk.exp_kappa(1 + ROOT @ np.random.default_rng(seed).normal(size=len(TIMES)), 3)
    known, later = (TIMES[:TRAIN], values[:TRAIN]), (TIMES[TRAIN:], values[TRAIN:])
    fit = sk.fit_process(*known, "oscillator", "kappa", nugget=0, two_stage=two_stage)
    scores, params = fit.validate(*later), fit.params.reindex(NAMES)
    lower, upper = fit.one_step_ahead(*later).interval(0.95)
    step = np.mean((lower < later[1]) & (later[1] < upper))
    held = (params["lower"] < [3, 1, 1, TAU, FREQUENCY]) & (
        params["upper"] > [3, 1, 1, TAU, FREQUENCY]
    )
    return [*params["estimate"], *held, *scores.table.loc["median"], scores.coverage, step]


if __name__ == "__main__":
    count = sample_count(500)
    found = {
        name: np.array(over_seeds(one_series, count, two_stage))
        for name, two_stage in (("joint", False), ("two stages", True))
    }
    print_header("Fit", *NAMES, "Frequency off by a quarter or more")
    for name, rows in found.items():
        cells = (f"{column.mean():.4g} ± {column.std():.2g}" for column in rows.T[:5])
        print_row(name, *cells, np.sum(~(abs(rows[:, 4] / FREQUENCY - 1) < 0.25)))
    print_header("95% intervals that hold the truth", *NAMES)
    print_row("joint", *(f"{share:.1%}" for share in found["joint"][:, 5:10].mean(axis=0)))
    print_header("Fit", "ME", "MAE", "MARE", "RMSE", "RRMSE", "R", "Coverage", "One step ahead")
    for name, rows in found.items():
        print_row(name, *(f"{mean:.3f}" for mean in rows[:, 10:].mean(axis=0)))
