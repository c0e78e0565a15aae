"""The standard normal, t, logistic, Laplace and Cauchy laws: log f, log F and their slopes.

Compiled code calls `fill` on one block of points, which lives in a flat array as lanes at constant
offsets, so that every loop vectorises. Other code calls the methods of `Symmetric`.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from skewkit.core.arrays import Array
from skewkit.core.plain import Plain
from skewkit.numerics.elementary import LOG_2, LOG_2PI, NORMAL_PEAK, exp, log, log1p, scaled_tail
from skewkit.numerics.jit import kernel
from skewkit.numerics.logs import log_complement
from skewkit.numerics.student import TERMS, student_factor, student_series, student_table

NORMAL, STUDENT, LOGISTIC, LAPLACE = range(4)
KINDS = {
    "normal": NORMAL,
    "t": STUDENT,
    "logistic": LOGISTIC,
    "laplace": LAPLACE,
    "cauchy": STUDENT,
}

BLOCK = 256
_LANE = BLOCK + 8  # The padding keeps lanes from sharing cache sets.
POINT = 0 * _LANE  # in: z
LOG_PDF = 1 * _LANE  # out: log f
PDF_SLOPE = 2 * _LANE  # out: f' / f, which is 0 at the Laplace's peak
LOG_CDF = 3 * _LANE  # out: log F, good relatively on both sides
CDF_SLOPE = 4 * _LANE  # out: f / F
# Each law leaves its tail beyond |z| as exp(exponent) * factor, and f as exp(exponent) * height.
_EXPONENT, _FACTOR, _HEIGHT = 5 * _LANE, LOG_CDF, CDF_SLOPE
_SERIES = 6 * _LANE
WORK_SIZE = _SERIES + 2 * TERMS

_FAR = 1e100  # Beyond this a square could overflow.
_SHORT_RULE = np.polynomial.legendre.leggauss(3)


@kernel
def _student(constants: Array, work: Array, rows: int) -> None:
    df, bend, peak = constants[1], constants[2], constants[3]
    series = work[_SERIES:]
    for term in range(2 * TERMS):
        series[term] = constants[4 + term]
    shrink = 1.0 / math.sqrt(df)
    log_peak = math.log(peak * shrink)
    for i in range(rows):
        z = work[POINT + i]
        far, relative = abs(z) > _FAR, abs(z) * shrink
        growth = log1p(relative if far else relative * relative) * (1.0 if far else 0.5)
        inverse = 1.0 / (abs(z) if far else math.sqrt(df + z * z))
        work[_FACTOR + i] = sine = 1.0 if far else abs(z) * inverse
        work[_EXPONENT + i], work[_HEIGHT + i] = -df * growth, peak * inverse
        work[LOG_PDF + i] = log_peak - (df + 1.0) * growth
        work[PDF_SLOPE + i] = math.copysign((df + 1.0) * sine * inverse, -z)
    for i in range(rows):
        work[_FACTOR + i] = student_factor(series, bend, work[_FACTOR + i])[0]


@kernel
def fill(constants: Array, work: Array, rows: int) -> None:
    """Fill the output lanes of `work` (WORK_SIZE values) for `rows` <= BLOCK points.

    `constants` is `Symmetric.constants`. The points are left as they are.
    """
    if constants[0] == NORMAL:
        for i in range(rows):
            z = work[POINT + i]
            work[_EXPONENT + i], work[_HEIGHT + i] = -0.5 * z * z, NORMAL_PEAK
            work[_FACTOR + i] = scaled_tail(abs(z))
            work[LOG_PDF + i], work[PDF_SLOPE + i] = -0.5 * (z * z + LOG_2PI), -z
    elif constants[0] == STUDENT:
        _student(constants, work, rows)
    elif constants[0] == LOGISTIC:
        for i in range(rows):
            z = work[POINT + i]
            factor = 1.0 / (1.0 + exp(-abs(z)))
            work[_EXPONENT + i], work[_FACTOR + i], work[_HEIGHT + i] = -abs(z), factor, factor**2
            work[LOG_PDF + i] = 2.0 * log(factor) - abs(z)
            work[PDF_SLOPE + i] = math.copysign(2.0 * factor - 1.0, -z)
    else:
        for i in range(rows):
            z = work[POINT + i]
            work[_EXPONENT + i], work[_FACTOR + i], work[_HEIGHT + i] = -abs(z), 0.5, 0.5
            work[LOG_PDF + i] = -abs(z) - LOG_2
            work[PDF_SLOPE + i] = 0.0 if z == 0.0 else math.copysign(1.0, -z)
    for i in range(rows):
        exponent, factor, below = work[_EXPONENT + i], work[_FACTOR + i], work[POINT + i] < 0.0
        decay = exp(exponent)
        tail = decay * factor
        part = factor if below else 1.0 - tail
        inverse = 1.0 / part
        rounding = ((1.0 - part) - tail) * inverse
        work[CDF_SLOPE + i] = work[_HEIGHT + i] * (1.0 if below else decay) * inverse
        work[LOG_CDF + i] = log(part) + (exponent if below else rounding)


@kernel
def _evaluate(constants: Array, z: Array, out: Array) -> None:
    work = np.empty(WORK_SIZE)
    for first in range(0, len(z), BLOCK):
        rows = min(BLOCK, len(z) - first)
        for i in range(rows):
            work[POINT + i] = z[first + i]
        fill(constants, work, rows)
        for lane in range(4):
            source, target = work[LOG_PDF + lane * _LANE :], out[lane, first:]
            for i in range(rows):
                target[i] = source[i]


@dataclass(frozen=True)
class Symmetric(Plain):
    """One of `KINDS`. `df` is at least 1 for the t, 1 for the Cauchy and inf for the others."""

    name: str = "normal"
    df: float = math.inf

    @cached_property
    def constants(self) -> Array:
        """What `fill` needs to know. It has the same length for every law."""
        constants = np.zeros(4 + 2 * TERMS)
        constants[:2] = KINDS[self.name], self.df
        if KINDS[self.name] == STUDENT:
            constants[2:4] = student_series(student_table(), float(self.df), constants[4:])
            constants[4] += 0.5 - np.polyval(constants[4 : 4 + TERMS][::-1], -1.0)  # F(0) is 1/2.
        return constants

    def evaluate(self, z: ArrayLike) -> Array:
        """log f, its slope, log F and its slope, along a new first axis."""
        points = np.array(z, float, order="C")
        out = np.empty((4, points.size))
        _evaluate(self.constants, points.ravel(), out)
        return out.reshape(4, *points.shape)

    def logcdf(self, z: ArrayLike) -> Array:
        return self.evaluate(z)[2]

    def logsf(self, z: Array) -> Array:
        return self.logcdf(-z)

    def logcdf_slope(self, z: ArrayLike) -> Array:
        return self.evaluate(z)[3]

    def central(self, h: Array) -> Array:
        """P(|Z| < h). Near 0, where the cdf has lost its digits, it integrates the density."""
        nodes, weights = _SHORT_RULE
        near = np.exp(self.evaluate(np.multiply.outer(h, (1 + nodes) / 2))[0]) @ weights * h
        return np.where(h < 0.01, near, -np.expm1(LOG_2 + self.logsf(h)))

    def quantile(self, log_cdf: Array) -> Array:
        """The inverse of `logcdf`. For the t, only where neither tail is below 1e-50."""
        from scipy.special import ndtri_exp, stdtrit

        if (kind := KINDS[self.name]) == NORMAL:
            return ndtri_exp(log_cdf)
        log_sf = log_complement(log_cdf)
        if kind == LOGISTIC:
            return log_cdf - log_sf
        smaller = np.minimum(log_cdf, log_sf)
        size = LOG_2 + smaller if kind == LAPLACE else stdtrit(self.df, np.exp(smaller))
        return np.copysign(size, log_cdf - log_sf)
