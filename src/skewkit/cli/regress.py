"""`skewkit regress`."""

from typing import Annotated, Any

import typer

import skewkit as sk
from skewkit.cli.command import command
from skewkit.cli.job import Job
from skewkit.cli.options import Penalty, Seed, Starts, assignments, option, parsed, split
from skewkit.core.errors import DataError, require_choice


@command(saves=True)
def regress(
    job: Job,
    formula: Annotated[
        str, typer.Argument(help='Such as "log(y) ~ x + group".', metavar="FORMULA")
    ],
    family: Annotated[
        str, option(help="The errors' law, such as normal or skew-t.", metavar="NAME")
    ] = "skew-normal",
    method: Annotated[
        str, option(help="bayes, ml, or auto: bayes where it can be.", metavar="NAME")
    ] = "auto",
    columns: Annotated[
        list[str] | None,
        option(help="Keep only these, the response among them.  [default: all]", metavar="A,B"),
    ] = None,
    precision_weights: Annotated[
        str | None, option(help="What multiplies each row's precision.", metavar="COLUMN")
    ] = None,
    priors: Annotated[
        str | None, option(help="The default priors: scaled or inla.", metavar="NAME")
    ] = None,
    prior: Annotated[
        list[str] | None,
        option(
            help="One prior, as in x=0,2 (mean, sd), precision=pc.prec,3,0.01 or skewness=pc.sn,5.",
            metavar="NAME=VALUES",
        ),
    ] = None,
    fixed: Annotated[
        list[str] | None, option(help="For ml: hold a parameter, as in df=4.", metavar="NAME=VALUE")
    ] = None,
    penalty: Penalty = None,
    information: Annotated[
        str, option(help="For ml's standard errors: observed or empirical.", metavar="KIND")
    ] = "observed",
    seed: Seed = 0,
    starts: Starts = None,
) -> Any:
    """Fit a regression with skewed or heavy-tailed errors."""
    table = job.table
    if chosen := split(columns, table):
        kept = {precision_weights, *(require_choice("column", name, table) for name in chosen)}
        table = table[[name for name in table if name in kept]]
    return sk.regress(
        formula,
        table,
        family,
        method,
        priors=_priors(priors or "scaled", prior) if prior else priors,
        precision_weights=precision_weights,
        fixed=assignments(fixed) or None,
        penalty=penalty,
        information=information,
        seed=seed,
        starts=starts,
    )


def _priors(defaults: str, texts: list[str]) -> dict[str, Any]:
    priors: dict[str, Any] = {"defaults": defaults, "coefficients": {}}
    for text in texts:
        name, _, values = (part.strip() for part in text.rpartition("="))
        if not name:
            raise DataError(f"--prior takes NAME=VALUES, not {text!r}.")
        parts = values.split(",")
        form = [parts.pop(0)] if name in ("precision", "skewness") and values[:1].isalpha() else []
        numbers = [parsed(float, part, f"The prior of {name!r} needs a number") for part in parts]
        (priors if form else priors["coefficients"])[name] = (*form, *numbers)
    return priors
