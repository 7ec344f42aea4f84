"""Checks files and folders: what `parity check` runs."""
