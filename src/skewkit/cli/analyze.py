"""`skewkit analyze`."""

import os
from pathlib import Path
from typing import Annotated, Any

import skewkit as sk
from skewkit.cli.command import command
from skewkit.cli.job import Job
from skewkit.cli.options import By, Columns, Seed, option, split

Html = Annotated[
    str | None,
    option(
        "--html",
        "--output",
        "-o",
        help="Where to write the report.  [default: the data's name with -report.html, here]",
        metavar="FILE",
    ),
]


@command(spreads=True)
def analyze(
    job: Job,
    columns: Columns = None,
    by: By = None,
    html: Html = None,
    no_html: Annotated[bool, option("--no-html", help="Write no report.")] = False,
    seed: Seed = 0,
) -> Any:
    """Test normality, rank every model, explain the best, and write a report."""
    if not (html or no_html):
        if os.access(".", os.W_OK):
            html = f"{'skewkit' if job.file == '-' else Path(job.file).stem}-report.html"
        else:
            job.notes.append("This folder is read-only; name a place for the report with --html.")
    path = job.output(html) if html and not no_html else None
    report = sk.analyze(job.table, split(columns, job.table), by, seed=seed)
    if path:
        report.to_html(path)
        job.notes.append(f"Wrote {path}; open it in a browser.")
    return report
