# Needs only Python 3.11 or later. Each target first installs what it uses into .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: serve test check bench

# Train on the sample corpus, and serve that model.
serve: .venv/installed
	$(BIN)/textcat train corpora/support.csv --output support.textcat
	$(BIN)/textcat serve support.textcat

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --dist loadfile $(TESTS)

check: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Measure, and rewrite those tables in the docs. Needs wrk and the corpora of corpora/README.md.
TABLES ?= speed http size growth
bench: .venv/installed-bench
	$(BIN)/python -m benchmarks $(TABLES) --chart docs/speed.svg --write docs

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or \
		sys.exit("textcat needs Python 3.11 or later. Name one, as in: make PYTHON=python3.13")'
	$(PYTHON) -m venv --clear .venv || { rm -rf .venv; exit 1; }

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[dev]'
	@touch $@ .venv/installed

.venv/installed-bench: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[bench]'
	@touch $@ .venv/installed
