"""Fast log-probabilities under a causal model."""
