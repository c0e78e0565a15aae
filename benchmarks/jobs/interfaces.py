"""Adapters, files and commands."""

import contextlib
import io
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import preprocessing

import skewkit as sk
from jobs.shared import (
    FOLDER,
    add,
    alone,
    field,
    table,
    with_response,
)
from skewkit import adapters
from skewkit.cli.main import app


def estimator(ours, peer, use, columns, rows):
    frame = with_response(rows, columns)[0]
    x, y = frame.drop(columns="y").to_numpy(), frame.y.to_numpy()
    return {
        "fit": tuple(
            each and partial(lambda each: getattr(each.fit(x, y), use)(x), each)
            for each in (ours, peer)
        )
    }


def reading(rows):
    frame, calls = table(rows, 5), {}
    for kind in "csv", "parquet":
        path = Path(FOLDER.name, f"table.{kind}")
        getattr(frame, f"to_{kind}")(path, index=False)
        calls[kind] = partial(sk.read_table, path), partial(getattr(pd, f"read_{kind}"), path)
    return calls


def command(line):
    quiet = contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO())
    with contextlib.chdir(FOLDER.name), quiet[0], quiet[1]:
        assert not app(line.split(), standalone_mode=False), line


def commands(lines, rows):
    sites, values = field(rows, 2)
    frame = table(rows, 1, 2).assign(east=sites[:, 0], north=sites[:, 1], z=values)
    frame.to_csv(Path(FOLDER.name, "data.csv"), index=False, float_format="%.6f")
    hours = pd.date_range("2001-01-01", periods=rows, freq="h")
    times, levels = field(rows, 1)
    series = pd.DataFrame({"hour": hours, "z": levels[np.argsort(times[:, 0])]})
    series.to_csv(Path(FOLDER.name, "series.csv"), index=False, float_format="%.6f")
    return alone(**{line.split()[0]: partial(command, line) for line in lines})


for ours, peer, use, columns in (
    (adapters.SkewMixture(), None, "score_samples", 5),
    (adapters.SkewRegressor(), None, "predict", 5),
    (adapters.ProcessRegressor("exponential"), None, "predict", 2),
    (adapters.KappaLogTransformer(), preprocessing.PowerTransformer("box-cox"), "transform", 5),
):
    title = f"adapter {type(ours).__name__}"
    add(title, estimator, ours, peer, use, columns, peer="scikit-learn")
add("read_table, 5 columns", reading, peer="pandas")
for lines in (
    ["fit data.csv --columns x0", "normality data.csv --columns x0,z"],
    ["compare data.csv --columns x0", "analyze data.csv --columns x0"],
    ["regress data.csv z~x0 --save m.json", "predict m.json data.csv -o out.csv"],
    ["krige data.csv --columns east,north,z -o out.csv", "forecast series.csv"],
):
    add(f"commands {' and '.join(line.split()[0] for line in lines)}", commands, lines)
