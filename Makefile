PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
EXAMPLES := $(dir $(wildcard examples/*/pyproject.toml))

.PHONY: gensim demo test lint test-install benchmark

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

gensim: .venv/gensim

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.exit("mistream needs Python 3.14; set PYTHON" if sys.version_info < (3, 14) else 0)'
	$(PYTHON) -m venv .venv

.venv/run: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	touch $@

# gensim has no wheel for Python 3.14, and the C files in its sdist are too old for it. Without them, Cython writes
# new ones. The sdist lacks the source of one module, for edit distances; mistream does not use it, so it is left empty.
.venv/gensim: | $(BIN)/python
	$(BIN)/python -m pip download --quiet --constraint constraints.txt --no-deps --no-binary gensim --dest $@.build gensim
	tar -xf $@.build/gensim-*.tar.gz -C $@.build --strip-components 1 --exclude '*.c' --exclude '*.cpp'
	echo 'FastSS = editdist = None' > $@.build/gensim/similarities/fastss.pyx
	$(PIP) ./$@.build
	rm -r $@.build
	touch $@

.venv/dev: pyproject.toml constraints.txt $(EXAMPLES:=pyproject.toml) | .venv/gensim
	$(PIP) --editable '.[cluster,paper,dev]' $(EXAMPLES:%=--editable %)
	touch $@ .venv/run
