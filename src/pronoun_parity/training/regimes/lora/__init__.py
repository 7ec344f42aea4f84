"""A low-rank adapter, trained on episodes."""
