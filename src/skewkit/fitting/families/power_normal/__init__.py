"""The power-normal, bimodal, skew bimodal and conditional families, on any base law."""

from skewkit.fitting.families.power_normal.layout import FORMS
from skewkit.fitting.families.power_normal.likelihood import PowerNormalLikelihood

LIKELIHOODS = dict.fromkeys(FORMS, PowerNormalLikelihood)
