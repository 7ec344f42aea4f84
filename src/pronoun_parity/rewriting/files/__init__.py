"""Rewriting files: the settings, the work on each batch, the run, and its summary."""
