"""How often likelihood-ratio tests reject a true smaller model at the 5% level.

The bootstrap has 19 replicates, which is the fewest that can reject at that level.

Usage: python validation/power_normal_level.py [samples for each test, default 200]
"""

import numpy as np
from study import over_seeds, print_header, print_row, sample_count

import skewkit as sk

BIMODAL, SKEW = "bimodal-power-normal", "skew-bimodal-power-normal"
TESTS = {
    "Symmetry at power 4": (sk.BimodalPowerNormal(power=4), 300, BIMODAL, SKEW),
    "Symmetry at power 1": (sk.BimodalPowerNormal(power=1), 300, BIMODAL, SKEW),
    "One hump": (sk.Normal(), 300, "normal", BIMODAL),
    "One hump, small sample": (sk.Normal(), 50, "normal", BIMODAL),
}


def rejected(seed, law, rows, *families):
    data = law.rvs(rows, seed)
    fits = [sk.fit(data, family) for family in families]
    test = sk.likelihood_ratio_test(*fits, replicates=19, seed=seed)
    return test.p_value <= 0.05, test.asymptotic_p_value <= 0.05, test.method == "bootstrap"


if __name__ == "__main__":
    count = sample_count(200)
    print_header("Test", "Rows", "Default", "Chi-square alone", "Bootstrap chosen")
    for name, setting in TESTS.items():
        shares = np.mean(over_seeds(rejected, count, *setting), axis=0)
        print_row(name, setting[1], *(f"{share:.1%}" for share in shares))
