PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint inversions presets demo bench docs

run: .venv/.installed
	$(BIN)/flightrules standards lint --against main

test: .venv/.dev
	$(BIN)/pytest -n auto

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

inversions: .venv/.dev
	$(BIN)/python -m tests.inversions $(ONLY)

presets: .venv/.dev
	$(BIN)/python -m tests.presets $(ONLY)

demo: .venv/.installed
	PATH="$(CURDIR)/$(BIN):$$PATH" sh docs/examples/demo.sh

bench: .venv/.dev
	$(BIN)/python -m bench $(ONLY)

docs: .venv/.installed
	$(BIN)/python docs/generate_cli.py > docs/cli.md.tmp
	mv docs/cli.md.tmp docs/cli.md

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/.dev: .venv/.installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@
