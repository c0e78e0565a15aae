"""Whole processes, against one that only imports the scientific stack."""

import os
import subprocess
import sys
import tempfile
import time

from fitting import BMI
from harness import Row, timed

from skewkit.io.datasets import FOLDER

MAIN = "from skewkit.cli.main import main; main()"
ANALYZE = MAIN, "analyze", FOLDER / "iris.csv"
FIT = MAIN, "fit", BMI, "--family", "skew-t", "--components", "2"


def rows():
    with tempfile.TemporaryDirectory() as folder:

        def python(*arguments, **environment):
            command, environment = [sys.executable, "-c", *arguments], os.environ | environment
            subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)

        def row(job, seconds, most):
            peer = f"{most:g} imports of scipy.stats and pandas"
            return Row(job, peer, seconds, most * unit, 1, f"{seconds / unit:.2g} imports")

        def median(*arguments):
            return timed(lambda: python(*arguments))[0]

        unit = median("import scipy.stats, pandas")
        yield row("`import skewkit`", median("import skewkit"), 0.3)
        yield row("`skewkit --help`", median(MAIN, "--help"), 0.3)
        if BMI.exists():
            yield row("`skewkit fit` on BMI, 2 skew-t", median(*FIT), 2)
        yield row("`skewkit analyze` on iris, with its report", median(*ANALYZE), 6)
        start = time.perf_counter()
        python(*ANALYZE, NUMBA_CACHE_DIR=folder)
        yield row("The same, the first time, compiling", time.perf_counter() - start, 30)
