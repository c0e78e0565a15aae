"""Whether the asymptotic laws that replace simulation on large data hold, at the fewest rows.

python validation/normality_asymptotic.py
"""

import numpy as np
from normality_alternatives import normal

from skewkit.normality.battery import TESTS
from skewkit.normality.samples import Conventions, Samples

SIZES = (1001, 1, 10_000), (1001, 5, 10_000), (1001, 20, 4000), (1001, 100, 1000)

if __name__ == "__main__":
    random = np.random.default_rng(0)
    tests = {name: test for name, test in TESTS.items() if test.refined}
    print(f"| rows | columns | samples | {' | '.join(tests)} |\n" + "|---" * 6 + "|")
    for rows, columns, count in SIZES:
        found = []
        for _ in range(count // 10):
            values = np.array([normal(random, rows, columns).T for _ in range(10)])
            batch = Samples.of(values, random, Conventions(), exact=True)
            found.append([test.refined(test.statistic(batch), batch) for test in tests.values()])
        rates = [f"{np.mean(p <= 0.05):.1%} / {np.mean(p <= 0.01):.1%}" for p in np.hstack(found)]
        print(f"| {rows:,} | {columns} | {count:,} | {' | '.join(rates)} |")
