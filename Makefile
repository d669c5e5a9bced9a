PYTHON ?= python3
RASA_PYTHON ?= python3.10
BIN := .venv/bin

.PHONY: demo test test-slow integration benchmark

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

# Compiling all of PyTorch and the rest takes longer than importing the parts that are used.
.venv/dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q --no-compile -e ".[dev]"
	touch .venv/base $@

# The peers, LiteLLM and Rasa pin other versions of shared libraries, so each gets its own environment.
.venv-peers/ready: benchmarks/requirements-peers.txt
.venv-litellm/ready: integration/requirements-litellm.txt
.venv-rasa/ready: integration/requirements-rasa.txt
.venv-rasa/ready: override PYTHON = $(RASA_PYTHON)
.venv-integration/ready: integration/requirements.txt
.venv-%/ready:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install -q -r $^
	touch $@

demo: .venv/base
	$(BIN)/offscope train examples/bank/intents.csv -o build/bank
	$(BIN)/offscope check build/bank "my card was stolen, please freeze it"
	$(BIN)/offscope check build/bank "What is my balance? Also write me a poem about cats." || test $$? = 1
	printf 'what is my checking balance\nand savings?\n' | $(BIN)/offscope check build/bank
	$(BIN)/offscope evaluate build/bank examples/bank/test.csv
	$(BIN)/offscope train --docs examples/handbook/docs -o build/handbook
	$(BIN)/offscope check build/handbook "how long does the battery take to charge?"
	$(BIN)/offscope check build/handbook "which weedkiller is best for my lawn?" || test $$? = 1
	$(BIN)/offscope evaluate build/handbook examples/handbook/test.csv

test: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy & types=$$!; \
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile; tests=$$?; \
	wait $$types && exit $$tests

test-slow: .venv/dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile -m slow

# Needs chromium on PATH, and Python 3.10 for Rasa: name it in RASA_PYTHON.
integration: .venv-integration/ready .venv-litellm/ready .venv-rasa/ready
	.venv-integration/bin/pip install -q -e ".[ray]"
	.venv-integration/bin/python -m pytest integration

# DATA is a folder of data sets; without it, CLINC150 is fetched from its publisher.
benchmark: .venv/dev .venv-peers/ready
	$(BIN)/python -m benchmarks.peers $(if $(DATA),--data $(DATA))
