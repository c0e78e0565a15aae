"""`skewkit fit`."""

from typing import Annotated, Any

import skewkit as sk
from skewkit.cli.command import command
from skewkit.cli.job import Job
from skewkit.cli.options import (
    Base,
    Columns,
    CommonScale,
    Level,
    Penalty,
    Seed,
    SharedTails,
    Skewing,
    Starts,
    Weights,
    assignments,
    one_or_each,
    option,
)
from skewkit.cli.questions import Asked, Goodness, Interval, Labels, Limits, Quantile


@command(saves=True, spreads=True, folders=True)
def fit(
    job: Job,
    family: Annotated[
        str, option(help="Such as normal, t, skew-normal or skew-t.", metavar="NAME")
    ] = "skew-t",
    components: Annotated[int, option(help="How many to mix.")] = 1,
    columns: Columns = None,
    weights: Weights = None,
    exceed: Limits = None,
    quantile: Quantile = None,
    level: Level = 0.95,
    interval: Interval = "auto",
    goodness: Goodness = False,
    labels: Labels = None,
    fixed: Annotated[
        list[str] | None, option(help="Hold a parameter, as in df=4.", metavar="NAME=VALUE")
    ] = None,
    penalty: Penalty = None,
    shared_tails: SharedTails = True,
    common_scale: CommonScale = False,
    base: Base = None,
    skewing: Skewing = None,
    information: Annotated[
        str, option(help="For standard errors: observed, empirical or expected.", metavar="KIND")
    ] = "observed",
    seed: Seed = 0,
    starts: Starts = None,
) -> Any:
    """Fit one law, or a mixture of them."""
    asked = Asked(job, exceed, quantile, level, interval, goodness, labels, seed)
    data, counts = job.measurements(columns, weights)
    model = sk.fit(
        data,
        family,
        components,
        weights=counts,
        fixed=assignments(fixed),
        penalty=penalty,
        seed=seed,
        starts=starts,
        shared_tails=shared_tails,
        common_scale=common_scale,
        information=information,
        base=one_or_each(base),
        skewing=skewing,
    )
    return asked.put_to(model)
