"""Agreement with other programs and with published figures."""

import numpy as np
import pytest
from scipy import stats

import skewkit as sk

# Statistic and asymptotic p-value, from R: MVN 6.3 (Mardia, Henze), mvnTest 1.1 (Royston,
# Doornik-Hansen), energy 1.7, mvShapiroTest 1.0, and copent 0.5 on standardised columns.
PEERS = {
    "setosa": {
        "mardia-skewness": (25.66434451963, 0.177185884468),
        "mardia-kurtosis": (1.294992237116, 0.195322907442),
        "henze-zirkler": (0.9488453160017, 0.0499535561792),
        "henze-wagner": (0.7828433416315, 0.0473612769055),
        "royston": (29.0798216637, 6.88468349919e-06),
        "doornik-hansen": (24.41449386032, 0.00195218950754),
        "energy": (1.203396702926, None),
        "villasenor-gonzalez": (0.9600287322095, 0.01203250245),
        "copula-entropy": (1.051725806675, None),
    },
    "sepals": {
        "mardia-skewness": (9.461440982166, 0.0505456076692),
        "mardia-kurtosis": (-0.8531780294385, 0.393560585233),
        "henze-zirkler": (2.890938695152, 7.96523355521e-07),
        "henze-wagner": (1.279662340568, 0.000193272592193),
        "royston": (9.28993859465, 0.00960927372805),
        "doornik-hansen": (9.143368319673, 0.0576141668669),
        "energy": (2.214852830245, None),
        "villasenor-gonzalez": (0.9845254530017, 0.0449057509131),
    },
    "continuous": {
        "mardia-skewness": (37.69774852348, 4.28347777914e-05),
        "mardia-kurtosis": (-0.04307752788677, 0.965639732816),
        "henze-zirkler": (0.9959368811252, 0.089124587714),
        "henze-wagner": (0.7970019177699, 0.0135672273794),
        "royston": (6.999638676166, 0.0719308173197),
        "doornik-hansen": (22.38954368889, 0.00102896431539),
        "energy": (1.207048624451, None),
        "villasenor-gonzalez": (0.9931163787786, 0.100349895877),
        "copula-entropy": (0.2000791921719, None),
    },
}


@pytest.mark.parametrize("name", PEERS)
def test_statistics_equal_the_peers(examples, name):
    table = sk.check_normality(examples[name], replicates=0, standardize=False).table
    for test, (statistic, p_value) in PEERS[name].items():
        assert table.statistic[test] == pytest.approx(statistic, rel=1e-10), test
        if p_value is None:
            assert np.isnan(table.asymptotic_p_value[test])
        else:
            assert table.asymptotic_p_value[test] == pytest.approx(p_value, rel=1e-9, abs=0), test


def test_simulating_leaves_the_statistics_exact(examples):
    plain = sk.check_normality(examples["continuous"], replicates=0).table
    simulated = sk.check_normality(examples["continuous"], replicates=19).table
    assert simulated.drop(columns="p_value").equals(plain.drop(columns="p_value"))


def test_the_power_normal_papers_iris_figures(examples):
    result = sk.check_normality(examples["sepals"], replicates=0, standardize=False, ddof=1)
    assert round(result.table.statistic["villasenor-gonzalez"], 4) == 0.9845
    assert round(result.skewness, 2) == 0.37
    # R's psych 2.2.9.
    assert (result.skewness, result.kurtosis) == pytest.approx((0.37093883538, 7.34380114585))
    assert result.table.asymptotic_p_value.iloc[:2].tolist() == pytest.approx(
        [0.0546158925, 0.3150917967]
    )


def test_the_energy_p_value_agrees_with_rs_simulation(examples):
    # R gives 0.0119 from 9,999 replicates; the two runs differ with a standard error of 0.0022.
    result = sk.check_normality(examples["continuous"], "energy", replicates=2999)
    assert result.table.p_value["energy"] == pytest.approx(0.0119, abs=0.006)
    assert result.p_value == result.table.p_value["energy"]


@pytest.mark.parametrize(
    ("name", "information"), [("setosa", -0.53159108242861), ("continuous", 0.15657737256538)]
)
def test_copula_entropy_is_minus_copents_information(examples, name, information):
    assert sk.copula_entropy(examples[name]) == pytest.approx(-information, rel=1e-11)


@pytest.mark.parametrize("rows", [4, 5, 6, 11, 12, 80, 3000])
def test_column_tests_equal_scipys(random, rows):
    x = random.gamma(20, size=rows)
    table = sk.check_normality(x, replicates=0).column_tests["x"]
    fitted = stats.norm(x.mean(), x.std(ddof=1))
    scores = stats.norm.ppf((np.arange(rows) + 5 / 8) / (rows + 1 / 4))
    expected = {
        "shapiro-wilk": stats.shapiro(x).statistic,
        "shapiro-francia": np.corrcoef(np.sort(x), scores)[0, 1] ** 2,
        "anderson-darling": stats.goodness_of_fit(stats.norm, x, n_mc_samples=1, rng=0).statistic,
        "cramer-von-mises": stats.cramervonmises(x, fitted.cdf).statistic,
        "lilliefors": stats.kstest(x, fitted.cdf).statistic,
    }
    assert table.statistic.to_dict() == pytest.approx(expected, rel=1e-7)
    p_value = table.asymptotic_p_value["shapiro-wilk"]
    assert p_value == pytest.approx(stats.shapiro(x).pvalue, rel=1e-4, abs=0)


@pytest.mark.parametrize("bend", [0.0, 0.02, 0.04, 0.06, 0.09, 0.12, 0.15])
def test_asymptotic_column_p_values_agree_with_simulation(bend):
    scores = stats.norm.ppf((np.arange(80) + 0.5) / 80)
    x = scores + bend * scores**2 + 0.06 * np.sin(6 * scores)
    table = sk.check_normality(x, "royston", replicates=9999).column_tests["x"].dropna()
    assert len(table) >= 4
    assert table.asymptotic_p_value.tolist() == pytest.approx(
        table.p_value.tolist(), rel=0.12, abs=0.004
    )
