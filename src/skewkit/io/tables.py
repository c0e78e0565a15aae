"""Reading a table from delimited text."""

import sys
from os import PathLike

import pandas as pd


def read_table(path: str | PathLike[str], *, decimal: str | None = None) -> pd.DataFrame:
    """Read a CSV file, or standard input if `path` is "-"."""
    source = sys.stdin.buffer if path == "-" else path
    frame = pd.read_csv(source, decimal=decimal or ".", float_precision="round_trip")
    frame.attrs["notes"] = []
    return frame
