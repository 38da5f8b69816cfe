PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
# Programs that scripts/install-programs takes from conda-forge land in .tools.
export PATH := $(PATH):$(CURDIR)/.tools/conda/bin

.PHONY: demo test lint format bench test-producers lock

demo: $(VENV)/.runtime
	@scripts/install-programs postgres
	$(BIN)/downriver demo $(ARGS)

test: $(VENV)/.dev
	@scripts/install-programs postgres redis-server mariadbd
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# Every benchmarks/bench_*.py, or one: make bench ONLY=detectors
bench: $(VENV)/.dev
	@scripts/install-programs postgres
	@set -e; for file in benchmarks/bench_$(or $(ONLY),*).py; do \
		$(BIN)/python -m benchmarks.$$(basename $$file .py); done

test-producers: $(VENV)/.dev
	@scripts/install-programs postgres
	$(BIN)/pytest tests/producers $(ARGS)

# Needs uv.
LOCK := uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header
lock:
	$(LOCK) pyproject.toml --extra duckdb --extra mysql --group dev -o requirements/dev.txt
	$(LOCK) pyproject.toml --no-annotate -c requirements/dev.txt -o requirements/runtime.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"Downriver needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.runtime $(VENV)/.dev: $(VENV)/.%: requirements/%.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --require-hashes -r $<
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	@touch $@
