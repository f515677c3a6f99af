PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo run test lint benchmark

demo: .venv/installed
	$(BIN)/python scripts/uci_har.py --data demo

run: .venv/installed
	$(BIN)/python scripts/uci_har.py $(ARGS)

test: .venv/installed-dev
	$(BIN)/python -m pytest -n 2 --dist loadgroup

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: .venv/installed-dev .venv-peers/installed
	$(BIN)/python -m benchmarks $(ARGS)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	if [ "$$(uname)" = Linux ]; then $(BIN)/python -m pip install --quiet --no-deps mxnet==1.9.1; fi
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

.venv-peers/installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet -r $<
	touch $@
