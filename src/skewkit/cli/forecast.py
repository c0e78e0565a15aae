"""`skewkit forecast`."""

from typing import Annotated, Any

from skewkit.cli import processes as shared
from skewkit.cli.command import command
from skewkit.cli.job import Job
from skewkit.cli.options import Level, option, split
from skewkit.cli.predicting import Limit, Noise, Output, prepare, report
from skewkit.core.errors import DataError, require_integer


@command(saves=True)
def forecast(
    job: Job,
    columns: Annotated[
        list[str] | None,
        option(help="The times, then the column to forecast.", metavar="TIME,VALUE"),
    ] = None,
    time: Annotated[
        str | None,
        option(help="The times, if not in --columns.  [default: the dates]", metavar="COLUMN"),
    ] = None,
    steps: Annotated[
        int | None, option(help="How many to forecast.  [default: a tenth of the series]")
    ] = None,
    times: Annotated[
        str | None, option(help="Predict at this file's rows instead.", metavar="FILE")
    ] = None,
    output: Output = None,
    kernel: shared.Kernel = "auto",
    warp: shared.Warp = "auto",
    covariates: shared.Covariates = None,
    mean: Annotated[
        str | None,
        option(help="constant, linear or auto.  [default: auto if the kernel is]", metavar="FORM"),
    ] = None,
    nugget: shared.Nugget = None,
    smoothness: shared.Smoothness = None,
    solver: shared.Solver = "auto",
    neighbours: shared.Neighbours = None,
    two_stage: shared.TwoStage = False,
    level: Level = 0.95,
    exceed: Limit = None,
    noise: Noise = True,
) -> Any:
    """Forecast a column in time."""
    from skewkit.reporting.prediction import of_process

    if times and steps is not None:
        raise DataError("Give --steps or --times, not both.")
    if covariates and not times:
        raise DataError("Future covariates are needed; give --times, a file that holds them.")
    require_integer("--steps", 1 if steps is None else steps, 1)
    new, table = prepare(job, times, output, level), job.table
    names = split(columns, table) or shared.other_columns(job, covariates)
    dates = [name for name in table if table[name].dtype.kind == "M"]
    if not time and len(dates) == 1 and (len(names) == 1 or dates[0] in names):
        time = dates[0]
    if len({*names, time or names[0]}) != 2:
        raise DataError("Name the times and the column to forecast, as in --columns date,flow.")
    process = shared.fit_columns(
        job,
        [time] if time else [],
        names,
        covariates,
        kernel=kernel,
        warp=warp,
        solver=solver,
        mean=mean or ("auto" if kernel == "auto" else "constant"),
        nugget=nugget,
        smoothness=smoothness,
        neighbours=neighbours,
        two_stage=two_stage,
    )
    new = process.future(steps) if new is None else new
    return report(job, of_process(process, new, level, exceed, noise), output)
