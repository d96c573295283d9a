PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/has-samefirm
	$(BIN)/samefirm demo demo

test: .venv/has-test
	$(BIN)/pytest -q -n 2

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/has-samefirm: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/has-%: .venv/has-samefirm
	$(BIN)/pip install -q -e ".[$*]"
	touch $@
