"""What `skewkit krige` and `skewkit forecast` share."""

from typing import Annotated, Any

import skewkit as sk
from skewkit.cli.job import Job
from skewkit.cli.options import option, split
from skewkit.core.errors import DataError, require_choice

Kernel = Annotated[
    str,
    option(help="exponential, matern, squared-exponential, oscillator or auto.", metavar="NAME"),
]
Warp = Annotated[str, option(help="none, log, kappa, scaled-kappa or auto.", metavar="NAME")]
Solver = Annotated[str, option(help="dense, kalman, vecchia or auto.", metavar="NAME")]
Mean = Annotated[str, option(help="constant, linear in the coordinates, or auto.", metavar="FORM")]
Covariates = Annotated[
    list[str] | None, option(help="Columns in which the mean is linear.", metavar="A,B")
]
Nugget = Annotated[float | None, option(help="The noise's latent variance.  [default: estimated]")]
Smoothness = Annotated[float | None, option(help="The Matern's.  [default: estimated]")]
Neighbours = Annotated[int | None, option(help="For the Vecchia solver.  [default: 20 or 30]")]
TwoStage = Annotated[bool, option("--two-stage", help="Fit the warp first, and then hold it.")]


def other_columns(job: Job, covariates: list[str] | None) -> list[str]:
    """What --columns stands for if it is not given: all but the covariates."""
    taken = split(covariates, job.table) or ()
    return [name for name in job.table if name not in taken]


def fit_columns(
    job: Job, coords: list[str], columns: list[str], covariates: list[str] | None, **options: Any
) -> Any:
    """Fit the last of `columns`, over `coords` or else over the other columns."""
    table, covariates = job.table, split(covariates, job.table)
    if coords and len(columns) > 1:
        columns = [name for name in columns if name not in coords]
    if len(columns) != 1 if coords else len(columns) < 2:
        raise DataError(
            "--columns takes the coordinates and then the column to predict, "
            "or that column alone if the coordinates have their own option."
        )
    coords, value = coords or columns[:-1], columns[-1]
    for name in (*coords, value, *(covariates or ())):
        require_choice("column", name, table.columns)
    if value in (*coords, *(covariates or ())):
        raise DataError(f"Column {value!r} cannot be predicted from itself.")
    known = table[covariates] if covariates else None
    return sk.fit_process(table[coords], table[value], covariates=known, **options)
