name: ruff
sources: ruff
