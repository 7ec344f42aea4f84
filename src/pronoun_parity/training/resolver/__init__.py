"""Training the resolver, which says whose a pronoun is."""
