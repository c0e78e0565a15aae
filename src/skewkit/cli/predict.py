"""`skewkit predict`."""

from typing import Annotated, Any

import typer

import skewkit as sk
from skewkit.cli.command import command
from skewkit.cli.job import Job
from skewkit.cli.options import Level, option, split
from skewkit.cli.predicting import Limit, Noise, Output, prepare, report
from skewkit.core.errors import DataError, require_choice
from skewkit.core.text import counted


@command()
def predict(
    model: Annotated[str, typer.Argument(help="A file that --save or sk.save wrote.")],
    job: Job,
    output: Output = None,
    columns: Annotated[
        list[str] | None,
        option(help="The model's inputs in its order, if their names differ.", metavar="A,B"),
    ] = None,
    level: Level = 0.95,
    exceed: Limit = None,
    noise: Noise = True,
    precision_weights: Annotated[
        str | None, option(help="For a regression: each row's precision.", metavar="COLUMN")
    ] = None,
) -> Any:
    """Predict new rows with a saved model. A fit gives labels and outlier scores."""
    from skewkit.io.models import kind_of
    from skewkit.reporting import prediction

    prepare(job, None, output, level)
    loaded = sk.load(job.input(model))
    loaded = getattr(loaded, "best", loaded)
    kind = kind_of(loaded)
    for flag, given, applies in (
        ("--exceed", exceed is not None, kind in ("regression", "process")),
        ("--no-noise", not noise, kind == "process"),
        ("--precision-weights", precision_weights, kind == "regression"),
    ):
        if given and not applies:
            raise DataError(f"{flag} does not apply to a {type(loaded).__name__}.")
    if kind == "process":
        new = _renamed(job, columns, loaded.inputs)
        result = prediction.of_process(loaded, new, level, exceed, noise)
    elif kind == "regression":
        new = _renamed(job, columns, loaded.design.inputs)
        result = prediction.of_regression(loaded, new, level, exceed, precision_weights)
    elif isinstance(loaded, sk.Fit):
        result = prediction.of_fit(loaded, _renamed(job, columns, loaded.columns))
    elif kind == "distribution" and not loaded.batch_shape:
        names = list(job.measurements(columns)[0])
        if len(names) != loaded.dim:
            raise DataError(
                f"The distribution takes {counted(loaded.dim, 'column')}; use --columns."
            )
        result = prediction.of_law(loaded, job.table, names)
    else:
        raise DataError(f"{model!r} holds no single model to predict with.")
    return report(job, result, output)


def _renamed(job: Job, columns: list[str] | None, inputs: tuple[str, ...]) -> Any:
    """The table, with the chosen columns also under the names of the model's inputs."""
    chosen = [require_choice("column", name, job.table) for name in split(columns, job.table) or ()]
    if not chosen or set(chosen) >= set(inputs):
        return job.table
    if len(chosen) != len(inputs):
        raise DataError(f"--columns must name one column for each of {', '.join(inputs)}.")
    copies = {new: job.table[old] for old, new in zip(chosen, inputs, strict=True) if new != old}
    displaced = {name: f"input_{name}" for name in copies}
    return job.table.rename(columns=displaced).assign(**copies)
