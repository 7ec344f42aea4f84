"""Rewriting files: where each goes, its records in batches, and the processes that edit them."""
