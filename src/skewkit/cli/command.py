"""What every command shares: the common options, and what happens to its result."""

import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

import typer

import skewkit as sk
from skewkit.cli.job import Job
from skewkit.cli.options import option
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


def command(
    *, saves: bool = False, spreads: bool = False, folders: bool = False
) -> Callable[[Callable[..., Any]], Callable[..., None]]:
    """Make a command of a function that takes a `Job` and its own options, and returns a result.

    The job's place among the arguments is that of the data file. `saves` adds --save, `spreads`
    adds --scheduler, and `folders` lets the data be a folder of Parquet files.
    """
    common: dict[str, Any] = {"as_json": _JSON, "plot": _PLOT}
    if saves:
        common["save"] = _SAVE
    if spreads:
        common["scheduler"] = _SCHEDULER
    common |= _READING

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
            sk.save(result if job.model is None else job.model, save)
        if plot:
            save_plot(result, plot)
    show(result, job.answers, job.notes, as_json)
