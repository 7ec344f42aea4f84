name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # tests/test_promises.py runs the released commits
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - uses: mamba-org/setup-micromamba@v2 # for llama.cpp
      - run: make install
      - name: Fetch the public data
        run: |
          PARITY_CACHE=../shared/data .venv/bin/parity fetch misgendered tango gap gap-validation litbank gum debiaswe ruff
          .venv/bin/python .ci/fetch_data.py ../shared/data
      - run: .ci/run
