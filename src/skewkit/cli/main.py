"""The commands. Each imports what it needs as it runs, so that `--help` is instant."""

import re
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer

import skewkit as sk
from skewkit.core.errors import DataError
from skewkit.core.text import printable

app = typer.Typer(
    help="Test, fit and rank models for skewed, heavy-tailed and multimodal data.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _option(*flags: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(*flags, help=help, metavar=metavar)


File = Annotated[str, typer.Argument(help="A CSV or TSV file, or - for standard input.")]
Columns = Annotated[
    list[str] | None,
    _option(help="The columns to use.  [default: all measurements]", metavar="A,B"),
]
By = Annotated[str | None, _option(help="Treat each group of this column apart.", metavar="COLUMN")]
Weights = Annotated[str | None, _option(help="How many times each row counts.", metavar="COLUMN")]
Seed = Annotated[int, _option(help="Chooses the starts and the replicates.")]
Starts = Annotated[int | None, _option(help="How many to try.  [default: until several agree]")]
Json = Annotated[bool, _option("--json", help="Print JSON instead of text.")]
Decimal = Annotated[
    str | None, _option(help="The decimal mark, . or , if in doubt.", metavar="MARK")
]
Header = Annotated[
    int | None, _option(help="The line of column names, or 0 for none.", metavar="LINE")
]
Penalty = Annotated[
    bool | None,
    _option(help="Penalise skewness always, or never.  [default: where it runs to infinity]"),
]
SharedTails = Annotated[
    bool, _option("--shared-tails/--own-tails", help="Components' tail parameters.")
]
CommonScale = Annotated[bool, _option("--common-scale", help="Give all components one scale.")]
Base = Annotated[
    list[str] | None,
    _option(
        help="For power-normal families: normal, t, logistic, laplace or cauchy, or one for each "
        "column.  [default: normal]",
        metavar="LAW",
    ),
]
Skewing = Annotated[
    str | None, _option(help="Likewise the law that skews them.  [default: normal]", metavar="LAW")
]


@app.callback(invoke_without_command=True)
def _version(
    version: Annotated[bool, _option("--version", help="Print the version.")] = False,
) -> None:
    if version:
        print(f"skewkit {sk.__version__}")
        raise typer.Exit


@app.command()
def analyze(
    file: File,
    columns: Columns = None,
    by: By = None,
    seed: Seed = 0,
    as_json: Json = False,
    decimal: Decimal = None,
    header: Header = None,
) -> None:
    """Test normality, rank every model, and explain the best."""

    def job(table: Any, notes: list[str]) -> Any:
        return sk.analyze(table, _split(columns, table), by, seed=seed)

    _run(job, file, decimal, header, as_json)


@app.command()
def normality(
    file: File,
    columns: Columns = None,
    by: By = None,
    tests: Annotated[list[str] | None, _option(help="[default: all ten]", metavar="A,B")] = None,
    replicates: Annotated[int, _option(help="0 gives asymptotic p-values only.")] = 999,
    seed: Seed = 0,
    as_json: Json = False,
    decimal: Decimal = None,
    header: Header = None,
) -> None:
    """Run the tests of normality and give one verdict."""

    def job(table: Any, notes: list[str]) -> Any:
        data, labels = _data(table, columns, by, notes)
        return sk.check_normality(data, _split(tests), replicates, seed, by=labels)

    _run(job, file, decimal, header, as_json)


@app.command()
def fit(
    file: File,
    family: Annotated[
        str, _option(help="Such as normal, t, skew-normal or skew-t.", metavar="NAME")
    ] = "skew-t",
    components: Annotated[int, _option(help="How many to mix.")] = 1,
    columns: Columns = None,
    weights: Weights = None,
    fixed: Annotated[
        list[str] | None, _option(help="Hold a parameter, as in df=4.", metavar="NAME=VALUE")
    ] = None,
    penalty: Penalty = None,
    shared_tails: SharedTails = True,
    common_scale: CommonScale = False,
    base: Base = None,
    skewing: Skewing = None,
    information: Annotated[
        str, _option(help="For standard errors: observed, empirical or expected.", metavar="KIND")
    ] = "observed",
    seed: Seed = 0,
    starts: Starts = None,
    as_json: Json = False,
    decimal: Decimal = None,
    header: Header = None,
) -> None:
    """Fit one law, or a mixture of them."""

    def job(table: Any, notes: list[str]) -> Any:
        data, counts = _data(table, columns, weights, notes)
        return sk.fit(
            data,
            family,
            components,
            weights=counts,
            fixed=_assignments(fixed),
            penalty=penalty,
            seed=seed,
            starts=starts,
            shared_tails=shared_tails,
            common_scale=common_scale,
            information=information,
            base=_one_or_each(base),
            skewing=skewing,
        )

    _run(job, file, decimal, header, as_json)


@app.command()
def compare(
    file: File,
    families: Annotated[list[str] | None, _option(help="[default: all]", metavar="A,B")] = None,
    components: Annotated[list[str] | None, _option(help="[default: 1,2,3]", metavar="N,M")] = None,
    criterion: Annotated[str, _option(help="aic, bic, edc or icl.", metavar="NAME")] = "bic",
    columns: Columns = None,
    weights: Weights = None,
    penalty: Penalty = None,
    shared_tails: SharedTails = True,
    common_scale: CommonScale = False,
    base: Base = None,
    skewing: Skewing = None,
    seed: Seed = 0,
    starts: Starts = None,
    as_json: Json = False,
    decimal: Decimal = None,
    header: Header = None,
) -> None:
    """Fit many models and rank them."""

    def job(table: Any, notes: list[str]) -> Any:
        data, counts = _data(table, columns, weights, notes)
        sizes = [
            _number(int, n, "--components takes whole numbers") for n in _split(components) or "123"
        ]
        return sk.compare(
            data,
            _split(families),
            sizes,
            criterion,
            weights=counts,
            penalty=penalty,
            seed=seed,
            starts=starts,
            shared_tails=shared_tails,
            common_scale=common_scale,
            base=_one_or_each(base),
            skewing=skewing,
        )

    _run(job, file, decimal, header, as_json)


def _split(values: list[str] | None, whole: Any = ()) -> list[str] | None:
    """Repeated or comma-separated values as one list. One that is in `whole` is not split."""
    if not values:
        return None
    return [
        part.strip()
        for value in values
        for part in ([value] if value in whole else value.split(","))
    ]


def _one_or_each(values: list[str] | None) -> str | list[str] | None:
    names = _split(values)
    return names[0] if names and len(names) == 1 else names


def _assignments(values: list[str] | None) -> dict[str, float]:
    """Repeated or comma-separated NAME=NUMBER. A comma within brackets is part of a name."""
    held = {}
    for pair in (pair for value in values or () for pair in re.split(r",(?![^\[]*\])", value)):
        name, _, text = pair.rpartition("=")
        if not name or text.strip().lower() == "nan":
            raise DataError(f"--fixed takes NAME=NUMBER, not {pair!r}.")
        held[name.strip()] = _number(float, text, "--fixed takes NAME=NUMBER")
    return held


def _number(kind: Callable[[str], Any], text: str, rule: str) -> Any:
    try:
        return kind(text)
    except ValueError:
        raise DataError(f"{rule}, not {text!r}.") from None


def _data(
    table: Any, columns: list[str] | None, other: str | None, notes: list[str]
) -> tuple[Any, Any]:
    """The measurements, and the column `other` that has another role."""
    from skewkit.reporting.measurements import measurements

    data, left_out = measurements(table, _split(columns, table), besides=[other] if other else [])
    notes += left_out
    return data, table[other] if other else None


def _run(
    job: Callable[[Any, list[str]], Any],
    file: str,
    decimal: str | None,
    header: int | None,
    as_json: bool,
) -> None:
    from skewkit.cli.display import progress_bars, show

    try:
        with progress_bars():
            table = sk.read_table(file, decimal=decimal, header=header)
            notes = list(table.attrs["notes"])
            result = job(table, notes)
    except DataError as error:
        print(f"Error: {printable(error)}", file=sys.stderr)
        raise typer.Exit(2) from None
    show(result, notes, as_json)


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    app()
