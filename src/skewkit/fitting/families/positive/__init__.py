"""The families of positive values, which are fitted to the logs of the data."""

from skewkit.fitting.families.positive.baselines import (
    GammaLikelihood,
    LognormalLikelihood,
    WeibullLikelihood,
)
from skewkit.fitting.families.positive.kappa import KappaLikelihood

LIKELIHOODS = {
    "lognormal": LognormalLikelihood,
    "gamma": GammaLikelihood,
    "weibull": WeibullLikelihood,
    "kappa-lognormal": KappaLikelihood,
    "scaled-kappa-lognormal": KappaLikelihood,
}
