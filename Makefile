PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
EXAMPLES := $(dir $(wildcard examples/*/pyproject.toml))

.PHONY: demo test lint test-install benchmark

demo: .venv/run
	$(BIN)/mistream demo

test: .venv/dev
	$(BIN)/pytest

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-install: .venv/dev
	$(BIN)/pytest tests/release/installs.py

benchmark: .venv/dev
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.exit("mistream needs Python 3.11 or later; set PYTHON" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

.venv/run: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	touch $@

.venv/dev: pyproject.toml constraints.txt $(EXAMPLES:=pyproject.toml) | $(BIN)/python
	$(PIP) --editable '.[cluster,train,dev]' $(EXAMPLES:%=--editable %)
	touch $@ .venv/run
