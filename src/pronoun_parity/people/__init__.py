"""Who is who in a text: declarations, who uses which pronouns, and whose each pronoun is."""
