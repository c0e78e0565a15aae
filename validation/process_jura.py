"""Whether warp="auto" predicts Jura's seven metals as well as no warp and the log warp.

The data is not in this repository: SKEWKIT_DATA names the folder that holds it.
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from study import print_header, print_row

import skewkit as sk

FOLDER = Path(os.environ.get("SKEWKIT_DATA", Path(__file__).parents[2] / "shared" / "data"))
METALS, WARPS = ("Cd", "Co", "Cr", "Cu", "Ni", "Pb", "Zn"), ("none", "log", "auto")

if __name__ == "__main__":
    train, test = (pd.read_csv(FOLDER / f"jura_{part}.csv") for part in ("train", "validation"))
    measures = [f"{measure}: {warp}" for measure in ("Log score", "RMSE") for warp in WARPS]
    print_header("Metal", "Auto chose", *measures, "Coverage: auto")
    densities = []
    for metal in METALS:
        fits = [sk.fit_process(train[["Xloc", "Yloc"]], train[metal], warp=warp) for warp in WARPS]
        scores = [fit.validate(test, test[metal]) for fit in fits]
        densities.append([each.predictions["log_density"] for each in scores])
        logs = (f"{each.log_score:.3f}" for each in scores)
        errors = (f"{each.table.loc['mean', 'RMSE']:#.4g}" for each in scores)
        print_row(metal, fits[-1].warp, *logs, *errors, f"{scores[-1].coverage:.0%}")
    print_header("Log score of auto, less that of", "Mean over the metals", "Standard error")
    by_site = np.mean(densities, axis=0)
    for warp, gains in zip(WARPS, by_site[-1] - by_site[:-1], strict=False):
        print_row(warp, f"{gains.mean():+.3f}", f"{gains.std(ddof=1) / np.sqrt(len(gains)):.3f}")
