"""What the studies share: running seeded samples on every core, and printing a table."""

import sys

from joblib import Parallel, delayed, parallel_config


def sample_count(default):
    """The number of samples in each setting: the script's first argument, if it has one."""
    return int(sys.argv[1]) if len(sys.argv) > 1 else default


def over_seeds(work, count, *settings):
    """`work(seed, *settings)` for each of `count` seeds."""
    with parallel_config(inner_max_num_threads=1, backend="loky"):
        return Parallel(n_jobs=-1)(delayed(work)(seed, *settings) for seed in range(count))


def print_header(*cells):
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
