"""Loading language models, and running them fast."""
