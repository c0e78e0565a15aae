"""Each generator against direct integration over the law of the mixing variable."""

import math

import numpy as np
import pytest
from scipy import special

from skewkit.numerics import generators as gen
from skewkit.numerics.student import student_table

CASES = [(0.0, 0.0), (0.3, 0.5), (2.0, -1.5), (9.0, 7.0), (1.0, -9.0), (0.01, 30.0), (70.0, 2.0)]
CASES += [(75.0, -3.0), (60.0, 5.0), (400.0, -0.1), (1e8, 3e3), (1e8, -1e6), (0.5, -1e3)]


def lanes(kind, dim, first, second, distance, projection, skewed=True):
    work = np.zeros(gen.WORK_SIZE)
    work[gen.DISTANCE], work[gen.PROJECTION] = distance, projection
    gen.generate(kind, dim, skewed, first, second, student_table(), work, 1)
    return work[[gen.LOG_DENSITY, gen.PRECISION, gen.PULL, gen.FIRST_SLOPE, gen.SECOND_SLOPE]]


def mixing_rule(kind, first, second):
    """Nodes in log U, and the logs of their probabilities."""
    if kind == gen.NORMAL:
        return np.zeros(1), np.zeros(1)
    if kind == gen.CONTAMINATED:
        return np.log([1, second]), np.log([1 - first, first])
    nodes, weights = np.polynomial.legendre.leggauss(20)
    edges = np.arange(-900, 0 if kind == gen.SLASH else 80) / 8
    t = (edges[:, None] + (nodes + 1) / 16).ravel()
    log_weights, df = np.log(np.tile(weights / 16, len(edges))), 1 / first
    if kind == gen.SLASH:
        return t, log_weights + math.log(df) + df * t
    return t, log_weights + df / 2 * (math.log(df / 2) + t - np.exp(t)) - math.lgamma(df / 2)


def integrated(kind, dim, first, second, distance, projection):
    t, log_weights = mixing_rule(kind, first, second)
    base = log_weights + dim / 2 * (t - math.log(2 * math.pi)) - np.exp(t) * distance / 2
    tilt = projection * np.exp(t / 2)
    terms = base + special.log_ndtr(tilt)
    posterior = special.softmax(terms)
    mills = math.sqrt(2 / math.pi) / special.erfcx(-tilt / math.sqrt(2))
    value = special.logsumexp(terms) + math.log(2)
    return np.array([value, posterior @ np.exp(t), posterior @ (np.exp(t / 2) * mills)])


TAILS = [(gen.NORMAL, 0.0, 1.0), (gen.CONTAMINATED, 0.2, 0.05)]
TAILS += [(kind, 1 / df, 1.0) for kind in (gen.STUDENT, gen.SLASH) for df in (0.1, 1, 4.5, 60)]


@pytest.mark.parametrize(("kind", "first", "second"), TAILS)
@pytest.mark.parametrize("dim", [1, 4])
def test_value_and_expectations(kind, dim, first, second):
    for case in CASES:
        found = lanes(kind, dim, first, second, *case)[:3]
        expected = integrated(kind, dim, first, second, *case)
        assert found[0] == pytest.approx(expected[0], rel=1e-12, abs=1e-12), case
        assert found[1:] == pytest.approx(expected[1:], rel=1e-6 if case[1] == -1e3 else 1e-9), case


@pytest.mark.parametrize(("kind", "first", "second"), TAILS[1:])
def test_slopes_in_the_tail_parameters(kind, first, second):
    def change(case, by_first, by_second):
        up = integrated(kind, 2, first + by_first, second + by_second, *case)[0]
        return (up - integrated(kind, 2, first - by_first, second - by_second, *case)[0]) / 2e-5

    for case in CASES[:10]:
        found = lanes(kind, 2, first, second, *case)[3:]
        if kind == gen.CONTAMINATED:
            expected = [change(case, 1e-5 * first * (1 - first), 0), change(case, 0, 1e-5 * second)]
        else:
            expected = [change(case, 1e-5 * first, 0) / first, 0]
        assert found == pytest.approx(expected, rel=1e-6, abs=1e-6), case


@pytest.mark.parametrize("kind", [gen.STUDENT, gen.SLASH])
def test_infinite_df_is_the_normal_and_is_approached_smoothly(kind):
    for case in CASES[:4]:
        limit = lanes(kind, 1, 0.0, 1.0, *case)
        assert limit[0] == lanes(gen.NORMAL, 1, 0.0, 1.0, *case)[0]
        near = lanes(kind, 1, 1e-6, 1.0, *case)
        assert (near[0] - limit[0]) / 1e-6 == pytest.approx(limit[3], rel=1e-4, abs=1e-4)


@pytest.mark.parametrize("kind", range(4))
def test_symmetric_path_and_broadcasting(kind):
    distance = np.linspace(0, 200, 600)
    first = np.array([[0.3], [0.7]])
    found = gen.log_generator(kind, 3, distance, None, first, 0.2)
    expected = [[gen.log_generator(kind, 3, d, 0.0, f, 0.2) for d in distance] for f in first[:, 0]]
    np.testing.assert_allclose(found, expected, rtol=1e-12)


@pytest.mark.parametrize("rows", [3, 101, gen.BLOCK])
def test_the_slash_of_a_block_is_that_of_each_row_alone(rows):
    rng = np.random.default_rng(rows)
    distance, projection = 10 ** rng.uniform(-2, 3, rows), 6 * rng.normal(size=rows)
    together = gen.generator_slopes(gen.SLASH, 2, distance, projection, 0.3, 1.0)
    cases = zip(distance, projection, strict=True)
    alone = [gen.generator_slopes(gen.SLASH, 2, *case, 0.3, 1.0) for case in cases]
    np.testing.assert_allclose(together.T, alone, rtol=1e-12)
