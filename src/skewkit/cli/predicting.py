"""What the commands that predict share."""

from dataclasses import replace
from typing import Annotated, Any

from skewkit.cli.job import Job
from skewkit.cli.options import option
from skewkit.core.errors import require_level

Noise = Annotated[bool, option(help="Predict a new measurement, or the process without noise.")]
Limit = Annotated[float | None, option(help="Give the chance of exceeding it.", metavar="LIMIT")]
Output = Annotated[
    str | None, option("--output", "-o", help="Write the predictions as CSV.", metavar="FILE")
]


def prepare(job: Job, path: str | None, output: str | None, level: float) -> Any:
    """Check what can be checked before the fit, and read the file of new rows if there is one."""
    require_level(level)
    if output:
        job.output(output)
    return job.read(path) if path else None


def report(job: Job, prediction: Any, output: str | None) -> Any:
    job.model = prediction.model
    if output:
        job.write(prediction.beside, output)
    else:
        job.notes.append("Give --output FILE to write every prediction.")
    return replace(prediction, complete=not output)
