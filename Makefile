# Each target makes the virtual environment that it needs. Only Python 3.11+ and Rust are assumed.

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --quiet
SOURCES := Cargo.toml Cargo.lock $(shell find src -name '*.rs')

# One interpreter for maturin and cargo, so that they share their builds.
export PYO3_PYTHON := $(abspath $(BIN))/python
export VIRTUAL_ENV := $(abspath $(VENV))
PYTHON_LIBRARY = $(shell $(BIN)/python -c "import sysconfig; print(sysconfig.get_config_var('LIBDIR'))")

.PHONY: demo test lint docs bench wheel notices

demo: $(VENV)/built
	$(BIN)/leastwise demo

test: $(VENV)/built $(VENV)/group-test
	LD_LIBRARY_PATH="$(PYTHON_LIBRARY):$$LD_LIBRARY_PATH" cargo test --locked --lib --quiet
	$(BIN)/python -m pytest -q

lint: $(VENV)/built $(VENV)/group-lint $(VENV)/group-test
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	$(BIN)/python tools/notices.py | diff -q - NOTICES
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --mypy-config-file pyproject.toml leastwise._core

docs: $(VENV)/built $(VENV)/group-docs
	$(BIN)/mkdocs build --strict

# adelie pins NumPy 1, which would slow the other peers. It runs on NumPy 2.
# A peer that allocates whole frames would pay for page faults, were freed memory given back.
bench: $(VENV)/built $(VENV)/group-bench
	$(PIP) install --no-deps adelie
	MALLOC_TRIM_THRESHOLD_=1000000000 MALLOC_MMAP_THRESHOLD_=1000000000 $(BIN)/python -m benches $(SUITES)

wheel: $(VENV)/group-build $(VENV)/group-wheel
	PATH="$(abspath $(BIN)):$$PATH" maturin build --release --locked --zig --compatibility manylinux2014 --out dist
	$(BIN)/maturin sdist --out dist

notices:
	$(PYTHON) tools/notices.py > NOTICES

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
	$(PIP) install "pip>=25.1"

$(VENV)/group-%: pyproject.toml | $(BIN)/python
	$(PIP) install --group $*
	touch $@

$(VENV)/built: $(VENV)/group-build $(SOURCES)
	$(BIN)/maturin develop --release --locked
	touch $@
