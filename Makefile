PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-lowest lint

run: .venv/.run
	MEADOWS_STARTED_BY=make $(BIN)/meadows serve --demo

# The tests start hundreds of processes, and where Python is told to keep no bytecode each would compile the package.
test: .venv/.dev
	$(BIN)/python -m compileall -q -x node_modules meadows
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# The same tests, with the oldest release of each dependency that pyproject.toml allows.
test-lowest: | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .peer/lowest
	$(BIN)/uv pip install --quiet --python .peer/lowest --resolution lowest-direct --editable .
	$(BIN)/uv pip install --quiet --python .peer/lowest --editable '.[dev]'
	.peer/lowest/bin/pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m meadows.web.typecheck

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/.run
