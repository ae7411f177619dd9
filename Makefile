PYTHON ?= python3
BIN = .venv/bin
INSTALL = $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: demo test

demo: .venv/installed
	$(BIN)/onrecord demo

test: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest --numprocesses 2 --dist loadfile

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

# The tests load exports with stable-ts and weights from silero-vad, and need neither's dependencies.
.venv/installed-for-tests: .venv/installed
	$(INSTALL) --editable '.[dev]'
	$(INSTALL) --no-deps stable-ts openai-whisper silero-vad==6.3
	touch $@
