"""The parity tokenizer, its first embedding rows, and fertility."""
