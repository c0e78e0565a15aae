"""The skew-normal's methods against scipy's."""

from functools import partial

import numpy as np
from harness import Row, timed
from scipy import stats

import skewkit as sk


def rows():
    law, peer = sk.SkewNormal(loc=1, scale=2, shape=4), stats.skewnorm(4, 1, 2)
    for size in 100, 1_000_000:
        for method in "logpdf", "cdf", "ppf":
            at = np.random.default_rng(0).random(size) if method == "ppf" else law.rvs(size, 0)
            ours, found = timed(partial(getattr(law, method), at), 0.5)
            theirs, expected = timed(partial(getattr(peer, method), at), 0.5)
            totals = (f"sum {values.sum():.10g}" for values in (found, expected))
            yield Row(f"skew-normal {method}, {size:,} values", "scipy", ours, theirs, 3, *totals)
