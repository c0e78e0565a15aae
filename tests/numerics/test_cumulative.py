"""The table of integrals, against adaptive quadrature of the same density."""

import numpy as np
import pytest

from skewkit.fitting.families.scale_mixture.censored import integrand
from skewkit.numerics import mixture_sums as sums
from skewkit.numerics.cumulative import look_up
from skewkit.numerics.generators import CONTAMINATED, NORMAL, SLASH, STUDENT
from skewkit.numerics.intervals import Intervals, integrate


@pytest.mark.parametrize("slant", [0.0, -3.0, 1e4])
@pytest.mark.parametrize(
    ("kind", "tail"),
    [
        (NORMAL, (0.0, 0.0)),
        (STUDENT, (0.2, 0.0)),
        (STUDENT, (5.0, 0.0)),
        (SLASH, (1.0, 0.0)),
        (CONTAMINATED, (0.1, 0.1)),
        (CONTAMINATED, (0.1, 1e-20)),
    ],
)
def test_what_is_not_declined_is_right(kind, tail, slant):
    terms = np.zeros((1, 1, *sums.term_shape(1)))
    terms[0, 0, 0, sums.FIRST :], terms[0, 0, 0, sums.LOG_FACTOR] = tail, -np.log(2)
    terms[0, 0, [sums.LOC, sums.SLANT, sums.SD], 0] = 1.0, slant, 2.0
    density, outline = integrand(kind, bool(slant), terms)
    rng = np.random.default_rng(0)
    lower = 2 * rng.standard_cauchy(600)
    upper = lower + 10 ** rng.uniform(-9, 2, 600)
    lower[:200], upper[200:400] = -np.inf, np.inf

    found = look_up(density, outline[:, 0], np.array([[lower, upper]]), 1e-8, 0)[0]
    exact = integrate(density, outline, Intervals.between(lower, upper), 1e-12)[0, 0]
    read = ~np.isnan(found[0])
    np.testing.assert_allclose(found[0, read], exact[0, read], rtol=0, atol=1e-8)
    np.testing.assert_allclose(found[1:, read], exact[1:, read], rtol=1e-5, atol=1e-5)
    extreme = tail[0] > 1 or 0 < tail[1] < 1e-10  # No fixed table resolves such tails.
    assert read.any() if extreme else read[exact[0] > -4].mean() > 0.95
