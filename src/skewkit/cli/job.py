"""What every command shares: its data file, the common options, and what happens to its result."""

import os
import sys
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

import skewkit as sk
from skewkit.cli.options import option, split
from skewkit.core.errors import DataError
from skewkit.core.text import printable

File = Annotated[
    str, typer.Argument(help="A CSV, TSV, Excel or Parquet file, or - for standard input.")
]


def _text(help: str, metavar: str) -> Any:
    return Annotated[str | None, option(help=help, metavar=metavar)]


_READING = {
    "sheet": _text("The sheet of a workbook, by name or number.", "NAME"),
    "header": Annotated[
        int | None, option(help="The line of column names, or 0 for none.", metavar="LINE")
    ],
    "decimal": _text("The decimal mark, . or , if in doubt.", "MARK"),
    "dates": _text("day-first or month-first, if in doubt.", "ORDER"),
}
_JSON = Annotated[bool, option("--json", help="Print JSON instead of text.")]
_PLOT = _text("Draw the result in a .png, .svg or .pdf file.", "FILE")
_SAVE = _text("Save the model, for `skewkit predict`.", "FILE")
_SCHEDULER = _text("Spread the work over this Dask cluster.", "ADDRESS")


class Job:
    """One run of a command.

    Attributes:
        table: The data file's table. That of a folder is a Dask frame.
        notes: Printed before the result's own.
        answers: Further results to print after it, each with its key in the JSON.
    """

    def __init__(self, file: str, reading: dict[str, Any], folders: bool) -> None:
        self.file, self._reading = file, reading
        self.notes: list[str] = []
        self.answers: dict[str, Any] = {}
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
        table = sk.read_table(self.input(path), **self._reading | dict(sheet=sheet, header=header))  # noqa: C408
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


def command(
    *, saves: bool = False, spreads: bool = False, folders: bool = False
) -> Callable[[Callable[..., Any]], Callable[..., None]]:
    """Make a command of a function that takes a `Job` and its own options, and returns a result.

    The job's place among the arguments is that of the data file. `saves` adds --save, `spreads`
    adds --scheduler, and `folders` lets the data be a folder of Parquet files.
    """
    common = {"as_json": _JSON, "plot": _PLOT} | ({"save": _SAVE} if saves else {})
    common |= ({"scheduler": _SCHEDULER} if spreads else {}) | _READING

    def decorate(work: Callable[..., Any]) -> Callable[..., None]:
        @wraps(work)
        def run(file: str, **options: Any) -> None:
            try:
                _run(work, file, folders, **options)
            except DataError as error:
                print(f"Error: {printable(error)}", file=sys.stderr)
                raise typer.Exit(2) from None

        own = [
            each.replace(name="file", annotation=File) if each.annotation is Job else each
            for each in signature(work).parameters.values()
        ]
        own += [
            Parameter(
                name,
                Parameter.KEYWORD_ONLY,
                default=False if name == "as_json" else None,
                annotation=kind,
            )
            for name, kind in common.items()
        ]
        run.__signature__ = Signature(own)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in own}
        return run

    return decorate


def _run(
    work: Callable[..., Any],
    file: str,
    folders: bool,
    as_json: bool,
    plot: str | None,
    save: str | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> None:
    from skewkit.cli.display import progress_bars, show
    from skewkit.core.cluster import connected

    if plot:
        from skewkit.reporting.plots import picture_format, save_plot

        picture_format(plot)
    with progress_bars(), connected(scheduler) if scheduler else nullcontext():
        job = Job(file, {name: options.pop(name) for name in _READING}, folders)
        for path in filter(None, (plot, save)):
            job.output(path)
        result = work(job=job, **options)
        if save:
            sk.save(result.model if hasattr(result, "beside") else result, save)
        if plot:
            save_plot(result, plot)
    show(result, job.answers, job.notes, as_json)
