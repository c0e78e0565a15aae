"""How often the 95% intervals hold the truth, at 1,000 rows. A missing interval counts as a miss.

Usage: python validation/power_normal_coverage.py [samples for each law, default 1000]
"""

import numpy as np
from study import over_seeds, print_header, print_row, sample_count

import skewkit as sk

LAWS = [
    sk.BimodalPowerNormal(power=0.7),
    sk.BimodalPowerNormal(power=2.5),
    sk.BimodalPowerNormal(power=[0.7, 5]),
    sk.SkewBimodalPowerNormal(power=4, shape=1),
    sk.SkewBimodalPowerNormal(power=[3.5, 5], shape=[1, -1]),
    sk.SkewBimodalPowerNormal(power=[0.7, 4], shape=[1, 2]),
    sk.ConditionalSkewNormal(loc=[0, 0], shape=1.5),
]


def covered(seed, index):
    law = LAWS[index]
    params = sk.fit(law.rvs(1000, np.random.default_rng([seed, index])), law.family).params
    truth = np.concatenate([np.ravel(getattr(law, each.name)) for each in law.parameters])
    return (params["lower"] <= truth) & (truth <= params["upper"])


if __name__ == "__main__":
    count, keywords = sample_count(1000), ("loc", "scale", "power", "shape")
    print_header("Family", "Power", "Shape", *(f"`{name}`" for name in keywords))
    for index, law in enumerate(LAWS):
        shares = 100 * sum(over_seeds(covered, count, index)) / count
        cells = (
            ", ".join(f"{share:.1f}" for row, share in shares.items() if row.startswith(name))
            for name in keywords
        )
        given = (
            ", ".join(f"{x:g}" for x in np.ravel(law.state().get(k, []))) for k in keywords[2:]
        )
        print_row(law.family, *given, *cells)
