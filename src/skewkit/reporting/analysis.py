"""Everything that is found out about one column, or about several together."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.errors import DataError
from skewkit.core.observations import Observations, observe
from skewkit.core.results import Block, Heading, Result, Table
from skewkit.core.text import counted, listed
from skewkit.fitting.answers.goodness import Goodness
from skewkit.fitting.answers.membership import row_scores
from skewkit.fitting.compare import compare
from skewkit.fitting.comparison import Comparison
from skewkit.fitting.result import Fit
from skewkit.normality.battery import TESTS
from skewkit.normality.check import check_normality
from skewkit.normality.diagnosis import LEVEL
from skewkit.normality.result import NormalityResult
from skewkit.reporting.findings import findings

if TYPE_CHECKING:
    import pandas as pd

SHARES = (0.05, 0.5, 0.95, 0.99)
_MOST_OUTLIERS = 100
_RARE = 0.03  # More contamination than this is a tail, and not a few outliers.
_REMOTE = 5  # Times the range of the other values.


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Result):
    """One column, or several jointly: whether it is normal, and what fits it.

    Attributes:
        normality: None if the data could not be tested, and `notes` then says why.
        goodness: The best model's goodness of fit, or likewise None.
        n_outliers: How many rows are too extreme for the best model.
        matches: For each text or code column that tells the clusters apart, the share of rows whose
            cluster it gives.
    """

    normality: NormalityResult | None
    comparison: Comparison
    goodness: Goodness | None
    stored_quantiles: Table
    stored_outliers: Table
    n_outliers: int
    matches: Mapping[str, float]
    notes: tuple[str, ...]

    reported: ClassVar = (
        *("normality", "comparison", "goodness", "quantiles"),
        *("n_outliers", "outliers", "matches", "notes"),
    )

    @property
    def best(self) -> Fit:
        """The best model's fit."""
        return self.comparison.best

    @property
    def quantiles(self) -> "pd.DataFrame":
        """By share of values: the best model's `estimate`, with `lower` and `upper` 95% limits."""
        return self.stored_quantiles.frame()

    @property
    def outliers(self) -> "pd.DataFrame":
        """The values of the most extreme outliers, by position in the table, counting from 0."""
        return self.stored_outliers.frame()

    @property
    def is_normal(self) -> bool | None:
        """The verdict at the 5% level, or None if there is none."""
        return self.normality.p_value > LEVEL if self.normality else None

    @property
    def fits_badly(self) -> bool:
        """Whether the data rejects even the best model."""
        return bool(self.goodness and self.goodness.rejected)

    def conclusions(self) -> list[Block]:
        """A heading, and the findings in plain words."""
        names = self.best.columns
        subject = listed(names) + (" together" if len(names) > 1 else "")
        heading = Heading(f"{subject} ({counted(self.best.n_obs, 'row')})")
        return [heading, *(finding.answer for finding in findings(self))]

    def blocks(self) -> list[Block]:
        return [*self.conclusions(), self.best.estimates, *self.comparison.ranking()]


def analysed(
    columns: Mapping[str, Any], categories: Mapping[str, Array], positions: Array, seed: int
) -> Analysis:
    """Analyse the columns together.

    `categories` holds other columns as codes from 0, and `positions` each row's place in the table.
    """
    observations = observe(columns)
    dim, notes = observations.dim, []
    # A component has dim (dim + 3) / 2 parameters, and needs half as many rows again.
    most = 3 if dim == 1 else int(np.clip(observations.count // (0.75 * dim * (dim + 3)), 1, 3))
    if most < 3:
        notes.append(f"There are too few rows to try more than {counted(most, 'component')}.")
    comparison = compare(observations, components=range(1, most + 1), seed=seed)
    best = comparison.best

    def attempt(subject: str, work: Callable[[], Any]) -> Any:
        try:
            result = work()
        except DataError as error:
            notes.append(f"{subject}. {error}")
            return None
        notes.extend(result.notes)
        return result

    # Tests of dependence have no bearing on one column, which is not worth a note.
    tests = [name for name in TESTS if dim > 1 or "copula" not in name]
    normality = None
    if observations.upper is None:
        normality = attempt(
            "Normality was not tested", lambda: check_normality(observations, tests, seed=seed)
        )
    else:
        name = observations.names[0]
        notes.append(
            f"Column {name!r} is censored, so it is fitted alone and not tested for normality."
        )
    replicates = 199 if dim == 1 else 99
    goodness = attempt(
        "The fit was not tested", lambda: best.goodness_of_fit(replicates=replicates, seed=seed)
    )
    quantiles = []
    if dim == 1:
        found = attempt("There are no intervals", lambda: best.quantile(SHARES))
        ends = (found.lower, found.upper) if found else np.full((2, len(SHARES)), np.nan)
        quantiles = np.transpose([SHARES, best.dist.ppf(SHARES), *ends]).tolist()

    used = observations.positions
    scores = row_scores(best.dist, observations)
    flagged = _outliers(scores, observations)
    shown = flagged[:_MOST_OUTLIERS]
    rows = zip(positions[used][shown].tolist(), *observations.values[shown].T.tolist(), strict=True)
    return Analysis(
        normality=normality,
        comparison=comparison,
        goodness=goodness,
        stored_quantiles=Table(
            ("share", "estimate", "lower", "upper"), tuple(map(tuple, quantiles))
        ),
        stored_outliers=Table(("row", *observations.names), tuple(rows)),
        n_outliers=len(flagged),
        matches=_matches(scores.get("label"), {n: codes[used] for n, codes in categories.items()}),
        notes=tuple(dict.fromkeys([*notes, *best.notes])),
    )


def _outliers(scores: Mapping[str, Array], rows: Observations) -> Array:
    """The positions of the exact rows that are too extreme for the model, the furthest first."""
    far = scores["tail_probability"] < LEVEL / len(rows.values)
    if "outlier_probability" in scores:
        # A contaminated law explains outliers away, by giving them a part of their own.
        chances = scores["outlier_probability"]
        if chances.sum() < 1.5 + _RARE * len(chances):
            far |= chances > 0.99
    if rows.dim == 1:
        far |= _like_codes(rows.values[:, 0])
    if rows.upper is not None:
        far &= rows.values[:, 0] == rows.upper[:, 0]
    found = np.flatnonzero(far)
    return found[np.argsort(-scores["outlier_score"][found], kind="stable")]


def _like_codes(values: Array) -> Array:
    """Repeats of a remote value, such as -9999. A model would give them a tail of their own."""
    ends = [end for end in (values.min(), values.max()) if np.sum(values == end) > 1]
    rest = values[np.isfinite(values) & ~np.isin(values, ends)]
    if len(rest) < max(10, len(values) / 2):
        return np.zeros(len(values), bool)
    reach = _REMOTE * float(np.ptp(rest))
    return np.isin(values, ends) & ((values < rest.min() - reach) | (values > rest.max() + reach))


def _matches(labels: Array | None, categories: Mapping[str, Array]) -> dict[str, float]:
    """The categories that halve the mistakes in guessing a row's cluster, the best first."""
    if labels is None:
        return {}
    sizes, found = np.bincount(labels), {}
    for name, codes in categories.items():
        counts = np.bincount(codes * len(sizes) + labels, minlength=(codes.max() + 1) * len(sizes))
        right = counts.reshape(-1, len(sizes)).max(axis=1).sum()
        if right - sizes.max() > max(4, len(labels) - right):
            found[name] = float(right / len(labels))
    return dict(sorted(found.items(), key=lambda pair: -pair[1]))
