"""Information criteria, and what every result of maximum likelihood offers."""

import math
from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar

from skewkit.core.results import Block, Result, Table
from skewkit.core.text import counted

if TYPE_CHECKING:
    import pandas as pd

CRITERIA = ("aic", "bic", "edc", "icl")
#: The statuses of fits that a comparison ranks.
RANKED = ("converged", "boundary", "penalized")
#: A smaller difference in a criterion is no real evidence. AIC charges 2 for an idle parameter.
CLOSE = 1.999


def charge(criterion: str, n_params: int, n_obs: float) -> float:
    """What a criterion adds to -2 loglik for the parameters."""
    return n_params * {"aic": 2.0, "edc": 0.2 * math.sqrt(n_obs)}.get(criterion, math.log(n_obs))


class Maximised(Result):
    """A model at the maximum of its likelihood."""

    estimates: Table
    loglik: float
    n_params: int

    _criteria_shown: ClassVar[tuple[str, ...]] = ("aic", "bic", "edc")

    @property
    @abstractmethod
    def n_obs(self) -> float:
        """The rows used, or the sum of their weights."""

    @property
    def params(self) -> "pd.DataFrame":
        """Each parameter's `estimate` and `stderr`, and `lower` and `upper` 95% limits."""
        return self.estimates.frame()

    @property
    def aic(self) -> float:
        """Akaike's criterion, which charges 2 for a parameter. Lower is better."""
        return charge("aic", self.n_params, self.n_obs) - 2 * self.loglik

    @property
    def bic(self) -> float:
        """The Bayesian criterion, which charges log(n) for a parameter."""
        return charge("bic", self.n_params, self.n_obs) - 2 * self.loglik

    @property
    def edc(self) -> float:
        """The efficient determination criterion, which charges 0.2 sqrt(n) for a parameter."""
        return charge("edc", self.n_params, self.n_obs) - 2 * self.loglik

    def _figures(self, detail: str = "") -> list[Block]:
        """The summary below its heading. `detail` ends the sentence on the log-likelihood."""
        criteria = (f"{name.upper()} {getattr(self, name):.2f}" for name in self._criteria_shown)
        return [
            self.estimates,
            f"Log-likelihood {self.loglik:.4f} with {counted(self.n_params, 'parameter')} and "
            f"{counted(self.n_obs, 'observation')}{detail}.",
            f"{', '.join(criteria)}.",
        ]
