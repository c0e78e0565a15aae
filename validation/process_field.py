"""The paper's anisotropic study, on simulated 40 by 40 fields like its Berea sandstone."""

import numpy as np
from scipy.spatial.distance import cdist
from study import over_seeds, print_header, print_row, sample_count

import skewkit as sk

TRUTH = {"kappa": 0.88, "length": 10.3, "ratio": 3.4, "angle": 55.0}
MEAN, VARIANCE, NUGGET = 21.2, 34.6, 1.84
SITES = np.indices((40, 40)).reshape(2, -1).T.astype(float)
MODELS = {
    "exponential": {"kernel": "exponential", "anisotropic": True},
    "exponential, Vecchia": {"kernel": "exponential", "anisotropic": True, "solver": "vecchia"},
    "Matérn": {"kernel": "matern", "anisotropic": True},
    "isotropic": {"kernel": "exponential"},
}

cos, sin = np.cos(np.radians(TRUTH["angle"])), np.sin(np.radians(TRUTH["angle"]))
scaled = SITES @ np.array([[cos, -sin], [sin, cos]]) * [1, TRUTH["ratio"]] / TRUTH["length"]
ROOT = np.linalg.cholesky(VARIANCE * np.exp(-cdist(scaled, scaled)) + NUGGET * np.eye(len(SITES)))


def one_field(seed, rows, options):
    rng = np.random.default_rng(seed)
    values = sk.exp_kappa(MEAN + ROOT @ rng.normal(size=len(SITES)), TRUTH["kappa"])
    known, held = np.split(rng.permutation(len(SITES)), [rows])
    fit = sk.fit_process(SITES[known], values[known], warp="kappa", **options)
    scores, params = fit.validate(SITES[held], values[held]), fit.params.reindex(list(TRUTH))
    truth = list(TRUTH.values())
    hits = (params["lower"] < truth) & (params["upper"] > truth)
    measures = scores.table.loc["median", ["MARE", "RMSE", "R"]]
    return [*params["estimate"], *measures, scores.coverage, *hits]


if __name__ == "__main__":
    count, held = sample_count(40), {}
    print_header("Sites", "Model", *TRUTH, "MARE", "RMSE", "R", "Coverage")
    for rows in (500, 1100):
        for name, options in MODELS.items():
            found = np.array(over_seeds(one_field, count, rows, options))
            estimates = (f"{x.mean():.3g} ± {x.std():.2g}" if x[0] > 0 else "" for x in found.T[:4])
            print_row(f"{rows:,}", name, *estimates, *(f"{x.mean():.3f}" for x in found.T[4:8]))
            held.setdefault(rows, found[:, 8:].sum(axis=0))
    print_header(f"Exponential: 95% intervals that hold the truth, of {count}", *TRUTH)
    for rows, hits in held.items():
        print_row(f"{rows:,} sites", *hits.astype(int))
