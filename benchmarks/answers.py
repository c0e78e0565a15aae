"""The warm-started bootstrap against the default fit that it would otherwise repeat."""

import pandas as pd
from fitting import BMI
from harness import Row, timed

import skewkit as sk

REPLICATES = 999
MOST_FITS = 150  # What all the refits together may cost.


def rows():
    if not BMI.exists():
        return
    data = pd.read_csv(BMI)["bmi"].to_numpy()
    once, fit = timed(lambda: sk.fit(data, "skew-t", 2))
    ours, _ = timed(lambda: fit.quantile(0.99, method="bootstrap", replicates=REPLICATES))
    yield Row(
        f"BMI, 2 skew-t, {REPLICATES} bootstrap refits",
        f"{MOST_FITS} default fits",
        ours,
        MOST_FITS * once,
        1,
        f"{ours / once:.0f} fits",
    )
