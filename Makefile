PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo install test lint wheel schemas benchmark

demo: install
	$(BIN)/governance demo

install: $(VENV)/.base

test: $(VENV)/.dev
	OMP_WAIT_POLICY=passive $(BIN)/pytest -q -rfEs -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel: $(VENV)/.dev
	$(BIN)/python -m build --wheel

schemas: install
	for kind in plan policy waivers training assessment record; do \
	  $(BIN)/governance schema $$kind > docs/schemas/$$kind.schema.json || exit; done
	{ printf '# The metrics\n\n`governance metrics --markdown` prints this list. [Metrics and methods](metrics.md) explains the intervals.\n\n'; \
	  $(BIN)/governance metrics --markdown; } > docs/metric-list.md
	{ printf '# The checks\n\n`governance checks --markdown` prints this list. [Checks](checks.md) explains the levels.\n'; \
	  $(BIN)/governance checks --markdown; } > docs/check-list.md
	$(BIN)/python docs/generate.py

benchmark: $(VENV)/.dev
	$(BIN)/python -m benchmarks.speed

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into $(VENV). The first time takes a minute or two."
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into $(VENV), with torch and every other extra."
	$(INSTALL) --editable '.[dev]'
	@touch $@ $(VENV)/.base
