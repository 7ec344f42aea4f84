"""Only the pronouns' own embedding rows, trained on passages."""
