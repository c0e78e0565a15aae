"""The jobs of `wide.py`."""

from importlib import import_module

from jobs.shared import JOBS as JOBS

for part in "laws", "fits", "models", "interfaces":
    import_module(f"jobs.{part}")
