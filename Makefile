PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint check

run: .venv/installed
	$(BIN)/geb run

test: .venv/installed
	$(BIN)/pytest -n auto

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The scientific and packaging checks that take too long for CI.
check: .venv/installed
	$(BIN)/pytest -m slow

.venv/installed: setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
