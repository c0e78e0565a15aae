"""What pooling rows costs a Bayesian regression: each fit beside one in which no row is pooled."""

from unittest.mock import patch

import numpy as np
import pandas as pd
from study import print_header, print_row

import skewkit as sk
from skewkit.regression.bayes import sites


def cases(count):
    rng = np.random.default_rng(count)
    table = pd.DataFrame({"a": rng.normal(size=count), "b": rng.lognormal(size=count)})
    table["group"] = np.searchsorted([1, 6, 56, 456], np.arange(count), side="right").astype(str)
    table["w"], mean = rng.lognormal(size=count), 1 + table.a + table.b
    skewed, full = sk.SkewNormal(shape=5).rvs(count, rng), "y ~ a + b + C(group)"
    yield "Normal", full, table.assign(y=mean + rng.normal(size=count)), None
    yield "Skewness 0.85", full, table.assign(y=mean + skewed), None
    yield "Exponential", full, table.assign(y=mean + rng.exponential(size=count)), None
    yield "Uniform", full, table.assign(y=mean + rng.random(count)), None
    yield "Student, 3 df", full, table.assign(y=mean + rng.standard_t(3, count)), None
    outlier = 200 * (np.arange(count) == count - 1)
    yield "One outlier of 300 sd", full, table.assign(y=mean + skewed + outlier), None
    yield "Weighted", full, table.assign(y=mean + (skewed - 0.78) / table.w**0.5), "w"
    yield "No intercept, wrongly", "y ~ 0 + a + b", table.assign(y=mean + skewed), None


def main():
    print_header("Rows", "Errors", "Summaries, in sd", "Log marginal likelihood", "DIC or WAIC")
    for count in sites.POOLED_FROM, 30_000:
        for name, formula, table, weights in cases(count):
            pooled = sk.regress(formula, table, precision_weights=weights)
            with patch.object(sites, "POOLED_FROM", count + 1):
                exact = sk.regress(formula, table, precision_weights=weights)
            ours, theirs = (
                pd.concat([f.summary_fixed, f.summary_hyperpar]) for f in (pooled, exact)
            )
            gaps = (
                (ours - theirs).abs().div(theirs.sd, axis=0).iloc[:, :5].max(axis=None),
                abs(pooled.log_marginal_likelihood - exact.log_marginal_likelihood),
                max(abs(pooled.dic - exact.dic), abs(pooled.waic - exact.waic)),
            )
            print_row(f"{count:,}", name, *(f"{gap:.3f}" for gap in gaps))


if __name__ == "__main__":
    main()
