# Each target sets up its own locked environment, given Python 3.11+ and make.
PYTHON ?= python3
UV := .tools/bin/uv
ACTIONLINT := .tools/actionlint/bin/actionlint
RUN := $(UV) run --locked --python $(PYTHON)
# uv installs no bytecode. If Python may not write it either, each page compiles the sources of SciPy and Numba again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: book pdf verify test slow-test lint lint-workflow browser-test install-test lowest-test bench

book: $(UV)
	$(RUN) reservoir-book build --fresh

pdf: $(UV)
	$(RUN) reservoir-book build --pdf

verify: $(UV)
	$(RUN) reservoir-book verify --built

test: $(UV)
	$(RUN) pytest -n 2

slow-test: $(UV)
	$(RUN) pytest -n 2 tests/slow

lint: $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

lint-workflow: $(ACTIONLINT)
	$(ACTIONLINT) .github/workflows/*.yml

browser-test: $(UV)
	$(RUN) pytest tests/browser

install-test: $(UV)
	$(RUN) pytest tests/install

# An environment of its own, outside the lock file.
lowest-test: $(UV)
	$(UV) venv --clear --python $(PYTHON) .venv-lowest
	$(UV) pip compile --quiet --python .venv-lowest --resolution lowest-direct pyproject.toml -o .venv-lowest/pins.txt
	$(UV) pip install --python .venv-lowest --constraints .venv-lowest/pins.txt --editable . --group dev
	.venv-lowest/bin/pytest -n 2
	.venv-lowest/bin/reservoir-book build --fresh
	.venv-lowest/bin/reservoir-book verify --built

# The peers take gigabytes, so they get an environment of their own.
bench: $(UV)
	UV_PROJECT_ENVIRONMENT=.venv-bench $(RUN) --extra bench python -m benchmarks $(ONLY)

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet uv==0.14.0

$(ACTIONLINT):
	$$(command -v micromamba || echo conda) create --yes --quiet --prefix "$(CURDIR)/.tools/actionlint" \
	  --override-channels --channel conda-forge actionlint
