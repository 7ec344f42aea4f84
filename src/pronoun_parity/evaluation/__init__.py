"""Benchmarks, the scorer, and the measures of gain and harm."""
