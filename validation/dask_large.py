"""Two skew-t components on more rows than the workers can hold.

Usage: python validation/dask_large.py [ROWS] [MEGABYTES FOR EACH OF TWO WORKERS]

The rows go to a temporary folder of Parquet files, 8 bytes each.
"""

import sys
import tempfile
import time
from pathlib import Path

import dask.dataframe as dd
import pandas as pd
from distributed import Client, LocalCluster

import skewkit as sk

FILE_ROWS = 1_000_000
TRUTH = sk.Mixture(
    [sk.SkewT(loc=20, scale=3, shape=2, df=8), sk.SkewT(loc=30, scale=6, shape=5, df=8)], [0.4, 0.6]
)


def peak_megabytes():
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1000


def main(rows=100_000_000, megabytes=600):
    sk.fit(TRUTH.rvs(1000, 0), "skew-t", 2)  # Compiling takes memory too; the workers need not.
    with tempfile.TemporaryDirectory() as folder:
        for index, first in enumerate(range(0, rows, FILE_ROWS)):
            values = TRUTH.rvs(min(FILE_ROWS, rows - first), index)
            pd.DataFrame({"x": values}).to_parquet(
                f"{folder}/{index}.parquet", use_dictionary=False
            )
        with (
            LocalCluster(
                n_workers=2,
                threads_per_worker=1,
                memory_limit=f"{megabytes}MB",
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
            ) as cluster,
            Client(cluster) as client,
        ):
            start = time.perf_counter()
            fit = sk.fit(dd.read_parquet(folder), "skew-t", components=2)
            seconds, peaks = time.perf_counter() - start, client.run(peak_megabytes).values()

    table = fit.params[["estimate", "stderr"]]
    table["truth"] = [0.4, 20, 3, 2, 0.6, 30, 6, 5, 8]
    table["error in stderrs"] = (table["estimate"] - table["truth"]) / table["stderr"]
    print(table.to_string())
    print(f"{fit.status}: {fit.n_obs:,} rows ({rows * 8e-6:,.0f} MB) in {seconds:.0f} s.")
    print(f"Workers, limited to {megabytes} MB, peaked at", *(f"{peak:.0f}" for peak in peaks))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
