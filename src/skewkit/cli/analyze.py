"""`skewkit analyze`."""

from typing import Any

import skewkit as sk
from skewkit.cli.job import Job, command
from skewkit.cli.options import By, Columns, Seed, split


@command()
def analyze(
    job: Job,
    columns: Columns = None,
    by: By = None,
    seed: Seed = 0,
) -> Any:
    """Test normality, rank every model, and explain the best."""
    return sk.analyze(job.table, split(columns, job.table), by, seed=seed)
