"""`skewkit krige`."""

from typing import Annotated, Any

from skewkit.cli import processes as shared
from skewkit.cli.command import command
from skewkit.cli.job import Job
from skewkit.cli.options import Level, option, split
from skewkit.cli.predicting import Limit, Noise, Output, prepare, report
from skewkit.core.errors import DataError, require_integer


@command(saves=True)
def krige(
    job: Job,
    columns: Annotated[
        list[str] | None,
        option(help="The coordinates, then the column to map.", metavar="X,Y,VALUE"),
    ] = None,
    coords: Annotated[
        list[str] | None, option(help="The coordinates, if not in --columns.", metavar="X,Y")
    ] = None,
    grid: Annotated[
        int | None, option(help="Points along the grid's longest side.  [default: 100]")
    ] = None,
    sites: Annotated[
        str | None, option(help="Predict at this file's rows instead.", metavar="FILE")
    ] = None,
    output: Output = None,
    kernel: shared.Kernel = "matern",
    warp: shared.Warp = "auto",
    anisotropic: Annotated[
        bool, option("--anisotropic", help="Let correlation depend on direction.")
    ] = False,
    covariates: shared.Covariates = None,
    mean: shared.Mean = "constant",
    nugget: shared.Nugget = None,
    smoothness: shared.Smoothness = None,
    solver: shared.Solver = "auto",
    neighbours: shared.Neighbours = None,
    two_stage: shared.TwoStage = False,
    level: Level = 0.95,
    exceed: Limit = None,
    noise: Noise = True,
) -> Any:
    """Map a column onto a grid or a file of sites."""
    from skewkit.reporting.prediction import of_process

    if sites and grid is not None:
        raise DataError("Give --grid or --sites, not both.")
    if covariates and not sites:
        raise DataError("A grid has no covariates; give --sites, a file that holds them.")
    size = require_integer("--grid", 100 if grid is None else grid, 2)
    new = prepare(job, sites, output, level)
    axes, names = split(coords, job.table) or [], split(columns, job.table)
    if not names:
        names = shared.other_columns(job, covariates)
        if len(names) != (len(axes) or 2) + 1:
            raise DataError("Name the coordinates and the column to map, as in --columns x,y,zinc.")
        job.notes.append(f"Mapping {[name for name in names if name not in axes][-1]!r}.")
    process = shared.fit_columns(
        job,
        axes,
        names,
        covariates,
        kernel=kernel,
        warp=warp,
        anisotropic=anisotropic,
        solver=solver,
        mean=mean,
        nugget=nugget,
        smoothness=smoothness,
        neighbours=neighbours,
        two_stage=two_stage,
    )
    new = process.grid(size) if new is None else new
    return report(job, of_process(process, new, level, exceed, noise), output)
