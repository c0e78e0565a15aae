"""`skewkit compare`."""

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
    one_or_each,
    option,
    parsed,
    split,
)
from skewkit.cli.questions import Asked, Goodness, Interval, Labels, Limits, Quantile


@command(saves=True, spreads=True, folders=True)
def compare(
    job: Job,
    families: Annotated[list[str] | None, option(help="[default: all]", metavar="A,B")] = None,
    components: Annotated[list[str] | None, option(help="[default: 1,2,3]", metavar="N,M")] = None,
    criterion: Annotated[str, option(help="aic, bic, edc or icl.", metavar="NAME")] = "bic",
    columns: Columns = None,
    weights: Weights = None,
    exceed: Limits = None,
    quantile: Quantile = None,
    level: Level = 0.95,
    interval: Interval = "auto",
    goodness: Goodness = False,
    labels: Labels = None,
    penalty: Penalty = None,
    shared_tails: SharedTails = True,
    common_scale: CommonScale = False,
    base: Base = None,
    skewing: Skewing = None,
    seed: Seed = 0,
    starts: Starts = None,
) -> Any:
    """Fit many models and rank them."""
    asked = Asked(job, exceed, quantile, level, interval, goodness, labels, seed)
    data, counts = job.measurements(columns, weights)
    sizes = [parsed(int, n, "--components takes whole numbers") for n in split(components) or "123"]
    model = sk.compare(
        data,
        split(families),
        sizes,
        criterion,
        weights=counts,
        penalty=penalty,
        seed=seed,
        starts=starts,
        shared_tails=shared_tails,
        common_scale=common_scale,
        base=one_or_each(base),
        skewing=skewing,
    )
    return asked.put_to(model)
