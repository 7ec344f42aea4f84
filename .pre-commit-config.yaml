# The project's own tools, at the versions that CI uses. Run `make install` first.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --fix
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format
        language: system
        types: [python]
      - id: imports
        name: import-linter
        entry: .venv/bin/lint-imports --no-cache
        language: system
        files: ^src/
        pass_filenames: false
