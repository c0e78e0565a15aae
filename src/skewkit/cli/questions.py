"""The questions that `fit` and `compare` can put to their result."""

from dataclasses import dataclass
from typing import Annotated, Any

from skewkit.cli.job import Job
from skewkit.cli.options import option, parsed, split
from skewkit.core.errors import DataError, require_level

Limits = Annotated[
    list[str] | None, option(help="Give the probability of a value above these.", metavar="X,Y")
]
Quantile = Annotated[
    list[str] | None, option(help="Give these quantiles, such as 0.5,0.99.", metavar="P,Q")
]
Interval = Annotated[
    str, option(help="Their method: auto, profile, delta or bootstrap.", metavar="METHOD")
]
Goodness = Annotated[bool, option("--goodness", help="Test whether the (best) model fits at all.")]
Labels = Annotated[
    str | None,
    option(help="Write the table with each row's label and outlier score, as CSV.", metavar="FILE"),
]


@dataclass
class Asked:
    """The options, read before the fit so that a slip is refused at once."""

    job: Job
    exceed: Any
    quantile: Any
    level: float
    interval: str
    goodness: bool
    labels: str | None
    seed: int

    def __post_init__(self) -> None:
        require_level(self.level)
        self.exceed = _numbers(self.exceed, "--exceed takes numbers")
        self.quantile = _numbers(self.quantile, "--quantile takes numbers between 0 and 1")
        if self.labels and not self.job.in_memory:
            raise DataError("--labels needs one file; use --save, and `skewkit predict` on each.")
        if self.labels:
            self.job.output(self.labels)

    def put_to(self, model: Any) -> Any:
        """Add the answers of a fit or a comparison to the job, and return the model."""
        job, best = self.job, getattr(model, "best", model)
        options = {"level": self.level, "method": self.interval, "seed": self.seed}
        for name, given in ("exceedance", self.exceed), ("quantile", self.quantile):
            for column in best.columns if given is not None else ():
                key = name if len(best.columns) == 1 else f"{name}[{column}]"
                job.answers[key] = getattr(model, name)(given, column=column, **options)
        if self.goodness:
            job.answers["goodness_of_fit"] = best.goodness_of_fit(seed=self.seed)
        if self.labels:
            job.write(best.annotate(job.table), self.labels)
        return model


def _numbers(values: list[str] | None, rule: str) -> Any:
    """None, one number, or a list of several."""
    numbers = [parsed(float, text, rule) for text in split(values) or ()]
    return numbers[0] if len(numbers) == 1 else numbers or None
