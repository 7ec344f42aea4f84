"""Text to edits to text: pronoun case, verb agreement and role nouns."""
