"""The cells of a Parquet file, or of a folder of them."""

from pathlib import Path
from typing import IO, Any

import pandas as pd

from skewkit.core.errors import DataError, require_extra

MAX_CELLS = 500_000_000


def read_parquet(file: IO[bytes]) -> tuple[pd.DataFrame, list[str], list[str]]:
    """The rows, their columns' names, and notes. An index that pandas saved is a column."""
    parquet = require_extra("pyarrow.parquet", "parquet", "A Parquet file")
    from pyarrow import ArrowException

    try:
        source = parquet.ParquetFile(file)
        if source.metadata.num_rows * source.metadata.num_columns > MAX_CELLS:
            raise DataError(
                f"The file is over the limit of {MAX_CELLS:,} cells; keep fewer rows or columns."
            )
        frame = source.read().to_pandas(date_as_object=False)
    except (ArrowException, OSError):
        raise DataError("The Parquet file is damaged.") from None
    if named := [name for name in frame.index.names if name and name not in frame]:
        frame = frame.reset_index(named)
    cells = {index: _plain(column) for index, (_, column) in enumerate(frame.items())}
    return pd.DataFrame(cells, copy=False), list(map(str, frame.columns)), []


def read_folder(path: str) -> Any:
    """A Dask frame of the Parquet files in a folder. Nothing is read until it is needed."""
    frames = require_extra("dask.dataframe", "dask", "A folder of Parquet files")
    try:
        frame = frames.read_parquet(Path(path).resolve())
    except (ValueError, OSError):
        frame = None
    if frame is None or frame.columns.empty:
        raise DataError(f"The folder {path!r} holds no Parquet files, or a damaged one.")
    return frame


def _plain(column: pd.Series) -> pd.Series:
    """Intervals and times as they are, numbers in NumPy's types, and the rest as text."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object).infer_objects()
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return column.dt.tz_convert(None)
    if column.dtype.kind in "fiu":
        return column.astype(float if column.dtype.kind == "f" or column.hasnans else "int64")
    if column.dtype.kind == "M" or isinstance(column.dtype, pd.IntervalDtype):
        return column
    return column.map(str, na_action="ignore").astype(object)
