# Needs only Python 3.11 or later. Each target first installs what it uses into .venv.
PYTHON ?= python3
BIN := .venv/bin
# Python compiles the few modules that are used, which is much quicker than pip compiling them all.
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable
unexport PYTHONDONTWRITEBYTECODE

.PHONY: serve test test-all dev check bench

# Train on the sample corpus, and serve that model.
serve: .venv/installed
	$(BIN)/textcat train corpora/support.csv --output support.textcat
	$(BIN)/textcat serve support.textcat

# Skips the slow tests, and those of extras that only `make dev` installs.
test: .venv/installed-test
	$(BIN)/pytest --numprocesses auto --dist loadfile --no-loadscope-reorder $(TESTS)

test-all: dev
	$(MAKE) test TESTS="--all $(TESTS)"

dev: .venv/installed-dev

check: dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Measure, and rewrite those tables in the docs. Needs wrk and the corpora of corpora/README.md.
TABLES ?= speed start http size
bench: .venv/installed-bench
	$(BIN)/python -m benchmarks $(TABLES) --chart docs/speed.svg --write docs

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or \
		sys.exit("textcat needs Python 3.11 or later. Name one, as in: make PYTHON=python3.13")'
	$(PYTHON) -m venv --clear .venv || { rm -rf .venv; exit 1; }

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	@touch $@ .venv/installed $(if $(filter dev,$*),.venv/installed-test)
