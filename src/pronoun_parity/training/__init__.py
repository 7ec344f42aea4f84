"""Fine-tuning in Lightning: examples, regimes and losses."""
