PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint check

# In a window on a desktop. With no display, a short run in the terminal.
run: .venv/installed
ifneq ($(DISPLAY)$(WAYLAND_DISPLAY)$(filter Darwin,$(shell uname)),)
	$(BIN)/geb run --view
else
	$(BIN)/geb run --steps 20000
endif

test: .venv/tools
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The scientific and packaging checks that take too long for CI.
check: .venv/tools
	$(BIN)/pytest -m slow -s

.venv/installed: setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/tools: setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ .venv/installed
