"""Word vectors: reading, training, debiasing and measuring them."""
