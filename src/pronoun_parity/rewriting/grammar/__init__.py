"""Finding pronouns, their roles, their verbs and role nouns."""
