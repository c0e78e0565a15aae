"""Compiled code is kept on disk."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd

import skewkit as sk
from skewkit.cli.main import COMMANDS

LINES = [
    "analyze data.csv --columns x,z",
    "normality data.csv --replicates 99",
    "fit data.csv --columns z --family skew-t --components 2 --save fit.json",
    "compare data.csv --columns z --components 1",
    "regress data.csv z~x --save line.json",
    "regress data.csv z~x --family skew-t",
    "krige data.csv --columns x,y,z --grid 5 -o map.csv",
    "forecast series.csv --steps 2",
    "predict line.json data.csv",
]
# Prints what each line compiled.
SCRIPT = """
import contextlib, io, json, sys
from numba.core import event
from skewkit.cli.main import app

compiled = {}
for line in sys.argv[1:]:
    with event.install_recorder("numba:compile") as seen, contextlib.redirect_stdout(io.StringIO()):
        assert not app(line.split(), standalone_mode=False), line
    compiled[line] = sorted({each.data["dispatcher"].__name__ for _, each in seen.buffer})
print(json.dumps(compiled))
"""


def test_a_second_process_compiles_nothing(tmp_path):
    assert {line.split()[0] for line in LINES} == set(COMMANDS)
    table = pd.DataFrame(np.random.default_rng(0).random((40, 2)), columns=["x", "y"])
    table["z"] = 1 + np.sin(3 * table.x) + sk.SkewNormal(scale=0.2, shape=3).rvs(40, 0)
    table.to_csv(tmp_path / "data.csv", index=False)
    series = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=40), "z": table.z})
    series.to_csv(tmp_path / "series.csv", index=False)

    def compiled():
        command = [sys.executable, "-c", SCRIPT, *LINES]
        return json.loads(subprocess.check_output(command, cwd=tmp_path))

    nothing = {line: [] for line in LINES}
    # If the first run finds everything on disk, it is itself a second process.
    assert compiled() == nothing or compiled() == nothing
