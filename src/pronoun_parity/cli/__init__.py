"""The `parity` command: one small module a subcommand."""
