"""`skewkit normality`."""

from typing import Annotated, Any

import skewkit as sk
from skewkit.cli.command import command
from skewkit.cli.job import Job
from skewkit.cli.options import (
    By,
    Columns,
    Seed,
    option,
    split,
)


@command(spreads=True)
def normality(
    job: Job,
    columns: Columns = None,
    by: By = None,
    tests: Annotated[list[str] | None, option(help="[default: all ten]", metavar="A,B")] = None,
    replicates: Annotated[int, option(help="0 gives asymptotic p-values only.")] = 999,
    seed: Seed = 0,
) -> Any:
    """Run the tests of normality and give one verdict."""
    data, labels = job.measurements(columns, by)
    return sk.check_normality(data, split(tests), replicates, seed, by=labels)
