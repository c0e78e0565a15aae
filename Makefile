PYTHON ?= python3
BIN := .venv/bin
KERNELS := $(shell grep -rl --include='*.py' 'numerics.jit' src)

.PHONY: demo test lint docs benchmark

demo: .venv/ready
	$(BIN)/skewkit analyze src/skewkit/io/data/faithful.csv

test: .venv/ready
	$(BIN)/pytest -q

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/ready
	$(BIN)/mkdocs build

benchmark: .venv/ready
	$(BIN)/python benchmarks/run.py

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# Numba's cache misses an edit to a kernel that another file calls, so any edit clears it.
.venv/ready: .venv/installed $(KERNELS)
	find src -name '*.nb[ic]' -delete
	touch $@
