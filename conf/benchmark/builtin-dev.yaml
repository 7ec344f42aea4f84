name: builtin-dev
sources: builtin-dev
