"""The normal, t, slash and contaminated families, skewed or not, and their mixtures."""

from skewkit.fitting.families.scale_mixture.layout import FAMILIES
from skewkit.fitting.families.scale_mixture.likelihood import ScaleMixtureLikelihood

LIKELIHOODS = dict.fromkeys(FAMILIES, ScaleMixtureLikelihood)
