"""Labels and outlier scores beside the user's rows."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import skewkit as sk

VALUES = sk.SkewT(shape=3, df=3).rvs(300, 0)
JOINT = sk.MultivariateT(scatter=np.eye(3) + 1, df=4).rvs(300, 0)


def distances(law, rows):
    gaps = rows - law.loc
    return np.einsum("ij,ij->i", gaps @ np.linalg.inv(law.scatter), gaps)


def test_rows_keep_their_order_index_and_columns():
    table = sk.datasets.faithful().iloc[::-1].assign(label="mine")
    table.index = ["same"] * len(table)
    table.iloc[[0, 5], 1] = np.nan
    fit = sk.fit(table[["waiting"]], "t", 2)
    found = fit.annotate(table)
    pd.testing.assert_frame_equal(found[table.columns], table)
    assert (found["fit_label"].fillna(-1).to_numpy() == fit.predict()).all()
    assert np.flatnonzero(found["fit_outlier_score"].isna()).tolist() == [0, 5]
    chances = found[["fit_probability_0", "fit_probability_1"]].to_numpy()
    np.testing.assert_array_equal(chances, fit.predict_proba())
    np.testing.assert_array_equal(fit.annotate()["robust_weight"], found["fit_robust_weight"])


def test_the_ts_scores_have_their_closed_forms():
    fit = sk.fit(JOINT, "t")
    rows = np.vstack([JOINT, [[100, -100, 0]]])
    found, df, square = fit.annotate(rows), fit.dist.df, distances(fit.dist, rows)
    assert found["robust_weight"].to_numpy() == pytest.approx((df + 3) / (df + square))
    assert found["tail_probability"].to_numpy() == pytest.approx(stats.f.sf(square / 3, 3, df), 0.1)


def test_a_normals_far_tail_is_followed():
    fit, rows = sk.fit(JOINT, "normal"), np.outer([1, 5, 10, 20], [1, -1, 0])
    exact = -stats.chi2.logsf(distances(fit.dist, rows), 3) / np.log(10)
    assert fit.annotate(rows)["outlier_score"].to_numpy() == pytest.approx(exact, 0.03, 0.02)


@pytest.mark.parametrize("family", ["skew-t", "skew-slash"])
def test_weights_are_the_posterior_mean_precision(family):
    fit = sk.fit(VALUES, family)
    law, rows = fit.dist, sk.Censored([-0.5, 1, 12, 4, -np.inf], [-0.5, 1, 12, np.inf, 0.2])
    half = law.df / 2
    prior = stats.gamma(half, scale=1 / half) if family == "skew-t" else stats.beta(law.df, 1)

    def moment(power, low, high):
        def part(u):
            given = sk.SkewNormal(loc=law.loc, scale=law.scale / u**0.5, shape=law.shape)
            chance = given.pdf(low) if low == high else given.cdf(high) - given.cdf(low)
            return u**power * chance * prior.pdf(u)

        return integrate.quad(part, 0, prior.isf(1e-12), points=[1e-3, 0.01, 0.1, 0.3, 1])[0]

    exact = [moment(1, *row) / moment(0, *row) for row in zip(rows.lower, rows.upper, strict=True)]
    found = fit.annotate(rows)
    assert found["robust_weight"].to_numpy() == pytest.approx(exact, 1e-5)
    assert found["tail_probability"][[0, 2, 3]].tolist() == pytest.approx(
        [2 * law.cdf(-0.5), 2 * law.sf(12), 2 * law.sf(4)]
    )


def test_a_contaminated_fit_says_which_rows_are_contamination():
    fit, rows = sk.fit(VALUES, "contaminated-normal"), np.array([0.5, 3, 50, 1e200])
    law, found = fit.dist, fit.annotate(rows)
    wide = stats.norm.pdf(rows[:2], law.loc, law.scale / law.precision_ratio**0.5)
    exact = [*law.contamination * wide / law.pdf(rows[:2]), 1, 1]
    assert found["outlier_probability"].to_numpy() == pytest.approx(exact)


def test_censored_rows_and_rows_between_groups():
    values = sk.Mixture([sk.Normal(), sk.Normal(loc=12)], [0.3, 0.7]).rvs(300, 0)
    lower, upper = np.append(values, [-np.inf, 1, np.nan]), np.append(values, [-1, 11, np.nan])
    fit = sk.fit(sk.Censored(lower, upper), "normal", 2)
    found = fit.annotate()
    shares = fit.dist.weights * [part.cdf(11) - part.cdf(1) for part in fit.dist.components]
    assert found["probability_1"][301] == pytest.approx(shares[1] / shares.sum())
    assert (found["label"][300], found["x"][301]) == (0, pd.Interval(1, 11, "both"))
    assert found.iloc[302].isna().all()
    assert fit.annotate([6.0])["tail_probability"][0] < 1e-6
