"""Finding pronouns, their roles and their verbs."""
