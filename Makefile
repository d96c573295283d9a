PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint check-package test-lowest

demo: .venv/has-samefirm
	$(BIN)/samefirm demo demo

test: .venv/has-test
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-package:
	scripts/check_package.sh $(PYTHON)

# The oldest version of each dependency that pyproject.toml allows. They need Python 3.11 or 3.12, and use much that
# their own newest dependencies deprecate.
test-lowest: .venv/has-dev
	$(BIN)/uv venv -q --clear --python $(BIN)/python build/lowest
	$(BIN)/uv pip install -q --python build/lowest --resolution lowest-direct -e ".[test]"
	build/lowest/bin/pytest -q -n 2 --dist loadfile -W ignore::DeprecationWarning

.venv/has-samefirm: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/has-%: .venv/has-samefirm
	$(BIN)/pip install -q -e ".[$*]"
	touch $@
