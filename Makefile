PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/has-demo
	$(BIN)/stillme demo

test: .venv/has-test
	$(BIN)/python scripts/fetch_test_assets.py
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: .venv/has-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

# The stem names an extra.
.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
