"""Where a density generator finds one block of rows, and where it leaves its results.

A block lives in one flat array, `work`, as lanes of BLOCK values at the constant offsets below.
Constant offsets let the compiler see that lanes do not overlap, and so vectorise every loop.
"""

from skewkit.numerics.student import TERMS

BLOCK = 256
_LANE = BLOCK + 8  # The padding keeps lanes from sharing cache sets.
DISTANCE = 0 * _LANE  # in: d
PROJECTION = 1 * _LANE  # in: A, which must be 0 for a symmetric family
LOG_DENSITY = 2 * _LANE  # out: log h
PRECISION = 3 * _LANE  # out: -2 times the slope in d, which is also the E-step's weight
PULL = 4 * _LANE  # out: the slope in A
FIRST_SLOPE = 5 * _LANE  # out: the slope in 1 / df, or in logit(contamination)
SECOND_SLOPE = 6 * _LANE  # out: the slope in log(precision_ratio)
SCRATCH = range(7 * _LANE, 17 * _LANE, _LANE)
SERIES = 17 * _LANE  # the Student polynomials
WORK_SIZE = SERIES + 2 * TERMS
