# Python 3.11 to 3.13. Choose one with `make run PYTHON=python3.12`.
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: run test test-fast lint bench install

run: $(INSTALLED)
	$(BIN)/parity check examples/chats.jsonl || test $$? = 1  # the example has findings on purpose
	$(BIN)/dvc repro
	@$(BIN)/parity stage compare results/base results/orig-lexical results/ptp-lexical results/ptp-b-rows
	@$(BIN)/parity report

test: $(INSTALLED)
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

test-fast: $(INSTALLED)
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow"

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy src
	$(BIN)/lint-imports --no-cache

# Needs a quiet machine, and PARITY_DATA or a network.
bench: $(INSTALLED)
	for name in start_up scoring scoring_memory training lora audit rewrite_speed; do \
		$(BIN)/python benchmarks/$$name.py || exit; \
	done

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
