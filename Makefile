PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --constraint constraints.txt --editable

.PHONY: run test lint clients train bench faults constraints

run: .venv/installed
	@exec $(BIN)/memoryhub up

test: .venv/installed-dev
	$(BIN)/memoryhub prepare
	$(BIN)/pytest $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/memoryhub makemigrations --check --dry-run
	$(BIN)/mkdocs build --strict

# Write the typed parts of the Python and TypeScript clients again, after a change to the API.
clients: .venv/installed-dev
	$(BIN)/memoryhub export_openapi_schema --api memoryhub.api.root.api | $(BIN)/python -m memoryhub.client.generator

train: .venv/installed-dev
	$(BIN)/python -m memories.training $(ARGS)

bench: .venv/installed-dev
	$(BIN)/memoryhub prepare
	$(BIN)/pytest -m benchmark --capture=no $(or $(ARGS),tests/benchmarks)

faults: .venv/installed-dev
	$(BIN)/memoryhub prepare
	$(BIN)/pytest --capture=no tests/faults --faults 200 $(ARGS)

# Pin what is installed now, after upgrading packages in .venv.
constraints:
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("MemoryHub needs Python 3.11 or later: make run PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[dev]'
	@touch $@ .venv/installed
