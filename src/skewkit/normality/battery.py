"""The tests by name: how each is computed, which tail rejects, and where it is valid."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from skewkit.core.arrays import Array
from skewkit.normality import distances, entropy, moments, pairwise, shapiro
from skewkit.normality.samples import Samples

Tail: TypeAlias = Literal["upper", "lower", "both"]
PValue: TypeAlias = Callable[[Array, Samples], Array]

_ANY = sys.maxsize


@dataclass(frozen=True)
class Test:
    """One test.

    Attributes:
        statistic: A value for each sample or, in `COLUMN_TESTS`, for each of its columns.
        asymptotic: The published p-value, if there is one.
        refined: A p-value that can stand in for simulation when there are thousands of rows.
        rows, columns: The fewest and the most for which the test is valid. A column's test is
            simulated at any size, and only its asymptotic p-value is held to `rows`.
    """

    statistic: Callable[[Samples], Array]
    tail: Tail = "upper"
    asymptotic: PValue | None = None
    refined: PValue | None = None
    rows: tuple[int, int] = (0, _ANY)
    columns: tuple[int, int] = (1, _ANY)

    def objection(self, rows: int, columns: int) -> str | None:
        """Why the test cannot run on data of this size, if it cannot."""
        for noun, size, (low, high) in (
            ("columns", columns, self.columns),
            ("rows", rows, self.rows),
        ):
            if size < low:
                return f"fewer than {low} {noun}"
            if size > high:
                return f"more than {high:,} {noun}"
        return None


TESTS = {
    "mardia-skewness": Test(
        moments.mardia_skewness,
        asymptotic=moments.mardia_skewness_p,
        refined=moments.mardia_skewness_refined_p,
    ),
    "mardia-kurtosis": Test(
        moments.mardia_kurtosis,
        "both",
        asymptotic=moments.mardia_kurtosis_p,
        refined=moments.mardia_kurtosis_refined_p,
    ),
    "henze-zirkler": Test(
        pairwise.henze_zirkler, asymptotic=pairwise.henze_zirkler_p, columns=(1, 20)
    ),
    "henze-wagner": Test(
        pairwise.henze_wagner, asymptotic=pairwise.henze_wagner_p, columns=(1, 20)
    ),
    "royston": Test(shapiro.royston, asymptotic=shapiro.royston_p, rows=(4, 2000), columns=(1, 50)),
    "doornik-hansen": Test(
        moments.doornik_hansen,
        asymptotic=moments.doornik_hansen_p,
        refined=moments.doornik_hansen_p,
        rows=(8, _ANY),
    ),
    "energy": Test(pairwise.energy),
    "villasenor-gonzalez": Test(
        shapiro.villasenor_gonzalez,
        "lower",
        asymptotic=shapiro.villasenor_gonzalez_p,
        rows=(12, shapiro.MAX_ROWS),
    ),
    "copula-entropy": Test(entropy.entropy_gap, "both", rows=(8, _ANY), columns=(2, 20)),
    "copula-entropy-scores": Test(entropy.score_negentropy, rows=(8, _ANY), columns=(2, 20)),
}

COLUMN_TESTS = {
    "shapiro-wilk": Test(
        shapiro.shapiro_wilk, "lower", shapiro.shapiro_wilk_p, rows=(4, shapiro.MAX_ROWS)
    ),
    "shapiro-francia": Test(
        shapiro.shapiro_francia, "lower", shapiro.shapiro_francia_p, rows=(5, shapiro.MAX_ROWS)
    ),
    "anderson-darling": Test(
        distances.anderson_darling, asymptotic=distances.anderson_darling_p, rows=(8, _ANY)
    ),
    "cramer-von-mises": Test(
        distances.cramer_von_mises, asymptotic=distances.cramer_von_mises_p, rows=(8, _ANY)
    ),
    "lilliefors": Test(distances.lilliefors, asymptotic=distances.lilliefors_p, rows=(5, _ANY)),
}
