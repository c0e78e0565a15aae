"""Test, fit and rank models for skewed, heavy-tailed and multimodal data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0.dev0"

# Names load on first use, so that `import skewkit` costs nothing.
_HOMES = {
    "Analysis": "reporting.analysis",
    "AveragedEstimate": "fitting.answers.estimate",
    "BayesianRegression": "regression.bayes.result",
    "Censored": "core.censored",
    "Comparison": "fitting.comparison",
    "DataError": "core.errors",
    "Estimate": "fitting.answers.estimate",
    "Fit": "fitting.result",
    "Goodness": "fitting.answers.goodness",
    "GroupedReport": "reporting.report",
    "Groups": "core.groups",
    "LikelihoodRatio": "fitting.answers.likelihood_ratio",
    "MLRegression": "regression.ml",
    "NormalityResult": "normality.result",
    "Priors": "regression.bayes.priors",
    "Process": "processes.process",
    "Profile": "fitting.answers.profile",
    "Ranking": "regression.ranking",
    "Report": "reporting.report",
    "Validation": "processes.validation",
    "analyze": "reporting.analyze",
    "check_normality": "normality.check",
    "compare": "fitting.compare",
    "copula_entropy": "normality.entropy",
    "exp_kappa": "distributions.kappa_lognormal",
    "fit": "fitting.fit",
    "fit_process": "processes.fit",
    "kappa_from_quantiles": "fitting.kappa",
    "kappa_profile": "fitting.kappa",
    "likelihood_ratio_test": "fitting.answers.likelihood_ratio",
    "ln_kappa": "distributions.kappa_lognormal",
    "load": "io.models",
    "plot": "reporting.plots",
    "read_table": "io.tables",
    "regress": "regression.regress",
    "save": "io.models",
}
_MODULES = {"adapters": "adapters", "datasets": "io.datasets"}

if TYPE_CHECKING:
    from skewkit.core.censored import Censored as Censored
    from skewkit.core.errors import DataError as DataError
    from skewkit.core.groups import Groups as Groups
    from skewkit.distributions.bimodal import BimodalPowerNormal as BimodalPowerNormal
    from skewkit.distributions.bimodal import (
        MultivariateBimodalPowerNormal as MultivariateBimodalPowerNormal,
    )
    from skewkit.distributions.bimodal import (
        MultivariateSkewBimodalPowerNormal as MultivariateSkewBimodalPowerNormal,
    )
    from skewkit.distributions.bimodal import SkewBimodalPowerNormal as SkewBimodalPowerNormal
    from skewkit.distributions.bimodal import (
        UnivariateBimodalPowerNormal as UnivariateBimodalPowerNormal,
    )
    from skewkit.distributions.bimodal import (
        UnivariateSkewBimodalPowerNormal as UnivariateSkewBimodalPowerNormal,
    )
    from skewkit.distributions.conditional import ConditionalSkewNormal as ConditionalSkewNormal
    from skewkit.distributions.contaminated import ContaminatedNormal as ContaminatedNormal
    from skewkit.distributions.contaminated import (
        MultivariateContaminatedNormal as MultivariateContaminatedNormal,
    )
    from skewkit.distributions.contaminated import (
        MultivariateSkewContaminatedNormal as MultivariateSkewContaminatedNormal,
    )
    from skewkit.distributions.contaminated import SkewContaminatedNormal as SkewContaminatedNormal
    from skewkit.distributions.kappa_lognormal import KappaLognormal as KappaLognormal
    from skewkit.distributions.kappa_lognormal import Lognormal as Lognormal
    from skewkit.distributions.kappa_lognormal import exp_kappa as exp_kappa
    from skewkit.distributions.kappa_lognormal import ln_kappa as ln_kappa
    from skewkit.distributions.lifetimes import Gamma as Gamma
    from skewkit.distributions.lifetimes import Weibull as Weibull
    from skewkit.distributions.mixture import Mixture as Mixture
    from skewkit.distributions.normal import MultivariateNormal as MultivariateNormal
    from skewkit.distributions.normal import MultivariateSkewNormal as MultivariateSkewNormal
    from skewkit.distributions.normal import Normal as Normal
    from skewkit.distributions.normal import SkewNormal as SkewNormal
    from skewkit.distributions.power_normal import PowerNormal as PowerNormal
    from skewkit.distributions.slash import MultivariateSkewSlash as MultivariateSkewSlash
    from skewkit.distributions.slash import MultivariateSlash as MultivariateSlash
    from skewkit.distributions.slash import SkewSlash as SkewSlash
    from skewkit.distributions.slash import Slash as Slash
    from skewkit.distributions.student import MultivariateSkewT as MultivariateSkewT
    from skewkit.distributions.student import MultivariateT as MultivariateT
    from skewkit.distributions.student import SkewT as SkewT
    from skewkit.distributions.student import StudentT as StudentT
    from skewkit.distributions.warped import Warped as Warped
    from skewkit.distributions.warps import KappaWarp as KappaWarp
    from skewkit.distributions.warps import LogWarp as LogWarp
    from skewkit.distributions.warps import SqrtWarp as SqrtWarp
    from skewkit.fitting.answers.estimate import AveragedEstimate as AveragedEstimate
    from skewkit.fitting.answers.estimate import Estimate as Estimate
    from skewkit.fitting.answers.goodness import Goodness as Goodness
    from skewkit.fitting.answers.likelihood_ratio import LikelihoodRatio as LikelihoodRatio
    from skewkit.fitting.answers.likelihood_ratio import (
        likelihood_ratio_test as likelihood_ratio_test,
    )
    from skewkit.fitting.answers.profile import Profile as Profile
    from skewkit.fitting.compare import compare as compare
    from skewkit.fitting.comparison import Comparison as Comparison
    from skewkit.fitting.fit import fit as fit
    from skewkit.fitting.kappa import kappa_from_quantiles as kappa_from_quantiles
    from skewkit.fitting.kappa import kappa_profile as kappa_profile
    from skewkit.fitting.result import Fit as Fit
    from skewkit.io import datasets as datasets
    from skewkit.io.models import load as load
    from skewkit.io.models import save as save
    from skewkit.io.tables import read_table as read_table
    from skewkit.normality.check import check_normality as check_normality
    from skewkit.normality.entropy import copula_entropy as copula_entropy
    from skewkit.normality.result import NormalityResult as NormalityResult
    from skewkit.processes.fit import fit_process as fit_process
    from skewkit.processes.process import Process as Process
    from skewkit.processes.validation import Validation as Validation
    from skewkit.regression.bayes.priors import Priors as Priors
    from skewkit.regression.bayes.result import BayesianRegression as BayesianRegression
    from skewkit.regression.ml import MLRegression as MLRegression
    from skewkit.regression.ranking import Ranking as Ranking
    from skewkit.regression.regress import regress as regress
    from skewkit.reporting.analysis import Analysis as Analysis
    from skewkit.reporting.analyze import analyze as analyze
    from skewkit.reporting.plots import plot as plot
    from skewkit.reporting.report import GroupedReport as GroupedReport
    from skewkit.reporting.report import Report as Report


def _laws() -> dict[str, type]:
    return import_module("skewkit.distributions.registry").public_classes()


def __getattr__(name: str) -> Any:
    value: Any
    if name in _HOMES:
        value = getattr(import_module(f"skewkit.{_HOMES[name]}"), name)
    elif name in _MODULES:
        value = import_module(f"skewkit.{_MODULES[name]}")
    elif name == "__all__":
        value = sorted([*_HOMES, "datasets", *_laws()])
    elif name[:1].isupper() and name in _laws():
        value = _laws()[name]
    else:
        raise AttributeError(f"module 'skewkit' has no attribute {name!r}")
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return __getattr__("__all__")
