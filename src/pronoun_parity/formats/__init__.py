"""Bytes to records and back: text, JSON Lines, CSV and Parquet."""
