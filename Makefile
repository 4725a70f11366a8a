PYTHON ?= python3
BIN := .venv/bin
INSTALL := -m pip install --quiet
TESTS ?= -n 2 --dist loadfile

# Made afresh each time, so that nothing installed earlier can hide a fault.
define fresh
	$(PYTHON) -m venv --clear .venv-$(1)
	$(if $(findstring lowest,$(1)),$(PYTHON) scripts/lowest_versions.py,true) > .venv-$(1)/pins.txt
	.venv-$(1)/bin/python $(INSTALL) --constraint .venv-$(1)/pins.txt '.[$(2)]'
endef

.PHONY: demo test lint test-newest test-lowest smoke-newest smoke-lowest constraints

demo: .venv/has-demo
	$(BIN)/stillme demo

test: .venv/has-test
	$(BIN)/python scripts/fetch_test_assets.py
	$(BIN)/pytest -q $(TESTS)

lint: .venv/has-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

test-newest test-lowest: test-%:
	$(call fresh,$*,test)
	.venv-$*/bin/python scripts/fetch_test_assets.py
	.venv-$*/bin/pytest -q $(TESTS)

# With no test tools installed, which could supply a dependency that we forgot to declare.
EXTRAS := demo,video
smoke-newest smoke-lowest: smoke-%:
	$(call fresh,$*,$(EXTRAS))
	.venv-$*/bin/python -m scripts.smoke_test

# Pins already there are kept; UPGRADE=--upgrade moves them all to the newest.
constraints: | $(BIN)/python
	$(BIN)/python $(INSTALL) uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --fork-strategy fewest \
		--python-version $$(cat .python-version) --no-header --no-annotate --quiet $(UPGRADE) -o constraints.txt
	sed -i.old 's/ ;.*//' constraints.txt && rm constraints.txt.old

$(BIN)/python:
	$(PYTHON) -m venv .venv

# The stem names an extra.
.venv/has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python $(INSTALL) --constraint constraints.txt --editable '.[$*]'
	touch $@
