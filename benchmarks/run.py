"""Time skewkit beside its peers: `python benchmarks/run.py [fitting] [normality] ...`.

Each module here that has `rows()` is a suite. A peer that is not installed is skipped.
"""

import importlib
import sys
from pathlib import Path


def duration(seconds):
    for unit, size in ("s", 1), ("ms", 1e-3), ("µs", 1e-6):
        if seconds >= size or unit == "µs":
            return f"{seconds / size:.3g} {unit}"


def main():
    here = Path(__file__).parent
    suites = sorted({path.stem for path in here.glob("*.py")} - {"run", "harness", "wide"})
    print(
        "| Job | Peer | skewkit | Peer's time | Ratio | Target | skewkit reached | Peer reached |"
    )
    print("|---" * 8 + "|")
    for suite in sys.argv[1:] or suites:
        for row in importlib.import_module(suite).rows():
            theirs, ratio, target = "absent", "", f"{row.target:,.4g}x" if row.target else ""
            if row.theirs is not None:
                times = row.theirs / row.ours
                theirs, ratio = duration(row.theirs), f"{times:,.{0 if times >= 10 else 2}f}x"
                target += " MISSED" if row.target and times < row.target else ""
            cells = row.job, row.peer, duration(row.ours), theirs, ratio, target
            print("|", " | ".join([*cells, row.our_answer, row.their_answer]), "|", flush=True)


if __name__ == "__main__":
    main()
