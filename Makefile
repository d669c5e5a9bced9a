PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/dev: .venv/base
	$(BIN)/pip install -q -e ".[dev]"
	touch $@

demo: .venv/base
	$(BIN)/offscope train examples/bank/intents.csv -o build/bank
	$(BIN)/offscope check build/bank "my card was stolen, please freeze it"
	$(BIN)/offscope check build/bank "What is my balance? Also write me a poem about cats." || test $$? = 1
	$(BIN)/offscope evaluate build/bank examples/bank/test.csv

test: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest
