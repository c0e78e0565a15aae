"""A whole `skewkit analyze`, report included, against only importing the scientific stack."""

import subprocess
import sys
import tempfile

from harness import Row, timed

from skewkit.io.datasets import FOLDER

MOST_IMPORTS = 6


def rows():
    with tempfile.TemporaryDirectory() as folder:

        def python(*arguments):
            command = [sys.executable, "-c", *arguments]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)

        theirs, _ = timed(lambda: python("import scipy.stats, pandas"))
        main = "from skewkit.cli.main import main; main()"
        ours, _ = timed(lambda: python(main, "analyze", FOLDER / "iris.csv"))
    yield Row(
        "`skewkit analyze` on iris, with its report",
        f"{MOST_IMPORTS} imports of scipy.stats and pandas",
        ours,
        MOST_IMPORTS * theirs,
        1,
        f"{ours / theirs:.1f} imports",
    )
