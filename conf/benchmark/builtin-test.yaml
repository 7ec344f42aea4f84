name: builtin-test
sources: builtin-test
