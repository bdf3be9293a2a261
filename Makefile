PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
TORCH := $(shell grep '^torch==' constraints.txt)

.PHONY: run install test lint bench

run: install
	$(BIN)/sikt app $(FLAGS)

install: .venv/installed

test: .venv/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n 2

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ONLY)

# On Linux, plain torch brings gigabytes of CUDA: ask pip's own sources for the CPU build, then PyTorch's.
# The last step compiles the feature code, so that the first page does not wait for it.
.venv/installed: requirements.txt constraints.txt pyproject.toml
	$(PYTHON) -m venv .venv
	[ "$$(uname)" != Linux ] || $(BIN)/python -c 'import torch' 2>/dev/null \
		|| $(PIP) '$(TORCH)+cpu' 2>/dev/null \
		|| $(PIP) --no-deps '$(TORCH)+cpu' --index-url https://download.pytorch.org/whl/cpu \
		|| echo 'Found no CPU build of torch; taking the usual one.'
	$(PIP) --editable .
	$(BIN)/python -c 'import sikt; sikt.evaluate(sikt.load_model().score(sikt.read_log("sample_data/class.csv")))'
	touch $@

.venv/installed-dev: .venv/installed
	$(PIP) --editable '.[dev]'
	touch $@
