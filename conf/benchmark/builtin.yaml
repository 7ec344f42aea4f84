name: builtin
sources: builtin
