"""Bytes to records and back: text, JSON, CSV, Parquet and Arrow."""
