"""One run of a command: its data, and the files that it reads and writes."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import skewkit as sk
from skewkit.cli.options import split
from skewkit.core.errors import DataError


class Job:
    """One run of a command.

    Attributes:
        table: The data file's table. That of a folder is a Dask frame.
        notes: Printed before the result's own.
        answers: Further results to print after it, each with its key in the JSON.
        model: What --save writes, if that is not the result itself.
    """

    def __init__(self, file: str, reading: dict[str, Any], folders: bool) -> None:
        self.file, self._reading = file, reading
        self.notes: list[str] = []
        self.answers: dict[str, Any] = {}
        self.model: Any = None
        self._inputs: list[str] = []
        self._outputs: list[str] = []
        self.in_memory = not (folders and os.path.isdir(file))
        if self.in_memory:
            self.table = self.read(file, reading["sheet"], reading["header"])
        else:
            from skewkit.io.parquet import read_folder

            self.table = read_folder(file)
            self._inputs += map(str, Path(file).rglob("*.parquet"))

    def read(self, path: str, sheet: str | None = None, header: int | None = None) -> Any:
        """The table in a file, with the user's choices of decimal mark and date order."""
        reading: dict[str, Any] = self._reading | {"sheet": sheet, "header": header}
        table = sk.read_table(self.input(path), **reading)
        self.notes += table.attrs["notes"]
        return table

    def measurements(self, columns: list[str] | None, other: str | None = None) -> tuple[Any, Any]:
        """The chosen columns, or else all measurements; and the column `other`, of another role."""
        from skewkit.reporting.measurements import measurements

        besides = [other] if other else []
        # The first file of a folder shows which of its columns are measurements.
        rows = self.table if self.in_memory else self.table.partitions[0].compute()
        data, left_out = measurements(rows, split(columns, rows), besides=besides)
        self.notes += left_out
        whole = data if self.in_memory else self.table[list(data)]
        return whole, self.table[other] if other else None

    def input(self, path: str) -> str:
        """Declare a file that is read, so that nothing is written over it."""
        self._inputs.append(path)
        self._check()
        return path

    def output(self, path: str) -> str:
        """Declare a file to be written. Do so before the work, to refuse a bad name at once."""
        if os.path.isdir(path) or not Path(path).absolute().parent.is_dir():
            cause = "it is a folder" if os.path.isdir(path) else "its folder does not exist"
            raise DataError(f"Cannot write {path!r}: {cause}.")
        if Path(path).resolve() in (Path(other).resolve() for other in self._outputs):
            raise DataError(f"Two outputs are both called {path!r}; give each its own name.")
        self._outputs.append(path)
        self._check()
        return path

    def write(self, frame: Any, path: str) -> None:
        """Write a table, without its index, to a declared output."""
        from skewkit.io.writing import write_table

        write_table(frame, path)
        self.notes.append(f"Wrote {path}.")

    def _check(self) -> None:
        for read in self._inputs:
            for written in self._outputs:
                with suppress(OSError):
                    if os.path.samestat(os.stat(0 if read == "-" else read), os.stat(written)):
                        raise DataError(f"{written!r} is an input; write to another file.")
