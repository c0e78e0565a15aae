"""Laws that are not normal. Each is called as `law(random, rows, columns)`."""

import numpy as np
from scipy.special import log_ndtr, ndtri, ndtri_exp, stdtr


def normal(random, rows, columns, correlation=0.5):
    covariance = correlation + (1 - correlation) * np.eye(columns)
    return random.standard_normal((rows, columns)) @ np.linalg.cholesky(covariance).T


def exponential_margin(random, rows, columns):
    """Ma's first experiment at rate 1: a normal copula whose last margin is exponential."""
    values = normal(random, rows, columns, 0.8)
    return np.column_stack([2 * values[:, :-1], -log_ndtr(-values[:, -1])])


def gumbel(random, rows, columns, strength):
    """A Gumbel copula with normal margins, from Kanter's positive stable variable."""
    index, angle = 1 / strength, random.uniform(0, np.pi, (rows, 1))
    stable = np.sin(index * angle) / np.sin(angle) ** strength
    stable *= (np.sin((1 - index) * angle) / random.exponential(size=(rows, 1))) ** (strength - 1)
    return ndtri_exp(-((random.exponential(size=(rows, columns)) / stable) ** index))


def clayton(random, rows, columns):
    frailty = random.exponential(size=(rows, 1))
    return ndtri(1 / (1 + random.exponential(size=(rows, columns)) / frailty))


def frank(random, rows, columns):
    weight = -np.expm1(-5)
    frailty = random.logseries(weight, (rows, 1))
    decay = np.exp(-random.exponential(size=(rows, columns)) / frailty)
    return ndtri(-np.log1p(-weight * decay) / 5)


def student(random, rows, columns, df):
    return normal(random, rows, columns) / np.sqrt(random.chisquare(df, (rows, 1)) / df)


def crossed(random, rows, columns):
    """Normal margins; the first column's correlation with the others is 0.7 or -0.7."""
    values = normal(random, rows, columns, 0.7)
    values[:, 0] *= random.choice([-1, 1], rows)
    return values


def checkerboard(random, rows, columns):
    """Normal margins; the first two columns fall on the black squares of a chess board."""
    cells = random.integers(8, size=(rows, columns))
    cells[:, 1] += cells[:, 0] % 2 - cells[:, 1] % 2
    return ndtri((cells + random.random(cells.shape)) / 8)


def skew_normal(random, rows, columns):
    return 0.6 * normal(random, rows, columns) + abs(random.standard_normal((rows, 1)))


def two_humps(random, rows, columns):
    values = normal(random, rows, columns, 0)
    values[:, 0] += 3 * random.integers(2, size=rows)
    return values


def one_skewed_column(random, rows, columns):
    values = normal(random, rows, columns, 0.8)
    values[:, 0] = np.exp(0.12 * values[:, 0])
    return values


LAWS = {
    "normal": normal,
    "exponential margin": exponential_margin,
    "one mildly skewed column": one_skewed_column,
    "skew-normal": skew_normal,
    "t, 10 df": lambda *shape: student(*shape, 10),
    "two humps": two_humps,
    "Gumbel copula, 1.25": lambda *shape: gumbel(*shape, 1.25),
    "Gumbel copula, 2": lambda *shape: gumbel(*shape, 2),
    "Clayton copula, 1": clayton,
    "Frank copula, 5": frank,
    "t copula, 4 df": lambda *shape: ndtri(stdtr(4, student(*shape, 4))),
    "correlation ±0.7": crossed,
    "checkerboard": checkerboard,
}
