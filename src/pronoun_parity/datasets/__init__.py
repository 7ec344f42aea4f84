"""Named sources, their downloads, and corpora prepared for training."""
