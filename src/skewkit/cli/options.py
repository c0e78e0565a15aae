"""Options that several commands have, and how their text is read."""

import re
from collections.abc import Callable
from typing import Annotated, Any

import typer

from skewkit.core.errors import DataError


def option(*flags: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(*flags, help=help, metavar=metavar)


Columns = Annotated[
    list[str] | None,
    option(help="The columns to use.  [default: all measurements]", metavar="A,B"),
]
By = Annotated[str | None, option(help="Treat each group of this column apart.", metavar="COLUMN")]
Weights = Annotated[str | None, option(help="How many times each row counts.", metavar="COLUMN")]
Level = Annotated[float, option(help="The confidence of the intervals.")]
Seed = Annotated[int, option(help="Chooses the starts and the replicates.")]
Starts = Annotated[int | None, option(help="How many to try.  [default: until several agree]")]
Penalty = Annotated[
    bool | None,
    option(help="Penalise skewness always, or never.  [default: where it runs to infinity]"),
]
SharedTails = Annotated[
    bool, option("--shared-tails/--own-tails", help="Components' tail parameters.")
]
CommonScale = Annotated[bool, option("--common-scale", help="Give all components one scale.")]
Base = Annotated[
    list[str] | None,
    option(
        help="For power-normal families: normal, t, logistic, laplace or cauchy, or one for each "
        "column.  [default: normal]",
        metavar="LAW",
    ),
]
Skewing = Annotated[
    str | None, option(help="Likewise the law that skews them.  [default: normal]", metavar="LAW")
]


def split(values: list[str] | None, whole: Any = ()) -> list[str] | None:
    """Repeated or comma-separated values as one list. One that is in `whole` is not split."""
    if not values:
        return None
    return [
        part.strip()
        for value in values
        for part in ([value] if value in whole else value.split(","))
    ]


def one_or_each(values: list[str] | None) -> str | list[str] | None:
    names = split(values)
    return names[0] if names and len(names) == 1 else names


def assignments(values: list[str] | None) -> dict[str, float]:
    """Repeated or comma-separated NAME=NUMBER. A comma within brackets is part of a name."""
    held = {}
    for pair in (pair for value in values or () for pair in re.split(r",(?![^\[]*\])", value)):
        name, _, text = pair.rpartition("=")
        if not name or text.strip().lower() == "nan":
            raise DataError(f"--fixed takes NAME=NUMBER, not {pair!r}.")
        held[name.strip()] = parsed(float, text, "--fixed takes NAME=NUMBER")
    return held


def parsed(kind: Callable[[str], Any], text: str, rule: str) -> Any:
    """`kind(text)`, or an error that begins with `rule`."""
    try:
        return kind(text)
    except ValueError:
        raise DataError(f"{rule}, not {text!r}.") from None
