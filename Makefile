PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

# Commands read these from the environment, so that a token or password is never echoed.
export RAY_ADDRESS MLFLOW_TRACKING_URI

.PHONY: install sweep test lint bench ui server submit status logs stop fetch

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

sweep: install
	@$(BIN)/grub-sweep $(ARGS)

# Three processes for two cores, since the tests of faults spend much of their time waiting.
test: install
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 3 --dist loadgroup $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: install
	$(BIN)/python -m tests.benchmarks $(ARGS)

ui server: install
	@$(BIN)/grub-mlflow $@ $(ARGS)

submit status logs stop fetch: install
	@$(BIN)/grub-cluster $@ $(ARGS)
