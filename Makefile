# Each target creates .venv if it is missing. PYTHON must be 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-all lint bench accelerator

install: .venv/installed

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit("stylejax needs Python 3.11 or later. Try: make PYTHON=python3.12" if sys.version_info < (3, 11) else 0)'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/stylejax train quickstart
	$(BIN)/python docs/demo.py

PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# It needs neither the model hub nor the real corpora.
test: install
	HF_HUB_OFFLINE=1 $(PYTEST) -m 'not slow'

test-all: test
	$(PYTEST) -m slow

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# For example: make bench ARGS='--only mpdl-train --json'
bench: .venv/with-peer
	@$(BIN)/python benchmarks/run.py $(ARGS)

# For example: make accelerator EXTRA=cuda13, or cuda12 or tpu. Only installing needs a network.
accelerator: install $(EXTRA:%=.venv/with-%)
	@$(BIN)/python -m benchmarks.accelerator

.venv/with-%: .venv/installed
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
